"""Which columns are features and how they are prepared: learned once, and applied to any table."""

from dataclasses import dataclass, replace

import numpy as np

from gmm_core.data.levels import level_key, recoded
from gmm_core.data.prepare.measure import Measure, learn_measure, normal_scores
from gmm_core.data.prepare.ordered import answer_order
from gmm_core.data.prepare.repeats import repeated_columns
from gmm_core.data.table import Column, Table
from gmm_core.data.wording import counted, listed, quoted
from gmm_core.errors import InputError

MAX_LEVELS = 20
POOLED = "(other)"
LARGEST = 1e100  # squares and their sums must stay finite


@dataclass(frozen=True)
class Choices:
    """The user's say on the features."""

    columns: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    outcome: str | None = None
    weight: str | None = None
    logs: tuple[tuple[str, bool], ...] = ()
    count: str | None = None  # how many times each row occurs, where `weight` is only how much it stands for

    @property
    def special(self) -> dict[str, str]:
        """The columns that are never features, each with its use."""
        uses = {"outcome": self.outcome, "weight": self.weight, "count": self.count}
        return {name: use for use, name in uses.items() if name}


@dataclass(frozen=True)
class Category:
    """A categorical feature. The `pooled` values share its last level, and an unseen value is missing."""

    name: str
    levels: tuple[str, ...]
    pooled: tuple[str, ...] = ()
    scores: tuple[float, ...] = ()  # of ordered answers, one for each level: these are fitted beside the measures

    @property
    def places(self) -> dict[str, int]:
        """The code of each known value."""
        return dict.fromkeys(self.pooled, len(self.levels) - 1) | {level: i for i, level in enumerate(self.levels)}

    def codes(self, column: Column) -> np.ndarray:
        places = self.places
        alike = {level_key(level): i for level, i in places.items()}
        codes, levels = column.as_category()
        return recoded(codes, [places.get(level, alike.get(level_key(level), -1)) for level in levels])


@dataclass(frozen=True, eq=False)
class Rows:
    """A table's features in the model's units."""

    values: np.ndarray  # (n, d), NaN where missing: the measures, then the ordered categories
    codes: np.ndarray  # (n, c), -1 where missing: the other categories, then the spike of each measure that has any
    levels: tuple[int, ...]
    weights: np.ndarray | None  # the counts times the sampling weights, which are scaled to leave their sum as it is
    counts: np.ndarray | None
    log_jacobian: np.ndarray  # (n,): added to a log density in model units, it gives one in the file's
    steps: np.ndarray  # (d,)
    usable: np.ndarray  # (n,): the row has an observed feature


@dataclass(frozen=True)
class Recipe:
    measures: tuple[Measure, ...]
    categories: tuple[Category, ...] = ()
    notes: tuple[str, ...] = ()
    weight: str | None = None
    count: str | None = None

    @property
    def weighing(self) -> tuple[str, ...]:
        """The columns whose product is a row's weight."""
        return tuple(name for name in (self.weight, self.count) if name)

    @property
    def features(self) -> tuple[str, ...]:
        return tuple(m.name for m in self.measures) + tuple(c.name for c in self.categories)

    @property
    def ordered(self) -> tuple[Category, ...]:
        return tuple(c for c in self.categories if c.scores)

    @property
    def unordered(self) -> tuple[Category, ...]:
        return tuple(c for c in self.categories if not c.scores)

    @property
    def numeric(self) -> tuple[str, ...]:
        """The name of each column of `Rows.values`."""
        return tuple(m.name for m in self.measures) + tuple(c.name for c in self.ordered)

    @property
    def coarse(self) -> np.ndarray:
        """Which columns of `Rows.values` are on normal scores."""
        return np.array([bool(m.knots) for m in self.measures] + [True] * len(self.ordered), bool)

    @property
    def levels(self) -> tuple[int, ...]:
        """The number of levels in each column of `Rows.codes`."""
        return (*(len(c.levels) for c in self.unordered), *(len(m.spikes) + 1 for m in self.measures if m.spikes))

    def apply(self, table: Table) -> Rows:
        """Prepare a table's rows, matching columns by name. A table without the weight column has no weights."""
        if lacking := [name for name in self.features if name not in table]:
            raise InputError(f"The table lacks {counted(len(lacking), 'column')} of the model: {quoted(lacking, 20)}.")
        n = table.n_rows
        values, log_jacobian, usable = np.empty((len(self.numeric), n)), np.zeros(n), np.zeros(n, bool)
        codes, spiked = np.empty((len(self.levels), n), np.int32), len(self.unordered)
        for j, measure in enumerate(self.measures):
            numbers = measure_values(measure, table)
            if measure.spikes:
                codes[spiked] = measure.spike_codes(numbers)
                usable |= codes[spiked] >= 0
                numbers, spiked = np.where(codes[spiked] > 0, np.nan, numbers), spiked + 1
            seen = ~np.isnan(numbers)
            values[j] = measure.forward(numbers)
            np.add(log_jacobian, measure.log_slope(numbers), out=log_jacobian, where=seen)
            usable |= seen
        for j, category in enumerate(self.ordered, len(self.measures)):
            answers = category.codes(table[category.name])
            values[j] = np.append(category.scores, np.nan)[answers]
            log_jacobian += np.append(np.log(np.gradient(category.scores)), 0.0)[answers]
            usable |= answers >= 0
        for j, category in enumerate(self.unordered):
            codes[j] = category.codes(table[category.name])
            usable |= codes[j] >= 0
        weights, counts = _weighed(
            table, *(name if name and name in table else None for name in (self.weight, self.count))
        )
        steps = np.array([measure.model_step for measure in self.measures] + [0.0] * len(self.ordered))
        return Rows(values.T, codes.T, self.levels, weights, counts, log_jacobian, steps, usable)


