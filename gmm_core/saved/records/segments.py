"""A model of segments."""

from typing import Literal

from gmm_core.saved.records.base import Counting, Record, Whole, need
from gmm_core.saved.records.mixture import MixtureRecord
from gmm_core.saved.records.recipe import RecipeRecord
from gmm_core.segments.model import SegmentModel


class SegmentsRecord(Record):
    holds = SegmentModel

    recipe: RecipeRecord
    mixture: MixtureRecord
    segment_of: tuple[Whole, ...]
    evidence: Literal["distinct", "overlapping", "none"] | None
    numbers: tuple[Counting, ...]
    names: tuple[str, ...]
    typed: tuple[bool, ...]
    colours: tuple[Whole, ...]

    def __post_init__(self) -> None:
        recipe, mixture, k = self.recipe.restore(), self.mixture.restore(), len(self.names)
        columns = (len(recipe.numeric), recipe.levels)
        need((mixture.d, mixture.levels) == columns, "the mixture does not match the columns")
        sizes = {len(self.numbers), len(self.typed), len(self.colours), len(set(self.segment_of))}
        need(sizes == {k}, "each segment needs a component, one name, one number and one colour")
        need(len(self.segment_of) == mixture.k and max(self.segment_of) < k, "each component needs one segment")
        need(len(set(self.names)) == k and all(self.names), "the segments' names should all differ")
        need(list(self.numbers) == sorted(set(self.numbers)), "the segments' numbers should rise")
