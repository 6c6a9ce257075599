"""What the rows of each segment look like, in the file's units, beside the file as a whole."""

from dataclasses import dataclass

import numpy as np

from gmm_core.data.phrases import number, percent, yes_level
from gmm_core.data.table import Column, Table
from gmm_core.segments.agreement import contingency

MOST_ROWS = 100_000
MOST_LEVELS = 200


@dataclass(frozen=True)
class Groups:
    """The segment (from 0, or -1 for none) and the weight of each row of a table."""

    segment: np.ndarray
    k: int
    weights: np.ndarray

    def totals(self, values: np.ndarray | float = 1.0) -> np.ndarray:
        """The weighted sum of `values` in each segment, (K,)."""
        return np.bincount(self.segment + 1, self.weights * values, minlength=self.k + 1)[1:]

    def means(self, values: np.ndarray) -> np.ndarray:
        """The weighted mean of the observed `values` in each segment, NaN where it has none, (K,)."""
        seen = ~np.isnan(values)
        return ratio(self.totals(np.where(seen, values, 0.0)), self.totals(seen))

    def sample(self, most: int) -> tuple[np.ndarray, "Groups"]:
        """Up to `most` assigned rows, reweighted to stand for them all. Small segments keep every row."""
        counted = (self.segment >= 0) & (self.weights > 0)
        if counted.sum() <= most:
            rows = np.flatnonzero(counted)
            return rows, Groups(self.segment[rows], self.k, self.weights[rows])
        rng = np.random.default_rng(0)
        members = [np.flatnonzero(counted & (self.segment == j)) for j in range(self.k)]
        rows = np.sort(np.concatenate([rng.choice(m, min(len(m), most // self.k), replace=False) for m in members]))
        drawn = Groups(self.segment[rows], self.k, self.weights[rows])
        return rows, Groups(drawn.segment, self.k, drawn.weights * ratio(self.totals(), drawn.totals())[drawn.segment])


@dataclass(frozen=True)
class MeasureProfile:
    """One measure. The arrays have a row for each segment, NaN where it has no value."""

    name: str
    overall: float  # the median of all rows
    extremes: np.ndarray  # (2,) of all rows
    quartiles: np.ndarray  # (K, 3)
    rank: np.ndarray  # the mean percentile of the segment's rows: 0.5 is like everyone
    spread: np.ndarray  # their mean distance from the 50th percentile: 0.25 is like everyone
    zeros: np.ndarray  # the share that is exactly zero

    @property
    def typical(self) -> np.ndarray:
        return self.quartiles[:, 1]

    def covers(self, value: float) -> bool:
        return bool(self.extremes[0] <= value <= self.extremes[1])

    def said(self, value: float) -> str:
        """A value with the digits that this column needs."""
        cells = self.quartiles.ravel()
        return number(value, np.fmax.reduce(cells) - np.fmin.reduce(cells))


@dataclass(frozen=True)
class CategoryProfile:
    """One category: the share of each level among the rows where it is known."""

    name: str
    levels: tuple[str, ...]
    overall: np.ndarray  # (L,)
    shares: np.ndarray  # (K, L)
    known: np.ndarray  # (K,) rows behind each segment's shares


@dataclass(frozen=True)
class Outcome:
    """The rate of one level of the outcome in each segment, or its mean where `levels` is None."""

    name: str
    levels: tuple[str, ...] | None  # the level that is counted in each segment
    values: np.ndarray  # (K,)
    overall: np.ndarray  # (K,) the same figure over all rows
    yes_or_no: bool = False

    def label(self, segment: int) -> str:
        if self.levels is None:
            return f"Mean {self.name}"
        return f"{self.name} rate" if self.yes_or_no else f"{self.name}: {self.levels[segment]}"

    def said(self, value: float) -> str:
        return percent(value) if self.levels else number(value, float(np.ptp(np.nan_to_num(self.values))) * 10)


@dataclass(frozen=True)
class Standout:
    """A level that is clearly commoner in a segment than overall."""

    column: str
    level: str
    share: float
    overall: float


@dataclass(frozen=True)
class Profile:
    """Sizes and the outcome come from every row; the rest from `rows_described` of them."""

    sizes: np.ndarray  # (K,) rows
    shares: np.ndarray  # (K,) weighted
    measures: tuple[MeasureProfile, ...]
    categories: tuple[CategoryProfile, ...]
    outcome: Outcome | None
    rows_described: int
    defining: tuple[frozenset[str], ...] = ()  # the columns in each segment's automatic name

    def telling(self, segment: int | None = None) -> list[MeasureProfile]:
        """The measures, first those that name this segment, or any, and then those that set it furthest apart."""
        which = slice(None) if segment is None else slice(segment, segment + 1)
        gaps = [np.nan_to_num(m.rank[which] - 0.5) ** 2 @ np.sqrt(self.shares[which]) for m in self.measures]
        named = frozenset[str]().union(*self.defining[which])
        ranked = [self.measures[i] for i in np.argsort(-np.round(gaps, 12), kind="stable")]
        return sorted(ranked, key=lambda measure: measure.name not in named)

    def standouts(self, segment: int) -> list[Standout]:
        """The most over-represented level of each category, strongest first, where chance cannot explain it."""
        found, patterns = [], set()
        for category in self.categories:
            excess = np.nan_to_num(category.shares[segment] - category.overall)
            level = int(excess.argmax())
            overall = category.overall[level]
            chance = 3 * np.sqrt(overall * (1 - overall) / max(category.known[segment], 1))
            # "No internet service" in six columns is one fact, and has the same share of every segment in each.
            pattern = category.shares[:, level].round(9).tobytes()
            if excess[level] >= max(0.1, chance) and pattern not in patterns:
                patterns.add(pattern)
                found.append(Standout(category.name, category.levels[level], category.shares[segment, level], overall))
        return sorted(found, key=lambda standout: round(standout.overall - standout.share, 9))


def ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """`top / bottom`, with NaN where there is nothing to divide by."""
    return top / np.where(bottom > 0, bottom, np.nan)


def quantiles(values: np.ndarray, weights: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Quantiles of sorted values, where a weight of 2 is the value twice."""
    if not len(values):
        return np.full(len(shares), np.nan)
    running = np.cumsum(weights)
    below, above = (np.searchsorted(running, shares * running[-1] * (1 + slack)) for slack in (-1e-12, 1e-12))
    return values[below] / 2 + values[np.minimum(above, len(values) - 1)] / 2


def profile(
    table: Table, groups: Groups, measures: list[str], categories: list[str], outcome: str | None = None
) -> Profile:
    """Describe the segments by the named columns."""
    rows, drawn = groups.sample(MOST_ROWS)
    totals = groups.totals()
    return Profile(
        sizes=np.bincount(groups.segment + 1, minlength=groups.k + 1)[1:],
        shares=np.nan_to_num(ratio(totals, totals.sum())),
        measures=tuple(_measure(name, table[name].as_numbers()[rows], drawn) for name in measures),
        categories=tuple(_category(*column, drawn) for column in few_levels(table, categories, rows)),
        outcome=outcome_by_segment(table[outcome], groups) if outcome else None,
        rows_described=len(rows),
    )


def few_levels(table: Table, names: list[str], rows: np.ndarray) -> list[tuple[str, np.ndarray, tuple[str, ...]]]:
    """The name, the codes at `rows` and the levels of those categories that have few enough levels to describe."""
    found = ((name, *table[name].as_category()) for name in names)
    return [(name, codes[rows], levels) for name, codes, levels in found if 0 < len(levels) <= MOST_LEVELS]


def _measure(name: str, values: np.ndarray, groups: Groups) -> MeasureProfile:
    order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    values, ordered = values[order], Groups(groups.segment[order], groups.k, groups.weights[order])
    tie = np.cumsum(np.diff(values, prepend=values[:1]) > 0)
    tied = np.bincount(tie, ordered.weights)
    rank = ratio(np.cumsum(tied) - tied / 2, tied.sum())[tie]
    cuts = np.array([0.25, 0.5, 0.75])
    members = (ordered.segment == j for j in range(groups.k))
    return MeasureProfile(
        name,
        overall=float(quantiles(values, ordered.weights, cuts)[1]),
        extremes=quantiles(values, ordered.weights, np.array([0.0, 1.0])),
        quartiles=np.array([quantiles(values[own], ordered.weights[own], cuts) for own in members]),
        rank=ordered.means(rank),
        spread=ordered.means(np.abs(rank - 0.5)),
        zeros=ordered.means((values == 0).astype(float)),
    )


def _category(name: str, codes: np.ndarray, levels: tuple[str, ...], groups: Groups) -> CategoryProfile:
    counts = contingency(groups.segment, codes, (groups.k, len(levels)), groups.weights)
    known = np.bincount(groups.segment[codes >= 0] + 1, minlength=groups.k + 1)[1:]
    overall, shares = ratio(counts.sum(0), counts.sum()), ratio(counts, counts.sum(1, keepdims=True))
    return CategoryProfile(name, levels, overall, shares, known)


def outcome_by_segment(column: Column, groups: Groups) -> Outcome | None:
    """Two levels give the rate of the 'yes' or the rarer one; more give each segment's commonest level."""
    if column.numbers is not None and column.codes is None:
        everyone = Groups(np.minimum(groups.segment, 0), 1, groups.weights)
        return Outcome(column.name, None, groups.means(column.numbers), everyone.means(column.numbers).repeat(groups.k))
    if column.codes is None or len(column.levels) < 2:
        return None
    found = _category(column.name, column.codes, column.levels, groups)
    counted = np.nan_to_num(found.shares).argmax(1)
    yes = yes_level(found.levels)
    if len(found.levels) == 2:
        counted[:] = found.overall.argmin() if yes is None else yes
    levels = tuple(found.levels[i] for i in counted)
    return Outcome(
        column.name, levels, found.shares[np.arange(groups.k), counted], found.overall[counted], yes is not None
    )
