"""A detector that was fitted on a sample, applied to every row of a table that is read in parts."""

import math
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from gmm_core.anomalies.detection import Detection
from gmm_core.anomalies.evaluation import Confusion
from gmm_core.anomalies.model import AnomalyModel
from gmm_core.anomalies.summary import figures
from gmm_core.anomalies.thresholds import Rule
from gmm_core.data.parts.source import InParts, Output, Piece
from gmm_core.data.prepare.recipe import Category
from gmm_core.progress import Progress

EXACT_BUDGET = 1_000_000  # the sample's own quantile serves for a larger one


@dataclass(frozen=True, eq=False)
class _Highest:
    """The highest scores. Adding two keeps the highest of both."""

    scores: np.ndarray
    count: int

    def __add__(self, other: "_Highest") -> "_Highest":
        return _Highest(np.sort(np.r_[self.scores, other.scores])[-self.count :], self.count)


@dataclass(frozen=True, eq=False)
class PartScorer:
    """Scores a piece. A row of the sample is scored by the mixtures that did not see it."""

    model: AnomalyModel
    groups: np.ndarray  # of the sample's rows
    normal: Category | None  # the outcome column, with its normal value as the only level
    explains: bool = False

    def columns(self, piece: Piece) -> dict[str, Any]:
        groups = np.full(piece.table.n_rows, -1, self.groups.dtype)
        groups[piece.rows] = self.groups[piece.sampled]
        # Reasons take time, and there are none to give if no row reaches the threshold.
        model = self.model if self.explains else replace(self.model, threshold=math.inf)
        return model.columns(piece.table, groups)

    def highest(self, count: int, piece: Piece) -> _Highest:
        scores = self.columns(piece)["anomaly_score"]
        return _Highest(np.sort(scores[~np.isnan(scores)])[-count:], count)

    def __call__(self, piece: Piece) -> tuple[np.ndarray, list[Output]]:
        """The counts of rows scored, flagged, caught, falsely flagged, missed and passed, and the export."""
        columns = self.columns(piece)
        flagged, passed = (
            columns["anomaly_score"] >= self.model.threshold,
            columns["anomaly_score"] < self.model.threshold,
        )
        normal = marked = np.zeros(len(flagged), bool)
        if self.normal:
            outcome = piece.table[self.normal.name]
            normal = self.normal.codes(outcome) == 0
            marked = ~normal & ~outcome.absent
        masks = [flagged | passed, flagged, flagged & marked, flagged & normal, passed & marked, passed & normal]
        return np.count_nonzero(masks, axis=1), [Output(columns)] * self.explains


def part_scorer(detection: Detection, rule: Rule, source: InParts, progress: Progress) -> PartScorer:
    """The scorer for a rule. A review budget takes a pass over the rows, as it lies beyond what a sample shows."""
    model = replace(detection.model(rule.for_sample(detection.table.n_rows, source.n_rows)), rule=rule)
    outcome = detection.outcome
    scorer = PartScorer(model, detection.groups, Category(outcome.name, (outcome.normal_value,)) if outcome else None)
    budget = {"top": int(rule.value), "share": max(round(rule.value * source.n_rows), 1)}.get(rule.kind)
    if budget is None or budget > EXACT_BUDGET:
        return scorer
    highest = source.total(partial(scorer.highest, budget), progress, "Finding the threshold")
    return replace(scorer, model=replace(model, threshold=float(highest.scores[0])))


def on_all_rows(summary: dict[str, Any], model: AnomalyModel, counts: np.ndarray, rows: int) -> dict[str, Any]:
    """The sample's summary, with the threshold and the counts of all the rows."""
    scored, flagged, *confusion = counts.tolist()
    sample = f"The detector was fitted on a sample of {summary['rows']:,} rows, and all rows were scored and counted."
    whole: dict[str, Any] = summary | {
        "rows": rows,
        "flagged": flagged,
        "threshold": model.threshold,
        "rule": asdict(model.rule),
        "false_alarm_rate": model.false_alarm_rate,
        "expected_false_alarms": min(model.false_alarm_rate * scored, flagged),
        "warnings": [sample, *(f"In the sample: {warning}" for warning in summary["warnings"])],
    }
    if "outcome" in summary:
        whole["outcome"] = summary["outcome"] | figures(Confusion(*confusion))
        whole["warnings"].append("ROC AUC, average precision, costs and recall by category are those of the sample.")
    return whole
