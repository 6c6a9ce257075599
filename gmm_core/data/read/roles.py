"""What a column is for. Its values decide; where they allow two roles, the words of its name break the tie."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gmm_core.data.cells import spread_rows
from gmm_core.data.read.dates import EPOCH, SHEET_DAYS, TIME_OF_DAY

FEW_VALUES = 4  # whole numbers with five values or more, such as ratings and counts, are measures
MANY_LEVELS = 60
RECURRING = 3  # rows for each value, on average
CODE_GAP = 10  # between neighbouring values. Counts and measurements that recur leave no such gaps
LONG_CODE = 1e9  # amounts this large seldom all have one length, as phone and account numbers do

_ID_WORDS = {"id", "ids", "uid", "uuid", "guid", "key", "identifier", "sku", "ean", "isbn", "code", "zip", "postcode"}
_ID_WORDS |= {"zipcode", "plz", "postleitzahl", "cep", "mcc"}
_ID_FIRST_WORDS = {"id", "codigo", "código", "codice", "kod", "код"}
_SERIAL_WORDS = {"no", "nr", "num", "number", "serial", "index", "ref", "row", "account", "phone", "tel", "mobile"}
# A column with just such a name holds codes or else amounts, such as what was paid by card. People are hardly amounts.
_PEOPLE = {"customer", "client", "user", "member", "vendor", "supplier", "employee", "patient"}
_THINGS = {"card", "order", "invoice", "product", "item", "store"}
_KIND_WORDS = {"type", "class", "category", "group", "cluster", "segment", "label", "status", "region", "channel"}
_AMOUNT_WORDS = {"per", "of", "n", "count", "total", "avg", "mean", "sum", "in", "at", "since", "with", "by", "to"}
_TIME_WORDS = {"time", "timestamp", "ts", "t", "date", "datetime", "epoch", "unix", "created", "updated", "elapsed"}
_CALENDAR = {"month": 12, "day": 31, "hour": 24, "minute": 59, "week": 53, "weekday": 7, "dayofweek": 7}
_GLUED_ID = re.compile(r"(cust(omer)?|user|client|order|product|item|member|account|invoice)(id|no|num|number|code)")
_LAST_DIGITS = re.compile(r"((^|card|cc|account|acct|ssn|phone)last(4|four)|last\w+digits|endingin|cardending)$")
_PHONE = re.compile(r"(?i)\b(tele)?phone( ?\d| number)?$|telef|телефон|電話|电话")
_GLUED_CODE = re.compile(r".*(コード|番号|编号|번호|nummer)")


@dataclass(frozen=True)
class Guess:
    role: str
    reason: str
    rival: str = ""  # another role that the values allow
    warns: bool = False


def name_words(name: str) -> list[str]:
    """The words of a column's name in lower case, without a unit in brackets."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"[(\[].*?[)\]]", " ", name)).replace("#", " no ")
    return re.findall(r"[^\W_]+", spaced.lower()) or [""]


def names_an_identifier(name: str) -> bool:
    words = name_words(name)
    if _AMOUNT_WORDS.intersection(words):
        return False
    glued = _GLUED_ID.fullmatch(words[-1]) or _GLUED_CODE.fullmatch(words[-1])
    return bool(glued) or words[0] in _ID_FIRST_WORDS or words[-1] in _ID_WORDS


def names_a_time(name: str) -> bool:
    words = name_words(name)
    return not _TIME_WORDS.isdisjoint(words) and "to" not in words[1:-1]


def counts_time(numbers: np.ndarray, name: str) -> bool:
    """Whether all values could be recent moments, counted in seconds or finer, or as a spreadsheet counts days."""
    low, high = np.fmin.reduce(numbers), np.fmax.reduce(numbers)
    if SHEET_DAYS[0] <= low and high <= SHEET_DAYS[1] and "date" in name_words(name):
        some = numbers[:1000][np.isfinite(numbers[:1000])]
        return not (some % 1).any() or bool((some != some.round(2)).any())  # money has two decimals
    return any(EPOCH[0] <= low / finer and high / finer <= EPOCH[1] for finer in (1, 1e3, 1e6, 1e9))


