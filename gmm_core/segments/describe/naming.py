"""The names and colours of a model's segments: automatic, carried over from an earlier model, or the user's."""

from dataclasses import replace
from itertools import count

import numpy as np

from gmm_core.data.cells import spread_rows
from gmm_core.data.table import Table
from gmm_core.errors import InputError
from gmm_core.segments.agreement import contingency
from gmm_core.segments.describe.profiles import Groups, profile, unfitted
from gmm_core.segments.describe.traits import segment_names
from gmm_core.segments.membership import groups_of
from gmm_core.segments.model import SegmentModel

MOST_ROWS = 30_000
MOST_CELLS = 1_000_000
CLEAR_MATCH = 0.7  # rows in both segments over rows in either; above a half, a segment has one match at most
LONGEST_NAME = 200


def named(model: SegmentModel, table: Table, previous: SegmentModel | None = None) -> SegmentModel:
    """Name each segment by what sets it apart. One that `previous` clearly had too keeps its name and colour."""
    recipe = model.recipe
    most = max(min(MOST_ROWS, MOST_CELLS // len(recipe.features)), 2000)
    sample = table.take(spread_rows(table.n_rows, most)) if table.n_rows > most else table
    groups = groups_of(model, sample, model.assign(sample))
    fitted = profile(sample, groups, [m.name for m in recipe.measures], [c.name for c in recipe.categories])
    fresh = segment_names(fitted, lambda: profile(sample, groups, *unfitted(sample, recipe)))
    kept = _carried_over(groups, sample, previous) if previous and groups.k > 1 else {}

    taken = {name.casefold() for name, _ in kept.values()}
    free = (slot for slot in count() if slot not in {slot for _, slot in kept.values()})
    for j, name in enumerate(fresh):
        if j not in kept:
            while name.casefold() in taken:
                name = f"{name} ({j + 1})"
            taken.add(name.casefold())
            kept[j] = (name, next(free))
    names, colours = zip(*(kept[j] for j in range(groups.k)), strict=True)
    return replace(model, names=names, colours=colours)


def renamed(model: SegmentModel, index: int, name: str) -> SegmentModel:
    """The model with a new name for segment `index`, counted from 0."""
    name = " ".join(name.split())
    if not name or len(name) > LONGEST_NAME:
        raise InputError(f"A segment's name needs between 1 and {LONGEST_NAME} characters.")
    if any(name.casefold() == other.casefold() for j, other in enumerate(model.names) if j != index):
        raise InputError(f"Another segment is already called '{name}'.")
    typed = (*model.typed[:index], True, *model.typed[index + 1 :])
    return replace(model, names=(*model.names[:index], name, *model.names[index + 1 :]), typed=typed)


def _carried_over(groups: Groups, table: Table, previous: SegmentModel) -> dict[int, tuple[str, int]]:
    if len(previous.names) == 1:
        return {}
    try:
        before = previous.assign(table).segment
    except InputError:  # the table no longer has the earlier model's columns
        return {}
    both = contingency(groups.segment, before, (groups.k, len(previous.names)), groups.weights)
    either = both.sum(1, keepdims=True) + both.sum(0) - both
    matches = np.argwhere((both > 0) & (both >= CLEAR_MATCH * either)).tolist()
    return {now: (previous.names[then], previous.colours[then]) for now, then in matches}
