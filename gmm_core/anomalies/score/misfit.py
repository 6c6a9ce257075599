"""The cell of each row that the other cells foretell worst.

A density adds up the surprise of all the cells, so in a wide table one wrong cell drowns in the noise of the others.
Here each cell is regressed on the rest of its row under a factor model, and only the largest error counts.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gmm_core.anomalies.score.cells import NEW
from gmm_core.anomalies.score.members import SHORTAGE, tie_ridges
from gmm_core.engine.chunks import Data, aligned
from gmm_core.engine.jit import inner, kernel
from gmm_core.engine.kernels.lanes import LANES, every, if_equal, if_less, load, store, total
from gmm_core.engine.kernels.layout import BLOCK

FACTORS = 8
ROUNDS = 8  # each at most halves a column's noise
LEAST_NOISE = 0.003  # in units of the column's variance
LEAST_ERROR = 1e-3  # standard deviations. Keeps its log finite
# Errors are measured in steps: the factor from the median row's largest error to that of the worst tenth. Heavy tails
# make the step long, so that they are not taken for wrong cells.
LEAST_STEP = 0.15  # its log in a table of some hundreds of normal columns
FREE_STEPS = 2.5  # beyond the median, at which the score is zero
RISE = 2.0  # of the score for each further step, in times the detailed members' knee


class Worst(NamedTuple):
    sizes: np.ndarray  # (n,): the log of the largest error, in standard deviations
    columns: np.ndarray  # (n,)


@dataclass(frozen=True, eq=False)
class Misfit:
    """A factor model for each fold. A row's score is `slope` times the log of its largest error less the `knee`."""

    centres: np.ndarray  # (folds, d)
    noise: np.ndarray  # (folds, d) standard deviations
    loadings: np.ndarray  # (folds, d, factors), in units of the noise
    folds: tuple[int, ...]  # of each group of rows
    by_rank: bool
    knee: float = 0.0
    slope: float = 0.0

    def worst(self, data: Data, group: int) -> Worst:
        """By the models that saw no row of the group."""
        folds = range(len(self.centres)) if group == NEW else [self.folds[group]]
        out, sizes = aligned(len(data.blocks), 2, BLOCK), np.zeros(data.n)
        for fold in folds:
            _largest_errors(data.blocks, self.centres[fold], 1 / self.noise[fold], self.loadings[fold], out)
            squares, columns = data.unpacked(out).T
            sizes += np.log(squares) / (2 * len(folds))
        return Worst(sizes, columns)

    def score(self, data: Data, group: int) -> np.ndarray:
        return self.slope * (self.worst(data, group).sizes - self.knee)

    def levelled(self, sizes: np.ndarray, unit: float) -> "Misfit":
        """With the knee and slope that suit the `Worst.sizes` of held-out rows, and the detailed members' knee."""
        middle, high = np.quantile(sizes, (0.5, 0.9))
        step = max(high - middle, LEAST_STEP)
        return replace(self, knee=float(middle + FREE_STEPS * step), slope=float(RISE * unit / step))

    def fits(self, d: int) -> bool:
        shaped = self.loadings.ndim == 3 and self.centres.shape == self.noise.shape == self.loadings.shape[:2]
        return shaped and self.loadings.shape[2] < d == self.noise.shape[1] and bool((self.noise > 0).all())


