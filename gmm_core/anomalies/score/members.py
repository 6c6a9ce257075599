"""Which mixtures the detector uses, and how each is fitted."""

from dataclasses import dataclass

import numpy as np

from gmm_core.anomalies.score.cells import by_category
from gmm_core.engine.chunks import Data
from gmm_core.engine.em import run_em
from gmm_core.engine.guard import Guard
from gmm_core.engine.kmeans import indicators
from gmm_core.engine.mixture import Mixture

ROUNDS, STEPS_A_ROUND = 4, 2
ROWS_A_COMPONENT = 8
WIDEST_FULL = 100  # with more measures, components have variances alone
SHORTAGE = 0.15  # the ridge grows by this times measures / rows, as few rows make thin directions by chance
CLUMP = 0.07  # of the rows. An isolated group that is larger is taken to be sound
TIES = 0.5  # the ridge of a column in which nearly all rows share one value, and which would else have no width


@dataclass(frozen=True)
class Design:
    """How to make one member."""

    k: int
    ridge: float  # added to each variance, in units of the column's
    trimmed: float = 0.0  # the share of the rows, the least likely, that it is not fitted on
    by_rank: bool = False
    drops_clumps: bool = False
    dof: float = 4.0  # of the Student-t tails that rows are scored with
    widens_ties: bool = True
    correlated: bool = True
    most_numbers: int = 20_000  # in its covariances, which bounds the time and the saved model
    conditional: bool = False  # it scores each measure given all the others

    @property
    def detailed(self) -> bool:
        return not (self.trimmed or self.by_rank or self.conditional)


# Trimmed mixtures cannot be drawn to anomalies, however many and alike they are. A detailed mixture of all the rows
# sees every large group, and the broken relations that they blur. benchmarks/ablation.py measures what each adds.
# Those without correlations see a row that is a little off in many related columns, which the others excuse.
UNLABELLED = (
    Design(1, 0.003, trimmed=0.5),
    Design(1, 0.03, trimmed=0.5, by_rank=True),
    Design(3, 0.03, trimmed=0.2, by_rank=True, correlated=False),
    Design(6, 0.03, trimmed=0.5, correlated=False),
    Design(12, 0.003, drops_clumps=True, dof=16, most_numbers=12_000),  # lighter tails, as it says which rows are wild
)
KNOWN_GOOD = (Design(16, 0.001, by_rank=True, widens_ties=False), *[Design(48, 0.001, widens_ties=False)] * 2)
# What a context leaves is mostly one cloud, whose columns keep their relations.
IN_CONTEXT = (
    Design(1, 0.003, trimmed=0.1, conditional=True),
    Design(1, 0.003, dof=16),  # lighter tails, or an error of nine spreads would not count as wild
    Design(6, 0.003, drops_clumps=True),
)


def fit_mixture(data: Data, design: Design, rng: np.random.Generator) -> Mixture:
    """A few EM steps from random rows, with trimming by concentration steps (Neykov et al. 2007).

    The fit stops well short of the optimum on purpose: what it would gain last is a component for each odd corner.
    """
    full = design.correlated and data.d <= WIDEST_FULL
    affordable = design.most_numbers // max(data.d**2 if full else data.d, 1)
    k = max(min(design.k, data.n // ROWS_A_COMPONENT, affordable), 1)
    guard = Guard(ridge=design.ridge + SHORTAGE * data.d / data.n + tie_ridges(data.values) * design.widens_ties)
    flags = indicators(data)
    counts = np.nansum(flags, axis=0) + 0.5
    frequencies = np.concatenate([[], *(block / block.sum() for block in by_category(counts, data.levels))])
    kept = data
    if design.trimmed:
        kept = _trim(data, _start(np.zeros((1, data.d)), frequencies[None], 1.0, data.levels, False), design.trimmed)
    seeds = rng.choice(np.flatnonzero(kept.weights), k, replace=False)
    chances = (np.where(np.isnan(flags[seeds]), frequencies, flags[seeds]) + frequencies) / 2
    mixture = _start(np.nan_to_num(data.values[seeds]), chances, 0.1, data.levels, full)
    steps = STEPS_A_ROUND if k > 1 else 1
    rounds, steps = (ROUNDS, steps) if design.trimmed else (1, ROUNDS * steps)
    for done in range(rounds):
        if done:
            kept = _trim(data, mixture, design.trimmed)
        mixture = run_em(kept, mixture, guard, max_iter=steps, tol=0).mixture
    if design.drops_clumps:
        mixture = _without_clumps(mixture)
    return _for_scoring(mixture, int(np.count_nonzero(kept.weights)), frequencies, design)


def tie_ridges(values: np.ndarray) -> np.ndarray:
    """What is added to each variance (d,) for the ties in values (n, d), whose rows are in random order."""
    ordered = np.sort(values[:256], axis=0)
    return TIES * np.mean(np.abs(ordered - ordered[len(ordered) // 2]) < 1e-3, axis=0) ** 2


def _start(means: np.ndarray, chances: np.ndarray, variance: float, levels: tuple[int, ...], full: bool) -> Mixture:
    k, d = means.shape
    full = full and d > 1
    spreads = np.tile(variance * (np.eye(d) if full else np.ones((d, 1))), (k, 1, 1))
    structure = "VVV" if full else "VVI"
    return Mixture.of(np.full(k, 1 / k), means, spreads, structure, probabilities=chances, levels=levels)


def _trim(data: Data, mixture: Mixture, share: float) -> Data:
    """Without the least likely share of the rows. Only rows with equally many gaps are compared."""
    density, keep = mixture.log_density(data), np.ones(data.n, bool)
    gaps = (data.codes < 0).sum(1) + (0 if data.order is None else np.isnan(data.values).sum(1))
    for count in np.flatnonzero(np.bincount(gaps)):
        rows = np.flatnonzero(gaps == count)
        cut = int(share * len(rows))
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


def _for_scoring(mixture: Mixture, rows: int, frequencies: np.ndarray, design: Design) -> Mixture:
    """Drop the components of a row or two, and give the others heavy tails."""
    counts = mixture.weights * rows
    kept = counts >= min(2.5, counts.max())
    counts, means, spreads = counts[kept], mixture.means[kept], mixture.spreads[kept]
    if design.conditional and mixture.width > 1:
        # Under S diag(1 / S) S, a row's squared distance is the sum of its squared errors in the regression of each
        # measure on the others: the pseudo-likelihood (Besag 1975). A broken relation then counts most.
        spreads = spreads * np.linalg.inv(spreads).diagonal(0, 1, 2)[:, None] @ spreads
        spreads = (spreads + spreads.mT) / 2
    chances = (mixture.probabilities[kept] * counts[:, None] + frequencies) / (counts[:, None] + 1)
    family, dofs = "student" if mixture.d else "gaussian", np.full(len(counts), design.dof)
    return Mixture.of(counts / counts.sum(), means, spreads, mixture.structure, family, dofs, chances, mixture.levels)
