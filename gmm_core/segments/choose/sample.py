"""The rows that a search sees: unweighted, in an order of their own, and with tied values spread out."""

import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gmm_core.data.wording import counted
from gmm_core.engine.chunks import Data
from gmm_core.engine.sampling import canonical_order
from gmm_core.errors import InputError
from gmm_core.robust import weighted_quantile

MOST_DRAWS = 3.0  # of one row, on account of its sampling weight. More would make a knot that passes for a group
RARE_SHARE, RARE_ROWS = 0.01, 20  # a small, far group is drawn as if it had this share: that many rows of 2,000
FEW_POINTS, POINT_WIDTH = 12, 0.01  # the width is in the columns' spreads
FEW_COPIES, PROBES = 0.15, 4096  # a smaller share of rows that equal their neighbour, among so many, is passed over
USUAL_COPIES = 0.95  # a row weighs no more for its copies than this share of the different rows do
COINCIDENCE = 0.5  # rows expected to equal a given row, were the columns unrelated. Below that, equal rows are copies


@dataclass(frozen=True, eq=False)
class Population:
    """Prepared rows to draw from. Neither their order nor that of their columns affects a draw."""

    data: Data
    order: np.ndarray  # of the rows that have any weight
    size: int  # how many independent rows they are worth as evidence
    names: tuple[str, ...]  # of the columns of `data.values`
    steps: np.ndarray  # (d,) of rounding
    coarse: np.ndarray  # (d,): the column is on normal scores

    def check_parts(self, k: int) -> None:
        """Refuse a number of segments that the rows cannot fill."""
        refusal = f"cannot be split into {counted(k, 'segment')}."
        if self.size <= k:
            raise InputError(f"{counted(self.size, 'usable row')} {refusal}")
        if k > 1 and (different := len(np.unique(_cells(self.data, self.rows(PROBES)), axis=0))) < k:
            raise InputError(f"{counted(different, 'different row')} {refusal}")

    def draw(self, most: int, rng: np.random.Generator | None = None) -> Data:
        return self.spread(self.rows(most, rng), rng)

    def rows(self, most: int, rng: np.random.Generator | None = None) -> np.ndarray:
        """Up to `most` rows in proportion to their weights, evenly along the order or else at random."""
        size = min(most, self.size)
        total = np.cumsum(self.data.weights[self.order])
        if rng is None:
            places = (np.arange(size) + 0.5) / size
        else:
            places = (np.sort(rng.choice(self.size, size, replace=False)) + 0.5) / self.size
        return self.order[np.searchsorted(total, places * total[-1])]

    def spread(self, rows: np.ndarray, rng: np.random.Generator | None = None) -> Data:
        """These rows, each value moved at random within what it stands for, so that ties alone make no group.

        That is its rounding step or, on normal scores, its slice of the normal curve.
        """
        values, draw = self.data.values[rows].T.copy(), 0 if rng is None else int(rng.integers(2**31))
        for column, name, step, coarse in zip(values, self.names, self.steps, self.coarse, strict=True):
            noise = np.random.default_rng([zlib.crc32(name.encode(errors="replace")), draw]).random(len(rows))
            if coarse:
                from scipy.special import ndtri  # slow to import

                seen = np.flatnonzero(~np.isnan(column))
                ranked = seen[np.lexsort((noise[seen], column[seen]))]
                column[ranked] = ndtri((np.arange(len(seen)) + 0.5) / len(seen))
            else:
                column += (noise - 0.5) * step
        return Data(values.T, self.data.codes[rows], self.data.levels)


def population(
    data: Data,
    counts: np.ndarray | None,
    names: Sequence[str],
    steps: np.ndarray,
    coarse: np.ndarray,
    rare: Sequence[np.ndarray] = (),
) -> Population:
    """`data` has each row's sampling weight, of any size, and `counts` says how many times the row occurs.

    `rare` lists the rows of each small group that is far from the rest.
    """
    counts = (data.weights > 0) * (1.0 if counts is None else counts)
    order = canonical_order(data if counts.max() == counts.min() else data.reweighted(data.weights * counts))
    copies = _copies(data, order, counts, ~coarse)  # a copy adds to a row's weight, and nothing to the evidence
    counts, weights = counts / copies, data.weights.copy()
    if copies.max() > 1:
        weights *= np.minimum(copies, weighted_quantile(copies, USUAL_COPIES, counts))
    weights /= weights.max()
    size = (counts @ weights) ** 2 / (counts @ weights**2)  # Kish's effective sample size
    weights = counts * np.minimum(weights, MOST_DRAWS * (counts @ weights) / size)
    for rows in rare:
        if size > RARE_ROWS / RARE_SHARE and (own := weights[rows].sum()):
            weights[rows] *= max(RARE_SHARE * weights.sum() / own, 1.0)
    if (weights != data.weights).any():
        data = data.reweighted(weights)
    if _few_points(data, order):
        steps, coarse = np.full(data.d, POINT_WIDTH), np.zeros(data.d, bool)
    return Population(data, order, max(round(size), 1), tuple(names), steps, coarse)


def _few_points(data: Data, order: np.ndarray) -> bool:
    """Whether the rows are a few points that lie apart, and not a grid that spreading them out would fill."""
    values = data.values[order[:: 1 + len(order) // PROBES]]
    if data.d < 2 or len(np.unique(values[:, 0])) > FEW_POINTS + 1:
        return False
    points = np.unique(values[~np.isnan(values).any(1)], axis=0)
    return 2 <= len(points) <= min(FEW_POINTS, math.prod(len(np.unique(column)) for column in points.T) / 2)


def _copies(data: Data, order: np.ndarray, counts: np.ndarray, fine: np.ndarray) -> np.ndarray:
    """How many times over each row is there (n,).

    That is as often as it occurs if its `fine` measures are too detailed to recur by coincidence. Answers and flags
    do recur, and are copies only if all the rows occur a multiple of some number of times.
    """
    copies, probes = np.ones(data.n), np.arange(1, len(order), 1 + len(order) // PROBES)
    equal = (_cells(data, order[probes]) == _cells(data, order[probes - 1])).all(1)  # such rows are neighbours
    if (counts[order] == 1).all() and equal.sum() <= FEW_COPIES * len(probes):
        return copies
    rows = _cells(data, order)
    starts = np.flatnonzero(np.append(True, (rows[1:] != rows[:-1]).any(1)))
    times = np.add.reduceat(counts[order], starts)
    expected = np.full(len(starts), times.sum())
    for column in rows[starts, : data.d].T[fine]:
        alike = np.unique(column, return_inverse=True)[1]
        expected *= np.bincount(alike, times)[alike] / times.sum()
    common = np.gcd.reduce(times.round().astype(np.int64)) if len(times) > FEW_POINTS else 1
    copies[order] = np.where(expected < COINCIDENCE, times, max(common, 1)).repeat(np.diff(starts, append=len(order)))
    return copies


def _cells(data: Data, rows: np.ndarray) -> np.ndarray:
    """Measures and codes side by side, with missing cells equal to each other."""
    return np.nan_to_num(np.hstack([data.values[rows], data.codes[rows]]), nan=np.inf)
