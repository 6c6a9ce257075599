"""Which columns are judged, which are given, and whether the rows form a series."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from gmm_core.anomalies.context.clock import Clock, holds_times
from gmm_core.anomalies.context.series import Timeline
from gmm_core.data.cells import spread_rows
from gmm_core.data.read.roles import names_a_time
from gmm_core.data.table import Column, Table
from gmm_core.errors import InputError

FEWEST_ROWS = 60  # for a context or a series to be chosen without being asked for
FEWEST_IN_SERIES = 20  # rows, on average
STEADY = 0.8  # of the intervals of a series are about the usual one
REMEMBERS = 0.5  # or else its rows correlate this much with the rows before them
# A context divides the error in some blend of the measures by this, on rows held out. More is asked of a few levels,
# as the mixtures can find those groups by themselves.
BETTER, BETTER_IF_FEW, FEW_LEVELS = 1.4, 2.0, 12
DISTINCT = 0.6  # values for each row, at most, in a column that repeats
RIDGE = 0.05  # of a measure's spread. Smaller errors count as none
ROWS_A_MEASURE = 20
SAMPLE_ROWS, MOST_CANDIDATES, MOST_KEYS = 50_000, 30, 2


@dataclass(frozen=True)
class Framing:
    """The user's say on context."""

    given: tuple[str, ...] = ()
    time: str | None = None
    no_context: bool = False  # choose neither by itself


UNFRAMED = Framing()


class Frame(NamedTuple):
    """The columns that rows are judged against. With a clock, each combination of the `keys` is a series."""

    keys: tuple[str, ...] = ()
    conditions: tuple[str, ...] = ()
    clock: Clock | None = None
    chosen: bool = False  # some of it was not asked for

    @property
    def columns(self) -> tuple[str, ...]:
        return (*self.keys, *self.conditions, *(self.clock.columns if self.clock else ()))


def asked_frame(table: Table, framing: Framing) -> Frame:
    """What the user named, and nothing else."""
    clock = Clock.of(table, framing.time) if framing.time else None
    given = list(dict.fromkeys(table[name] for name in framing.given))
    for column in given:
        if column.role == "date" or (clock and column.name in clock.columns):
            raise InputError(f"'{column.name}' is a time, so it cannot be given. Name it as the time, with --time.")
        if column.absent.all():
            raise InputError(f"'{column.name}' is empty, so it cannot be given.")
    keys = tuple(column.name for column in given if column.role != "measure")
    return Frame(keys, tuple(column.name for column in given if column.role == "measure"), clock)


def chosen_frame(table: Table, asked: Frame, candidates: list[Column], values: np.ndarray, ordered: bool) -> Frame:
    """`asked`, with the time and the keys that the measures (n, d) call for. A sample's rows are not `ordered`."""
    if table.n_rows < FEWEST_ROWS or not values.shape[1]:
        return asked
    sample = spread_rows(table.n_rows, SAMPLE_ROWS)
    labels = [c for c in candidates if c.role in ("category", "id", "text") and c.name not in asked.columns]
    labels = [c for c in labels if _repeats(c.take(sample)) and not holds_times(c)][:MOST_CANDIDATES]
    clocks = [asked.clock] if asked.clock else [Clock.of(table, c.name) for c in candidates if _keeps_time(c)][:3]
    keyings = [asked.keys] if asked.keys else [(), *((column.name,) for column in labels)]
    for clock in clocks if ordered else ():
        for keys in keyings:
            if _is_series(Timeline.of(table, clock, keys), values):
                return Frame(keys, asked.conditions, clock, (keys, clock) != (asked.keys, asked.clock))
    if asked.columns:
        return asked
    keys = _telling_keys([column.take(sample) for column in labels], values[sample])
    return Frame(keys, chosen=bool(keys))


def _keeps_time(column: Column) -> bool:
    numbered = column.role == "id" and column.numbers is not None and names_a_time(column.name)
    return bool(column.role == "date" or numbered or holds_times(column))


def _repeats(column: Column) -> bool:
    codes = column.as_category()[0]
    given = codes[codes >= 0]
    return 2 <= len(pd.unique(given)) <= DISTINCT * len(given)


def _is_series(line: Timeline, values: np.ndarray) -> bool:
    """Whether each series has one row at a time, and they come at a steady pace or resemble the rows before them."""
    intervals = line.intervals
    enough = max(STEADY * len(values), FEWEST_IN_SERIES * len(line.labels))
    if len(intervals) < enough or np.mean(intervals > 0) < STEADY:
        return False
    usual = np.median(intervals)
    if np.mean(np.abs(intervals - usual) <= usual / 5) >= STEADY:
        return True
    rows = line.order[:SAMPLE_ROWS]
    ranks = pd.DataFrame(values[rows]).groupby(line.series[rows]).rank(pct=True).fillna(0.5).to_numpy() - 0.5
    return bool(np.mean((ranks[1:] * ranks[:-1]).sum(0) > REMEMBERS * (ranks**2).sum(0)) >= 0.25)


def _telling_keys(columns: list[Column], values: np.ndarray) -> tuple[str, ...]:
    """The columns, best first, whose levels foretell the measures much better than the whole does."""
    if not columns:
        return ()
    low, high = np.nanquantile(values, [0.01, 0.99], axis=0)
    rest = values.clip(low, high)
    rest[:, low > 0] = np.log(rest[:, low > 0])  # amounts differ by factors
    rest = np.nan_to_num((rest - np.nanmean(rest, axis=0)) / (np.nanstd(rest, axis=0) + 1e-9))
    codes = {column.name: column.as_category()[0] for column in columns}
    asked = {name: BETTER if len(pd.unique(own)) > FEW_LEVELS else BETTER_IF_FEW for name, own in codes.items()}
    keys: list[str] = []
    for _ in range(MOST_KEYS):
        trials = {name: _less_fellows(rest, own) for name, own in codes.items() if name not in keys}
        gains = {name: gain for name, left in trials.items() if (gain := _gain(rest, left)) >= asked[name]}
        if not gains:
            break
        keys.append(max(gains, key=lambda name: gains[name]))
        rest = trials[keys[-1]]
    return tuple(keys)


def _less_fellows(values: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Each row (n, d) less the mean of the other rows of its level."""
    sums = np.column_stack([np.bincount(codes + 1, column) for column in values.T])[codes + 1]
    return values - (sums - values) / np.maximum(np.bincount(codes + 1)[codes + 1] - 1, 1)[:, None]


def _gain(before: np.ndarray, after: np.ndarray) -> float:
    """The largest ratio of the mean errors: of any column, or of their best blend if the rows suffice to find it."""
    n, d = before.shape
    blends = np.eye(d)
    if n >= ROWS_A_MEASURE * d:
        total, left = (x.T @ x / n + RIDGE**2 * np.eye(d) for x in (before, after))
        ratios, axes = np.linalg.eig(np.linalg.solve(left, total))
        blends = np.column_stack([blends, axes[:, ratios.real.argmax()].real])
    whole, rest = (np.abs(x @ blends).mean(0) + RIDGE / 2 for x in (before, after))
    return float((whole / rest).max())
