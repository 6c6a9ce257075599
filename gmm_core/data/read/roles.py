"""What a column is for, judged by its values and the words of its name, with the reason."""

import re

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from gmm_core.data.cells import Cells, spread_rows, truth
from gmm_core.data.read.dates import TIME_OF_DAY

FEW_VALUES = 4  # whole numbers with five values or more, such as ratings and counts, are measures
MANY_LEVELS = 60

_ID_WORDS = {"id", "ids", "uid", "uuid", "guid", "key", "identifier", "ident", "sku", "ean", "isbn", "imei", "ssn"}
_CODE_WORDS = {"code", "zip", "zipcode", "postcode", "postal", "pincode", "plz", "fips"}
_SERIAL_WORDS = {"no", "nr", "num", "number", "nummer", "serial", "index", "idx", "ref", "row", "record", "account"}
_KIND_WORDS = {"type", "class", "category", "group", "cluster", "segment", "label", "status", "region", "channel"}
_KIND_WORDS |= {"state", "country", "district", "department", "dept", "branch", "store", "station", "site", "zone"}
_KIND_WORDS |= {"education", "occupation", "marriage", "race", "ethnicity", "mode", "subject", "unit", "batch"}
_KIND_WORDS |= {"browser", "device", "machine", "sensor", "species", "variety", "activity", "season", "target"}
_AMOUNT_WORDS = {"per", "of", "num", "n", "count", "total", "avg", "mean", "sum", "in", "at", "since", "with", "by"}
_TIME_WORDS = {"time", "timestamp", "ts", "t", "date", "datetime", "epoch", "unix", "created", "updated", "elapsed"}
_CALENDAR = {"month": 12, "mnth": 12, "mo": 12, "day": 31, "hour": 24, "hr": 24, "minute": 59, "week": 53}
_CALENDAR |= {"weekday": 7, "dow": 7, "dayofweek": 7, "dayofmonth": 31, "hourofday": 24, "weekofyear": 53}
_GLUED_ID = re.compile(
    r"(cust(omer)?|user|client|order|product|item|member|store|row|emp(loyee)?|patient|device|session|acc(oun)?t|invoice)"
    r"(id|no|nr|num|number|key|code)"
)
_GLUED_CODE = re.compile(r".*(コード|番号|nummer)")


def name_words(name: str) -> list[str]:
    """The words of a column's name in lower case, without a unit in brackets."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"[(\[].*?[)\]]", " ", name)).replace("#", " no ")
    return re.findall(r"[^\W_]+", spaced.lower()) or [""]


def names_an_identifier(name: str) -> bool:
    words = name_words(name)
    if _AMOUNT_WORDS.intersection(words):
        return False
    glued = _GLUED_ID.fullmatch(words[-1]) or _GLUED_CODE.fullmatch(words[-1])
    return bool(glued) or words[0] == "id" or words[-1] in _ID_WORDS | _CODE_WORDS


def names_a_time(name: str) -> bool:
    return not _TIME_WORDS.isdisjoint(name_words(name))


def number_role(name: str, values: np.ndarray, sample: Cells, first: bool) -> tuple[str, str]:
    """The role of a column of numbers. `values` has no NaN, and `sample` is some of its cells as typed."""
    if truth(pc.match_substring_regex(sample, "^[0-9]{16,}$")).sum() > len(sample) / 4:
        return "id", "numbers too long to be amounts"
    some = values[spread_rows(len(values), 20_000)]
    distinct = pd.unique(some)
    if len(distinct) <= FEW_VALUES and len(some) < len(values):
        distinct = pd.unique(values)
    n, count = len(some), len(distinct)
    if count <= 1:
        return level_role(count)
    low, high = distinct.min(), distinct.max()
    if count == 2 and ((low, high) == (0, 1) or n >= 8):
        return "category", "a 0/1 flag" if (low, high) == (0, 1) else "only two values"
    if names_a_time(name) and name_words(name)[0] in _TIME_WORDS and n >= 20 and _keeps_time(values):
        return "id", "a clock that rises from row to row"
    if (distinct != np.round(distinct)).any():
        return "measure", "numbers"
    if reason := _identifies(name, values, some, distinct, sample, first):
        return ("category" if count <= MANY_LEVELS and count * 3 <= n else "id"), reason
    words = name_words(name)
    years = low >= 1900 and high <= 2100
    if years and count * 2 <= n and high - low <= (100 if words in (["year"], ["yr"]) else 12):
        return "category", f"years, with {count} values"
    if words[-1] in ("year", "yr") and low >= 60 and high <= 99 and count <= 15 and count * 5 <= n:
        return "category", f"years, with {count} values"
    if count <= FEW_VALUES and count * 3 <= n:
        return "category", f"only {count} whole values"
    if low >= 0 and high <= _CALENDAR.get("".join(words), -1) and count * 2 <= n:
        return "category", "a part of a date"
    if words[-1] in _KIND_WORDS and _AMOUNT_WORDS.isdisjoint(words) and count <= MANY_LEVELS and count * 5 <= n:
        return "category", f"{count} codes, going by the name"
    return "measure", "numbers"


def on_a_rating_scale(column: np.ndarray, neighbours: list[np.ndarray]) -> bool:
    """Whether a column with few values tops out where several neighbouring ratings do, and so is one of them."""
    top = np.nanmax(column)
    return 5 <= top <= 10 and sum(np.nanmax(x) == top and not (x[:1000] % 1 > 0).any() for x in neighbours) >= 2


def _keeps_time(values: np.ndarray) -> bool:
    """Whether the values rise at a steady pace, as a logger's clock does and sorted durations do not."""
    steps = np.diff(values)
    if (steps < 0).any():
        return False
    usual = np.median(steps)
    return bool(np.mean(np.abs(steps - usual) <= 0.2 * usual) > 0.8 and usual > 0)


