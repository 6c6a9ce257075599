"""How measures differ between the levels of a key, with thin and new levels drawn toward the whole.

This is the one-way random-effects model, for all the measures at once (Efron and Morris 1972), with Huber's weights.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from gmm_core.robust import robust_spread

ROUNDS = 4
LEAST_RATIO = 0.01  # of the variance between levels to that within, so that a level of many rows gets its own mean
LEEWAY = 4.0  # times the usual variance, up to which a level is held to the usual one
SPREAD_ROWS = 30  # that a level needs before its own spread counts as much as the common one


class Share(NamedTuple):
    """What each fitted row gave to its level, so that it can be taken out again."""

    weights: np.ndarray  # (n,)
    sums: np.ndarray  # (n, d)


@dataclass(frozen=True, eq=False)
class Effect:
    """Along `axes`, rows vary by 1 within a level, and the levels' means by `ratios` around the `whole`."""

    whole: np.ndarray  # (d,)
    axes: np.ndarray  # (d, d)
    ratios: np.ndarray  # (d,)
    counts: np.ndarray  # (levels,)
    sums: np.ndarray  # (levels, d), of the rows less the whole
    widths: np.ndarray  # (levels,): how many times more than usual the level's rows vary

    def centres(self, codes: np.ndarray, own: Share | None = None) -> np.ndarray:
        """The expected values (n, d) of rows with these codes (n,), which are -1 for a new level."""
        sums = np.vstack([self.sums, np.zeros(len(self.whole))])[codes] - (own.sums if own else 0)
        return self.whole + (sums @ self.axes * self._variances(codes, own)) @ np.linalg.inv(self.axes)

    def evened(self, residuals: np.ndarray, codes: np.ndarray, own: Share | None = None) -> np.ndarray:
        """Residuals (n, d) scaled to vary as they do in a level of usual spread whose mean is known."""
        along = np.nan_to_num(residuals) @ self.axes / np.sqrt(1 + self._variances(codes, own))
        return along @ np.linalg.inv(self.axes) / self.width(codes) + 0 * residuals

    def width(self, codes: np.ndarray) -> np.ndarray:
        """(n, 1)."""
        return np.append(self.widths, 1.0)[codes, None]

    def _variances(self, codes: np.ndarray, own: Share | None) -> np.ndarray:
        """(n, d): the posterior variance of the level's mean, along the axes."""
        counts = np.append(self.counts, 0.0)[codes] - (own.weights if own else 0)
        return self.ratios / (1 + self.ratios * np.maximum(counts, 0)[:, None])


def fit_effect(
    codes: np.ndarray, size: int, values: np.ndarray, weights: np.ndarray, steps: np.ndarray
) -> tuple[Effect, Share]:
    """Learn `size` levels from codes (n,) and values (n, d) with gaps. The values are rounded to `steps` (d,)."""
    d = values.shape[1]
    weights = np.where((codes >= 0) & ~np.isnan(values).all(1), weights, 0.0)
    codes, used = np.maximum(codes, 0), weights > 0
    means = level_medians(codes[used], size, values[used])
    # The only row of a level says nothing about the spread within one.
    rows = np.bincount(codes[used], minlength=size)
    spare = weights * (1 - 1 / np.maximum(rows, 1))[codes]
    telling = spare > 0 if spare.any() else used
    floor = np.diag(steps**2 / 12 + 1e-9)
    within = floor + np.diag([spread_of(column) ** 2 for column in (values - means[codes])[telling].T])
    for _ in range(ROUNDS):
        residuals = np.nan_to_num(values - means[codes])
        distances = np.square(residuals @ np.linalg.inv(np.linalg.cholesky(within)).T).sum(1)
        trust = 1 / np.maximum(distances / (d + 2 * np.sqrt(2 * d)), 1)
        kept, filled = weights * trust, means[codes] + residuals
        counts = np.bincount(codes, kept, size)
        sums = np.column_stack([np.bincount(codes, kept * column, size) for column in filled.T])
        means = sums / np.maximum(counts, 1e-300)[:, None]
        if spare.any():
            within = (residuals.T * (kept * trust)) @ residuals / (spare @ trust)
            within += floor + 1e-6 * np.diag(within.diagonal())

    seen = rows > 0
    whole = means[seen].mean(0) if seen.any() else np.zeros(d)
    whitening = np.linalg.inv(np.linalg.cholesky(within)).T
    apart = (means[seen] - whole) @ whitening
    ratios, turn = np.linalg.eigh(apart.T @ apart / max(len(apart) - 1, 1))
    ratios = np.maximum(ratios - (1 / rows[seen]).sum() / max(len(apart), 1), LEAST_RATIO)
    widths = _widths(codes[telling], size, distances[telling])
    effect = Effect(whole, whitening @ turn, ratios, counts, sums - counts[:, None] * whole, widths)
    return effect, Share(kept, kept[:, None] * (filled - whole))


def level_medians(codes: np.ndarray, size: int, values: np.ndarray) -> np.ndarray:
    """(size, d). A level without a value gets the median of the others."""
    medians = pd.DataFrame(values).groupby(codes).median().reindex(range(size))
    return medians.fillna(medians.median()).fillna(0.0).to_numpy()


def spread_of(column: np.ndarray) -> float:
    """The robust spread of a column with gaps, or 0 if it is empty."""
    seen = column[~np.isnan(column)]
    return robust_spread(seen)[1] if len(seen) else 0.0


def _widths(codes: np.ndarray, size: int, distances: np.ndarray) -> np.ndarray:
    """A level may vary more than the others do, but is never held to less."""
    usual = float(np.median(distances)) if len(distances) else 0.0
    ratios = level_medians(codes, size, distances[:, None])[:, 0] / max(usual, 0.4)
    rows = np.bincount(codes, minlength=size)
    return np.maximum(ratios / LEEWAY, 1) ** (rows / (rows + SPREAD_ROWS) / 2)
