"""A log's days, from dates or from day numbers."""

from collections import Counter
from datetime import date

import numpy as np

from gmm_core.data.read.roles import name_words
from gmm_core.data.table import Column
from gmm_core.errors import InputError

HIGHEST_DAY = 100_000  # above a spreadsheet's day numbers, and below 202501 and the seconds since 1970
LONGEST_MONTH = 31
# Up to one line in 200 that lies a quarter of a year after all the others is a slip or a placeholder, such as 2099.
STRAY_ONE_IN, STRAY_DAYS = 200, 90

_DAYS = {"day", "date", "tag", "dia", "jour"}
_RECURRING = {"of", "per", "week", "month", "year"}


def moments(column: Column) -> np.ndarray | None:
    """The column's dates, or else its whole numbers as days since 1970. None if it holds neither."""
    if column.dates is not None or column.numbers is None:
        return column.dates
    if (np.abs(column.numbers) > HIGHEST_DAY).any() or (column.numbers % 1 > 0).any():
        return None
    return column.numbers.astype("datetime64[D]")


def numbers_days(column: Column) -> bool:
    """Whether a column is named as a day and counts on beyond a month, as 'order_day' does and 'day of week' not."""
    words = name_words(column.name)
    if _DAYS.isdisjoint(words) or not _RECURRING.isdisjoint(words) or column.dates is not None:
        return False
    return moments(column) is not None and bool((column.as_numbers() > LONGEST_MONTH).any())


def day_number(as_of: str | date | None, numbered: bool) -> int | None:
    """Days since 1970, or the day's own number in a log that has them `numbered`."""
    if as_of is None:
        return None
    text = str(as_of).strip()
    try:
        return int(text) if numbered else int(np.datetime64(date.fromisoformat(text[:10])).astype(np.int64))
    except ValueError:
        how = "This log numbers its days, so give a number." if numbered else "Write the year first, as in 2025-12-31."
        raise InputError(f"'{as_of}' is no date to count from. {how}") from None


def last_day(lines: Counter[int]) -> int:
    """The day on which a log ends, but for stray dates, given how many lines each day has."""
    days = sorted(lines, reverse=True)
    later = np.cumsum([lines[day] for day in days])
    end = days[np.argmax(later * STRAY_ONE_IN > later[-1])]
    return next(day for day in days if day <= end + STRAY_DAYS)


def day_in_words(day: int, numbered: bool) -> str:
    return f"day {day}" if numbered else str(np.datetime64(day, "D"))