def measure_values(measure: Measure, table: Table) -> np.ndarray:
    """A measure's values in the file's units, without the fill codes of the table that it was learned on."""
    column = table[measure.name]
    numbers = _finite_numbers(column)
    if column.numbers is None and np.isnan(numbers).all() and not column.absent.all():
        raise InputError(f"Column '{column.name}' should hold numbers, but holds none.")
    return np.where(np.isin(numbers, measure.fill_codes), np.nan, numbers) if measure.fill_codes else numbers


def learn_recipe(table: Table, choices: Choices, ranks: bool = True) -> Recipe:
    """Choose the features and learn their preparation.

    With `ranks`, ordered answers and measures with many ties are put on normal scores, which hide an odd amount.
    """
    if table.n_rows < 2:
        raise InputError(f"The table has only {counted(table.n_rows, 'row')}, and a fit needs more.")
    weights = _weighed(table, choices.weight, choices.count)[0]
    if weights is not None and np.count_nonzero(weights) < 2:
        raise InputError(f"The column '{choices.weight or choices.count}' gives weight to fewer than two rows.")
    offered, notes = _offered(table, choices)
    numeric = [c for c in offered if c.role == "measure" or (choices.columns and _is_numeric_id(c))]
    measures = _learn_measures(numeric, weights, {table[name].name: log for name, log in choices.logs}, ranks, notes)
    roles = ("category", "id", "text") if choices.columns else ("category",)
    categories = _learn_categories([c for c in offered if c.role in roles and c not in numeric], notes)
    if ranks:
        categories = [_in_order(category, table[category.name], weights) for category in categories]
    if not measures and not categories:
        roles_found = listed((f"'{c.name}' is {c.role} ({c.reason})" for c in offered), 6) or "all were left out"
        raise InputError(f"No usable column: a fit needs a measure or a category that varies, but {roles_found}.")
    weight, count = (table[name].name if name else None for name in (choices.weight, choices.count))
    return Recipe(tuple(measures), tuple(categories), tuple(notes), weight, count)


def _weighed(table: Table, weight: str | None, count: str | None) -> tuple[np.ndarray | None, np.ndarray | None]:
    """The `weights` and the `counts` of `Rows`."""
    counts = _weights(table[count], "count") if count else None
    if count and counts is not None and (counts % 1).any():
        raise InputError(f"The count column '{count}' must hold whole numbers. For shares, use it as the weight.")
    if not weight:
        return counts, counts
    weights = _weights(table[weight], "weight") * (1.0 if counts is None else counts)
    rows = np.count_nonzero(weights) if counts is None else counts[weights > 0].sum()
    return weights * (rows / (weights.sum() or 1)), counts


def _is_numeric_id(column: Column) -> bool:
    return column.role == "id" and column.numbers is not None


