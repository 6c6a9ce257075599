"""Which of many partitions of a sample is likely to be nearest to its true groups."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from gmm_core.engine.kmeans import as_points
from gmm_core.segments.agreement import adjusted_rands
from gmm_core.segments.choose.borders import Border
from gmm_core.segments.choose.partitions import Partition
from gmm_core.segments.choose.pool import CURVES, Candidate, Pool, gain_shares

# A partition's rating is the sum of its terms times these weights, and counts as a log chance that it is the true one.
# `python -m benchmarks.rating` fits them, and shows what leaving out each term costs.
WEIGHTS = {"gain": 17.7, "agreement": 6.2, "detail": 2.5, "doubt": -3.0, "plain": 2.8, "mixing": -1.1}
MOST_COMPARED = 1024  # rows
TEMPERATURE = 3  # divides the ratings in a consensus, so that one lucky fit does not decide it
NEAREST = 5  # rows
LEAST_AGREEMENT, STRAY_ROWS = 0.01, 2  # keep logs finite. No mixing among few rows shows less than none among many


class Rater:
    """Rates partitions of a pool's sample. `voters` are all that the pool offers, and may be none."""

    def __init__(self, pool: Pool, voters: Sequence[Partition]) -> None:
        self.voters = voters
        self._compared = slice(None, None, 1 + (pool.sample.n - 1) // MOST_COMPARED)
        self.curved = pool.sample.d + len(pool.sample.levels) <= CURVES
        self._nearest = _nearest_rows(as_points(pool.sample).values[self._compared]) if self.curved else None

    def mixing(self, partition: Partition) -> float:
        """How often a row's nearest others are in another segment, where 1 is as often as by chance, or unknown."""
        if self._nearest is None:
            return 1.0
        shares, labels = np.bincount(partition.labels) / len(partition.labels), partition.labels[self._compared]
        return float(np.mean(labels[self._nearest] != labels[:, None]) / (1 - shares @ shares))

    def terms(self, partitions: Sequence[Partition], pool: Pool) -> np.ndarray:
        """(m, terms), in the order of `WEIGHTS`. `pool` may be a copy with further fits."""
        voters, gains = self.voters or partitions, _gains(pool)
        alike = self._among_voters if partitions is self.voters else self._alike(partitions, voters)
        shapes = [p.candidate.shape for p in voters]
        agreement = np.mean([alike[:, [own == shape for own in shapes]].max(1) for shape in dict.fromkeys(shapes)], 0)
        # Bells with valleys between them are no pieces of a curve, however near their rows come.
        sure = self.curved & np.array([p.plain and p.weakest == Border.VALLEY for p in partitions])
        strays = STRAY_ROWS / min(pool.sample.n, MOST_COMPARED)
        mixing = np.where(sure, 0, [self.mixing(p) for p in partitions]) + strays
        terms = {
            "gain": [gains[p.candidate] for p in partitions],
            "agreement": np.log(np.maximum(agreement, LEAST_AGREEMENT)),
            "detail": np.log([_entropy(p.labels) for p in partitions]),
            "doubt": [p.doubt / 2 if p.clear_bells else p.doubt for p in partitions],
            "plain": [p.plain for p in partitions],
            "mixing": np.log(mixing),
        }
        return np.column_stack([terms[name] for name in WEIGHTS])

    def ratings(self, partitions: Sequence[Partition], pool: Pool) -> np.ndarray:
        return self.terms(partitions, pool) @ list(WEIGHTS.values()) if partitions else np.zeros(0)

    def consensus(self, ratings: np.ndarray) -> float:
        """From the voters' ratings: the highest adjusted Rand index that any has with all, weighed by their chances."""
        return float(np.average(self._among_voters, 1, np.exp((ratings - ratings.max()) / TEMPERATURE)).max())

    @cached_property
    def _among_voters(self) -> np.ndarray:
        return self._alike(self.voters, self.voters)

    def _alike(self, firsts: Sequence[Partition], seconds: Sequence[Partition]) -> np.ndarray:
        return adjusted_rands(*([p.labels[self._compared] for p in each] for each in (firsts, seconds)))


def best_first(partitions: Sequence[Partition], ratings: np.ndarray) -> list[Partition]:
    return [partitions[i] for i in np.argsort(-ratings, kind="stable")]


def _entropy(labels: np.ndarray) -> float:
    shares = np.bincount(labels) / len(labels)
    return float(-shares @ np.log(shares))


def _gains(pool: Pool) -> dict[Candidate, float]:
    """How far each fit's BIC has come, from 0 to 1: the mean of that among all fits and among those of its shape."""
    bics = pool.sound
    overall, own = gain_shares(bics, max), dict[Candidate, float]()
    for shape in {c.shape for c in bics}:
        own |= gain_shares({c: bic for c, bic in bics.items() if c.shape == shape}, max)
    return {c: (overall[c] + own[c]) / 2 for c in bics}


def _nearest_rows(points: np.ndarray) -> np.ndarray:
    """For each of the points (n, d), the places of the few nearest others. A missing cell counts as a usual one."""
    seen = ~np.isnan(points)
    points = np.where(seen, points, np.nansum(points, 0) / np.maximum(seen.sum(0), 1))
    distances = (points**2).sum(1) - 2 * points @ points.T
    np.fill_diagonal(distances, np.inf)
    count = min(NEAREST, len(points) - 1)
    return np.argpartition(distances, count - 1)[:, :count]
