"""How a table becomes the numbers that the mixtures see."""

from itertools import pairwise
from typing import Annotated

from msgspec import Meta

from gmm_core.data.prepare.measure import Measure
from gmm_core.data.prepare.recipe import Category, Recipe
from gmm_core.saved.records.base import LARGEST, Number, Positive, Record, need


def _rising(values: tuple[float, ...]) -> bool:
    return all(a < b for a, b in pairwise(values))


class MeasureRecord(Record):
    holds = Measure

    name: str
    centre: Number
    scale: Positive
    step: Annotated[float, Meta(ge=0, lt=LARGEST)]
    shift: Positive | None
    fill_codes: tuple[Number, ...]
    spikes: tuple[Number, ...]
    knots: tuple[Number, ...] = ()
    scores: tuple[Number, ...] = ()

    def __post_init__(self) -> None:
        need(len(self.knots) == len(self.scores) != 1, "a measure needs a score for each of two or more knots")
        need(_rising(self.knots) and _rising(self.scores), "a measure's knots and scores should rise")


class CategoryRecord(Record):
    holds = Category

    name: str
    levels: Annotated[tuple[str, ...], Meta(min_length=1)]
    pooled: tuple[str, ...]
    scores: tuple[Number, ...] = ()

    def __post_init__(self) -> None:
        sound = len(self.scores) == len(self.levels) > 1 and _rising(self.scores)
        need(sound or not self.scores, "ordered levels need a rising score each")


class RecipeRecord(Record):
    holds = Recipe

    measures: tuple[MeasureRecord, ...]
    categories: tuple[CategoryRecord, ...]
    notes: tuple[str, ...]
    weight: str | None
    count: str | None = None

    def __post_init__(self) -> None:
        features = self.restore().features
        need(0 < len(features) == len(set(features)), "it needs one or more columns, each named once")
