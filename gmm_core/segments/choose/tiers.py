"""Cutting one cloud into tiers, where those come back under resampling and differ in ways that matter."""

import numpy as np

from gmm_core.engine.chunks import Data
from gmm_core.engine.kmeans import indicators, kmeans, lloyd
from gmm_core.engine.mixture import Mixture
from gmm_core.segments.agreement import adjusted_rands

MATTERS = 0.09  # of the variance of all features, for each further tier: Cohen's (1988) medium effect, r = 0.3
# The adjusted Rand index of the tiers from two halves of the rows. A round cloud, which has no first cut, gets 0.25.
FIRST_CUT, FURTHER_CUT = 0.5, 0.4
HALVINGS = 8


def tier_count(sample: Data, seed: int) -> int:
    """The most tiers that each matter and that come back, which may be 1."""
    points, rng, best = _points(sample), np.random.default_rng(seed), 1
    before = total = lloyd(points, np.zeros((1, points.d)), 1).inertia
    for k in range(2, points.n // 10):
        cut = kmeans(points, k, seed, 4)
        if before - cut.inertia < MATTERS * total:
            break
        agreements = []
        for _ in range(HALVINGS):
            halves = (points.take(rows) for rows in np.array_split(rng.permutation(points.n), 2))
            first, second = (lloyd(points, kmeans(half, k, seed, 3).centres, 0).labels for half in halves)
            agreements.append(adjusted_rands([first], [second])[0, 0])
        if np.mean(agreements) < (FIRST_CUT if k == 2 else FURTHER_CUT):
            break
        best, before = k, cut.inertia
    return best


def tiers(sample: Data, k: int, seed: int, start: np.ndarray | None = None) -> Mixture:
    """k-means as a mixture of round components with equal shares. EM would melt them back into the one cloud."""
    points = _points(sample)
    cut = kmeans(points, k, seed) if start is None else lloyd(points, start, max_iter=300)
    means, variance = cut.centres[:, : sample.d], max(cut.inertia / np.count_nonzero(~np.isnan(points.values)), 1e-6)
    counts = cut.centres[:, sample.d :] * cut.sizes[:, None] + 0.5
    starts = np.cumsum((0, *sample.levels))[:-1]
    chances = counts / np.add.reduceat(counts, starts, 1).repeat(sample.levels, 1) if sample.levels else None
    spreads = np.full((k, sample.d, 1), variance)
    return Mixture.of(np.full(k, 1 / k), means, spreads, "EII", probabilities=chances, levels=sample.levels)


def tier_centres(rows: Data, labels: np.ndarray, k: int) -> np.ndarray:
    """A `start` for `tiers`: the weighted mean of the rows with each label."""
    points, members = _points(rows).values, (labels == np.arange(k)[:, None]) * rows.weights
    return members @ np.nan_to_num(points) / np.maximum(members @ ~np.isnan(points), 1e-300)


def _points(sample: Data) -> Data:
    return Data(np.hstack([sample.values, indicators(sample)]))
