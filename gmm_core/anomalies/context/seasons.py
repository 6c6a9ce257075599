"""The daily, weekly and yearly patterns of a series."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gmm_core.anomalies.context.clock import DAY
from gmm_core.anomalies.context.effects import Effect, fit_effect, level_medians

YEAR = 365.2425 * DAY
PERIODS = {"daily": (DAY, 288), "weekly": (7 * DAY, 336), "yearly": (YEAR, 52)}  # the length, and the most slots
WEEKEND = "weekend"  # in place of a weekly pattern where the weeks are too few: a day's slots, twice
FEWEST_CYCLES = 3
LEAST_GAIN = 0.03  # of the error on cycles that a pattern was not learned from


@dataclass(frozen=True, eq=False)
class Season:
    """A mean for each slot of a period: the same for all series, or with `apart`, for each on its own."""

    period: str
    slots: int
    apart: bool
    used: np.ndarray  # (d,): 1 for the measures that follow the pattern, and 0 for the others
    effect: Effect

    def codes(self, times: np.ndarray, series: np.ndarray) -> np.ndarray:
        return _slots(self.period, self.slots, times, series if self.apart else 0 * series)

    def expect(self, times: np.ndarray, series: np.ndarray, lags: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The pattern and its width, both (n, d), for measures that run `lags` (n, d) behind the clock."""
        centres, widths = np.zeros((2, *lags.shape))
        for lag in pd.unique(lags.ravel()):
            codes, own = self.codes(times - lag, series), lags == lag
            np.copyto(centres, self.used * self.effect.centres(codes), where=own)
            np.copyto(widths, self.effect.width(codes), where=own)
        return centres, widths


def fit_seasons(
    times: np.ndarray, step: float, series: np.ndarray, values: np.ndarray, weights: np.ndarray, steps: np.ndarray
) -> tuple[tuple[Season, ...], np.ndarray]:
    """The patterns that values (n, d) follow, and their sum (n, d) as each row's fellows show it."""
    seasons, pattern, count = [], np.zeros(values.shape), int(series.max()) + 1
    fitted = (weights > 0) & ~np.isnan(times)
    span = np.ptp(times[fitted]) + step
    periods = [name for name, (length, _) in PERIODS.items() if 2 * step <= length <= span / FEWEST_CYCLES]
    if "weekly" not in periods and step <= DAY and span >= 7 * DAY:
        periods.append(WEEKEND)
    for apart in (False, True)[: 1 + (count > 1)]:
        for period in periods:
            length, most = PERIODS["daily" if period == WEEKEND else period]
            slots = min(round(length / step), most) * (2 if period == WEEKEND else 1)
            size = slots * (count if apart else 1)
            codes = _slots(period, slots, times, series if apart else 0 * series)
            cycles = np.nan_to_num((times - times[fitted].min()) // length).astype(int)
            rest = _detrended(values - pattern, fitted, times, series, cycles // 7 if period == WEEKEND else cycles)
            used = _gain(codes[fitted], size, rest[fitted], cycles[fitted] % 2 == 0) > LEAST_GAIN
            if used.any():
                effect, share = fit_effect(codes, size, rest, weights, steps)
                seasons.append(Season(period, slots, apart, used.astype(float), effect))
                pattern += used * effect.centres(codes, share)
    return tuple(seasons), pattern


def _detrended(
    values: np.ndarray, fitted: np.ndarray, times: np.ndarray, series: np.ndarray, cycles: np.ndarray
) -> np.ndarray:
    """Values (n, d) less each cycle's own level and the series' usual slope, which would else pass for a pattern."""
    both = pd.DataFrame(np.where(fitted[:, None], np.column_stack([times, values]), np.nan)).groupby([series, cycles])
    rises = both.median().groupby(level=0).diff()
    slopes = rises.div(rises[0], axis=0).groupby(level=0).median().fillna(0).reindex(series).to_numpy()[:, 1:]
    middles = both.transform("median").to_numpy()
    return values - middles[:, 1:] - slopes * (times - middles[:, 0])[:, None]


def _slots(period: str, slots: int, times: np.ndarray, series: np.ndarray) -> np.ndarray:
    """Each row's slot, counted on from series to series, or -1."""
    if period == WEEKEND:
        day = slots // 2
        weekend = (np.nan_to_num(times) / DAY + 0.4 / day + 3) % 7 >= 5  # 1970 began on a Thursday
        return _slots("daily", day, times, np.where(series < 0, -1, 2 * series + weekend))
    # Months differ in length, and loggers are a little early or late, so a row goes to the nearest slot.
    places = np.floor(np.nan_to_num(times) / PERIODS[period][0] * slots + 0.4).astype(int) % slots
    return np.where(np.isnan(times) | (series < 0), -1, series * slots + places)


def _gain(codes: np.ndarray, size: int, values: np.ndarray, even: np.ndarray) -> np.ndarray:
    """(d,): the share of the error that the even cycles' medians take from the odd ones, and the reverse."""
    left = sum(
        np.nansum(np.abs(values[~rows] - level_medians(codes[rows], size, values[rows])[codes[~rows]]), axis=0)
        for rows in (even, ~even)
    )
    return 1 - (left + 1e-12) / (np.nansum(np.abs(values), axis=0) + 1e-12)