def number_role(name: str, values: np.ndarray, shapes: list[str], first: bool) -> Guess:
    """The role of a column of numbers. `values` has no NaN, and `shapes` are those of some cells as typed."""
    typed = Counter(shapes)
    if _share(typed, r"[01]{16,}") > 0.25:
        return Guess("id", "numbers too long to be amounts")
    some = values[spread_rows(len(values), 20_000)]
    distinct = pd.unique(some)
    if len(distinct) <= FEW_VALUES and len(some) < len(values):
        distinct = pd.unique(values)
    n, count, words = len(some), len(distinct), name_words(name)
    if count <= 1:
        return level_role(count)
    low, high = distinct.min(), distinct.max()
    if count == 2 and ((low, high) == (0, 1) or n >= 8):
        return Guess("category", "a 0/1 flag" if (low, high) == (0, 1) else "only two values")
    if words[0] in _TIME_WORDS and n >= 20 and _keeps_time(values):
        return Guess("id", "a clock that rises from row to row", "measure")
    if (distinct != np.round(distinct)).any():
        return Guess("measure", "numbers")
    repeats = count <= MANY_LEVELS and count * RECURRING <= n
    if low >= 0 and (labels := _labels(name, values, some, distinct, typed, first)):
        return Guess("category" if repeats else "id", labels.reason, labels.rival)
    if low >= 1900 and high <= 2100 and count * 2 <= n and high - low <= (100 if words == ["year"] else 12):
        return Guess("category", f"years, with {count} values", "measure" if count > FEW_VALUES else "")
    if count <= FEW_VALUES and repeats:
        return Guess("category", f"only {count} whole values")
    if low >= 0 and high <= _CALENDAR.get("".join(words), -1) and count * 2 <= n:
        return Guess("category", "a part of a date, going by the name", "measure")
    if repeats and low >= 0 and words[-1] in _KIND_WORDS and _AMOUNT_WORDS.isdisjoint(words):
        return Guess("category", f"{count} codes, going by the name", "measure")
    if (
        n >= 20
        and count >= 0.98 * n
        and low >= (1e4 if first else 1e6)
        and _one_length(low, high)
        and _share(typed, "1+") == 1
    ):
        return Guess("measure", "whole numbers of one length, different in each row", "id")
    if low >= LONG_CODE and high < 1000 * low and _share(typed, "1+") == 1:
        return Guess("measure", "whole numbers as long as phone numbers", "id")
    if _one_length(low, high) and _share(typed, "1+") == 1 and _recur_like_codes(distinct, n):
        return Guess("measure", "whole numbers, though they recur as codes do", "category" if repeats else "id")
    return Guess("measure", "numbers")


def duration_role(days: np.ndarray) -> Guess:
    if not len(days) or days.min() == days.max():
        return level_role(min(len(days), 1))
    if len(days) >= 20 and _keeps_time(days):
        return Guess("id", "a clock that rises from row to row", "measure")
    return Guess("measure", "durations, in days")


def on_a_rating_scale(column: np.ndarray, neighbours: list[np.ndarray]) -> bool:
    """Whether a column with few values tops out where several neighbouring ratings do, and so is one of them."""
    top = np.nanmax(column)
    return 5 <= top <= 10 and sum(np.nanmax(x) == top and not (x[:1000] % 1 > 0).any() for x in neighbours) >= 2


def _share(shapes: Counter[str], pattern: str) -> float:
    return sum(count for shape, count in shapes.items() if re.fullmatch(pattern, shape)) / (shapes.total() or 1)


def _one_length(low: float, high: float) -> bool:
    return len(f"{low:.0f}") == len(f"{high:.0f}")


def _recur_like_codes(distinct: np.ndarray, n: int) -> bool:
    """Whether n whole numbers keep coming back to a few scattered values. Amounts recur if they are close or round."""
    is_scattered = distinct.min() >= 0 and np.median(np.diff(np.sort(distinct))) >= CODE_GAP
    return bool(RECURRING * len(distinct) <= n and is_scattered and not _are_round(distinct))


def _are_round(distinct: np.ndarray) -> bool:
    """Whether most whole numbers end as prices do. By chance, three in ten would."""
    return bool(np.isin(distinct % 10, (0, 5, 9)).mean() >= 2 / 3)


def _keeps_time(values: np.ndarray) -> bool:
    """Whether the values rise at a steady pace, as a logger's clock does and sorted durations do not."""
    steps = np.diff(values)
    if (steps < 0).any():
        return False
    usual = np.median(steps)
    return bool(np.mean(np.abs(steps - usual) <= 0.2 * usual) > 0.8 and usual > 0)