def fit_factors(values: np.ndarray, weights: np.ndarray | None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The centre, noise and loadings of values (n, d) with gaps, whose rows are in random order.

    The axes, the noise and the gaps are improved in turn. The axes get one power step a round, so that the time grows
    only in proportion to the columns.
    """
    (n, d), missing = values.shape, np.isnan(values)
    shares = np.full(n, 1 / n) if weights is None else weights / weights.sum()
    filled, absent = np.where(missing, 0.0, values), shares @ missing
    centre = shares @ filled / np.maximum(1 - absent, 1e-9)
    roots, floor = np.sqrt(shares)[:, None], LEAST_NOISE + SHORTAGE * FACTORS / n + tie_ridges(values)
    rows = np.where(missing, 0.0, (filled - centre) * roots)
    noise = np.einsum("ij,ij->j", rows, rows) + floor
    axes = np.linalg.svd(rows[: 4 * FACTORS], full_matrices=False)[2][: min(FACTORS, d - 1)].T
    for _ in range(ROUNDS):
        scale = np.sqrt(noise)[:, None]
        axes, variances, _ = np.linalg.svd(rows.T @ (rows @ (axes / scale)) / scale, full_matrices=False)
        common = np.maximum(variances - 1, 0)
        loadings = axes * np.sqrt(common) * scale
        if absent.any():
            np.copyto(rows, rows @ (axes / scale * common / (common + 1)) @ (axes * scale).T, where=missing)
        whole = np.einsum("ij,ij->j", rows, rows) + absent * noise
        noise = np.maximum(whole - (loadings**2).sum(1), floor)
    return centre, np.sqrt(noise), loadings / np.sqrt(noise)[:, None]


@kernel
def _largest_errors(
    rows: np.ndarray, centre: np.ndarray, inverse_noise: np.ndarray, loadings: np.ndarray, out: np.ndarray
) -> None:
    """Fill out (blocks, 2, BLOCK) with each row's largest squared error, and its column.

    Given a row's observed cells x, with loadings W, its factors have covariance V = inv(I + W'W) around f = V W'x.
    The error of cell j given the others is (x_j - w_j f) / sqrt(1 - w_j V w_j').
    """
    d, q = loadings.shape
    covariance, factors = np.empty((q, q, LANES)), np.empty((2, q, LANES))
    cells, precisions = np.empty((d, LANES)), np.empty((d, LANES))
    whole = False  # whether `covariance` and `precisions` are those of complete rows
    for run in range(rows.shape[0] * BLOCK // LANES):
        block, i = divmod(run * LANES, BLOCK)
        gaps = every(0.0)
        for j in range(d):
            x = load(rows, (block, j, i))
            gaps += if_equal(x, x, 0.0, 1.0)
            store(cells, (j, 0), if_equal(x, x, (x - centre[j]) * inverse_noise[j], 0.0))
        if total(gaps) > 0 or not whole:
            whole = total(gaps) == 0
            _given_observed(rows, block, i, loadings, covariance, precisions)

        for a in range(q):
            value = every(0.0)
            for j in range(d):
                value += load(cells, (j, 0)) * loadings[j, a]
            store(factors, (0, a, 0), value)
        for a in range(q):
            value = every(0.0)
            for b in range(q):
                value += load(covariance, (a, b, 0)) * load(factors, (0, b, 0))
            store(factors, (1, a, 0), value)
        largest, column = every(LEAST_ERROR**2), every(0.0)
        for j in range(d):
            error = load(cells, (j, 0))
            for a in range(q):
                error -= load(factors, (1, a, 0)) * loadings[j, a]
            square = error * error * load(precisions, (j, 0))
            column = if_less(largest, square, j, column)
            largest = if_less(largest, square, square, largest)
        store(out, (block, 0, i), largest)
        store(out, (block, 1, i), column)


@inner
def _given_observed(
    rows: np.ndarray, block: int, i: int, loadings: np.ndarray, covariance: np.ndarray, precisions: np.ndarray
) -> None:
    """For a run of rows, fill V (factors, factors, LANES), and 1 / (1 - w_j V w_j') (d, LANES) with 0 for a gap."""
    d, q = loadings.shape
    for a in range(q):
        for b in range(a + 1):
            value = every(1.0 if a == b else 0.0)
            for j in range(d):
                x = load(rows, (block, j, i))
                value += if_equal(x, x, loadings[j, a] * loadings[j, b], 0.0)
            store(covariance, (a, b, 0), value)
            store(covariance, (b, a, 0), value)
    for p in range(q):  # Gauss-Jordan inversion in place
        pivot = 1.0 / load(covariance, (p, p, 0))
        store(covariance, (p, p, 0), 1.0)
        for b in range(q):
            store(covariance, (p, b, 0), load(covariance, (p, b, 0)) * pivot)
        for a in range(q):
            if a != p:
                times = load(covariance, (a, p, 0))
                store(covariance, (a, p, 0), 0.0)
                for b in range(q):
                    store(covariance, (a, b, 0), load(covariance, (a, b, 0)) - times * load(covariance, (p, b, 0)))
    for j in range(d):
        left = every(1.0)
        for a in range(q):
            for b in range(q):
                left -= load(covariance, (a, b, 0)) * (loadings[j, a] * loadings[j, b])
        x = load(rows, (block, j, i))
        store(precisions, (j, 0), if_equal(x, x, 1.0 / left, 0.0))
