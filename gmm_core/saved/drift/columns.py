"""Whether a new file's columns are still like those that a model was fitted on."""

from dataclasses import dataclass

import numpy as np

from gmm_core.data.cells import spread_rows
from gmm_core.data.phrases import number, percent
from gmm_core.data.prepare.measure import Measure
from gmm_core.data.prepare.recipe import Category, Recipe, measure_values
from gmm_core.data.table import Table
from gmm_core.robust import weighted_quantile

PERCENTILES = np.array([1, 10, 20, 30, 40, 50, 60, 70, 80, 90, 99]) / 100
MOVED = 0.1  # the share of rows that must have moved for it to matter
STRAYED = 0.04  # the same for rows beyond the usual range, or with unseen values
COMMON = 0.25  # a value with this share of the rows, such as zero, would hide a shift of the others
BEYOND_CHANCE = 3.5  # standard errors


@dataclass(frozen=True, eq=False)
class ColumnBaseline:
    """How a feature was spread in the fitted rows.

    A measure's `shares` are below the first edge, up to each further edge, above the last, and missing.
    An edge that stands twice is a common value with a bin of its own.
    A category has no edges or mean, and its `shares` are each level, unseen values, and missing.
    """

    edges: np.ndarray
    shares: np.ndarray
    mean: float | None


@dataclass(frozen=True, eq=False)
class ColumnDrift:
    """A feature's shares by bin, then and now. `findings` is empty if it has not moved."""

    name: str
    bins: tuple[str, ...]
    fitted: np.ndarray
    now: np.ndarray
    distance: float  # the share of rows that would have to move to undo the change
    findings: tuple[str, ...]


def column_edges(recipe: Recipe, table: Table, weights: np.ndarray) -> list[np.ndarray]:
    """The edges of each feature's bins."""
    rows = spread_rows(table.n_rows, 50_000)
    edges = [_edges(measure_values(measure, table)[rows], weights[rows]) for measure in recipe.measures]
    return edges + [np.zeros(0)] * len(recipe.categories)


