"""Fitting the detector to rows, and scoring each of them with the mixtures that did not see it."""

from dataclasses import dataclass, replace

import numpy as np

from gmm_core.anomalies.calibration import Calibration, calibrate, find_wild
from gmm_core.anomalies.cells import GROUPS, Cells
from gmm_core.anomalies.ensemble import Ensemble, Member
from gmm_core.anomalies.gaps import (
    PATTERNS,
    ROWS_A_PATTERN,
    GapCorrection,
    fit_offsets,
    fit_stretch,
    gap_terms,
    shortfall,
    trial_blanks,
)
from gmm_core.anomalies.members import CLUMP, Design, designs_for, fit_mixture
from gmm_core.anomalies.scales import by_distance, by_rank, learn_scale
from gmm_core.engine.chunks import Data
from gmm_core.engine.threads import each
from gmm_core.errors import InputError
from gmm_core.progress import Progress, part_of, silent

FEWEST_ROWS = 10
SAMPLE_ROWS = (2048, 16_384)  # that one mixture is fitted on: a fiftieth of the rows, within these bounds
LONGEST_RUN = 0.1  # of the rows, for duplicates to be held out together
DISTINCT = 0.4  # of the rows must differ, for duplicates to be remarkable
REACH = 100.0  # spreads from the centre, past which a cell is fitted as only that far
# With a handful of good rows past the threshold, luck raises the real rate further than it lowers it.
MARGIN = 0.2
OUTLINE = Design(1, 0, dof=30, ridge=0.003)
# A trimmed mixture may have left out a whole group of sound rows, and an untrimmed one may have made a clump very
# likely. So where the file may hold anomalies, a member counts fully only for the rows that it finds least likely.
KNEE, SLOPE = 0.9, 0.1


@dataclass(frozen=True, eq=False)
class Fitted:
    """A detector, and the groups (n,) and held-out scores (n,) of the rows that it was given."""

    ensemble: Ensemble
    calibration: Calibration
    groups: np.ndarray
    scores: np.ndarray


