"""A column's distinct values as the levels of a category."""

import re
import unicodedata

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from gmm_core.data.cells import Cells, as_text, blanked
from gmm_core.data.numbers import number_text

_BARE_NUMBER = re.compile(r"-?[0-9]{1,15}(\.[0-9]+)?")


def level_key(level: str) -> str:
    """What two spellings of one level share, whatever their case, spaces, width or trailing zeros."""
    key = " ".join(unicodedata.normalize("NFKC", level).casefold().split())
    return number_text(float(key)) if _BARE_NUMBER.fullmatch(key) else key


def recoded(codes: np.ndarray, new_codes: list[int] | np.ndarray) -> np.ndarray:
    """Each code replaced by its entry in `new_codes`; -1 stays."""
    return np.append(new_codes, -1).astype(np.int32)[codes]


def number_levels(numbers: np.ndarray) -> tuple[np.ndarray, tuple[str, ...]]:
    """Codes with -1 for NaN, and the levels in rising order."""
    codes, values = pd.factorize(numbers, sort=True)
    return codes.astype(np.int32), tuple(map(number_text, values))


def text_levels(cells: Cells, absent: np.ndarray, merge: bool = True) -> tuple[np.ndarray, tuple[str, ...], int]:
    """Codes with -1 where absent, the sorted levels in their commonest spelling, and the spellings merged away."""
    encoded = pc.dictionary_encode(blanked(as_text(cells), absent)).combine_chunks()
    codes = encoded.indices.fill_null(-1).to_numpy()
    spellings = encoded.dictionary.to_pylist()
    counts = np.bincount(codes + 1, minlength=len(spellings) + 1)[1:].tolist()
    keys = [level_key(spelling) if merge else spelling for spelling in spellings]
    shown: dict[str, str] = {}
    for i in sorted(range(len(keys)), key=lambda i: (-counts[i], spellings[i])):
        shown.setdefault(keys[i], " ".join(spellings[i].split()) if merge else spellings[i])
    place = {key: i for i, key in enumerate(sorted(shown))}
    merged = len({spelling.strip() for spelling in spellings}) - len(shown) if merge else 0
    return recoded(codes, [place[key] for key in keys]), tuple(shown[key] for key in place), merged
