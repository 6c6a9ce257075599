"""What a detector's rows are judged against, and the checks on their columns."""

from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from gmm_core.anomalies.context.clock import Clock
from gmm_core.anomalies.context.effects import Effect
from gmm_core.anomalies.context.given import Condition, Context, Curve, Grouping, Key
from gmm_core.anomalies.context.levels import VARIANCE
from gmm_core.anomalies.context.seasons import Season
from gmm_core.anomalies.context.series import Series
from gmm_core.anomalies.context.setting import Setting
from gmm_core.anomalies.watch import Fence, Relation, Vocabulary, Watch
from gmm_core.saved.records.base import Counting, Number, Positive, Record, Whole, need
from gmm_core.saved.records.recipe import MeasureRecord


class FenceRecord(Record):
    holds = Fence

    name: str
    low: Number
    high: Number
    floor: Number
    ceiling: Number
    dated: bool

    def __post_init__(self) -> None:
        need(self.floor <= self.low <= self.high <= self.ceiling, "a fence is out of order")


class VocabularyRecord(Record):
    holds = Vocabulary

    name: str
    known: tuple[str, ...]
    unread: bool


class RelationRecord(Record):
    holds = Relation

    name: str
    sources: Annotated[tuple[str, ...], Meta(min_length=1)]
    factors: tuple[Number, ...]
    constant: Number
    product: bool
    tolerance: Positive
    span: Positive

    def __post_init__(self) -> None:
        need(len(self.sources) == len(self.factors), "a relation needs a factor for each source")


class WatchRecord(Record):
    holds = Watch

    fences: tuple[FenceRecord, ...] = ()
    vocabularies: tuple[VocabularyRecord, ...] = ()
    relations: tuple[RelationRecord, ...] = ()


class KeyRecord(Record):
    holds = Key

    columns: tuple[str, ...]
    levels: Annotated[tuple[str, ...], Meta(min_length=1)]


class EffectRecord(Record):
    holds = Effect

    whole: np.ndarray
    axes: np.ndarray
    ratios: np.ndarray
    counts: np.ndarray
    sums: np.ndarray
    widths: np.ndarray

    def __post_init__(self) -> None:
        d, size = self.whole.size, self.counts.size
        shapes = [array.shape for array in (self.whole, self.axes, self.ratios, self.counts, self.sums, self.widths)]
        need(shapes == [(d,), (d, d), (d,), (size,), (size, d), (size,)], "the arrays of an effect do not agree")
        positive = (self.ratios > 0).all() and (self.widths > 0).all() and np.linalg.slogdet(self.axes)[0] != 0
        need(positive, "the spreads of an effect are not positive")


class GroupingRecord(Record):
    holds = Grouping

    key: KeyRecord
    effect: EffectRecord

    def __post_init__(self) -> None:
        need(len(self.key.levels) == self.effect.counts.size, "an effect does not match its levels")


class ConditionRecord(Record):
    holds = Condition

    measure: MeasureRecord
    bends: np.ndarray
    by_size: bool


class CurveRecord(Record):
    holds = Curve

    conditions: tuple[ConditionRecord, ...]
    slopes: np.ndarray
    covariance: np.ndarray
    blind: np.ndarray

    def __post_init__(self) -> None:
        terms, d = 1 + sum(1 + condition.bends.size for condition in self.conditions), self.blind.size
        agree = (self.slopes.shape, self.covariance.shape, self.blind.shape) == ((terms, d), (terms, terms), (d,))
        need(agree and all(c.bends.ndim == 1 for c in self.conditions), "the arrays of the curve do not agree")
        need((self.blind > 0).all() and np.linalg.eigvalsh(self.covariance)[0] > -1e-9, "the curve's spreads are wrong")


class ContextRecord(Record):
    holds = Context

    curve: CurveRecord | None
    groupings: tuple[GroupingRecord, ...]
    mirrors: tuple[tuple[Whole, Number], ...] = ()

    def __post_init__(self) -> None:
        d = self.groupings[0].effect.whole.size if self.groupings else self.curve.blind.size if self.curve else 0
        need(all(place < d for place, _ in self.mirrors), "a mirror does not match the measures")


class ClockRecord(Record):
    holds = Clock

    name: str
    dated: bool
    time_of_day: str | None


class SeasonRecord(Record):
    holds = Season

    period: Literal["daily", "weekly", "yearly", "weekend"]
    slots: Counting
    apart: bool
    used: np.ndarray
    effect: EffectRecord


class SeriesRecord(Record):
    holds = Series

    clock: ClockRecord
    key: KeyRecord
    step: Positive
    seasons: tuple[SeasonRecord, ...]
    drifts: np.ndarray
    noise: np.ndarray
    states: np.ndarray
    ends: np.ndarray
    day: np.ndarray

    def __post_init__(self) -> None:
        d, size = self.drifts.size, len(self.key.levels)
        shapes = [array.shape for array in (self.drifts, self.noise, self.states, self.ends)]
        need(shapes == [(d,), (d, size), (d, size, 3), (size,)], "the arrays of the series do not agree")
        need(self.day.shape in ((0,), (24, d)), "the usual day does not match the measures")
        positive = (self.noise > 0).all() and (self.drifts >= 0).all() and (self.states[..., VARIANCE] >= 0).all()
        need(positive, "the spreads of the series are not positive")
        for season in self.seasons:
            need(season.period != "weekend" or season.slots % 2 == 0, "a weekend pattern needs two equal days")
            slots = season.slots * (size if season.apart else 1)
            need(
                season.effect.sums.shape == (slots, d) and season.used.shape == (d,),
                "a pattern does not match the series",
            )


class SettingRecord(Record):
    holds = Setting

    context: ContextRecord | None = None
    series: SeriesRecord | None = None

    @property
    def measures(self) -> set[int]:
        """How many measures each of its parts is for."""
        sizes = {self.series.drifts.size} if self.series else set()
        if self.context:
            sizes |= {grouping.effect.whole.size for grouping in self.context.groupings}
            sizes |= {self.context.curve.blind.size} if self.context.curve else set()
        return sizes