def _offered(table: Table, choices: Choices) -> tuple[list[Column], list[str]]:
    """The columns that may be features, and notes on those that were asked for in vain."""
    special = {table[name].name: use for name, use in choices.special.items()}
    excluded = {table[name].name for name in choices.exclude}
    asked = list(dict.fromkeys(table[name] for name in choices.columns))
    notes = [f"Left out '{c.name}': the {special[c.name]} is never a feature." for c in asked if c.name in special]
    notes += [f"Left out '{c.name}': a {c.role} is no feature." for c in asked if c.role in ("date", "constant")]
    usual = [column for column in table.columns if not column.left_out]
    return [c for c in asked or usual if c.name not in excluded and c.name not in special], notes


def _learn_measures(
    columns: list[Column], weights: np.ndarray | None, logs: dict[str, bool], ranks: bool, notes: list[str]
) -> list[Measure]:
    values = {column.name: _finite_numbers(column) for column in columns}
    measures = {}
    for column in columns:
        if measure := learn_measure(column.name, values[column.name], weights, logs.get(column.name), ranks):
            measures[column.name] = replace(measure, fill_codes=column.fill_codes)
        else:
            notes.append(f"Left out '{column.name}': it does not vary.")
    steps = {name: measure.step for name, measure in measures.items()}
    for name, sources in repeated_columns({name: values[name] for name in measures}, steps).items():
        del measures[name]
        notes.append(f"Left out '{name}': it {'follows exactly from' if sources[1:] else 'repeats'} {quoted(sources)}.")
    if logged := [name for name, measure in measures.items() if measure.logged]:
        notes.append(f"Fitted on a log scale, which evens out skewed amounts: {quoted(logged, 8)}.")
    if ranked := [name for name, measure in measures.items() if measure.knots]:
        notes.append(f"Fitted by rank, since many rows share a value: {quoted(ranked, 8)}.")
    return list(measures.values())


def _learn_categories(columns: list[Column], notes: list[str]) -> list[Category]:
    categories, patterns = [], dict[bytes, str]()
    for column in columns:
        codes, levels = column.as_category()
        present, first_rows, counts = np.unique(codes[codes >= 0], return_index=True, return_counts=True)
        if len(present) < 2 or (len(present) > MAX_LEVELS and counts.max() == 1):
            notes.append(f"Left out '{column.name}': {'no value repeats' if present[1:].size else 'it does not vary'}.")
            continue
        by_first_row = np.zeros(len(levels), int)
        by_first_row[present] = first_rows
        original = patterns.setdefault(recoded(codes, by_first_row).tobytes(), column.name)
        if original != column.name and len(codes) >= 30:
            notes.append(f"Left out '{column.name}': it repeats '{original}'.")
            continue
        common = present[np.argsort(-counts, kind="stable")]
        rare = common[MAX_LEVELS - 1 :] if len(common) > MAX_LEVELS else common[:0]
        kept = tuple(levels[i] for i in np.setdiff1d(present, rare))
        categories.append(Category(column.name, kept + (POOLED,) * bool(len(rare)), tuple(levels[i] for i in rare)))
        if len(rare):
            notes.append(f"Pooled the {len(rare):,} rarest values of '{column.name}' as {POOLED}.")
    return categories


def _in_order(category: Category, column: Column, weights: np.ndarray | None) -> Category:
    """With its levels in order and a score for each, if they are ordered answers."""
    if not (levels := answer_order(category.levels)):
        return category
    ordered = replace(category, levels=levels)
    shares = np.bincount(ordered.codes(column) + 1, weights, len(levels) + 1)[1:]
    return replace(ordered, scores=normal_scores(shares + 1e-9 * shares.sum(), range(len(levels))))


def _finite_numbers(column: Column) -> np.ndarray:
    if column.infinite:
        raise InputError(
            f"Column '{column.name}' holds {counted(column.infinite, 'infinite value')}. Mend the file, leave the "
            "column out, or add 'inf' to the markers of a missing cell."
        )
    numbers = column.as_numbers()
    if np.fmax.reduce(numbers, initial=0) > LARGEST or np.fmin.reduce(numbers, initial=0) < -LARGEST:
        raise InputError(f"Column '{column.name}' holds numbers beyond {LARGEST:.0e}, too large to fit.")
    return numbers


def _weights(column: Column, use: str) -> np.ndarray:
    weights = _finite_numbers(column)
    bad = ~(weights >= 0)
    if bad.any():
        raise InputError(
            f"The {use} column '{column.name}' needs a number of zero or more in every row, but has none in "
            f"{counted(int(bad.sum()), 'row')} (first in row {bad.argmax() + 1:,})."
        )
    return weights
