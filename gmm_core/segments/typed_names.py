"""Names that the user typed. Each follows its segment into any fit that clearly has that segment too."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from gmm_core.data.table import Table
from gmm_core.errors import InputError
from gmm_core.segments.describe.naming import LONGEST_NAME, distinct, renamed
from gmm_core.segments.describe.profiles import Groups
from gmm_core.segments.model import SegmentModel

MOST_ROWS, MOST_COLUMNS, MOST_LEVELS = 20_000, 60, 8
# Two segments count as one if about four rows in five are in both. Their sizes, and the share of their rows that
# meets any condition, then differ by no more than this.
MOST_APART = 0.2


@dataclass(frozen=True)
class Outline:
    """A segment without its rows or its model: its share, and (column, condition, share of its rows that meet it)."""

    share: float
    conditions: tuple[tuple[str, str, float], ...]

    def distance(self, other: "Outline") -> float:
        theirs = {(column, condition): share for column, condition, share in other.conditions}
        apart = [abs(share - theirs[c, said]) for c, said, share in self.conditions if (c, said) in theirs]
        sizes = abs(self.share - other.share) / max(self.share, other.share, 1e-12)
        return max(sizes, max(apart, default=math.inf))


@dataclass(frozen=True)
class TypedName:
    name: str
    segment: Outline

    def __post_init__(self) -> None:
        if not self.name.strip() or len(self.name) > LONGEST_NAME:
            raise InputError(f"A segment's name needs between 1 and {LONGEST_NAME} characters.")


def outlines(table: Table, model: SegmentModel, groups: Groups) -> tuple[Outline, ...]:
    """Each segment by how its rows fall about the quartiles and the commonest levels of the features."""
    rows, drawn = groups.sample(MOST_ROWS)
    met = {}
    for name in model.recipe.features[:MOST_COLUMNS]:
        column = table[name].take(rows)
        if column.role == "measure" and not column.absent.all():
            numbers = column.as_numbers()
            for quartile, cut in enumerate(np.nanquantile(numbers, [0.25, 0.5, 0.75]), 1):
                met[name, f"up to quartile {quartile}"] = numbers <= cut
        else:
            codes, levels = column.as_category()
            for code in np.argsort(-np.bincount(codes + 1)[1:], kind="stable")[:MOST_LEVELS]:
                met[name, f"is {levels[code]}"] = codes == code
    shares = {key: np.nan_to_num(drawn.means(meets.astype(float))).round(4).tolist() for key, meets in met.items()}
    return tuple(
        Outline(size, tuple((column, condition, own[j]) for (column, condition), own in shares.items()))
        for j, size in enumerate((drawn.totals() / drawn.totals().sum()).tolist())
    )


def _owner(typed: TypedName, segments: Sequence[Outline]) -> int | None:
    distances = [typed.segment.distance(segment) for segment in segments]
    return int(np.argmin(distances)) if min(distances) <= MOST_APART else None


def with_names(model: SegmentModel, segments: Sequence[Outline], typed: Sequence[TypedName]) -> SegmentModel:
    """The model with the names that belong to its segments. Of two for one segment, or two alike, the later holds."""
    given: dict[int, str] = {}
    for each in reversed(typed):
        owner = _owner(each, segments)
        if owner is not None and each.name.casefold() not in map(str.casefold, given.values()):
            given.setdefault(owner, each.name)
    return with_given(model, given)


def with_given(model: SegmentModel, given: dict[int, str]) -> SegmentModel:
    """The model with these typed names, by index. Another segment that has one of them gets its number added."""
    names = distinct([given.get(j, name) for j, name in enumerate(model.names)], given)
    return replace(model, names=names, typed=tuple(j in given or was for j, was in enumerate(model.typed)))


def with_typed(
    model: SegmentModel, segments: Sequence[Outline], typed: Sequence[TypedName], index: int, name: str
) -> tuple[TypedName, ...]:
    """`typed` with a new name for segment `index` of the model, counted from 0. A bad name raises."""
    new = TypedName(renamed(model, index, name).names[index], segments[index])
    return (*(each for each in typed if _owner(each, segments) != index), new)
