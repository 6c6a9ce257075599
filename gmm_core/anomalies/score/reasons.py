"""Why a row is unlikely: the cells without which it would be ordinary, and what the other cells suggest for them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from gmm_core.anomalies.score.calibration import Calibration
from gmm_core.anomalies.score.cells import Cells, by_category
from gmm_core.anomalies.score.ensemble import Ensemble, batches
from gmm_core.anomalies.score.misfit import Misfit
from gmm_core.anomalies.score.scales import by_distance
from gmm_core.data.phrases import precise
from gmm_core.engine.chunks import Data

MOST_NAMED = 3
ORDINARY = 0.01  # a row is explained once the rest of it has a p-value above this
LEAST_SURPRISE = 1.0
MOST_SUSPECTS = 16  # that are tried where the mixtures have no correlations: the furthest, and the worst foretold
TRIAL_CELLS = 2**22
FORETOLD = 3.0  # standard deviations from a factor model's value, within which a cell agrees with its row


@dataclass(frozen=True, eq=False)
class Explanation:
    """For each of m rows, with features numbered measures first. A category's expected value is its code."""

    culprits: np.ndarray  # (m, MOST_NAMED) features, the most at fault first, then -1
    expected: np.ndarray  # (m, features), given the cells that are not culprits
    conditional: np.ndarray  # (m,): false if no ordinary cells are left, so that `expected` is just what is typical
    more: np.ndarray  # (m,): the culprits are not all that is unusual about the row


def explain(ensemble: Ensemble, calibration: Calibration, cells: Cells) -> Explanation:
    """Blank the cell most at fault, again and again, until the rest of the row is ordinary. Each row needs a cell."""
    ordinary = calibration.threshold(ORDINARY)
    culprits, blanks = np.full((len(cells), MOST_NAMED), -1), cells.missing
    rows = np.arange(len(cells))
    for place in range(MOST_NAMED):
        rest = cells.take(rows).without(blanks[rows])
        overall, detailed = _scores_without_each(ensemble, rest)
        # Cells that are far out together excuse one another, so a cell also answers for how odd it is alone.
        worst = (_oddness(ensemble, rest) / 2 - detailed).argmax(1)
        culprits[rows, place], blanks[rows, worst] = worst, True
        rows = rows[(overall[np.arange(len(rows)), worst] > ordinary) & ~blanks[rows].all(1)]
    # A row at the far end of every column's range may have no cell that the others did not lead one to expect.
    more = ensemble.score(cells).detailed - ensemble.score(cells.without(blanks)).detailed < LEAST_SURPRISE
    more[rows] = True
    more |= _foretold(ensemble, cells, blanks)
    blanks[more] = True
    expected, conditional = _expected_values(ensemble, cells, blanks), np.asarray(~blanks.all(1))
    return Explanation(_confirmed(ensemble, cells, culprits, expected), expected, conditional, more)


def each_cell(ensemble: Ensemble, row: Cells, found: Explanation) -> tuple[np.ndarray, np.ndarray]:
    """For one explained row, each feature's expected value, and how much less likely it makes the ordinary cells."""
    own = np.eye(row.missing.shape[1], dtype=bool)
    at_fault = np.isin(np.arange(len(own)), found.culprits)
    others = (at_fault | ~found.conditional) & ~own
    copies = row.take(np.zeros(len(own), int)).without(others)
    with_it, without_it = (np.nan_to_num(ensemble.score(cells).detailed) for cells in (copies, copies.without(own)))
    expected = _expected_values(ensemble, copies, others | own).diagonal()
    return np.where(at_fault, found.expected[0], expected), np.maximum(with_it - without_it, 0)


