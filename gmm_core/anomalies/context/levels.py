"""The slow level of a series, followed from row to row by a Kalman filter for a random walk plus noise."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from gmm_core.anomalies.context.effects import level_medians
from gmm_core.engine.jit import kernel

LEVEL, VARIANCE, SHIFT = range(3)  # the state of one measure of one series. The variance is in units of the noise's
UNKNOWN = 1e6  # the variance of a level that has not been seen yet
DRIFTS = (0.0, 1e-4, 1e-3, 1e-2, 0.1, 1.0)  # the variance of the level's step, in units of the noise's
SHIFT_ROWS = 10  # the memory of the running mean that shows a lasting shift
LULL = 5  # steps without a row, or without a flag, that do not end a shift or an incident
CLIP = 3.0  # spreads, beyond which a row moves the level and the running mean no further
GROSS = 8.0  # spreads, beyond which it does not move the level at all
OPENING_ROWS, OPENING_VARIANCE = 3, 10.0  # a level that wanders starts at the median of these, and this unsure
STEADIER = 1.05  # a slower level is preferred, unless its error is this many times the best one's


class Followed(NamedTuple):
    """(n,) each, for rows in the order of series and time."""

    levels: np.ndarray  # as the rows before showed it
    units: np.ndarray  # the spread of a row around that
    shifts: np.ndarray  # the running mean of the residuals, in those units


@kernel
def _follow(
    values: np.ndarray,
    elapsed: np.ndarray,
    series: np.ndarray,
    drift: float,
    noise: np.ndarray,
    states: np.ndarray,
    out: np.ndarray,
) -> None:
    for i in range(len(values)):
        s = series[i]
        level, variance = states[s, LEVEL], states[s, VARIANCE] + drift * elapsed[i]
        shift = states[s, SHIFT] * (1 - 1 / SHIFT_ROWS) ** max(elapsed[i] - LULL, 1.0)
        unit = noise[s] * math.sqrt(1 + variance)
        out[0, i], out[1, i] = level, unit
        z = (values[i] - level) / unit
        if not math.isnan(z):
            clipped, gain = min(max(z, -CLIP), CLIP), variance / (1 + variance)
            # A short, gross spike is flagged as it is, and should not leave a trail of flags behind it.
            shift += clipped / SHIFT_ROWS * (0.5 if abs(z) > GROSS and abs(shift) < 1 else 1.0)
            if abs(z) < GROSS:
                level, variance = level + gain * clipped * unit, gain
        out[2, i] = shift + 0 * z
        states[s, LEVEL], states[s, VARIANCE], states[s, SHIFT] = level, variance, shift


def follow(
    values: np.ndarray, elapsed: np.ndarray, series: np.ndarray, drift: float, noise: np.ndarray, states: np.ndarray
) -> Followed:
    """Filter one measure (n,), with the steps `elapsed` since each row's last. `states` (series, 3) is moved on."""
    out = np.empty((3, len(values)))
    _follow(
        np.array(values, float), np.array(elapsed, float), series.astype(np.int64), drift, np.array(noise), states, out
    )
    return Followed(*out)


def fit_level(
    values: np.ndarray, elapsed: np.ndarray, series: np.ndarray, size: int, step: float, horizon: int
) -> tuple[float, np.ndarray, np.ndarray]:
    """The drift that best foretells one measure `horizon` rows ahead, each series' noise, and its first state."""
    medians = level_medians(series, size, values[:, None])[:, 0]
    early = pd.Series(values).groupby(series).cumcount().to_numpy() < OPENING_ROWS
    openings = level_medians(series[early], size, values[early, None])[:, 0]
    overall = _noise(values - medians[series], series, size, step)
    horizon = min(horizon, max(len(values) // size // 10, 1))
    ahead = series[horizon:] == series[:-horizon]
    trials = []
    for drift in DRIFTS:
        # Of several steady series, each is held to a running mean. The mixtures learn a lone one's mean themselves.
        variance = OPENING_VARIANCE if drift else float(size > 1)
        first = np.column_stack([openings if drift else medians, np.full(size, variance), np.zeros(size)])
        rough = follow(values, elapsed, series, drift, overall, first.copy())
        noise = _noise((values - rough.levels) / rough.units * overall[series], series, size, step)
        errors = np.abs(values[horizon:] - rough.levels[:-horizon]) / overall[series[horizon:]]
        trials.append((np.nansum(np.minimum(errors[ahead], CLIP)), drift, noise, first))
    least = min(trial[0] for trial in trials)
    return next(trial[1:] for trial in trials if trial[0] <= STEADIER * least)


def _noise(errors: np.ndarray, series: np.ndarray, size: int, step: float) -> np.ndarray:
    """Each series' spread (size,), from its errors (n,) with the largest tamed. A short one is drawn to the others."""
    seen = ~np.isnan(errors)
    sizes, series = np.abs(errors[seen]), series[seen]
    reach = CLIP * pd.Series(sizes).groupby(series).quantile(0.85).reindex(range(size)).to_numpy()
    rows = np.bincount(series, minlength=size)
    squares = np.bincount(series, np.minimum(sizes, np.maximum(reach, step)[series]) ** 2, size)
    logs = np.log(squares / np.maximum(rows, 1) + step**2 / 4 + 1e-18) / 2
    own, errors = logs[rows > 0], 1 / np.maximum(rows, 1e-9)
    usual, between = (np.median(own), max(own.var() - errors[rows > 0].mean(), 1e-9)) if len(own) else (0.0, 1.0)
    return np.exp(usual + (logs - usual) * between / (between + errors))
