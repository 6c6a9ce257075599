"""A model of anomalies."""

import numpy as np
from msgspec import field

from gmm_core.anomalies.model import AnomalyModel
from gmm_core.anomalies.score.calibration import Calibration
from gmm_core.anomalies.score.ensemble import Ensemble, Member
from gmm_core.anomalies.score.gaps import GapCorrection
from gmm_core.anomalies.score.misfit import MOST_FACTORS, Factors, Misfit
from gmm_core.anomalies.score.scales import Scale
from gmm_core.anomalies.thresholds import Rule
from gmm_core.saved.records.base import Counting, Number, Positive, Record, Whole, need
from gmm_core.saved.records.mixture import MixtureRecord
from gmm_core.saved.records.recipe import RecipeRecord
from gmm_core.saved.records.setting import SettingRecord, WatchRecord


class ScaleRecord(Record):
    holds = Scale

    centre: Number
    spread: Positive
    knots: np.ndarray
    normal_scores: np.ndarray


class MemberRecord(Record):
    holds = Member

    mixtures: tuple[MixtureRecord, ...]
    folds: tuple[Whole, ...]
    by_rank: bool
    detailed: bool
    weight: Number
    slope: Number
    typical: Number
    knee: Number


class FactorsRecord(Record):
    holds = Factors

    centre: np.ndarray
    noise: np.ndarray
    loadings: np.ndarray

    def __post_init__(self) -> None:
        shaped = self.loadings.ndim == 2 and self.centre.shape == self.noise.shape == self.loadings.shape[:1]
        need(shaped and self.loadings.shape[1] <= MOST_FACTORS and (self.noise > 0).all(), "a factor model is wrong")


class MisfitRecord(Record):
    holds = Misfit

    models: tuple[FactorsRecord, ...]
    folds: tuple[Whole, ...]
    by_rank: bool
    knee: Number
    slope: Number


class GapsRecord(Record):
    holds = GapCorrection

    outline: MixtureRecord
    offsets: np.ndarray
    stretch: Number


class EnsembleRecord(Record):
    holds = Ensemble

    scales: tuple[ScaleRecord, ...]
    members: tuple[MemberRecord, ...]
    gaps: GapsRecord
    misfits: tuple[MisfitRecord, ...] = ()


class CalibrationRecord(Record):
    holds = Calibration

    scores: np.ndarray
    p_values: np.ndarray
    tail_scale: Positive
    rows: Counting


class RuleRecord(Record):
    holds = Rule

    kind: str
    value: Number


class AnomaliesRecord(Record):
    holds = AnomalyModel

    recipe: RecipeRecord
    ensemble: EnsembleRecord
    calibration: CalibrationRecord
    known_good: bool
    rule: RuleRecord
    threshold: Number
    watch: WatchRecord = field(default_factory=WatchRecord)
    setting: SettingRecord = field(default_factory=SettingRecord)

    def __post_init__(self) -> None:
        model = self.restore()
        need(model.ensemble.levels == model.recipe.levels, "the mixtures do not match the categories")
        need(self.setting.measures <= {len(self.recipe.measures)}, "the setting does not match the measures")
        model.check()
