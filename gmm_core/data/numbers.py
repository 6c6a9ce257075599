"""Numbers as people write them: decimal commas, thousands, currencies, percentages, brackets and units."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gmm_core.data.cells import Cells, as_text, blanked, ends_in_digit, holds_numbers, string_bytes, truth, where

_SIGNS = "$£¥฿¢円元원" + "".join(map(chr, range(0x20A0, 0x20C1)))  # Unicode's block of currency signs, with the euro
_CODES = "USD|EUR|GBP|JPY|CHF|CAD|AUD|INR|CNY|SEK|NOK|DKK|PLN|BRL|RUB|TRY|KRW|CZK|HUF|MXN|NZD|SGD|HKD|ZAR"
_CODES += "|AED|SAR|QAR|KWD|ILS|EGP|NGN|KES|THB|IDR|MYR|PHP|VND|TWD|PKR|BDT|UAH|RON|BGN|ISK|ARS|CLP|COP|Rp"
_CODES += "|TL|Ft|руб\\.?|kr\\.?|Rs\\.?|zł|Kč"
_MONEY = rf"(?:[A-Z]{{0,2}}\$|[{_SIGNS}\\]|(?:{_CODES}) ?)"  # a yen sign saved as cp932 reads as a backslash
_MINUS = "-−–▲△"
_BEFORE = rf"^(?:' *)?(?:{_MONEY} ?)?[{_MINUS}+(]? ?(?:{_MONEY} *)?"
# A currency, or the mark of a footnote, an estimate, a credit or a debit.
_AFTER = rf" ?(?:%|{_MONEY})?[-+)]? ?(?:%|{_MONEY}|\*{{1,3}}| [bep]| ?[CD][Rr]| ?\([CD][Rr]\))?$"
_AFFIXES = _SIGNS + _MINUS + "".join(set(_CODES) - set(".?|")) + "ABCDEFGHIJKLMNOPQRSTUVWXYZ+()%' *bep"
_NOTHING = rf"^(?:{_MONEY} *-|- *{_MONEY})$"  # zero, in a spreadsheet's accounting format
_INFINITE = r"^[-+]?(?i:inf|infinity|∞)$"
CLOCK = "h:mm:ss"  # the unit of durations, which are read as days, as a spreadsheet holds them
SHORTENED = "K/M/B"  # the unit of a column with numbers such as 1.2K, which are read in full
_POWERS = {"k": 3, "K": 3, "M": 6, "MM": 6, "mn": 6, "Mio": 6, "B": 9, "bn": 9, "Bn": 9, "Mrd": 9}
_POWER = re.compile(rf"(?P<digit>[0-9]) ?(?P<word>{'|'.join(_POWERS)})\b\.?")
_MONEY_MILLIONS = re.compile(rf"({_MONEY} ?[0-9.,]+)m\b")  # elsewhere an m is metres or minutes
DURATION = re.compile(
    r"^(?P<sign>-?)(?:(?P<d>\d{1,6}) days?,? \+?)?(?P<h>\d{1,7}):(?P<m>[0-5]\d):(?P<s>[0-5]\d(?:\.\d+)?)$"
)


def _pattern(decimal: str) -> str:
    mark, group = (r"\.", ",") if decimal == "." else (",", r"\.")
    whole = rf"[0-9]+|[1-9][0-9]{{0,2}}(?:[{group} '’][0-9]{{3}})+"
    whole += "|[1-9][0-9]?(?:,[0-9][0-9])+,[0-9]{3}" if decimal == "." else ""  # as in India
    number = rf"(?:(?:{whole})(?:{mark}(?:[0-9]*|[-–]{{1,2}}))?|{mark}[0-9]+)(?:[eE][-+]?[0-9]+)?"
    return _BEFORE + number + (f"(?:{_AFTER}| [SH]$)" if decimal == "," else _AFTER)  # Soll and Haben


PATTERNS = {decimal: _pattern(decimal) for decimal in ".,"}
_READS = {decimal: re.compile(f"{pattern}|{_NOTHING}|{_INFINITE}") for decimal, pattern in PATTERNS.items()}
_UNIT = re.compile(
    r"[0-9](?! [CD][Rr]$|(?<=,11) [SH]$)( [^\W\d_][^\d\s]{0,9}| ?°[CF]?|[kmc]?[gm]|ms|k?Wh?|k?Hz|[kh]Pa|[KMG]B)$"
)
_CURRENCY = re.compile(_MONEY)
_SAME_CURRENCY = {"USD": "$", "US$": "$", "EUR": "€", "GBP": "£", "INR": "₹", "PLN": "zł", "BRL": "R$", "kr.": "kr"}
_SAME_CURRENCY |= dict.fromkeys(["JPY", "CNY", "円", "元", "\\"], "¥") | dict.fromkeys(["Rs", "Rs."], "₹")
_LEADING_ZERO = re.compile(r"0(?<![0-9.,]0)")
_TO_SHAPE = bytes.maketrans(b"0123456789\1", b"11111111110")


@dataclass(frozen=True)
class NumberStyle:
    """How a column writes its numbers."""

    decimal: str = "."
    unit: str = ""  # a word after every number, as in "12 kg" or "7 / 10"; or CLOCK or SHORTENED
    currency: str = ""  # amounts in any other are not read


@dataclass(frozen=True)
class Evidence:
    """What a column's cells say about its decimal mark."""

    proven: str = ""  # the mark, if some cells read only that way
    share: float = 0.0  # how many do, of the cells with a point or a comma
    doubt: str = ""  # else a cell that reads both ways, such as 1,234
    likely: str = ""  # the mark, if such cells look like thousands