def _edges(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    counts = ~np.isnan(values) & (weights > 0)
    distinct, places = np.unique(values[counts], return_inverse=True)
    shares = np.bincount(places, weights[counts])
    if len(distinct) < 2:
        return np.repeat(distinct if len(distinct) else 0.0, 2)
    apart = (np.arange(len(shares)) == shares.argmax()) & (shares >= COMMON * shares.sum())
    cuts = weighted_quantile(distinct[~apart], PERCENTILES, shares[~apart])
    return np.sort(np.r_[np.union1d(cuts, distinct[apart]), distinct[apart]])


def column_baselines(
    recipe: Recipe, edges: list[np.ndarray], table: Table, weights: np.ndarray
) -> tuple[ColumnBaseline, ...]:
    """A baseline for each of the recipe's features."""
    return tuple(
        ColumnBaseline(cuts, tally[:-1] / tally[:-1].sum(), _mean(tally) if len(cuts) else None)
        for cuts, tally in zip(edges, column_tallies(recipe, edges, table, weights), strict=True)
    )


def column_tallies(recipe: Recipe, edges: list[np.ndarray], table: Table, weights: np.ndarray) -> list[np.ndarray]:
    """For each feature, the weight in each bin and then the weighted sum of its values. They add up over parts."""
    tallies, total = [], weights.sum()
    weigh = np.count_nonzero if (weights == 1).all() else lambda mask: weights[mask].sum()
    for measure, cuts in zip(recipe.measures, edges, strict=False):
        values = measure_values(measure, table)
        seen = ~np.isnan(values)
        below = (values < cut if short else values <= cut for cut, short in zip(cuts, _open_ends(cuts), strict=True))
        running = [0, *map(weigh, below), weigh(seen), total]
        tallies.append(np.r_[np.diff(np.array(running, float)).clip(0), np.sum(values * weights, where=seen)])
    for category in recipe.categories:
        column, unseen = table[category.name], len(category.levels)
        codes = category.codes(column)
        tallies.append(np.bincount(np.where(codes < 0, unseen + column.absent, codes), weights, unseen + 3))
    return tallies


def column_drifts(
    recipe: Recipe, baselines: tuple[ColumnBaseline, ...], fitted_rows: int, tallies: list[np.ndarray], rows: int
) -> list[ColumnDrift]:
    """Every feature, first those that moved furthest."""
    drifts = []
    features: list[Measure | Category] = [*recipe.measures, *recipe.categories]
    for feature, baseline, tally in zip(features, baselines, tallies, strict=True):
        then, now = baseline.shares, tally[:-1] / (tally[:-1].sum() or 1)
        bins = (*feature.levels, "unseen") if isinstance(feature, Category) else _ranges(baseline.edges)
        distance, findings = 0.0, list[str]()
        if then[:-1].any() and now[:-1].any():
            known = (fitted_rows * then[:-1].sum(), rows * now[:-1].sum())
            shares = (then[:-1] / then[:-1].sum(), now[:-1] / now[:-1].sum())
            if isinstance(feature, Category):
                distance, findings = _category_change(feature, *shares, known)
            else:
                distance, findings = _measure_change(baseline, _mean(tally), *shares, known)
        if differs(then[-1], now[-1], (fitted_rows, rows), MOVED):
            findings.append(f"{percent(now[-1])} of its cells are missing, against {percent(then[-1])} when fitted")
        distance = max(distance, abs(now[-1] - then[-1]))
        drifts.append(ColumnDrift(feature.name, (*bins, "missing"), then, now, float(distance), tuple(findings)))
    return sorted(drifts, key=lambda drift: (not drift.findings, -drift.distance))


def differs(then: float, now: float, rows: tuple[float, float], least: float) -> bool:
    """Whether two shares, of so many rows each, differ by at least `least` and by more than chance."""
    # On the arcsine scale the error does not depend on the share, so a rare one is judged fairly too.
    gap = 2 * abs(np.arcsin(np.sqrt(min(now, 1))) - np.arcsin(np.sqrt(min(then, 1))))
    return bool(abs(now - then) >= least and gap > BEYOND_CHANCE * _noise(rows))


def _noise(rows: tuple[float, float]) -> float:
    return float(np.sqrt(1 / max(rows[0], 1e-9) + 1 / max(rows[1], 1e-9)))


def _mean(tally: np.ndarray) -> float:
    return float(tally[-1] / (tally[:-2].sum() or 1))


def _open_ends(edges: np.ndarray) -> np.ndarray:
    """Whether the bin that ends at each edge stops short of it."""
    return np.r_[True, np.append(edges[1:-1] == edges[2:], False)]


def _ranges(edges: np.ndarray) -> tuple[str, ...]:
    said = [number(edge, edges[-1] - edges[0]) for edge in edges]
    words = np.select([_open_ends(edges), np.r_[False, np.diff(edges) == 0]], ["under", "exactly"], "up to")
    return (*(f"{word} {edge}" for word, edge in zip(words, said, strict=True)), f"over {said[-1]}")


def _measure_change(
    baseline: ColumnBaseline, mean: float, then: np.ndarray, now: np.ndarray, rows: tuple[float, float]
) -> tuple[float, list[str]]:
    """A shift of all the values, or else of those beside a common one such as zero, and a look at the two tails."""
    edges, means = baseline.edges, np.array([baseline.mean or 0, mean])
    span, shares = edges[-1] - edges[0], np.array([then, now])
    distance, findings = _shift(edges, shares, means, rows, "its values", "its mean")
    for i in np.flatnonzero(np.diff(edges) == 0):
        others = shares * (np.arange(len(then)) != i + 1)
        left = others.sum(1)
        if not findings and left.all():
            sizes, their_means = (rows[0] * left[0], rows[1] * left[1]), (means - edges[i] * (1 - left)) / left
            words = f"its values other than {number(edges[i], span)}", "their mean"
            among, findings = _shift(edges, others / left[:, None], their_means, sizes, *words)
            distance = among if findings else distance
    before, after = then[0] + then[-1], now[0] + now[-1]
    if after > before and differs(before, after, rows, STRAYED):
        usual = f"{number(edges[0], span)} to {number(edges[-1], span)}"
        findings.append(f"{percent(after)} of its values lie outside the usual range of {usual}")
    return distance, findings


def _shift(
    edges: np.ndarray, shares: np.ndarray, means: np.ndarray, rows: tuple[float, float], values: str, mean: str
) -> tuple[float, list[str]]:
    """The Kolmogorov-Smirnov distance between the shares then and now (2, bins), tested at about 1 in 1,000."""
    below, span = shares.cumsum(1)[:, :-1], edges[-1] - edges[0]
    gaps = below[0] - below[1]
    i = int(np.abs(gaps).argmax())
    if abs(gaps[i]) < max(MOVED, 1.95 * _noise(rows)):
        return float(abs(gaps[i])), []
    lower, higher = ("under", "at least") if _open_ends(edges)[i] else ("at most", "over")
    side, (before, after) = (higher, 1 - below[:, i]) if gaps[i] > 0 else (lower, below[:, i])
    return float(abs(gaps[i])), [
        f"{percent(after)} of {values} are {side} {number(edges[i], span)}, against {percent(before)} when fitted, "
        f"and {mean} went from {number(means[0], span)} to {number(means[1], span)}"
    ]


def _category_change(
    category: Category, then: np.ndarray, now: np.ndarray, rows: tuple[float, float]
) -> tuple[float, list[str]]:
    """The total variation distance, beside what chance would give with this many levels."""
    distance, findings = float(np.abs(now - then).sum() / 2), []
    i = int(np.abs(now - then)[:-1].argmax())
    if distance >= max(MOVED, (1.3 + 0.4 * np.sqrt(len(category.levels))) * _noise(rows)):
        level = category.levels[i]
        findings.append(f"'{level}' makes up {percent(now[i])} of its values, against {percent(then[i])} when fitted")
    if now[-1] - then[-1] >= STRAYED:
        findings.append(f"{percent(now[-1])} of its values were never seen when fitting, and count as missing")
    return distance, findings