def _scores_without_each(ensemble: Ensemble, cells: Cells) -> np.ndarray:
    """Both `Scores` with each cell blanked in turn, (2, n, features). 0 if none is left, and infinite if not tried."""
    tried = ~cells.missing
    n, features = tried.shape
    if ensemble.gaps.outline.width == 1 and len(ensemble.scales) > MOST_SUSPECTS:
        oddness = _oddness(ensemble, cells)
        np.put_along_axis(oddness, ensemble.worst(cells)[:, 1].T.astype(int), np.inf, 1)
        tried &= np.where(tried, -oddness, np.inf).argsort(1).argsort(1) < MOST_SUSPECTS
    scores, size = np.full((2, n, features), np.inf), max(TRIAL_CELLS // features, 1)
    trials = np.argwhere(tried)
    for start in range(0, len(trials), size):
        rows, columns = trials[start : start + size].T
        blanked = cells.take(rows).without(columns[:, None] == np.arange(features))
        scores[:, rows, columns] = np.nan_to_num(ensemble.score(blanked))
    return scores


def _oddness(ensemble: Ensemble, cells: Cells) -> np.ndarray:
    """(n, features): roughly minus the log density of each cell alone, from its column's likeliest value."""
    distances = np.nan_to_num(by_distance(ensemble.scales, cells.values))
    blocks = by_category(ensemble.gaps.outline.probabilities[0], ensemble.levels)
    rarities = [np.log(block.max() / block[codes]) for block, codes in zip(blocks, cells.codes.T, strict=True)]
    return np.column_stack([2.5 * np.log1p(distances**2 / 4), *rarities])


def _relating(ensemble: Ensemble) -> Misfit | None:
    """The factor models, where the mixtures have no correlations and so cannot say what the other cells suggest."""
    plain = (misfit for misfit in ensemble.misfits if not misfit.by_rank)
    return next(plain, None) if ensemble.gaps.outline.width == 1 else None


def _foretold(ensemble: Ensemble, cells: Cells, blanks: np.ndarray) -> np.ndarray:
    """(n,): the cells in `blanks` seem odd only to mixtures without correlations, and agree with their row."""
    misfit, d = _relating(ensemble), len(ensemble.scales)
    if misfit is None:
        return np.zeros(len(cells), bool)
    noise = np.mean([model.noise for model in misfit.models], axis=0) * [scale.spread for scale in ensemble.scales]
    off = np.abs(cells.values - _expected_values(ensemble, cells, blanks)[:, :d]) > FORETOLD * noise
    return np.asarray(~(blanks & np.hstack([off, cells.codes >= 0])).any(1))


def _expected_values(ensemble: Ensemble, cells: Cells, blanks: np.ndarray) -> np.ndarray:
    """(n, features): for the cells in `blanks`, a measure's conditional mean and a category's likeliest code."""
    d, levels, rest = len(ensemble.scales), ensemble.levels, cells.without(blanks)
    means, nearest = np.zeros((2, len(cells), d))
    codes = np.zeros(cells.codes.shape, np.int32)
    for rows in batches(cells):
        data, whole = (Data(by_distance(ensemble.scales, c.values[rows]), c.codes[rows], levels) for c in (rest, cells))
        mixtures = [x for m in ensemble.members if m.detailed for x in m.strangers_to(cells.groups[rows[0]])]
        if misfit := _relating(ensemble):
            means[rows] = np.mean([x.foretold(data.values) for x in misfit.strangers_to(cells.groups[rows[0]])], axis=0)
        else:
            means[rows] = np.mean([mixture.filled(data) for mixture in mixtures], axis=0)
        nearest[rows] = mixtures[0].means[mixtures[0].score(whole).responsibilities.argmax(1)]
        if levels:
            chances = np.sum([x.score(data).responsibilities @ x.probabilities for x in mixtures], axis=0)
            codes[rows] = np.column_stack([block.argmax(1) for block in by_category(chances, levels)])
    means[blanks.all(1)] = 0.0  # the median, which wild rows do not move

    # A mean can fall in the empty space between two groups, where the row itself lies. The nearest group stands in.
    centres, spreads = np.array([(scale.centre, scale.spread) for scale in ensemble.scales]).reshape(d, 2).T
    guesses = [np.where(blanks[:, :d], centres + spreads * guess, cells.values) for guess in (means, nearest)]
    codes = np.where(blanks[:, d:], codes, cells.codes)
    by_mean, by_group = (ensemble.score(Cells(values, codes, cells.groups)).detailed for values in guesses)
    as_it_is = ~(np.abs(guesses[0] - cells.values) > spreads / 2).any(1)
    between = as_it_is & (by_mean > np.maximum(by_group, 0) + 2)
    return np.hstack([np.where(between[:, None], guesses[1], guesses[0]), codes])


def _confirmed(ensemble: Ensemble, cells: Cells, culprits: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """The culprits without any that turned out as expected once the others were blanked too."""
    d = len(ensemble.scales)
    distances = np.abs(cells.values - expected[:, :d]) / [scale.spread for scale in ensemble.scales]
    errors = np.take_along_axis(np.hstack([distances, cells.codes != expected[:, d:]]), culprits, 1)
    errors[culprits < 0] = -1
    cleared = errors < 0.1 * np.minimum(errors.max(1, keepdims=True), 3)
    return np.take_along_axis(np.where(cleared, -1, culprits), cleared.argsort(1, kind="stable"), 1)


def sentences(found: Explanation, names: Sequence[str], pair: Callable[[int, int], tuple[str, str]]) -> list[str]:
    """A reason for each row, starting with a column's name. `pair(row, feature)` words the actual and the expected."""
    reasons = []
    for row, culprits in enumerate(found.culprits.tolist()):
        basis = "expected" if found.conditional[row] else "typically"
        pairs = [(names[feature], *pair(row, feature)) for feature in culprits if feature >= 0]
        reason = "; ".join(f"{name} is {actual}, {basis} {expected}" for name, actual, expected in pairs)
        ending = " given the other columns" if found.conditional[row] else ""
        reasons.append(reason + ("; the row is rare as a whole" if found.more[row] else ending))
    return reasons


def worded(actual: float, expected: float, step: float = 0.0, span: float = math.inf) -> tuple[str, str]:
    """A value and the expected one, with enough digits to tell them apart, but no more than rounding to `step` left.

    A short `span` of the column lets them be written as years.
    """
    span = span if step >= 1 else math.inf  # years are whole
    gap = abs(actual - expected) if abs(actual - expected) > 0 else math.inf
    size = min(gap, max(abs(expected), step) / 10 or gap)
    places = 1 - math.floor(math.log10(size)) if size < math.inf else 0
    if step:
        places = min(places, -math.floor(math.log10(step) + 1e-6))
    said = "missing" if math.isnan(actual) else precise(round(actual, max(places, 0) + 2), span)
    return said, f"about {precise(round(expected, places), span)}"