def reads(cell: str, decimal: str) -> bool:
    """Whether one tidied cell is a number with this decimal mark."""
    return len(cell) < 60 and _READS[decimal].match(cell) is not None


def is_number(cell: str) -> bool:
    """Whether one tidied cell is a number in any style."""
    return reads(cell, ".") or reads(cell, ",")


def number_text(value: float) -> str:
    """The shortest text that reads back as the value, without a needless '.0'."""
    return repr(float(value) + 0.0).removesuffix(".0")


def tidied(text: Cells, unit: str = "") -> Cells:
    """Trimmed text with full-width digits and odd spaces made ordinary, and the unit taken off."""
    if not pc.all(pc.string_is_ascii(text), min_count=0).as_py():
        text = pc.utf8_normalize(text, "NFKC")
    return pc.utf8_trim_whitespace(pc.replace_substring(text, unit, "") if unit else text)


def shapes_of(cells: list[str]) -> list[str]:
    """Each trimmed cell, tidied, with 1 for every digit but a leading zero. A column has few shapes to judge."""
    text = _LEADING_ZERO.sub("\1", unicodedata.normalize("NFKC", "\0".join(cells)))
    shapes = text.encode().translate(_TO_SHAPE).decode().split("\0") if cells else []
    return shapes if len(shapes) == len(cells) else shapes_of([cell.replace("\0", " ") for cell in cells])


def common_unit(shapes: Counter[str]) -> str:
    """The unit that follows nearly every number, if there is one."""
    units = Counter[str]()
    for shape, count in shapes.items():
        if not shape[-1:].isdigit() and (found := _UNIT.search(shape)):
            units[found[1].strip()] += count
    return next((unit for unit, count in units.most_common(1) if count >= 0.9 * shapes.total()), "")


def without_power(shape: str) -> str:
    """A shape such as $1.1M without its letter."""
    return _POWER.sub(r"\1", _MONEY_MILLIONS.sub(r"\1M", shape))


def are_shortened(shapes: Counter[str]) -> bool:
    """Whether letters after numbers mean thousands and millions.

    Flat 12B, a term of 6M and a lamp of 2700K do not show that; nor does one word on every cell, as in 300 K.
    """
    short = [s for s in shapes if not s[-1:].isdigit() and (bare := without_power(s)) != s and is_number(bare)]
    if not any(currency_of(s) or re.search(r"[.,][01]|(?<![01])[01]{1,3} ?[kK]", s) for s in short):
        return False
    unit = common_unit(shapes)
    return not (unit and all(shape.endswith(f" {unit}") for shape in shapes))


def currency_of(number: str) -> str:
    """The sign of a number's currency, one for all its spellings, or nothing."""
    sign = found[0].strip() if (found := _CURRENCY.search(number)) else ""
    return _SAME_CURRENCY.get(sign, sign)


def decimal_evidence(cells: list[str], shapes: list[str]) -> Evidence:
    """Judge a sample of cells by their `shapes`, which have no unit."""
    counts, only, both = Counter(shapes), Counter[str](), Counter[str]()
    numbers = {shape: count for shape, count in counts.items() if is_number(shape)}
    if 2 * sum(numbers.values()) < len(shapes):
        return Evidence()
    for shape, count in numbers.items():
        if re.search("[.,][01]|[01][.,]", shape):
            marks = [mark for mark in ".," if reads(shape, mark)]
            (both if marks[1:] else only)[shape if marks[1:] else marks[0]] += count
    if only:
        mark = max(".,", key=lambda mark: only[mark])
        return Evidence(mark, only[mark] / (only.total() + both.total()))
    if not both:
        return Evidence()
    example = cells[shapes.index(next(iter(both)))]
    # Decimals come in several lengths or on every cell. Always three, beside many bare hundreds, are thousands.
    hundreds = {cell for cell, shape in zip(cells, shapes, strict=True) if shape.count("1") == 3 and "111" in shape}
    grouped = both.total() >= 10 and len(hundreds) >= max(3, 0.03 * both.total())
    return Evidence(doubt=example, likely=("." if "," in example else ",") if grouped else "")


