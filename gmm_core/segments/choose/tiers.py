"""Cutting one cloud into tiers, where those come back under resampling and differ in ways that matter."""

import numpy as np

from gmm_core.engine.chunks import Data
from gmm_core.engine.kmeans import as_points, kmeans, lloyd
from gmm_core.engine.mixture import Mixture
from gmm_core.segments.agreement import adjusted_rands

MATTERS = 0.1  # of the variance of all features, for each further tier: about Cohen's (1988) medium effect, r = 0.3
COMES_BACK = 0.2  # of the way from the agreement of a round cloud's cuts to full agreement
FURTHER_CUT = 0.4  # the agreement that is enough for more tiers, once fewer have come back
HALVINGS = 8
ROWS_A_TIER = 10  # on average, so that half of the rows still hold a few of each


def tier_count(sample: Data, seed: int) -> int:
    """The most tiers that each matter and that come back, which may be 1.

    A first cut also matters if it explains as much as a whole column holds (Kaiser's rule). To come back is for the
    cuts of two halves of the rows to agree. In a round cloud of d columns their adjusted Rand index is up to 1 / d.
    """
    points, rng, d = as_points(sample), np.random.default_rng(seed), sample.d + len(sample.levels)
    before = total = lloyd(points, np.zeros((1, points.d)), 1).inertia
    chance, best = 1 / max(d, 2), 1
    least = chance + COMES_BACK * (1 - chance)
    for k in range(2, points.n // ROWS_A_TIER + 1):
        after = kmeans(points, k, seed, 4).inertia
        if before - after < (MATTERS if best > 1 else min(MATTERS, 1 / d)) * total:
            break
        if np.mean([_agreement(points, k, seed, rng) for _ in range(HALVINGS)]) >= least:
            best, least = k, FURTHER_CUT
        before = after
    return best


def _agreement(points: Data, k: int, seed: int, rng: np.random.Generator) -> float:
    halves = (points.take(rows) for rows in np.array_split(rng.permutation(points.n), 2))
    first, second = (lloyd(points, kmeans(half, k, seed, 3).centres, 0).labels for half in halves)
    return float(adjusted_rands([first], [second])[0, 0])


def tiers(sample: Data, k: int, seed: int, start: np.ndarray | None = None) -> Mixture:
    """k-means as a mixture of round components with equal shares. EM would melt them back into the one cloud."""
    points = as_points(sample)
    cut = kmeans(points, k, seed) if start is None else lloyd(points, start, max_iter=300)
    means, variance = cut.centres[:, : sample.d], max(cut.inertia / np.count_nonzero(~np.isnan(points.values)), 1e-6)
    counts = cut.centres[:, sample.d :] * cut.sizes[:, None] + 0.5
    starts = np.cumsum((0, *sample.levels))[:-1]
    chances = counts / np.add.reduceat(counts, starts, 1).repeat(sample.levels, 1) if sample.levels else None
    spreads = np.full((k, sample.d, 1), variance)
    return Mixture.of(np.full(k, 1 / k), means, spreads, "EII", probabilities=chances, levels=sample.levels)


def tier_centres(rows: Data, labels: np.ndarray, k: int) -> np.ndarray:
    """A `start` for `tiers`: the weighted mean of the rows with each label."""
    points, members = as_points(rows).values, (labels == np.arange(k)[:, None]) * rows.weights
    return members @ np.nan_to_num(points) / np.maximum(members @ ~np.isnan(points), 1e-300)
