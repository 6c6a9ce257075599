"""Fitting the detector to rows, and scoring each of them with the mixtures that did not see it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from gmm_core.anomalies.score.calibration import Calibration, calibrate, find_wild
from gmm_core.anomalies.score.cells import GROUPS, NEW, Cells, column_order
from gmm_core.anomalies.score.ensemble import Ensemble, Member
from gmm_core.anomalies.score.gaps import (
    PATTERNS,
    ROWS_A_PATTERN,
    GapCorrection,
    fit_offsets,
    fit_stretch,
    gap_terms,
    shortfall,
    trial_blanks,
)
from gmm_core.anomalies.score.members import CLUMP, KNOWN_GOOD, UNLABELLED, Design, fit_mixture
from gmm_core.anomalies.score.misfit import Misfit, fit_factors
from gmm_core.anomalies.score.scales import Scale, by_distance, by_rank, learn_scale
from gmm_core.engine.chunks import Data
from gmm_core.engine.threads import each
from gmm_core.errors import InputError
from gmm_core.progress import Progress, part_of, silent

FEWEST_ROWS = 10
SAMPLE_ROWS = (2048, 16_384)  # that one mixture is fitted on: a fiftieth of the rows, within these bounds
FEW_ROWS = (2, 3)  # where the rows are fewer than two samples: how often each member is fitted, and in how many folds
COMMON = 0.1  # of the rows. A row that repeats so often is not what other rows are wild beside
REACH = 100.0  # spreads from the centre, past which a cell is fitted as only that far
# With a handful of good rows past the threshold, luck raises the real rate further than it lowers it.
MARGIN = 0.35
MISFITS = (False, True)  # by distance, which keeps straight relations, and by rank, which no skewed column rules
OUTLINE = Design(1, 0.003)
# A trimmed mixture may have left out a whole group of sound rows. So where there may be anomalies, a member counts
# fully only above its knee, a quantile of its scores, and less if that is far above the detailed member's.
KNEE, SLOPE, WIDEST = 0.9, 0.1, 1.5


@dataclass(frozen=True, eq=False)
class Fitted:
    """A detector, and for the rows that it was given: their groups, their held-out scores, and which are ordinary."""

    ensemble: Ensemble
    calibration: Calibration
    groups: np.ndarray
    scores: np.ndarray
    ordinary: np.ndarray  # (n,): fitted, and not wild


def fit_detector(
    cells: Cells,
    levels: tuple[int, ...] = (),
    weights: np.ndarray | None = None,
    known_good: bool = False,
    seed: int | None = 0,
    progress: Progress = silent,
    designs: tuple[Design, ...] = (),
    least_spreads: np.ndarray | float = 0.0,
) -> Fitted:
    """Fit on the rows that have a cell and a weight above zero, and score them all.

    Rows are dealt into groups at random, unless they come in groups. `designs` replace the usual members. No
    measure's spread is taken to be less than `least_spreads` (d,).
    """
    rng = np.random.default_rng(seed)
    fitting = cells.usable & (weights is None or weights > 0)
    n = int(np.count_nonzero(fitting))
    if n < FEWEST_ROWS:
        raise InputError(f"Finding anomalies takes at least {FEWEST_ROWS} rows to learn from, but there are {n}.")
    weights = None if weights is None else weights / weights[fitting].mean()

    progress(0.0, "dealing the rows into folds")
    order, copies = _sorted_rows(cells, rng)
    order = order[fitting[order]]
    if (cells.groups == NEW).all():
        cells = replace(cells, groups=(copies % GROUPS).astype(np.int8))
        cells.groups[order] = rng.permutation(n) % GROUPS
    size = int(np.clip(n // 50, *SAMPLE_ROWS))
    rows = order[rng.choice(n, min(4 * size, n), replace=False)]
    pool, pool_weights = cells.take(rows), None if weights is None else weights[rows]
    columns = list(zip(pool.values.T, np.broadcast_to(least_spreads, pool.values.shape[1]), strict=True))
    scales = tuple(each(lambda column: learn_scale(*column), columns, len(pool) > SAMPLE_ROWS[0]))
    slope = 1.0 if known_good or designs else SLOPE
    designs = designs or (KNOWN_GOOD if known_good else UNLABELLED)
    ensemble = _fit_ensemble(pool, scales, levels, pool_weights, size, designs, rng, part_of(progress, 0.1, 0.5))
    trial = np.arange(PATTERNS * ROWS_A_PATTERN) % len(pool)
    if pool_weights is not None and np.ptp(pool_weights):
        trial = rng.choice(len(pool), len(trial), p=pool_weights / pool_weights.sum())
    ensemble = _levelled(ensemble, pool.take(trial), known_good, slope, rng)

    progress(0.5, "scoring every row")
    scores, detailed = ensemble.score(cells)
    if copies.max() + 1 < len(cells):  # identical rows are flagged together
        scores = (np.bincount(copies, scores) / np.bincount(copies))[copies]
    progress(0.95, "calibrating")
    ordinary = fitting.copy()
    if not known_good:
        ordinary[fitting] = ~_wild(detailed[fitting], copies[fitting])
    calibration = calibrate(scores[ordinary], None if weights is None else weights[ordinary], MARGIN * known_good)
    return Fitted(ensemble, calibration, cells.groups, scores, ordinary)


def _wild(scores: np.ndarray, copies: np.ndarray) -> np.ndarray:
    """`find_wild`, without a row that makes up much of the table, such as all zeros: beside it, any other is wild."""
    varied = np.bincount(copies)[copies] < COMMON * len(copies)
    if varied.mean() < CLUMP:
        return find_wild(scores)
    wild = np.zeros(len(scores), bool)
    wild[varied] = find_wild(scores[varied])
    return wild


def _sorted_rows(cells: Cells, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The rows in an order that owes nothing to the file's or to units, and a number (n,) that identical rows share."""
    values = np.hstack([cells.values, cells.codes]) if cells.codes.shape[1] else cells.values
    columns, low, span = column_order(values)
    factors, blanks = rng.uniform(1, 2, (2, len(columns)))[:, columns.argsort()]
    key = np.einsum("ij,j->i", values, factors / span)
    gappy = np.flatnonzero(np.isnan(key))
    key[gappy] = np.einsum("ij,j->i", np.fmax(values[gappy], low - blanks * span), factors / span)
    order = np.argsort(key)
    differs = np.diff(key[order]) > 0
    tied = np.flatnonzero(~differs)
    # An enormous cell rounds the rest of its column out of the key.
    differs[tied] = (np.abs(values[order[tied]] - values[order[tied + 1]]) > 0).any(1)
    copies = np.empty(len(key), int)
    copies[order] = np.cumsum(np.r_[False, differs])
    return order, copies


