"""Numbers as people write them: decimal commas, thousands, currencies, percentages, brackets and units."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gmm_core.data.cells import Cells, as_text, blanked, ends_in_digit, holds_numbers, string_bytes, truth

_SIGNS = "$€£¥₹₩₽₺₪₫฿¢円元"
_CODES = "USD|EUR|GBP|JPY|CHF|CAD|AUD|INR|CNY|SEK|NOK|DKK|PLN|BRL|kr\\.?|Rs\\.?|zł|Kč"
_MONEY = rf"(?:[A-Z]{{0,2}}\$|[{_SIGNS}\\]|(?:{_CODES}) ?)"  # a yen sign saved as cp932 reads as a backslash
_MINUS = "-−–▲△"
_BEFORE = rf"^'?(?:{_MONEY} ?)?[{_MINUS}+(]? ?(?:{_MONEY} *)?"
_AFTER = rf" ?(?:%|{_MONEY})?[-)]? ?(?:%|{_MONEY}|\*{{1,3}}| [bep])?$"  # or a mark for a footnote or an estimate
_AFFIXES = _SIGNS + _MINUS + "".join(set(_CODES) - set(".?|")) + "ABCDEFGHIJKLMNOPQRSTUVWXYZ+()%' *bep"
_NOTHING = rf"^(?:{_MONEY} *-|- *{_MONEY})$"  # zero, in a spreadsheet's accounting format
_INFINITE = r"(?i)^[-+]?(?:inf|infinity|∞)$"


def _pattern(decimal: str) -> str:
    mark, group = (r"\.", ",") if decimal == "." else (",", r"\.")
    whole = rf"[0-9]+|[1-9][0-9]{{0,2}}(?:[{group} '’][0-9]{{3}})+"
    whole += "|[1-9][0-9]?(?:,[0-9][0-9])+,[0-9]{3}" if decimal == "." else ""  # as in India
    return rf"{_BEFORE}(?:(?:{whole})(?:{mark}[0-9]*)?|{mark}[0-9]+)(?:[eE][-+]?[0-9]+)?{_AFTER}"


PATTERNS = {decimal: _pattern(decimal) for decimal in ".,"}
_ANY_NUMBER = re.compile("|".join([*PATTERNS.values(), _NOTHING]))
_UNIT = re.compile(r"[0-9]( [^\W\d_][^\d\s]{0,9}| ?°[CF]?|[kmc]?[gm]|ms|k?Wh?|k?Hz|[kh]Pa|[KMG]B)$")


@dataclass(frozen=True)
class NumberStyle:
    """How a column writes its numbers."""

    decimal: str = "."
    unit: str = ""  # a word after every number, as in "12 kg"
    plain: bool = True  # a sample held nothing but bare numbers, so one cast is worth trying


def is_number(cell: str) -> bool:
    """Whether one trimmed cell is a number in any style."""
    return len(cell) < 60 and _ANY_NUMBER.match(cell) is not None


def number_text(value: float) -> str:
    """The shortest text that reads back as the value, without a needless '.0'."""
    return repr(float(value) + 0.0).removesuffix(".0")


def tidied(text: Cells, unit: str = "") -> Cells:
    """Trimmed text with full-width digits and odd spaces made ordinary, and the unit taken off."""
    if not pc.all(pc.string_is_ascii(text), min_count=0).as_py():
        text = pc.utf8_normalize(text, "NFKC")
    return pc.utf8_trim_whitespace(pc.replace_substring(text, unit, "") if unit else text)


def common_unit(sample: Cells) -> str:
    """The unit that follows nearly every number of a sample, if there is one."""
    cells = sample[:100].to_pylist()
    units = Counter(found[1].strip() for cell in cells if (found := _UNIT.search(cell)))
    return next((unit for unit, count in units.most_common(1) if count >= 0.9 * len(cells)), "")


def decimal_evidence(sample: Cells) -> tuple[str, str]:
    """The decimal mark that a tidied sample proves, and else a cell that reads both ways, such as 1,234."""
    point, comma = (truth(pc.match_substring_regex(sample, PATTERNS[mark])) for mark in ".,")
    points, commas = (point & ~comma).sum(), (comma & ~point).sum()
    if 2 * (point | comma).sum() < len(sample):
        return "", ""
    if points or commas:
        return "." if points >= commas else ",", ""
    marked = point & truth(pc.match_substring_regex(sample, "[0-9][.,][0-9]"))
    if not marked.any():
        return "", ""
    example = sample[int(marked.argmax())].as_py()
    # Decimals come in several lengths or on every cell. Always three, beside bare hundreds, are thousands.
    hundreds = truth(pc.match_substring_regex(sample, "^[^0-9]*[0-9]{3}[^0-9]*$"))
    if marked.sum() >= 10 and len(pc.unique(sample.filter(hundreds))) >= 3:
        return "." if "," in example else ",", ""
    return "", example


def parse_numbers(cells: Cells, style: NumberStyle) -> tuple[np.ndarray, bool]:
    """The cells' values with NaN for the rest, and whether every cell was a bare number as programs write it."""
    if holds_numbers(cells):
        return _floats(cells), True
    cells = as_text(cells)
    values, left = np.empty(len(cells)), np.ones(len(cells), bool)
    bare, start = style.decimal == "." or not any((string_bytes(c)[1] == ord(",")).any() for c in cells.chunks), 0
    for chunk in cells.chunks if style.plain else ():
        rows, start = slice(start, start + len(chunk)), start + len(chunk)
        try:
            values[rows], left[rows] = _bare_numbers(chunk, style.decimal)
        except pa.ArrowInvalid:
            bare = False
            with suppress(pa.ArrowInvalid):
                values[rows], left[rows] = _bare_numbers(pc.ascii_trim_whitespace(chunk), style.decimal)
    if left.any():
        others = pc.dictionary_encode(cells.filter(left), "encode").combine_chunks()
        values[left] = _dressed_numbers(tidied(others.dictionary, style.unit), style.decimal)[others.indices.to_numpy()]
    return values, bare and not left.any()


