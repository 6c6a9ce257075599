"""A saved detector on new rows, with another threshold or with their outcome."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from gmm_core.anomalies.detection import Detection, rescore
from gmm_core.anomalies.model import AnomalyModel
from gmm_core.anomalies.streaming import on_all_rows, part_scorer
from gmm_core.anomalies.summary import anomaly_summary
from gmm_core.anomalies.thresholds import Rule
from gmm_core.data.parts.source import InParts, Source
from gmm_core.errors import InputError
from gmm_core.progress import Progress, silent
from gmm_core.saved.scoring import SavedModel

_FIGURES = ("beyond_chance", "incident_count", "incidents", "outcome", "least_cost", "recall_by")


@dataclass(frozen=True)
class Tuning:
    """What the user says when scoring. Without a rule or costs, the saved threshold stays."""

    rule: Rule | None = None
    costs: tuple[float, float] | None = None
    outcome: str | None = None
    normal: str | None = None
    recall_by: str | None = None


class Tuned(NamedTuple):
    saved: SavedModel  # with the threshold in use
    detection: Detection  # of the rows, or of their sample
    figures: dict[str, Any]  # to add to what `gmm score` reports
    warnings: list[str]


def tuned(saved: SavedModel, source: Source, tuning: Tuning, progress: Progress = silent) -> Tuned:
    """Score the rows, set the threshold on them, and check the flags against the outcome if there is one."""
    model = saved.model
    if not isinstance(model, AnomalyModel):
        raise InputError("A threshold and an outcome are for a model of anomalies, and this one finds segments.")
    detection = rescore(model, source.table, tuning.outcome, tuning.normal)
    asked = detection.least_cost_rule(*tuning.costs) if tuning.costs else tuning.rule
    rule = asked or Rule("score", model.threshold)
    scorer = part_scorer(detection, rule, source, progress) if isinstance(source, InParts) else None
    if asked:
        model = scorer.model if scorer else detection.model(asked)
    summary = anomaly_summary(detection, Rule("score", model.threshold), tuning.costs, tuning.recall_by)
    warnings = summary["warnings"]
    if scorer and source.table.n_rows < source.n_rows:
        counts = source.total(scorer.counts, progress, "Counting the flags")
        summary = on_all_rows(summary, model, counts, source.n_rows)
        if "outcome" in summary:
            warnings = [*warnings, summary["warnings"][-1]]
    figures = {name: summary[name] for name in _FIGURES if name in summary}
    return Tuned(replace(saved, model=model), detection, figures, warnings)
