"""A column's distinct values as the levels of a category."""

import re
import unicodedata

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from gmm_core.data.cells import Cells, among, as_text
from gmm_core.data.numbers import number_text

BARE_NUMBER = re.compile(r"-?[0-9]{1,15}(\.[0-9]+)?")
_SHORT = 12  # characters; a longer number is hardly ever exact in single precision by chance


def level_text(value: float) -> str:
    """A number as a level. One that single precision has blurred, as in 0.10000000149011612, is as it was typed."""
    text = number_text(value)
    is_blurred = len(text) > _SHORT and abs(value) < 1e6 and float(np.float32(value)) == value
    return number_text(float(str(np.float32(value)))) if is_blurred else text


def level_key(level: str) -> str:
    """What two spellings of one level share, whatever their case, spaces, width or trailing zeros."""
    key = " ".join(unicodedata.normalize("NFKC", level).casefold().split())
    return level_text(float(key)) if BARE_NUMBER.fullmatch(key) else key


def recoded(codes: np.ndarray, new_codes: list[int] | np.ndarray) -> np.ndarray:
    """Each code replaced by its entry in `new_codes`; -1 stays."""
    return np.append(new_codes, -1).astype(np.int32)[codes]


def number_levels(numbers: np.ndarray) -> tuple[np.ndarray, tuple[str, ...]]:
    """Codes with -1 for NaN, and the levels in rising order."""
    codes, values = pd.factorize(numbers, sort=True)
    return codes.astype(np.int32), tuple(map(level_text, values))


def text_levels(
    cells: Cells, missing: frozenset[str] = frozenset(), merge: bool = True
) -> tuple[np.ndarray, tuple[str, ...]]:
    """Codes with -1 for the `missing` markers, and the sorted levels in their commonest spelling."""
    if not len(cells):
        return np.zeros(0, np.int32), ()
    chunks = pc.dictionary_encode(as_text(cells), "encode").chunks
    dictionary = chunks[-1].dictionary
    spellings = dictionary.to_pylist()
    given = np.flatnonzero(~among(pc.utf8_trim_whitespace(dictionary), missing)).tolist()
    keys = {i: level_key(spellings[i]) if merge else spellings[i] for i in given}
    place = {key: code for code, key in enumerate(sorted(set(keys.values())))}
    if len(place) < len(keys):
        counts = sum((np.bincount(chunk.indices, minlength=len(spellings)) for chunk in chunks), np.zeros(1, int))
        given.sort(key=lambda i: (counts[i], spellings[i]))
    shown = {keys[i]: " ".join(spellings[i].split()) if merge else spellings[i] for i in given}
    new_codes = np.array([place[keys[i]] if i in keys else -1 for i in range(len(spellings))], np.int32)
    codes = np.concatenate([new_codes.take(chunk.indices.to_numpy()) for chunk in chunks])
    return codes, tuple(shown[key] for key in place)