def _floats(cells: Cells) -> np.ndarray:
    return cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)


def _bare_numbers(chunk: pa.Array, decimal: str) -> tuple[np.ndarray, np.ndarray]:
    """One cast of the cells that end in a digit, and which others are left. Raises ArrowInvalid if it fails."""
    given = chunk.is_valid().to_numpy(zero_copy_only=False)
    likely = ends_in_digit(chunk) & given
    offsets, data = string_bytes(chunk)
    if decimal == ",":  # the two marks swap, so that a point fails the cast
        data = data ^ ((data | 2) == ord(".")).view(np.uint8) * np.uint8(2)
    buffers = [pa.py_buffer(array) for array in (np.packbits(likely, bitorder="little"), offsets, data)]
    return _floats(pa.Array.from_buffers(pa.string(), len(chunk), buffers)), given & ~likely


def _dressed_numbers(text: Cells, decimal: str) -> np.ndarray:
    valid = truth(pc.match_substring_regex(text, PATTERNS[decimal]))
    digits = blanked(text, ~valid)
    negative = truth(pc.match_substring_regex(digits, rf"^[^0-9]*[{_MINUS}(]|-$"))
    if pc.any(pc.match_substring_regex(digits, r"[rs]\.")).as_py():
        digits = pc.replace_substring_regex(digits, r"(kr|Rs)\.", "")
    digits = pc.utf8_trim(digits, _AFFIXES)
    digits = pc.replace_substring(digits, "," if decimal == "." else ".", "")
    if pc.any(pc.match_substring_regex(digits, "[ '’]")).as_py():
        digits = pc.replace_substring_regex(digits, "[ '’]", "")
    values = _floats(pc.replace_substring(digits, ",", ".") if decimal == "," else digits)
    values = np.where(negative, -values, values)
    rest = np.flatnonzero(~valid)
    for pattern, value in ((_INFINITE, np.inf), (_NOTHING, 0.0)):
        values[rest[truth(pc.match_substring_regex(text.filter(~valid), pattern))]] = value
    return values