def _fit_ensemble(
    pool: Cells,
    scales: tuple[Scale, ...],
    levels: tuple[int, ...],
    weights: np.ndarray | None,
    size: int,
    designs: tuple[Design, ...],
    rng: np.random.Generator,
    progress: Progress,
) -> Ensemble:
    """Fit every member on at most `size` of the rows in `pool`, which are in random order."""
    distances = by_distance(scales, pool.values)
    views = (distances.clip(-REACH, REACH), by_rank(scales, distances))
    # Fits on few rows vary, so that a fitted row needs more of them to score as steadily as a new one.
    repeats, n_folds = FEW_ROWS if len(pool) < 2 * size else (1, 2)
    designs *= repeats
    done: list[Design] = []

    def sample(rows: np.ndarray, ranks: bool) -> Data:
        return Data(views[ranks][rows], pool.codes[rows], levels, None if weights is None else weights[rows])

    def deal(own: np.random.Generator) -> tuple[tuple[int, ...], Iterator[np.ndarray]]:
        """The fold of each group, and for each fold a sample of the rows outside it."""
        folds = own.permutation(GROUPS) % n_folds
        outside = (own.permutation(np.flatnonzero(folds[pool.groups] != fold))[:size] for fold in range(n_folds))
        return tuple(folds.tolist()), outside

    def fit_member(task: tuple[Design, np.random.Generator]) -> Member:
        design, own = task
        progress(len(done) / len(designs), "fitting the mixtures")
        folds, outside = deal(own)
        mixtures = tuple(fit_mixture(sample(rows, design.by_rank), design, own) for rows in outside)
        done.append(design)
        return Member(mixtures, folds, design.by_rank, design.detailed)

    def fit_misfit(ranks: bool) -> Misfit:
        folds, outside = deal(rng)
        samples = [(views[ranks][rows], None if weights is None else weights[rows]) for rows in outside]
        return Misfit(tuple(each(lambda sample: fit_factors(*sample), samples)), folds, ranks)

    tasks = list(zip(designs, rng.spawn(len(designs)), strict=True))
    fitted = tuple(each(fit_member, tasks[::-1])[::-1])  # the longest first
    outline = fit_mixture(sample(np.arange(min(size, len(pool))), False), OUTLINE, rng)
    misfits = tuple(map(fit_misfit, MISFITS)) if len(scales) > 1 else ()
    return Ensemble(scales, fitted, GapCorrection(outline, np.empty(0), 0.0), misfits)


def _levelled(ensemble: Ensemble, trial: Cells, known_good: bool, slope: float, rng: np.random.Generator) -> Ensemble:
    """The ensemble with each member's typical score, its weight and the correction for gaps, from held-out rows."""
    n, outline = len(trial), ensemble.gaps.outline
    columns = column_order(np.hstack([trial.values, trial.codes]))[0]
    blanks = trial_blanks(trial.missing[:, columns], trial.groups, rng)[:, columns.argsort()]
    both = trial.take(np.tile(np.arange(n), 2)).without(np.vstack([np.zeros_like(blanks), blanks]))
    raw, terms = ensemble.excess(both), gap_terms(outline, both.missing)
    offsets = fit_offsets(terms[n:] - terms[:n], raw[:n] - raw[n:])
    raw += terms @ offsets
    typical = np.median(raw[:n], axis=0)
    excess, ratios = raw - typical, shortfall(both.missing)
    knees = np.quantile(excess[:n], KNEE, axis=0)
    unit = max(knees[[member.detailed for member in ensemble.members]].mean(), 1.0)
    weights = 1 / np.maximum(knees / (WIDEST * unit), 1) ** 2
    members = tuple(
        replace(member, typical=float(middle), knee=float(knee), weight=float(weight), slope=slope)
        for member, middle, knee, weight in zip(ensemble.members, typical, knees, weights / weights.sum(), strict=True)
    )
    sizes = ensemble.worst(trial)[:, 0]
    misfits = tuple(misfit.levelled(own, unit) for misfit, own in zip(ensemble.misfits, sizes, strict=True))
    ensemble = replace(ensemble, members=members, misfits=misfits)
    ordinary = np.tile(np.ones(n, bool) if known_good else ~find_wild(ensemble.combined(excess[:n]).detailed), 2)
    excess, ratios = np.asfortranarray(excess[ordinary]), ratios[ordinary]
    stretch = fit_stretch(lambda power: ensemble.combined(excess * ratios**power).overall.reshape(2, -1))
    return replace(ensemble, gaps=GapCorrection(outline, offsets, stretch))
