"""How a table becomes the numbers that the mixtures see."""

from typing import Annotated

from msgspec import Meta

from gmm_core.data.prepare.measure import Measure
from gmm_core.data.prepare.recipe import Category, Recipe
from gmm_core.saved.records.base import LARGEST, Number, Positive, Record, need


class MeasureRecord(Record):
    holds = Measure

    name: str
    centre: Number
    scale: Positive
    step: Annotated[float, Meta(ge=0, lt=LARGEST)]
    shift: Positive | None
    fill_codes: tuple[Number, ...]
    spikes: tuple[Number, ...]


class CategoryRecord(Record):
    holds = Category

    name: str
    levels: Annotated[tuple[str, ...], Meta(min_length=1)]
    pooled: tuple[str, ...]


class RecipeRecord(Record):
    holds = Recipe

    measures: tuple[MeasureRecord, ...]
    categories: tuple[CategoryRecord, ...]
    notes: tuple[str, ...]
    weight: str | None

    def __post_init__(self) -> None:
        features = self.restore().features
        need(0 < len(features) == len(set(features)), "it needs one or more columns, each named once")
