"""Which mixtures the detector uses, and how each is fitted."""

from dataclasses import dataclass

import numpy as np

from gmm_core.anomalies.cells import by_category
from gmm_core.engine.chunks import Data
from gmm_core.engine.em import run_em
from gmm_core.engine.guard import Guard
from gmm_core.engine.kmeans import indicators
from gmm_core.engine.mixture import Mixture

ROUNDS, STEPS_A_ROUND = 4, 2
ROWS_A_COMPONENT = 8
MOST_NUMBERS = 100_000  # in one mixture's covariances, which bounds the time and the saved model
WIDEST_FULL = 100  # with more measures, components have variances alone
POOLING = 0.3  # rows, for each measure, of the average covariance that every component is given
SHORTAGE = 0.15  # the ridge grows by this times measures / rows, as few rows make thin directions by chance
CLUMP = 0.07  # of the rows. An isolated group that is larger is taken to be sound


@dataclass(frozen=True)
class Design:
    """How to make one member."""

    k: int
    weight: float
    dof: float  # of the Student-t tails that rows are scored with
    ridge: float  # added to each variance, in units of the column's
    trimmed: bool = False  # it is fitted on the likelier half of the rows
    by_rank: bool = False
    drops_clumps: bool = False

    @property
    def detailed(self) -> bool:
        return not (self.trimmed or self.by_rank)


def designs_for(known_good: bool, d: int, few_rows: bool) -> tuple[Design, ...]:
    """The members for d measures."""
    if known_good:
        # Fits on few rows vary, so that a fitted row needs more of them to score as steadily as a new one.
        return (1 + few_rows) * (
            Design(24, 1, dof=8, ridge=0.001, by_rank=True),
            Design(24, 1, dof=8, ridge=0.0005),
            Design(64, 2, dof=8, ridge=0.0005),
        )
    # Coarse, trimmed mixtures cannot be drawn to anomalies, however many and alike they are. Detailed mixtures of all
    # the rows see every large group, and the broken relations that coarse ones blur.
    ridge = min(0.002 * (d + 1), 0.1)
    return (
        *(Design(k, 1.0, dof=4, ridge=ridge, trimmed=True) for k in (1, 2, 3, 4)),
        *(Design(k, 1.5, dof=4, ridge=1.5 * ridge, trimmed=True, by_rank=True) for k in (1, 2, 3, 4)),
        *(Design(k, 1.0, dof=16, ridge=0.002, drops_clumps=True) for k in (4, 8, 16)),
    )


def fit_mixture(data: Data, design: Design, rng: np.random.Generator) -> Mixture:
    """A few EM steps from random rows, with trimming by concentration steps (Neykov et al. 2007).

    The fit stops well short of the optimum on purpose: what it would gain last is a component for each odd corner.
    """
    full = data.d <= WIDEST_FULL
    affordable = MOST_NUMBERS // max(data.d**2 if full else data.d, 1)
    k = max(min(design.k, data.n // ROWS_A_COMPONENT, affordable), 1)
    guard = Guard(ridge=design.ridge + SHORTAGE * data.d / data.n)
    flags = indicators(data)
    counts = np.nansum(flags, axis=0) + 0.5
    frequencies = np.concatenate([[], *(block / block.sum() for block in by_category(counts, data.levels))])
    kept = data
    if design.trimmed:
        kept = _likelier_half(data, _start(np.zeros((1, data.d)), frequencies[None], 1.0, data.levels, False))
    seeds = rng.choice(np.flatnonzero(kept.weights), k, replace=False)
    chances = (np.where(np.isnan(flags[seeds]), frequencies, flags[seeds]) + frequencies) / 2
    mixture = _start(np.nan_to_num(data.values[seeds]), chances, 0.1, data.levels, full)
    steps = STEPS_A_ROUND * (3 if design.drops_clumps else 1)  # a component takes a while to settle on a clump
    for done in range(ROUNDS):
        if done and design.trimmed:
            kept = _likelier_half(data, mixture)
        mixture = run_em(kept, mixture, guard, max_iter=steps, tol=0).mixture
    if design.drops_clumps:
        mixture = _without_clumps(mixture)
    return _for_scoring(mixture, int(np.count_nonzero(kept.weights)), frequencies, design.dof)


def _start(means: np.ndarray, chances: np.ndarray, variance: float, levels: tuple[int, ...], full: bool) -> Mixture:
    k, d = means.shape
    full = full and d > 1
    spreads = np.tile(variance * (np.eye(d) if full else np.ones((d, 1))), (k, 1, 1))
    structure = "VVV" if full else "VVI"
    return Mixture.of(np.full(k, 1 / k), means, spreads, structure, probabilities=chances, levels=levels)


def _likelier_half(data: Data, mixture: Mixture) -> Data:
    """The likelier half of the rows. Only rows with equally many gaps are compared."""
    density, keep = mixture.log_density(data), np.ones(data.n, bool)
    gaps = (data.codes < 0).sum(1) + (0 if data.order is None else np.isnan(data.values).sum(1))
    for count in np.flatnonzero(np.bincount(gaps)):
        rows = np.flatnonzero(gaps == count)
        cut = len(rows) // 2
        keep[rows] = density[rows] >= np.partition(density[rows], cut)[cut]
    return data.reweighted(data.weights * keep)


def _without_clumps(mixture: Mixture) -> Mixture:
    """Drop the islands of components that hold few rows, unless the data is made of such islands."""
    apart = mixture.means[None] - mixture.means[:, None]
    scaled = apart / mixture.variances[:, None] if mixture.width == 1 else apart @ np.linalg.inv(mixture.spreads)
    near = (apart * scaled).sum(2) < 16 + 2 * mixture.d
    linked = np.linalg.matrix_power((near | near.T).astype(float), mixture.k) > 0
    clumps = linked @ mixture.weights < CLUMP
    return mixture.with_table(mixture.table[~clumps]) if mixture.weights[clumps].sum() < 1.5 * CLUMP else mixture


def _for_scoring(mixture: Mixture, rows: int, frequencies: np.ndarray, dof: float) -> Mixture:
    """Drop the components of a row or two, blend small ones with the average, and give all of them heavy tails."""
    counts = mixture.weights * rows
    kept = counts >= min(2.5, counts.max())
    counts, spreads = counts[kept], mixture.spreads[kept]
    weights, prior = counts / counts.sum(), POOLING * mixture.d
    own = (counts / (counts + prior))[:, None, None]
    sizes = mixture.variances[kept].sum(1) + 1e-300
    say = weights * np.minimum(4 * np.median(sizes) / sizes, 1)  # a component of wild rows would widen all the others
    spreads = own * spreads + (1 - own) * np.einsum("k,kij->ij", say / say.sum(), spreads)
    chances = (mixture.probabilities[kept] * counts[:, None] + frequencies) / (counts[:, None] + 1)
    family, dofs = "student" if mixture.d else "gaussian", np.full(len(counts), dof)
    return Mixture.of(weights, mixture.means[kept], spreads, mixture.structure, family, dofs, chances, mixture.levels)
