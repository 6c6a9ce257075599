"""The names of a model's segments: automatic, or the user's."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import replace

from gmm_core.data.cells import spread_rows
from gmm_core.data.table import Table
from gmm_core.errors import InputError
from gmm_core.segments.describe.profiles import profile, unfitted
from gmm_core.segments.describe.traits import segment_names
from gmm_core.segments.membership import groups_of
from gmm_core.segments.model import SegmentModel

MOST_ROWS = 8000
MOST_CELLS = 1_000_000
LONGEST_NAME = 200


def named(model: SegmentModel, table: Table, earlier: Mapping[int, str] | None = None) -> SegmentModel:
    """Name each segment by what sets it apart, in the `earlier` words for its index if those still hold."""
    recipe = model.recipe
    most = max(min(MOST_ROWS, MOST_CELLS // len(recipe.features)), 2000)
    sample = table.take(spread_rows(table.n_rows, most)) if table.n_rows > most else table
    groups = groups_of(model, sample, model.assign(sample))
    fitted = profile(sample, groups, [m.name for m in recipe.measures], [c.name for c in recipe.categories])
    fresh = segment_names(fitted, lambda: profile(sample, groups, *unfitted(sample, recipe)), earlier)
    return replace(model, names=distinct(fresh))


def distinct(names: Sequence[str], fixed: Container[int] = ()) -> tuple[str, ...]:
    """The names, with its place added to any that repeats an earlier one, or one at the `fixed` places."""
    taken, result = {name.casefold() for j, name in enumerate(names) if j in fixed}, []
    for j, name in enumerate(names):
        while j not in fixed and name.casefold() in taken:
            name = f"{name} ({j + 1})"
        taken.add(name.casefold())
        result.append(name)
    return tuple(result)


def renamed(model: SegmentModel, index: int, name: str) -> SegmentModel:
    """The model with a new name for segment `index`, counted from 0."""
    name = " ".join(name.split())
    if not name or len(name) > LONGEST_NAME:
        raise InputError(f"A {model.noun}'s name needs between 1 and {LONGEST_NAME} characters.")
    if any(name.casefold() == other.casefold() for j, other in enumerate(model.names) if j != index):
        raise InputError(f"Another {model.noun} is already called '{name}'.")
    typed = (*model.typed[:index], True, *model.typed[index + 1 :])
    return replace(model, names=(*model.names[:index], name, *model.names[index + 1 :]), typed=typed)