def _identifies(
    name: str, values: np.ndarray, some: np.ndarray, distinct: np.ndarray, sample: Cells, first: bool
) -> str:
    """Why whole numbers are labels and not amounts, or nothing."""
    n, low, high = len(values), distinct.min(), distinct.max()
    unique = len(distinct) >= 0.98 * len(some)
    if low < 0:
        return ""
    if unique and n >= (3 if first and low <= 1 else 10):
        steps = np.diff(values)
        steady = (np.abs(steps) == 1).mean() >= 0.9 or (n >= 20 and high - low < n)
        if steady or (first and n >= 30 and (steps > 0).all() and np.median(steps) <= 2):
            return "numbers that count the rows"
    if names_an_identifier(name):
        return "codes, going by the name"
    if truth(pc.match_substring_regex(sample, "^0[0-9]+$")).any() and high >= 100:
        return "codes with leading zeros"
    words, one_length = name_words(name), len(f"{low:.0f}") == len(f"{high:.0f}")
    serial = words[-1] in _SERIAL_WORDS and _AMOUNT_WORDS.isdisjoint(words[:-1]) and name.strip()[:2] != "NO"
    counts_up = serial and n >= 20 and (unique or (np.diff(values) == 1).mean() >= 0.9)  # it may start again
    if counts_up or (serial and one_length and low >= 10_000):
        return "serial numbers, going by the name"
    unnamed = first and " ".join(words) in ("column 1", "unnamed 0")
    if unnamed and ((unique and low <= 1) or (len(distinct) >= 0.9 * len(some) and np.median(some) >= 1e5)):
        return "an unnamed first column with a number for each row"
    long = unique and n >= 20 and one_length and low >= (1e6 if first else 1e9) and (some % 10 != 0).any()
    if long and truth(pc.match_substring_regex(sample, "^[+]?[0-9]+$")).all():
        return "long numbers of one length, different in each row"
    return ""


def level_role(count: int) -> tuple[str, str]:
    """The role of a column with few enough different values to list them."""
    if count > 1:
        return "category", f"{count:,} different values"
    return "constant", "the same value in every row" if count else "empty"


def text_role(name: str, distinct: int, n: int, sample: Cells) -> tuple[str, str]:
    """The role of a column of words, from the count of distinct values among `n` cells."""
    if distinct <= 1 or (distinct <= MANY_LEVELS and (distinct * 2 <= n or (distinct < n and distinct <= 12))):
        return level_role(distinct)
    if truth(pc.match_substring_regex(sample, TIME_OF_DAY)).mean() > 0.9:
        return "text", "times of day"
    if names_an_identifier(name):
        return "id", "codes, going by the name"
    if distinct <= 1000 and distinct * 10 <= n:
        return level_role(distinct)
    spaces = pc.mean(pc.count_substring(sample, " ")).as_py()
    if distinct >= 0.95 * n and spaces < 2.5:
        return "id", "different in each row" if distinct == n else "different in nearly every row"
    if spaces < 0.1 and truth(pc.match_substring_regex(sample, "^[A-Za-z0-9_-]*[0-9][A-Za-z0-9_-]*$")).mean() > 0.9:
        return "id", "codes with many values"
    return "text", "words, with too many different values for a category"