def parse_numbers(cells: Cells, style: NumberStyle) -> tuple[np.ndarray, bool]:
    """The cells' values with NaN for the rest, and whether every cell was a bare number as programs write it."""
    if holds_numbers(cells):
        return _floats(cells), True
    cells = as_text(cells)
    values, left = np.empty(len(cells)), np.ones(len(cells), bool)
    bare, start = style.decimal == "." or not any((string_bytes(c)[1] == ord(",")).any() for c in cells.chunks), 0
    for chunk in cells.chunks:
        rows, start = slice(start, start + len(chunk)), start + len(chunk)
        found = _bare_numbers(chunk, style.decimal)
        if found is None:
            bare, found = False, _bare_numbers(pc.ascii_trim_whitespace(chunk), style.decimal)
        if found is not None:
            values[rows], left[rows] = found
    if left.any():
        others = pc.dictionary_encode(where(cells, left), "encode").combine_chunks()
        text = tidied(others.dictionary, style.unit)
        if style.unit == CLOCK:
            read = _durations(text)
        else:
            read = (_shortened_numbers if style.unit == SHORTENED else _written_numbers)(text, style)
        values[left] = read[others.indices.to_numpy()]
    return values, bare and not left.any()


def _durations(text: Cells) -> np.ndarray:
    sign, *parts = pc.extract_regex(text, DURATION.pattern).flatten()
    days, hours, minutes, seconds = (_floats(pc.utf8_lpad(part, 1, "0")) for part in parts)
    minus = np.where(truth(pc.equal(sign, "-")), -1, 1)  # Python's "-1 day, 23:00:00" is an hour short of nothing
    clock = (hours * 3600 + minutes * 60 + seconds) / 86_400
    return np.where(days > 0, minus * days + clock, minus * clock)


def _shortened_numbers(text: Cells, style: NumberStyle) -> np.ndarray:
    text = pc.replace_substring_regex(text, _MONEY_MILLIONS.pattern, r"\1M")
    words = pc.index_in(pc.struct_field(pc.extract_regex(text, _POWER.pattern), "word"), pa.array(list(_POWERS)))
    powers = np.array([*_POWERS.values(), 0])[words.fill_null(-1).to_numpy()]
    values = _written_numbers(pc.replace_substring_regex(text, _POWER.pattern, r"\1", max_replacements=1), style)
    return np.where(powers > 0, np.round(values * 10.0**powers, 3), values)  # 1.1 times 1,000 is not quite 1,100


def _floats(cells: Cells) -> np.ndarray:
    if pa.types.is_duration(cells.type):
        return cells.to_numpy() / np.timedelta64(1, "D")
    if pa.types.is_decimal(cells.type):  # a direct cast makes -99.99 into -99.99000000000001
        cells = cells.cast(pa.string())
    return cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)


def _bare_numbers(chunk: pa.Array, decimal: str) -> tuple[np.ndarray, np.ndarray] | None:
    """One cast of the cells that end in a digit, and which others are left; None if the cast fails."""
    given = chunk.is_valid().to_numpy(zero_copy_only=False) if chunk.null_count else True
    likely = ends_in_digit(chunk) & given
    offsets, data = string_bytes(chunk)
    if decimal == ",":  # the two marks swap, so that a point fails the cast
        data = data ^ ((data | 2) == ord(".")).view(np.uint8) * np.uint8(2)
    buffers = [pa.py_buffer(array) for array in (np.packbits(likely, bitorder="little"), offsets, data)]
    text = pa.Array.from_buffers(pa.string(), len(chunk), buffers)
    try:
        if len(text) > 2000:  # each cell that fails is slow
            _floats(text[:100])
        return _floats(text), given & ~likely
    except pa.ArrowInvalid:
        return None


def _written_numbers(text: Cells, style: NumberStyle) -> np.ndarray:
    """The values of distinct cells, in whatever form."""
    decimal, values = style.decimal, np.full(len(text), np.nan)
    has_digits = truth(pc.match_substring_regex(text, "[0-9]"))
    for i, cell in zip(np.flatnonzero(~has_digits), text.filter(~has_digits).to_pylist(), strict=True):
        if cell and reads(cell, decimal):
            values[i] = 0.0 if currency_of(cell) else np.inf
    if not has_digits.any():
        return values
    valid = truth(pc.match_substring_regex(text, PATTERNS[decimal]))
    if style.currency:
        signs = pc.dictionary_encode(pc.extract_regex(text, f"(?P<sign>{_MONEY})").field("sign"))
        fitting = [currency_of(sign) in ("", style.currency) for sign in signs.dictionary.to_pylist()]
        valid = valid & np.append(fitting, True)[signs.indices.fill_null(-1).to_numpy()]
    digits = blanked(text, ~valid)
    # A dash right after the mark, as in "12,-", stands for no cents.
    negative = truth(pc.match_substring_regex(digits, rf"^[^0-9]*[{_MINUS}(]|(?:[^-.,]-|[rsб]\.-|D[Rr]\)?| S)$"))
    if pc.any(pc.match_substring_regex(digits, r"[rsб]\.")).as_py():
        digits = pc.replace_substring_regex(digits, r"(kr|Rs|руб)\.", "")
    digits = pc.utf8_trim(digits, _AFFIXES)
    digits = pc.replace_substring(digits, "," if decimal == "." else ".", "")
    if pc.any(pc.match_substring_regex(digits, "[ '’]")).as_py():
        digits = pc.replace_substring_regex(digits, "[ '’]", "")
    amounts = _floats(pc.replace_substring(digits, ",", ".") if decimal == "," else digits)
    return np.where(valid, np.where(negative, -amounts, amounts), values)
