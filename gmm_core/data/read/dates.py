"""Dates as people write them."""

import re
import unicodedata
from contextlib import suppress
from itertools import filterfalse

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gmm_core.data.cells import Cells, as_text, holds_dates, truth
from gmm_core.data.numbers import tidied

# How the months start in English, German, Dutch, French, Spanish, Portuguese, Italian and the Nordic languages.
_STEMS = ["jan|jän|ene|gen", "feb|fév|fev", "mar|mär|mrz|maa|mrt", "apr|avr|abr", "may|mai|maj|mag|mei", "jun|juin|giu"]
_STEMS += ["jul|juil|lug", "aug|aoû|aou|ago", "sep|set", "oct|okt|ott|out", "nov", "dec|déc|dez|dic|des"]
_MONTH = f"(?:{'|'.join(_STEMS)})[a-zç]*"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_CLOCK = r"(?P<H>\d\d?)[:.](?P<M>\d\d)(?:[:.](?P<S>\d\d)(?:[.,]\d+)?)? ?(?P<half>[ap]m)?"
_TIME = rf"(?:(?:,? +|t|_){_CLOCK} ?(?:z|[a-z]{{3,4}})? ?(?:[-+]\d\d?(?::?\d\d)?)?)?$"
_YEAR = r"(?:1[6-9]|2[01])\d\d"
_FORMS = [
    rf"(?i)^{form}{_TIME}"
    for form in (
        rf"(?P<y>{_YEAR})[-/.年](?P<m>\d\d?)[-/.月](?P<d>\d\d?)日?",
        rf"(?P<d>\d\d?)[-/.] ?(?P<m>\d\d?)[-/.] ?(?P<y>{_YEAR}|\d\d)",  # or month first
        rf"{_WEEKDAY}(?P<d>\d\d?)(?:st|nd|rd|th|\.|er| de)?[-/ ]?(?P<m>{_MONTH})[-/ ,.]*(?:de )?(?P<y>{_YEAR}|\d\d)",
        rf"{_WEEKDAY}(?P<m>{_MONTH})[-/ .]+(?P<d>\d\d?)(?:st|nd|rd|th)?[-/ ,]+(?P<y>{_YEAR})",
        rf"(?P<y>{_YEAR})(?:[-/年]|-?m)(?P<m>\d\d?)月?",
        rf"(?P<m>{_MONTH}\.?|\d\d?)[-/ ](?P<y>{_YEAR})",
        rf"(?P<m>{_MONTH})-(?P<y>\d\d)",
        rf"(?P<y>{_YEAR})(?P<m>0[1-9]|1[0-2])(?P<d>0[1-9]|[12]\d|3[01])",
    )
]
_EITHER_ORDER = _FORMS[1]
_ANY_DATE = re.compile("|".join(re.sub(r"\?P<\w+>", "?:", form[4:]) for form in _FORMS[:-1]), re.IGNORECASE)
TIME_OF_DAY = re.compile(r"(?i)\d\d?(:\d\d(:\d\d([.,]\d+)?)?|\.\d\d\.\d\d) ?([ap]m)?$")
EPOCH = (6.3e8, 2.2e9)  # 1990 to 2040, in seconds since 1970
SHEET_DAYS = (32_874, 51_136)  # the same years, in a spreadsheet's days


def is_date(cell: str) -> bool:
    """Whether one trimmed cell looks like a date."""
    return _ANY_DATE.match(cell) is not None


