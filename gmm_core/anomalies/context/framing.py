"""Which columns are judged, which are given, and whether the rows form a series."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations, islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from gmm_core.anomalies.context.clock import Clock, holds_times
from gmm_core.anomalies.context.given import labelled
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
MOST_PANELS = 3  # that are tried on all the rows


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


def with_codes(table: Table, asked: Frame, measures: Mapping[str, np.ndarray]) -> Frame:
    """`asked`, with a given column of whole numbers as a key if it holds codes, such as vendors' numbers.

    The rows of a code foretell each other's measures much better than the rows of the numbers next to it do.
    """
    sample, codes = spread_rows(table.n_rows, SAMPLE_ROWS), []
    for name in asked.conditions if measures else ():
        if _may_be_codes(column := table[name].take(sample)):
            rest = _comparable(np.column_stack([values[sample] for values in measures.values()]))
            within = _less_fellows(rest, column.as_category()[0])
            means = pd.DataFrame(rest).groupby(column.as_numbers()).mean()
            beside = pd.concat([means.shift(1), means.shift(-1)]).groupby(level=0).mean()
            between = rest - beside.reindex(column.as_numbers()).fillna(0).to_numpy()
            if min(_gain(between, within), _gain(rest, within)) >= BETTER_IF_FEW:
                codes.append(name)
    return asked._replace(keys=(*asked.keys, *codes), conditions=tuple(c for c in asked.conditions if c not in codes))


def chosen_frame(
    table: Table, asked: Frame, candidates: list[Column], measures: Mapping[str, np.ndarray], ordered: bool
) -> Frame:
    """`asked`, with the time and the keys that the measures (n,) call for. A sample's rows are not `ordered`."""
    if table.n_rows < FEWEST_ROWS or not measures:
        return asked
    values = np.column_stack(list(measures.values()))
    sample = spread_rows(table.n_rows, SAMPLE_ROWS)
    labels = [c for c in candidates if c.role in ("category", "id", "text") and c.name not in asked.columns]
    labels = [c for c in labels if _repeats(c.take(sample)) and not holds_times(c)][:MOST_CANDIDATES]
    clocks = [asked.clock] if asked.clock else [Clock.of(table, c.name) for c in candidates if _keeps_time(c)][:3]
    keyings = [asked.keys] if asked.keys else [(), *((column.name,) for column in labels)]
    for clock in clocks if ordered else ():
        for keys in keyings:
            if _is_series(Timeline.of(table, clock, keys), values):
                return Frame(keys, asked.conditions, clock, (keys, clock) != (asked.keys, asked.clock))
        numbered = [c for c in candidates if {c.name} != measures.keys() and _may_be_codes(c.take(sample))]
        for keys in _panels(table, clock, asked.keys, [*labels, *numbered[:MOST_CANDIDATES]]):
            if measures.keys() - {*keys, *clock.columns} and _is_series(Timeline.of(table, clock, keys), None):
                return Frame(keys, tuple(name for name in asked.conditions if name not in keys), clock, True)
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


def _may_be_codes(column: Column) -> bool:
    return column.role == "measure" and not (column.as_numbers() % 1 > 0).any() and _repeats(column)


def _panels(table: Table, clock: Clock, asked: tuple[str, ...], columns: list[Column]) -> list[tuple[str, ...]]:
    """Keys that add one or two columns to those `asked`, and tell apart the rows of one moment. Fewest values first."""
    times = clock.read(table)
    timed = np.sort(times[~np.isnan(times)])
    rows = np.flatnonzero(times == timed[len(timed) // 2])[:SAMPLE_ROWS] if len(timed) else timed
    if len(rows) < 2:
        return []
    sample, moment = spread_rows(table.n_rows, SAMPLE_ROWS), table.take(rows)
    sizes = {c.name: len(pd.unique(c.take(sample).as_category()[0])) for c in columns if c.name not in clock.columns}
    more = [names for count in range(1, MOST_KEYS + 1) for names in combinations(sizes, count)]
    more.sort(key=lambda names: np.prod([sizes[name] for name in names]))
    apart = (
        keys for names in more if len(pd.unique(labelled(moment, keys := (*asked, *names))[0])) >= STEADY * len(rows)
    )
    return list(islice(apart, MOST_PANELS))


def _is_series(line: Timeline, values: np.ndarray | None) -> bool:
    """Whether each series has one row at a time, and they come at a steady pace or `values` resemble those before."""
    intervals = line.intervals
    enough = max(STEADY * len(line.times), FEWEST_IN_SERIES * len(line.labels))
    if len(intervals) < enough or np.mean(intervals > 0) < STEADY:
        return False
    usual = np.median(intervals)
    if np.mean(np.abs(intervals - usual) <= usual / 5) >= STEADY:
        return True
    if values is None:
        return False
    rows = line.order[:SAMPLE_ROWS]
    ranks = pd.DataFrame(values[rows]).groupby(line.series[rows]).rank(pct=True).fillna(0.5).to_numpy() - 0.5
    return bool(np.mean((ranks[1:] * ranks[:-1]).sum(0) > REMEMBERS * (ranks**2).sum(0)) >= 0.25)


def _telling_keys(columns: list[Column], values: np.ndarray) -> tuple[str, ...]:
    """The columns, best first, whose levels foretell the measures much better than the whole does."""
    if not columns:
        return ()
    rest = _comparable(values)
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


def _comparable(values: np.ndarray) -> np.ndarray:
    """Measures (n, d) tamed, in spreads from their means, and without gaps."""
    low, high = np.nanquantile(values, [0.01, 0.99], axis=0)
    rest = values.clip(low, high)
    rest[:, low > 0] = np.log(rest[:, low > 0])  # amounts differ by factors
    return np.nan_to_num((rest - np.nanmean(rest, axis=0)) / (np.nanstd(rest, axis=0) + 1e-9))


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
