"""All that the Segments page and the report say about a fit. Names play no part, so a rename recomputes nothing."""

from dataclasses import dataclass, replace

import numpy as np

from gmm_core.data.table import Table
from gmm_core.progress import Progress, silent
from gmm_core.segments.describe.profiles import Groups, Profile, few_levels, profile, unfitted
from gmm_core.segments.describe.rules import Rule, rules
from gmm_core.segments.describe.traits import defining_traits
from gmm_core.segments.membership import groups_of
from gmm_core.segments.model import Assignment, SegmentModel

UNCERTAIN = 0.7  # a row whose best probability is lower lies between segments
MEMBERS = 5
CANDIDATES = 20_000


@dataclass(frozen=True)
class Description:
    """`typical`, `borderline` and `untypical` hold a few row numbers for each segment, the best example first."""

    profile: Profile
    rules: tuple[Rule | None, ...]
    typical: tuple[np.ndarray, ...]
    borderline: tuple[np.ndarray, ...]
    untypical: tuple[np.ndarray, ...]
    uncertain: np.ndarray  # (n,) bool


def describe(
    table: Table, model: SegmentModel, assignment: Assignment, outcome: str | None, progress: Progress = silent
) -> Description:
    """Profile the segments by every measure and category of the table. Rules use the model's features only."""
    recipe, groups = model.recipe, groups_of(model, table, assignment)
    measures, categories = [m.name for m in recipe.measures], [c.name for c in recipe.categories]
    other_measures, other_categories = unfitted(table, recipe, outcome)
    progress(0.1, "typical values")
    found = profile(table, groups, measures + other_measures, categories + other_categories, outcome)
    fitted = tuple(c for c in found.categories if c.name in categories)
    traits = defining_traits(replace(found, measures=found.measures[: len(measures)], categories=fitted))
    found = replace(found, defining=tuple(frozenset(trait.column for trait in own) for own in traits))
    progress(0.5, "rules")
    short = rules(table, groups, measures, categories)
    progress(0.9, "members")
    top = assignment.probabilities[np.arange(table.n_rows), groups.segment]
    uncertain = (groups.segment >= 0) & (top < UNCERTAIN)
    borderline = tuple(_lowest(np.flatnonzero(uncertain & (groups.segment == j)), top) for j in range(groups.k))
    typical = _typical(table, groups, found, set(recipe.features), top * ~assignment.untypical)
    far = [np.flatnonzero(assignment.untypical & (groups.segment == j)) for j in range(groups.k)]
    untypical = tuple(_lowest(rows, assignment.log_density) for rows in far)
    return Description(found, short, typical, borderline, untypical, uncertain)


def _lowest(rows: np.ndarray, values: np.ndarray) -> np.ndarray:
    return rows[np.argsort(values[rows], kind="stable")[:MEMBERS]]


def _typical(
    table: Table, groups: Groups, found: Profile, features: set[str], top: np.ndarray
) -> tuple[np.ndarray, ...]:
    """The clear members nearest to their segment's medians and commonest levels. A gap counts as far."""
    rows, drawn = groups.sample(CANDIDATES)
    distance = 1e6 * (top[rows] < UNCERTAIN)
    for measure in (m for m in found.measures if m.name in features):
        widths = measure.quartiles[:, 2] - measure.quartiles[:, 0]
        width = np.where(widths > 0, widths, np.fmax.reduce(widths, initial=0) or 1)[drawn.segment]
        gap = np.abs(table[measure.name].take(rows).as_numbers() - measure.typical[drawn.segment]) / width
        distance += np.fmin(gap, 3) ** 2
    categories = [c for c in found.categories if c.name in features]
    for category, cells in zip(categories, few_levels(table, [c.name for c in categories], rows), strict=True):
        shares = np.pad(np.nan_to_num(category.shares), ((0, 0), (0, 1)))
        distance += 1 - shares[drawn.segment, cells.codes]
    return tuple(rows[_lowest(np.flatnonzero(drawn.segment == j), distance)] for j in range(groups.k))
