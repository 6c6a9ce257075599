"""The cell of each row that the other cells foretell worst.

A density adds up the surprise of all the cells, so in a wide table one wrong cell drowns in the noise of the others.
Here each cell is regressed on the rest of its row under a factor model, and only the largest error counts.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gmm_core.anomalies.score.cells import strangers
from gmm_core.anomalies.score.members import SHORTAGE, tie_ridges
from gmm_core.engine.chunks import Data, aligned
from gmm_core.engine.jit import inner, kernel
from gmm_core.engine.kernels.lanes import LANES, every, if_equal, if_less, load, store, total
from gmm_core.engine.kernels.layout import BLOCK

MOST_FACTORS = 24
ROUNDS = 8  # each at most halves a column's noise
TRIMMING_ROUNDS = (2, 4, 6)
TAILS = np.array([0.07, 0.2, 0.8, 0.93])  # quantiles, inside the wrong cells of all but the worst columns
NORMAL_TAIL = 0.63  # standard deviations from the one to the other of each pair, in a normal curve
TAIL_ROWS = 1024
LEAST_NOISE = 0.003  # in units of the column's variance
LEAST_ERROR = 1e-3  # standard deviations. Keeps its log finite
# Errors are measured in steps: the factor from the median row's largest error to that of the worst tenth. Heavy tails
# make the step long, so that they are not taken for wrong cells.
LEAST_STEP = 0.15  # its log in a table of some hundreds of normal columns
FITTED_STEPS = 2.0  # beyond the median, up to which a row is fitted
COMMON = 0.01  # of the rows. Fewer wrong cells in a column cannot hide each other
FREE_STEPS = 3.0  # beyond the median, at which the score is zero
RISE = 2.0  # of the score for each further step, in times the detailed members' knee


class Worst(NamedTuple):
    sizes: np.ndarray  # (n,): the log of the largest error, in standard deviations
    columns: np.ndarray  # (n,)


@dataclass(frozen=True, eq=False)
class Factors:
    """Measures that are their centre, plus a few common factors, plus noise of their own."""

    centre: np.ndarray  # (d,)
    noise: np.ndarray  # (d,) standard deviations
    loadings: np.ndarray  # (d, factors), in units of the noise

    def worst(self, data: Data) -> Worst:
        out = aligned(len(data.blocks), 2, BLOCK)
        _largest_errors(data.blocks, self.centre, 1 / self.noise, self.loadings, out)
        squares, columns = data.unpacked(out).T
        return Worst(np.log(squares) / 2, columns.astype(int))

    def foretold(self, values: np.ndarray) -> np.ndarray:
        """(n, d): the mean of each gap in `values` (n, d), given the rest of its row."""
        (d, q), seen = self.loadings.shape, ~np.isnan(values)
        products = (self.loadings[:, :, None] * self.loadings[:, None]).reshape(d, q * q)
        precisions = np.eye(q) + (seen @ products).reshape(len(values), q, q)
        pulls = np.where(seen, (values - self.centre) / self.noise, 0.0) @ self.loadings
        return self.centre + np.linalg.solve(precisions, pulls[..., None])[..., 0] @ self.loadings.T * self.noise


@dataclass(frozen=True, eq=False)
class Misfit:
    """A factor model for each fold. A row's score is `slope` times the log of its largest error less the `knee`."""

    models: tuple[Factors, ...]
    folds: tuple[int, ...]  # of each group of rows
    by_rank: bool
    knee: float = 0.0
    slope: float = 0.0

    def strangers_to(self, group: int) -> tuple[Factors, ...]:
        """The models that saw no row of a group."""
        return strangers(self.models, self.folds, group)

    def worst(self, data: Data, group: int) -> Worst:
        found = [model.worst(data) for model in self.strangers_to(group)]
        return Worst(np.mean([own.sizes for own in found], axis=0), found[0].columns)

    def score(self, data: Data, group: int) -> np.ndarray:
        return self.slope * (self.worst(data, group).sizes - self.knee)

    def levelled(self, sizes: np.ndarray, unit: float) -> "Misfit":
        """With the knee and slope that suit the `Worst.sizes` of held-out rows, and the detailed members' knee."""
        middle, step = _middle_and_step(sizes)
        return replace(self, knee=float(middle + FREE_STEPS * step), slope=float(RISE * unit / step))


def _middle_and_step(sizes: np.ndarray) -> tuple[float, float]:
    middle, high = np.quantile(sizes, (0.5, 0.9))
    return middle, max(high - middle, LEAST_STEP)


def _skew_ridges(values: np.ndarray) -> np.ndarray:
    """(d,): the variance that a column's longer tail implies, beyond twice its own. Or large amounts would be wrong."""
    ordered = np.sort(values[:TAIL_ROWS], axis=0)
    lowest, low, high, highest = ordered[(TAILS * len(ordered)).astype(int)]
    return np.maximum((np.maximum(low - lowest, highest - high) / NORMAL_TAIL) ** 2 - 2, 0)


def fit_factors(values: np.ndarray, weights: np.ndarray | None) -> Factors:
    """From values (n, d) with gaps, whose rows are in random order.

    The axes, the noise and the gaps are improved in turn. The axes get one power step a round, so that the time grows
    only in proportion to the columns. Where wrong cells are common in a column, their rows are left out, or they would
    pass for its noise.
    """
    (n, d), missing = values.shape, np.isnan(values)
    weights, filled = np.ones(n) if weights is None else weights, np.where(missing, 0.0, values)
    floor = LEAST_NOISE + SHORTAGE * min(d, MOST_FACTORS) / n + tie_ridges(values) + _skew_ridges(filled)
    kept, noise, data, gappy = weights, filled.var(0) + floor, Data(filled), missing.any()
    axes = np.linalg.qr(filled[: min(MOST_FACTORS, d - 1)].T)[0]
    for done in range(1, ROUNDS + 1):
        shares, scale = kept / kept.sum(), np.sqrt(noise)[:, None]
        centre = shares @ filled
        rows = filled - centre
        scores = rows @ (axes / scale)
        axes, variances, _ = np.linalg.svd(rows.T @ (scores * shares[:, None]) / scale, full_matrices=False)
        common, whole = np.maximum(variances - 1, 0), shares @ rows**2
        if gappy:
            np.copyto(filled, centre + rows @ (axes / scale * common / (common + 1)) @ (axes * scale).T, where=missing)
            whole += shares @ missing * noise
        loadings = axes * np.sqrt(common) * scale
        noise = np.maximum(whole - (loadings**2).sum(1), floor)
        factors = Factors(centre, np.sqrt(noise), loadings / np.sqrt(noise)[:, None])
        if done in TRIMMING_ROUNDS:
            sizes, columns = factors.worst(Data(filled) if gappy else data)
            middle, step = _middle_and_step(sizes)
            wrong = sizes > middle + FITTED_STEPS * step
            kept = weights * ~(wrong & (np.bincount(columns, wrong) > COMMON * n)[columns])
    chance = (1 + np.sqrt(d / n)) ** 2  # the largest variance that noise alone would show (Marchenko and Pastur 1967)
    count = np.count_nonzero(variances > chance)
    noise = noise + (loadings[:, count:] ** 2).sum(1)
    return Factors(centre, np.sqrt(noise), loadings[:, :count] / np.sqrt(noise)[:, None])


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