def _labels(
    name: str, values: np.ndarray, some: np.ndarray, distinct: np.ndarray, typed: Counter[str], first: bool
) -> Guess | None:
    """Why whole numbers that are not negative are labels and not amounts, if they are."""
    n, low, high, words = len(values), distinct.min(), distinct.max(), name_words(name)
    unique = len(distinct) >= 0.98 * len(some)
    if unique and n >= (3 if first and low <= 1 else 10):
        steps = np.diff(values)
        steady = (np.abs(steps) == 1).mean() >= 0.9 or (n >= 20 and high - low < n)
        if steady or (first and n >= 30 and (steps > 0).all() and np.median(steps) <= 2):
            return Guess("id", "numbers that count the rows")
    if _share(typed, "'?0[1 ]+") and high >= 100:
        return Guess("id", "codes with leading zeros")
    if low >= 1e6 and (
        _share(typed, r"'?\+[1 ]+") > 0.2 or (high < 1e15 and _PHONE.search(name) and _share(typed, "1+"))
    ):
        return Guess("id", "phone numbers")
    if _share(typed, r"'?[01 ]+(\.1|e\+11)?|1\.1+e\+11") < 0.8:  # amounts have currencies and thousands marks
        return None
    if names_an_identifier(name):
        return Guess("id", "codes, going by the name")
    if high < 1e5 and _LAST_DIGITS.search("".join(words)):
        return Guess("id", "the last digits of a longer number, going by the name", "measure")
    is_long = low >= 10_000 and _one_length(low, high)
    if words[-1] in _SERIAL_WORDS and _AMOUNT_WORDS.isdisjoint(words) and name.strip()[:2] != "NO":
        counts_up = n >= 20 and (unique or (np.diff(values) == 1).mean() >= 0.9)  # it may start again
        if counts_up or low >= 1e6 or is_long or _recur_like_codes(distinct, len(some)):
            return Guess("id", "serial numbers, going by the name", "measure")
    if (noun := " ".join(words)) in _PEOPLE | _THINGS:
        recurs = 2 * len(distinct) <= len(some) and not _are_round(distinct)
        if (is_long and (recurs or noun in _PEOPLE)) or _recur_like_codes(distinct, len(some)):
            return Guess("id", "codes, going by the name", "measure")
    unnamed = first and " ".join(words) in ("column 1", "unnamed 0")
    if unnamed and ((unique and low <= 1) or (len(distinct) >= 0.9 * len(some) and np.median(some) >= 1e5)):
        return Guess("id", "an unnamed first column with a number for each row", "measure")
    if n >= 10 and low >= LONG_CODE and _one_length(low, high) and (some % 10 != 0).mean() > 0.5:
        return Guess("id", "long numbers of one length", "date" if counts_time(values, "") else "measure")
    return None


def level_role(count: int) -> Guess:
    """The role of a column with few enough different values to list them."""
    if count > 1:
        return Guess("category", f"{count:,} different values")
    return Guess("constant", "the same value in every row" if count else "empty")


def text_role(name: str, distinct: int, n: int, sample: list[str]) -> Guess:
    """The role of a column of words, from the count of distinct values among `n` cells."""
    if distinct <= 1 or (distinct <= MANY_LEVELS and (distinct * 2 <= n or (distinct < n and distinct <= 12))):
        return level_role(distinct)
    some = sample[:: len(sample) // 100 + 1] or [""]
    if sum(TIME_OF_DAY.match(cell) is not None for cell in some) > 0.9 * len(some):
        return Guess("text", "times of day")
    if names_an_identifier(name):
        return Guess("id", "codes, going by the name")
    if distinct <= 1000 and distinct * 10 <= n:
        return level_role(distinct)
    spaces = sum(cell.count(" ") for cell in some) / len(some)
    if distinct >= 0.95 * n and spaces < 2.5:
        return Guess("id", "different in each row" if distinct == n else "different in nearly every row")
    if sum(re.fullmatch(r"[A-Za-z_-]*[0-9][\w-]*", cell) is not None for cell in some) > 0.9 * len(some):
        return Guess("id", "codes with many values")
    return Guess("text", "words, with too many different values for a category")
