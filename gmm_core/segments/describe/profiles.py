"""What the rows of each segment look like, in the file's units, beside the file as a whole."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gmm_core.data.levels import recoded
from gmm_core.data.phrases import number, percent, yes_level
from gmm_core.data.prepare.ordered import answer_order
from gmm_core.data.prepare.recipe import Recipe
from gmm_core.data.read.roles import name_words
from gmm_core.data.table import Column, Table
from gmm_core.segments.agreement import contingency

MOST_ROWS = 100_000
MOST_LEVELS = 200
LONGEST_TITLE = 60  # characters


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
    title: str
    whole: bool  # all values are whole numbers
    means: np.ndarray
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
        if "share" in name_words(self.name) and not ((cells < 0) | (cells > 1)).any():
            return percent(value)
        return number(value, np.fmax.reduce(cells) - np.fmin.reduce(cells))


@dataclass(frozen=True)
class CategoryProfile:
    """One category: the share of each level among the rows where it is known."""

    name: str
    title: str
    levels: tuple[str, ...]
    ordered: bool  # the levels run from lowest to highest
    overall: np.ndarray  # (L,)
    shares: np.ndarray  # (K, L)
    known: np.ndarray  # (K,) rows behind each segment's shares

    @property
    def excess(self) -> np.ndarray:
        """How far each share lies above that of all rows, in standard deviations of one row, (K, L)."""
        return np.nan_to_num(ratio(self.shares - self.overall, np.sqrt(self.overall * (1 - self.overall))))


class Levels(NamedTuple):
    """A column as a category, with ordered answers in their order."""

    column: Column
    codes: np.ndarray
    levels: tuple[str, ...]
    ordered: bool


@dataclass(frozen=True)
class Outcome:
    """The rate of one level of the outcome in each segment, or its mean where `levels` is None."""

    name: str
    levels: tuple[str, ...] | None  # the level that is counted in each segment
    values: np.ndarray  # (K,)
    overall: np.ndarray  # (K,) the same figure over all rows
    yes_or_no: bool = False
    several: CategoryProfile | None = None  # every level's share, if there are more than two
    telling: int = 0  # of those, the level in which the segments differ most

    def label(self, segment: int) -> str:
        if self.levels is None:
            return f"Mean {self.name}"
        return f"{self.name} rate" if self.yes_or_no else f"{self.name}: {self.levels[segment]}"

    def said(self, value: float) -> str:
        return percent(value) if self.levels else number(value, float(np.ptp(np.nan_to_num(self.values))) * 10)

    def comparable(self) -> "Outcome":
        """The outcome with the same level counted in every segment."""
        if not (found := self.several):
            return self
        k, level = len(self.values), self.telling
        return Outcome(self.name, (found.levels[level],) * k, found.shares[:, level], found.overall[level].repeat(k))


@dataclass(frozen=True)
class Standout:
    """A level that is clearly commoner in a segment than overall."""

    column: str
    title: str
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
            share, overall = category.shares[segment, level], category.overall[level]
            chance = 3 * np.sqrt(overall * (1 - overall) / max(category.known[segment], 1))
            # "No internet service" in six columns is one fact, and has the same share of every segment in each.
            pattern = category.shares[:, level].round(9).tobytes()
            if excess[level] >= max(0.1, chance) and pattern not in patterns:
                patterns.add(pattern)
                found.append(Standout(category.name, category.title, category.levels[level], share, overall))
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
        measures=tuple(_measure(table[name], rows, drawn) for name in measures),
        categories=tuple(_category(column, drawn) for column in few_levels(table, categories, rows)),
        outcome=outcome_by_segment(table[outcome], groups) if outcome else None,
        rows_described=len(rows),
    )


def unfitted(table: Table, recipe: Recipe, outcome: str | None = None) -> tuple[list[str], list[str]]:
    """The measures and the categories that are no features, and so can only describe the segments."""
    used = {*recipe.features, *recipe.weighing, table[outcome].name if outcome else None}
    measures, categories = ([c.name for c in table.with_role(r) if c.name not in used] for r in ("measure", "category"))
    return measures, categories


def title(column: Column) -> str:
    """What a reader sees for a column: its question or label if that is short, and else its name."""
    return column.question if 0 < len(column.question) <= LONGEST_TITLE else column.name


def few_levels(table: Table, names: list[str], rows: np.ndarray) -> list[Levels]:
    """Those categories that have few enough levels to describe, with their codes at `rows`."""
    found = (_levels(table[name], rows) for name in names)
    return [each for each in found if 0 < len(each.levels) <= MOST_LEVELS]


def _levels(column: Column, rows: np.ndarray | slice) -> Levels:
    codes, levels = column.as_category()
    if order := answer_order(levels):
        return Levels(column, recoded(codes[rows], [order.index(level) for level in levels]), order, True)
    return Levels(column, codes[rows], levels, False)


def _measure(column: Column, rows: np.ndarray, groups: Groups) -> MeasureProfile:
    values = column.as_numbers()[rows]
    order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    values, ordered = values[order], Groups(groups.segment[order], groups.k, groups.weights[order])
    tie = np.cumsum(np.diff(values, prepend=values[:1]) > 0)
    tied = np.bincount(tie, ordered.weights)
    rank = ratio(np.cumsum(tied) - tied / 2, tied.sum())[tie]
    cuts = np.array([0.25, 0.5, 0.75])
    members = (ordered.segment == j for j in range(groups.k))
    return MeasureProfile(
        column.name,
        title(column),
        whole=not (values % 1).any(),
        means=ordered.means(values),
        overall=float(quantiles(values, ordered.weights, cuts)[1]),
        extremes=quantiles(values, ordered.weights, np.array([0.0, 1.0])),
        quartiles=np.array([quantiles(values[own], ordered.weights[own], cuts) for own in members]),
        rank=ordered.means(rank),
        spread=ordered.means(np.abs(rank - 0.5)),
        zeros=ordered.means((values == 0).astype(float)),
    )


def _category(found: Levels, groups: Groups) -> CategoryProfile:
    column, codes, levels, ordered = found
    counts = contingency(groups.segment, codes, (groups.k, len(levels)), groups.weights)
    known = np.bincount(groups.segment[codes >= 0] + 1, minlength=groups.k + 1)[1:]
    overall, shares = ratio(counts.sum(0), counts.sum()), ratio(counts, counts.sum(1, keepdims=True))
    return CategoryProfile(column.name, title(column), levels, ordered, overall, shares, known)


def outcome_by_segment(column: Column, groups: Groups) -> Outcome | None:
    """Two levels give the rate of the 'yes' or the rarer one; more give the level that marks each segment."""
    if column.numbers is not None and column.codes is None:
        everyone = Groups(np.minimum(groups.segment, 0), 1, groups.weights)
        return Outcome(column.name, None, groups.means(column.numbers), everyone.means(column.numbers).repeat(groups.k))
    if column.codes is None or len(column.levels) < 2:
        return None
    found = _category(_levels(column, slice(None)), groups)
    yes, several = yes_level(found.levels), len(found.levels) > 2
    of_two = found.overall.argmin() if yes is None else yes
    counted = found.excess.argmax(1) if several else np.full(groups.k, of_two)
    return Outcome(
        column.name,
        tuple(found.levels[i] for i in counted),
        found.shares[np.arange(groups.k), counted],
        found.overall[counted],
        yes_or_no=yes is not None,
        several=found if several else None,
        telling=int((groups.totals() @ found.excess**2).argmax()),
    )