def date_forms(sample: list[str], least: float = 0.9) -> list[str]:
    """The patterns that the sample's dates follow, or none if they cover less than the share `least` of it."""
    cells = sample[:: len(sample) // 200 + 1]
    first = (unicodedata.normalize("NFKC", cell) for cell in cells[:20] if len(cell) > 5)
    if not any(is_date(cell) or (len(cell) == 8 and cell.isdigit()) for cell in first):
        return []
    cells = [unicodedata.normalize("NFKC", cell) for cell in cells]
    forms, left = [], cells
    for form in _FORMS:
        others = list(filterfalse(re.compile(form).match, left)) if left else left
        if len(others) < len(left):
            forms.append(form)
        left = others
    return forms if len(left) <= (1 - least) * len(cells) else []


def are_numbered_names(sample: list[str]) -> bool:
    """Whether all cells start with one word that is a month only abroad, as Set-10 and Gen-11 do."""
    words = {re.split(r"[\W\d]", cell.lower(), maxsplit=1)[0] for cell in sample}
    return len(words) == 1 and re.match("set|gen|out|des|mag|mai|dic|ene", words.pop()) is not None


def parse_dates(
    cells: Cells, forms: list[str], day_first: bool | None, usual: bool
) -> tuple[np.ndarray, bool | None, str]:
    """Dates or NaT, whether the day came first, and a cell such as 01/02/2024 if only `usual` settled that."""
    if holds_dates(cells):
        zoned = getattr(cells.type, "tz", None)
        return (pc.local_timestamp(cells) if zoned else cells).cast(pa.timestamp("us"), safe=False).to_numpy(), None, ""
    if forms == _FORMS[:1] and (day := cells.drop_null()[0].as_py())[4:5] == "-":  # ISO 8601, which Arrow reads fast
        with suppress(pa.ArrowInvalid):
            return cells.cast(pa.timestamp("us", "UTC" if day.endswith("Z") else None)).to_numpy(), None, ""
    encoded = pc.dictionary_encode(as_text(cells)).combine_chunks()
    text = tidied(encoded.dictionary)
    dates, doubt = np.full(len(text) + 1, np.datetime64("NaT", "us")), ""
    for form in forms:
        found = pc.extract_regex(text, form)
        rows = np.flatnonzero(truth(found.is_valid()))
        found = found.drop_null()
        part = {field.name: _integers(found.field(field.name)) for field in found.type if field.name != "half"}
        if form == _EITHER_ORDER and len(rows):
            first, second = (part["d"] > 12).sum(), (part["m"] > 12).sum()
            if day_first is None:
                day_first, doubt = (
                    (usual, text[int(rows[0])].as_py()) if first == second else (bool(first > second), "")
                )
            if not day_first:
                part["d"], part["m"] = part["m"], part["d"]
        dates[rows] = _assembled(part, pc.utf8_lower(found.field("half")))
    return dates[encoded.indices.fill_null(-1).to_numpy()], day_first, doubt


def counted_dates(numbers: np.ndarray) -> np.ndarray | None:
    """Dates from a spreadsheet's days, or from seconds, thousandths and so on since 1970, if most are plausible."""
    usual = np.nanmedian(numbers) if np.isfinite(numbers).any() else 0
    if 1000 <= usual <= 80_000:
        seconds = ((numbers - 25_569) * 86_400).round()
    elif per_second := next((p for p in (1, 1e3, 1e6, 1e9) if EPOCH[0] <= usual / p <= EPOCH[1]), 0):
        seconds = numbers / per_second
    else:
        return None
    return np.where(np.abs(seconds) < 1e11, seconds * 1e6, np.nan).astype("datetime64[us]")


def _integers(text: pa.Array) -> np.ndarray:
    digits = pc.ascii_is_decimal(text)
    values = pc.if_else(digits, text, "0").cast(pa.int64()).to_numpy()
    if pc.all(pc.or_(digits, pc.equal(text, "")), min_count=0).as_py():
        return values
    words = pc.dictionary_encode(pc.utf8_lower(text))
    months = [
        next((month for month, stems in enumerate(_STEMS, 1) if re.match(stems, word)), 0)
        for word in words.dictionary.to_pylist()
    ]
    return values + np.array(months)[words.indices.to_numpy()]


def _assembled(part: dict[str, np.ndarray], half: pa.Array) -> np.ndarray:
    year = part["y"] + np.select([part["y"] < 69, part["y"] < 100], [2000, 1900], 0)
    month = ((year - 1970) * 12 + part["m"] - 1).astype("datetime64[M]")
    day = month.astype("datetime64[D]") + (part.get("d", 1) - 1)
    hour = np.where(truth(pc.equal(half, "")), part["H"], part["H"] % 12 + 12 * truth(pc.equal(half, "pm")))
    valid = (part["m"] >= 1) & (part["m"] <= 12) & (day.astype("datetime64[M]") == month) & (hour <= 24)
    moment = day + (hour * 3600 + part["M"] * 60 + part["S"]).astype("timedelta64[s]")
    return np.where(valid, moment, np.datetime64("NaT", "s"))
