"""When each row was recorded."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gmm_core.data.cells import spread_rows
from gmm_core.data.read.dates import TIME_OF_DAY
from gmm_core.data.read.roles import name_words
from gmm_core.data.table import Column, Table
from gmm_core.errors import InputError

DAY = 86_400.0
_CLOCK_FACE = r"(?i)^(\d\d?)[:.](\d\d)(?:[:.](\d\d(?:\.\d+)?))? ?([ap]m)?$"


@dataclass(frozen=True)
class Clock:
    """A column of dates, of times of day or of numbers. Dates may have their time of day in a second column."""

    name: str
    dated: bool
    time_of_day: str | None = None

    @classmethod
    def of(cls, table: Table, name: str) -> "Clock":
        column = table[name]
        if column.dates is None:
            if column.numbers is None and not holds_times(column):
                raise InputError(f"'{column.name}' cannot order a series: it holds no dates, times or numbers.")
            return cls(column.name, False)
        days = cls(column.name, True).read(table)
        if (days % DAY > 0).any():
            return cls(column.name, True)
        place = table.columns.index(column)
        neighbours = sorted(enumerate(table.columns), key=lambda item: abs(item[0] - place - 0.5))
        shared = 2 * len(pd.unique(days)) <= len(days)
        times = (other.name for _, other in neighbours if holds_times(other) or (shared and _holds_hours(other)))
        return cls(column.name, True, next(times, None))

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.name, self.time_of_day) if self.time_of_day else (self.name,)

    def read(self, table: Table) -> np.ndarray:
        """(n,): seconds since 1970 for dates, and else the numbers. NaN where a row has no time."""
        column = table[self.name]
        if not self.dated:
            return _seconds(column) if holds_times(column) else column.as_numbers()
        if column.dates is None:
            raise InputError(f"Column '{column.name}' should hold dates, but holds none.")
        return as_seconds(column.dates) + (_seconds(table[self.time_of_day]) if self.time_of_day else 0)

    def shown(self, times: np.ndarray) -> np.ndarray:
        """Times from `read` as dates or numbers."""
        return (times * 1000).round().astype("datetime64[ms]") if self.dated else times


def as_seconds(dates: np.ndarray) -> np.ndarray:
    """Dates as seconds since 1970, with NaN for none."""
    return (dates - np.datetime64(0, "s")) / np.timedelta64(1, "s")


def holds_times(column: Column) -> bool:
    """Whether a column holds times of day, such as 18:30."""
    if column.dates is not None or column.numbers is not None:
        return False
    labels = column.take(spread_rows(len(column.absent), 50)).as_category()[1]
    return bool(labels and pd.Series(labels).str.match(TIME_OF_DAY).mean() > 0.9)


def _holds_hours(column: Column) -> bool:
    named = name_words(column.name) in (["hour"], ["hr"], ["hour", "of", "day"], ["hour", "ending"])
    return named and column.numbers is not None and not ((column.numbers < 0) | (column.numbers > 24)).any()


def _seconds(column: Column) -> np.ndarray:
    if column.numbers is not None:
        return column.numbers * 3600
    codes, labels = column.as_category()
    parts = pd.Series(labels, dtype="str").str.replace(",", ".").str.extract(_CLOCK_FACE)
    hours, minutes, seconds = (parts[i].astype(float) for i in range(3))
    hours = hours.where(parts[3].isna(), hours % 12 + 12 * parts[3].str.lower().eq("pm"))
    return np.append(hours * 3600 + minutes * 60 + seconds.fillna(0), np.nan)[codes]
