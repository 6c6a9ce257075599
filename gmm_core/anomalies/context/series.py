"""The measures of a series less its patterns and its slow level."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gmm_core.anomalies.context.clock import DAY, Clock
from gmm_core.anomalies.context.given import Key, Residuals, labelled
from gmm_core.anomalies.context.levels import SHIFT_ROWS, UNKNOWN, VARIANCE, fit_level, follow
from gmm_core.anomalies.context.seasons import FEWEST_CYCLES, Season, fit_seasons
from gmm_core.anomalies.context.summer import HOUR, lags_of, usual_day
from gmm_core.data.table import Table
from gmm_core.errors import InputError

WANDERS = 0.1  # from this drift on, a level follows a shift at once, so that no shift can last
HORIZON = SHIFT_ROWS  # the level is chosen to foretell this many rows ahead, so that it does not chase a shift


class Timeline(NamedTuple):
    """Where a table's rows stand in their series."""

    times: np.ndarray  # (n,), NaN where a row has none
    series: np.ndarray  # (n,), into `labels`
    labels: tuple[str, ...]
    order: np.ndarray  # the rows that have a time, by series and then by time

    @classmethod
    def of(cls, table: Table, clock: Clock, columns: tuple[str, ...]) -> "Timeline":
        times, (series, labels) = clock.read(table), labelled(table, columns)
        if (series < 0).any():
            series, labels = np.where(series < 0, len(labels), series), (*labels, "(missing)")
        order = np.lexsort((times, series))
        return cls(times, series, labels, order[~np.isnan(times[order])])

    @property
    def intervals(self) -> np.ndarray:
        """The times between neighbouring rows of a series."""
        return np.diff(self.times[self.order])[np.diff(self.series[self.order]) == 0]

    def since_last(self, before: np.ndarray) -> np.ndarray:
        """For the rows in order, the time since the last row, or for a series' first, from its time `before`."""
        times, series = self.times[self.order], self.series[self.order]
        return np.abs(times - np.where(np.diff(series, prepend=-1) != 0, before[series], np.roll(times, 1)))


@dataclass(frozen=True, eq=False)
class Series:
    """The patterns, how fast each measure's level wanders, and where each series stood after its last fitted row."""

    clock: Clock
    key: Key
    step: float  # the usual time between rows
    seasons: tuple[Season, ...]
    drifts: np.ndarray  # (d,)
    noise: np.ndarray  # (d, series)
    states: np.ndarray  # (d, series, 3)
    ends: np.ndarray  # (series,) times
    day: np.ndarray  # (24, d), to tell when the clocks have changed. Empty if that does not matter

    def timeline(self, table: Table) -> Timeline:
        return Timeline.of(table, self.clock, self.key.columns)

    def apply(self, line: Timeline, rest: Residuals) -> Residuals:
        """The residuals of further rows, and their running means. A new series starts from its own first rows."""
        known = self.key.placed(np.arange(len(line.labels)), line.labels)
        states = self.states[:, known].copy()
        states[:, known < 0] = np.median(self.states, axis=1, keepdims=True) * [1, 0, 0] + [0, UNKNOWN, 0]
        noise = np.column_stack([self.noise, self.noise.max(1)])[:, known]
        own = replace(self, noise=noise, states=states, ends=self.ends[known])
        lags = lags_of(self.day, line.times, line.series, rest.values)
        return own._followed(line, rest, *_patterns(self.seasons, line.times, known[line.series], lags))

    def _followed(self, line: Timeline, rest: Residuals, pattern: np.ndarray, widths: np.ndarray) -> Residuals:
        """Moves `states` on. A row with no time gets no residual."""
        elapsed, order = line.since_last(self.ends) / self.step, line.order
        levels, units, shifts = np.full((3, *pattern.shape), np.nan)
        for j, column in enumerate((rest.values - pattern).T):
            followed = follow(column[order], elapsed, line.series[order], self.drifts[j], self.noise[j], self.states[j])
            levels[order, j], units[order, j], shifts[order, j] = followed
        shifts[:, self.drifts >= WANDERS] *= 0
        residuals = (rest.values - pattern - levels) / (units * widths)
        return Residuals(np.hstack([residuals, shifts]), rest.expected + pattern + levels, rest.units * units * widths)


def fit_series(
    clock: Clock, columns: tuple[str, ...], line: Timeline, rest: Residuals, weights: np.ndarray, steps: np.ndarray
) -> tuple[Series, Residuals]:
    """Learn from the rows with weight, and give the residuals of all. Each row's level comes from earlier rows."""
    intervals, size, order = line.intervals, len(line.labels), line.order
    if not (intervals > 0).any() or not weights[order].any():
        raise InputError(f"'{clock.name}' cannot order a series: no series has rows at two different times.")
    step = float(np.median(intervals[intervals > 0]))
    seasons: tuple[Season, ...] = ()
    day, fellows = np.empty(0), np.zeros(rest.values.shape)
    if clock.dated and round(step / HOUR, 1) <= 1 and np.ptp(line.times[order]) + step >= FEWEST_CYCLES * DAY:
        day = usual_day(line.times, line.series, np.where(weights[:, None] > 0, rest.values, np.nan))
    lags = lags_of(day, line.times, line.series, rest.values)
    if clock.dated:  # the patterns are learned from the weeks that keep the usual clock
        on_time = np.where(lags == 0, rest.values, np.nan)
        seasons, fellows = fit_seasons(line.times, step, line.series, on_time, weights, steps)
    pattern, widths = _patterns(seasons, line.times, line.series, lags)
    pattern = np.where(lags == 0, fellows, pattern)
    starts, ends = np.zeros((2, size))
    starts[line.series[order[::-1]]], ends[line.series[order]] = line.times[order[::-1]], line.times[order]
    elapsed = line.since_last(starts) / step
    horizon = max([HORIZON, *(season.slots for season in seasons if season.period == "daily")])
    learned = np.where(weights[:, None] > 0, rest.values - pattern, np.nan)[order]
    levels = [
        fit_level(x, elapsed, line.series[order], size, s, horizon) for x, s in zip(learned.T, steps, strict=True)
    ]
    drifts, noise, states = map(np.array, zip(*levels, strict=True))
    states[:, np.bincount(line.series[order], weights[order], size) == 0, VARIANCE] = UNKNOWN
    series = Series(clock, Key(columns, line.labels), step, seasons, drifts, noise, states, starts, day)
    residuals = series._followed(line, rest, pattern, widths)
    # From here on a steady level stands still, or it would follow a shift.
    states[drifts == 0, :, VARIANCE] *= states[drifts == 0, :, VARIANCE] >= UNKNOWN
    return replace(series, ends=ends), residuals


def _patterns(
    seasons: tuple[Season, ...], times: np.ndarray, series: np.ndarray, lags: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The sum of the patterns (n, d), and how many times wider than usual the rows vary around it."""
    pattern, widths = np.zeros(lags.shape), np.ones(lags.shape)
    for season in seasons:  # each pattern's widths take in those of the coarser ones
        centres, own = season.expect(times, series, lags)
        pattern, widths = pattern + centres, np.where(season.used > 0, own, widths)
    return pattern, widths
