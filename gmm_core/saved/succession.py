"""Which segments of a refit carry on an earlier model's, and so keep their numbers, colours and typed names."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

import numpy as np

from gmm_core.data.cells import frame_cells, spread_rows
from gmm_core.data.table import Column, Table
from gmm_core.data.wording import counted, listed
from gmm_core.engine.kmeans import indicators
from gmm_core.notes import Note
from gmm_core.segments.agreement import contingency
from gmm_core.segments.describe.naming import named
from gmm_core.segments.edits import edited
from gmm_core.segments.model import SegmentModel, packed
from gmm_core.segments.result import Segmentation
from gmm_core.segments.typed_names import with_given

MOST_ROWS = 20_000
FARTHEST = 3  # times the greatest move that persists. No cell counts as further, so wild rows cannot move a mean


@dataclass(frozen=True, eq=False)
class Succession:
    """An earlier model and its refit, whose segments have the same number where one carries on the other."""

    earlier: SegmentModel
    model: SegmentModel

    @property
    def new(self) -> dict[int, str]:
        return _only_in(self.model, self.earlier)

    @property
    def vanished(self) -> dict[int, str]:
        return _only_in(self.earlier, self.model)

    def summary(self) -> dict[str, Any]:
        """What --json says."""
        new, vanished = ([{"segment": n, "name": name} for n, name in own.items()] for own in (self.new, self.vanished))
        kept = [number for number in self.model.numbers if number not in self.new]
        return {"kept": kept, "new": new, "vanished": vanished, "text": str(self)}

    def __str__(self) -> str:
        kept, before = self.model.k - len(self.new), counted(self.earlier.k, f"earlier {self.earlier.noun}")
        if self.vanished or self.earlier.k == 1:
            said = [f"{kept} of the {before} {'carries on' if kept == 1 else 'carry on'}."]
        else:
            every = f"Both earlier {self.earlier.noun}s" if kept == 2 else f"All {before}"
            said = [f"{every} carry on, under the same numbers."]
        for label, names in (("New", self.new), ("Vanished", self.vanished)):
            if names:
                said.append(f"{label}: {listed((f'{number} ({name})' for number, name in names.items()), 9)}.")
        return " ".join(said)


def _only_in(model: SegmentModel, other: SegmentModel) -> dict[int, str]:
    return {
        number: name for number, name in zip(model.numbers, model.names, strict=True) if number not in other.numbers
    }


def carried_on(fitted: Segmentation, earlier: SegmentModel, last_number: int, joined: Collection[int]) -> Segmentation:
    """The segmentation in the earlier one's numbers and colours. New segments are numbered on from `last_number`.

    The parts of a segment that the user had `joined` are joined again. Of any other, the closest part carries it on.
    """
    rows, groups = spread_rows(fitted.table.n_rows, MOST_ROWS), fitted.groups
    found = parts_of(earlier, fitted.table.take(rows), groups.segment[rows], groups.weights[rows], fitted.model.k)
    parts = {i: [fitted.model.numbers[j] for j in own] for i, own in found.items()}
    if joins := {i: tuple(sorted(own)) for i, own in parts.items() if own[1:] and earlier.numbers[i] in joined}:
        note = Note("like", "Segments that you had joined in the earlier fit were joined again.")
        fitted = replace(edited(fitted, list(joins.values())), warnings=(*fitted.warnings, note))
    model = fitted.model
    heirs = {model.numbers.index(joins.get(i, own)[0]): i for i, own in parts.items()}
    fresh, free = count(last_number + 1), (slot for slot in count() if slot not in earlier.colours)
    numbers = [earlier.numbers[heirs[j]] if j in heirs else next(fresh) for j in range(model.k)]
    colours = [earlier.colours[heirs[j]] if j in heirs else next(free) for j in range(model.k)]
    typed = {j: earlier.names[i] for j, i in heirs.items() if earlier.typed[i]}
    automatic = {j: earlier.names[i] for j, i in heirs.items() if j not in typed}
    if any(model.names[j] != name for j, name in automatic.items()):
        model = named(model, fitted.table, automatic)

    order = np.argsort(numbers).tolist()
    model = replace(model, numbers=tuple(numbers), colours=tuple(colours)).in_order(order)
    model = with_given(model, {order.index(j): name for j, name in typed.items()})
    return replace(fitted, model=model, assignment=fitted.assignment.in_order(order))


def parts_of(
    earlier: SegmentModel, table: Table, segment: np.ndarray, weights: np.ndarray, k: int
) -> dict[int, list[int]]:
    """For each earlier segment, those of the k new ones that are part of it, the closest first.

    The earlier model must put most of the new segment's rows there. That is not enough, as it puts the rows of a
    wholly new group somewhere too: they must also lie where it expects them.
    """
    table = with_blanks(table, earlier.recipe.features)
    both = contingency(segment, earlier.assign(table).segment, (k, earlier.k), weights)
    likeliest = both.argmax(1)
    moved = _moved(earlier, table, (segment == np.arange(k)[:, None]) * weights, likeliest)
    parts: dict[int, list[int]] = {}
    for j in np.argsort(moved, kind="stable").tolist():
        if moved[j] <= 1 and 2 * both[j].max() > both[j].sum():
            parts.setdefault(int(likeliest[j]), []).append(j)
    return parts


def _moved(earlier: SegmentModel, table: Table, members: np.ndarray, likeliest: np.ndarray) -> np.ndarray:
    """How far the rows (k, n) of each segment lie from the components of their `likeliest` earlier one, (k,).

    1 is half the way to the nearest component of another segment, or the component's widest deviation if that is more.
    """
    mixture, owner, data = earlier.mixture, np.array(earlier.segment_of), packed(earlier.recipe.apply(table))
    points, centres = np.hstack([data.values, indicators(data)]), np.hstack([mixture.means, mixture.probabilities])
    apart = np.linalg.norm(centres[:, None] - centres, axis=2)
    gaps = np.where(owner[:, None] != owner, apart, np.inf).min(1)
    variances = np.hstack([mixture.variances, mixture.probabilities * (1 - mixture.probabilities)])
    reach = np.maximum(gaps / 2, np.sqrt(variances.max(1)))
    shares, shifts, pulls = mixture.score(data).responsibilities, [], []
    for centre, unit, share in zip(centres, reach, shares.T, strict=True):
        offsets = np.nan_to_num((points - centre) / unit).clip(-FARTHEST, FARTHEST)  # a missing cell has not moved
        shifts.append(np.linalg.norm((members * share) @ offsets, axis=1))
        pulls.append(members @ share)
    own = owner[:, None] == likeliest
    return np.sum(shifts, 0, where=own) / np.maximum(np.sum(pulls, 0, where=own), 1e-300)


def with_blanks(table: Table, names: tuple[str, ...]) -> Table:
    """The table with an empty column for each of these that it lacks."""
    n, lacking = table.n_rows, [name for name in names if name not in table]
    blanks = (Column(name, "text", "", frame_cells([None] * n), np.ones(n, bool)) for name in lacking)
    return replace(table, columns=(*table.columns, *blanks))