def fit_detector(
    cells: Cells,
    levels: tuple[int, ...] = (),
    weights: np.ndarray | None = None,
    known_good: bool = False,
    seed: int | None = 0,
    progress: Progress = silent,
) -> Fitted:
    """Fit on the rows that have a cell and a weight above zero, and score them all."""
    rng = np.random.default_rng(seed)
    fitting = cells.usable & (weights is None or weights > 0)
    n = int(np.count_nonzero(fitting))
    if n < FEWEST_ROWS:
        raise InputError(f"Finding anomalies takes at least {FEWEST_ROWS} rows to learn from, but there are {n}.")
    weights = None if weights is None else weights / weights[fitting].mean()

    progress(0.0, "dealing the rows into folds")
    order, twins = _sorted_rows(cells, rng)
    order = order[fitting[order]]
    cells = replace(cells, groups=_deal(twins, order, rng))
    size = int(np.clip(n // 50, *SAMPLE_ROWS))
    pool = order[rng.choice(n, min(4 * size, n), replace=False)]
    ensemble = _fit_ensemble(
        cells.take(pool),
        levels,
        None if weights is None else weights[pool],
        size,
        known_good,
        rng,
        part_of(progress, 0.1, 0.5),
    )

    progress(0.5, "scoring every row")
    scores, detailed = ensemble.score(cells)
    if twins.max() + 1 < len(cells):  # identical rows are flagged together
        scores = (np.bincount(twins, scores) / np.bincount(twins))[twins]
    progress(0.95, "calibrating")
    ordinary = np.flatnonzero(fitting)
    if not known_good:
        ordinary = ordinary[~_wild(detailed[ordinary], twins[ordinary])]
    calibration = calibrate(scores[ordinary], None if weights is None else weights[ordinary], MARGIN * known_good)
    return Fitted(ensemble, calibration, cells.groups, scores)


def _wild(scores: np.ndarray, twins: np.ndarray) -> np.ndarray:
    """`find_wild`, without a row that makes up much of the table, such as all zeros: beside it, any other is wild."""
    varied = np.bincount(twins)[twins] < LONGEST_RUN * len(twins)
    if varied.mean() < CLUMP:
        return find_wild(scores)
    wild = np.zeros(len(scores), bool)
    wild[varied] = find_wild(scores[varied])
    return wild


def _sorted_rows(cells: Cells, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The rows in an order that owes nothing to the file's or to units, and a number (n,) that identical rows share."""
    key, columns = np.zeros(len(cells)), (*cells.values.T, *cells.codes.T)
    for column in (columns[j] for j in cells.column_order()):
        low, high = np.fmin.reduce(column), np.fmax.reduce(column)
        if low < high or np.isnan(column).any():
            key += np.fmax((column - low) * (rng.uniform(1, 2) / (high - low or 1)), -rng.uniform(1, 2))
    order = np.argsort(key)
    differs = np.diff(key[order]) > 0
    tied = np.flatnonzero(~differs)
    for column in columns:  # an enormous cell rounds the rest of its column out of the key
        differs[tied] |= np.abs(column[order[tied]] - column[order[tied + 1]]) > 0
    twins = np.empty(len(key), int)
    twins[order] = np.cumsum(np.r_[False, differs])
    return order, twins


def _deal(twins: np.ndarray, order: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each row's group (n,). The rows in `order` are spread evenly."""
    runs = np.bincount(twins[order])
    # Where most rows differ, a run of duplicates stays together, so that it cannot vouch for itself. Where most rows
    # repeat, as answers to a few questions do, how often they repeat is the evidence.
    together = (runs < LONGEST_RUN * len(order)) & (np.count_nonzero(runs) > DISTINCT * len(order))
    hands = np.cumsum(np.r_[False, (np.diff(twins[order]) > 0) | ~together[twins[order[1:]]]])
    groups = (twins % GROUPS).astype(np.int8)
    groups[order] = (rng.permutation(hands[-1] + 1) % GROUPS)[hands]
    return groups


def _fit_ensemble(
    pool: Cells,
    levels: tuple[int, ...],
    weights: np.ndarray | None,
    size: int,
    known_good: bool,
    rng: np.random.Generator,
    progress: Progress,
) -> Ensemble:
    """Fit every member on at most `size` of the rows in `pool`, which are in random order."""
    scales = tuple(learn_scale(column) for column in pool.values.T)
    distances = by_distance(scales, pool.values)
    views = (distances.clip(-REACH, REACH), by_rank(scales, distances))
    few_rows = len(pool) < 2 * size
    designs, n_folds = designs_for(known_good, len(scales), few_rows), 3 if few_rows else 2
    done: list[Design] = []

    def sample(rows: np.ndarray, ranks: bool) -> Data:
        return Data(views[ranks][rows], pool.codes[rows], levels, None if weights is None else weights[rows])

    def fit_member(task: tuple[Design, np.random.Generator]) -> Member:
        design, own = task
        progress(len(done) / len(designs), "fitting the mixtures")
        folds = own.permutation(GROUPS) % n_folds
        outside = (own.permutation(np.flatnonzero(folds[pool.groups] != fold))[:size] for fold in range(n_folds))
        mixtures = tuple(fit_mixture(sample(rows, design.by_rank), design, own) for rows in outside)
        done.append(design)
        slope = 1.0 if known_good else SLOPE
        return Member(mixtures, tuple(folds.tolist()), design.by_rank, design.detailed, design.weight, slope)

    tasks = list(zip(designs, rng.spawn(len(designs)), strict=True))
    fitted = tuple(each(fit_member, tasks[::-1])[::-1])  # the longest first
    outline = fit_mixture(sample(np.arange(min(size, len(pool))), False), OUTLINE, rng)
    ensemble = Ensemble(scales, fitted, GapCorrection(outline, np.empty(0), 0.0))
    trial = np.arange(PATTERNS * ROWS_A_PATTERN) % len(pool)
    if weights is not None and np.ptp(weights):
        trial = rng.choice(len(pool), len(trial), p=weights / weights.sum())
    return _levelled(ensemble, pool.take(trial), known_good, rng)


def _levelled(ensemble: Ensemble, trial: Cells, known_good: bool, rng: np.random.Generator) -> Ensemble:
    """The ensemble with each member's typical score and the correction for gaps, both measured on held-out rows."""
    n, outline = len(trial), ensemble.gaps.outline
    columns = trial.column_order()
    blanks = trial_blanks(trial.missing[:, columns], trial.groups, rng)[:, columns.argsort()]
    both = trial.take(np.tile(np.arange(n), 2)).without(np.vstack([np.zeros_like(blanks), blanks]))
    raw, terms = ensemble.excess(both), gap_terms(outline, both.missing)
    offsets = fit_offsets(terms[n:] - terms[:n], raw[:n] - raw[n:])
    raw += terms @ offsets
    typical = np.median(raw[:n], axis=0)
    excess, ratios = raw - typical, shortfall(both.missing)
    knees = np.quantile((excess * np.sqrt(ratios))[:n], KNEE, axis=0)
    levelled = zip(ensemble.members, typical.tolist(), knees.tolist(), _weights(ensemble.members, knees), strict=True)
    members = tuple(replace(member, typical=t, knee=k, weight=w) for member, t, k, w in levelled)
    ensemble = replace(ensemble, members=members)
    ordinary = np.tile(np.ones(n, bool) if known_good else ~find_wild(ensemble.combined(excess[:n]).detailed), 2)
    excess, ratios = np.asfortranarray(excess[ordinary]), ratios[ordinary]
    stretch = fit_stretch(lambda power: ensemble.combined(excess * ratios**power).overall.reshape(2, -1))
    return replace(ensemble, gaps=GapCorrection(outline, offsets, stretch))


def _weights(members: tuple[Member, ...], knees: np.ndarray) -> list[float]:
    """Weights that add up to 1. A member whose knee is far above the detailed ones' has missed a group of rows."""
    detailed = np.array([member.detailed for member in members])
    limit = 1.5 * max(knees[detailed].mean(), 1.0)
    weights = np.where(detailed, 1.0, (limit / np.maximum(knees, limit)) ** 2) * [member.weight for member in members]
    return (weights / weights.sum()).tolist()
