"""Summer time: when the clocks change, a measure that follows the sun comes an hour earlier or later by them.

Clocks change early on a Sunday. So each week's course of the day is compared with the usual one, an hour either way.
"""

import numpy as np
import pandas as pd

from gmm_core.anomalies.context.clock import DAY

HOUR = 3600.0
LAGS = np.array([0, -1, 1])  # hours
FIRST_SUNDAY = 3 * DAY + 2 * HOUR  # of 1970, at two in the morning
FEWEST_HOURS = 8  # of the day, that a week's rows must cover
BETTER = 0.7  # a lag leaves at most this share of the error without it
CLEAR = 0.5  # and at most this share of the day's own swing, or noise would pick lags


def usual_day(times: np.ndarray, series: np.ndarray, values: np.ndarray) -> np.ndarray:
    """(24, d): the course of the day in values (n, d) with gaps, by the clock that most weeks keep."""
    weeks, days = _days(times, series, values)
    lags = _lags(days, days[np.bincount(weeks, ~np.isnan(values).all(1)).argmax()])
    commonest = LAGS[(lags == LAGS[:, None, None]).sum(1).argmax(0)]
    kept = np.where((lags == commonest)[:, None], days, np.nan)
    day = pd.DataFrame(kept.reshape(len(kept), -1)).median().to_numpy().reshape(days.shape[1:])
    return pd.DataFrame(day).interpolate(limit_direction="both").fillna(0.0).to_numpy()


def lags_of(day: np.ndarray, times: np.ndarray, series: np.ndarray, values: np.ndarray) -> np.ndarray:
    """(n, d): by how many seconds each measure runs behind its usual `day` in each row's week. 0 without a `day`."""
    if not day.size or not len(times):
        return np.zeros(values.shape)
    weeks, days = _days(times, series, values)
    return HOUR * _lags(days, day)[weeks]


def _days(times: np.ndarray, series: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's week (n,), and each week's medians by the hour (weeks, 24, d), less each series' own level."""
    frame, times = pd.DataFrame(np.where(np.isnan(times)[:, None], np.nan, values)), np.nan_to_num(times)
    weeks, seen = pd.factorize((times - FIRST_SUNDAY) // (7 * DAY), sort=True)
    frame -= frame.groupby(series * len(seen) + weeks).transform("median")
    hours = weeks * 24 + np.floor(times / HOUR + 0.4).astype(int) % 24  # a logger may be a little early
    return weeks, frame.groupby(hours).median().reindex(range(24 * len(seen))).to_numpy().reshape(len(seen), 24, -1)


def _lags(days: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """(weeks, d) in hours."""
    errors = np.array([_swing(days - np.roll(usual, lag, axis=0)) for lag in LAGS])
    plain = errors.min(0) < np.minimum(BETTER * errors[0], CLEAR * _swing(days))
    return np.where(plain & ((~np.isnan(days)).sum(1) >= FEWEST_HOURS), LAGS[errors.argmin(0)], 0)


def _swing(days: np.ndarray) -> np.ndarray:
    """(weeks, d): the mean distance of the hours (weeks, 24, d) from their mean, over those that are there."""
    hours = np.maximum((~np.isnan(days)).sum(1, keepdims=True), 1)
    return np.nansum(np.abs(days - np.nansum(days, 1, keepdims=True) / hours) / hours, 1)
