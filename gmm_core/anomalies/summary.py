"""The figures at a threshold. The page, the report and the command line all show these."""

import json
import math
from dataclasses import asdict
from typing import Any

import numpy as np

from gmm_core.anomalies.detection import Detection
from gmm_core.anomalies.evaluation import Confusion
from gmm_core.anomalies.review import NO_MARKS, Marks, Review
from gmm_core.anomalies.thresholds import Rule
from gmm_core.notes import Note

BEYOND_CHANCE = 0.05  # the false-discovery rate at which rows are called so
MOST_INCIDENTS = 20


def anomaly_summary(
    detection: Detection,
    rule: Rule,
    costs: tuple[float, float] | None = None,
    recall_by: str | None = None,
    marks: Marks = NO_MARKS,
) -> dict[str, Any]:
    """What `gmm anomalies --json` prints. `costs` are those of a miss and of a false alarm."""
    ranking, outcome, evaluation = detection.ranking, detection.outcome, detection.evaluation
    threshold, setting = ranking.threshold(rule), detection.setting
    flagged, rate = ranking.count(threshold), ranking.calibration.false_alarm_rate(threshold)
    beyond = min(ranking.discoveries(BEYOND_CHANCE), flagged)
    summary = {
        "rows": detection.table.n_rows,
        **flag_figures(len(ranking.rising), flagged, beyond, rate),
        "threshold": threshold,
        "rule": asdict(rule),
        "known_good": detection.known_good,
        "features": list(detection.features),
        "watched": list(detection.detector.watch.columns),
        "given": [*setting.keys, *setting.conditions],
        "time": setting.series.clock.name if setting.series else None,
        "context": context_figures(detection),
        "warnings": [note.text for note in warnings_at(detection, rule)],
    }
    if setting.series:
        strangest = detection.incidents(threshold, MOST_INCIDENTS)
        summary["incident_count"] = int(detection.incident_numbers(threshold).max())
        listed = strangest.assign(peak_row=strangest.index + 1).to_json(
            orient="records", date_format="iso", date_unit="s"
        )
        summary["incidents"] = json.loads(listed)
    if outcome and evaluation:
        summary["outcome"] = {
            "name": outcome.name,
            "normal": outcome.normal_value,
            **figures(evaluation.at(threshold)),
            "roc_auc": evaluation.roc_auc,
            "average_precision": evaluation.average_precision,
        }
    if (review := Review(detection, threshold, marks)).marked:
        summary["review"] = review_figures(review)
    if costs:
        summary["least_cost"] = least_cost_summary(detection, *costs)
    if recall_by:
        summary["recall_by"] = {
            "name": recall_by,
            "levels": detection.recall_by(recall_by, threshold).to_dict("records"),
        }
    return summary


def flag_figures(scored: int, flagged: int, beyond: int, rate: float) -> dict[str, Any]:
    """The counts of flags. The rows that are `beyond` chance are no ordinary rows, and so no false alarms."""
    expected = min(rate * (scored - beyond), flagged - beyond)
    return {"flagged": flagged, "beyond_chance": beyond, "false_alarm_rate": rate, "expected_false_alarms": expected}


def warnings_at(detection: Detection, rule: Rule) -> list[Note]:
    ranking, notes = detection.ranking, list(detection.warnings)
    if rule.kind == "false_alarm_rate" and (doubt := ranking.calibration.doubt(rule.value)):
        notes.append(doubt)
    if ranking.count(ranking.threshold(rule)) > (rule.budget(len(ranking.rising)) or np.inf):
        notes.append(Note("ties", "Several rows tie at the threshold, and all of them are flagged.", warns=True))
    return notes


def context_figures(detection: Detection) -> dict[str, Any]:
    setting = detection.setting
    seasons = setting.series.seasons if setting.series else ()
    return {
        "keys": list(setting.keys),
        "conditions": list(setting.conditions),
        "patterns": list(dict.fromkeys(season.period for season in seasons)),
        "automatic": detection.chose_context,
    }


def review_figures(review: Review) -> dict[str, Any]:
    low, precision, high = review.precision or (None, None, None)
    threshold, flagged = review.supported or (None, None)
    return {
        "unit": "incident" if review.detection.setting.series else "row",
        "marks": len(review.marked),
        "flagged": review.flagged,
        "real": review.counts[0],
        "false": review.counts[1],
        "precision": precision,
        "precision_interval": None if precision is None else [low, high],
        "supported_threshold": threshold,
        "supported_flagged": flagged,
    }


def least_cost_summary(detection: Detection, miss: float, false_alarm: float) -> dict[str, Any]:
    """The cheapest threshold, with figures from rows that did not choose it."""
    best = detection.least_cost(miss, false_alarm)
    return {
        "miss": miss,
        "false_alarm": false_alarm,
        "threshold": best.threshold,
        "held_out": {**figures(best.held_out), "cost": best.held_out.cost(miss, false_alarm)},
        "cost_of_no_flags": (best.held_out.caught + best.held_out.missed) * miss,
    }


def figures(counts: Confusion) -> dict[str, Any]:
    ratios = {"precision": counts.precision, "recall": counts.recall, "f1": counts.f1}
    return asdict(counts) | {name: None if math.isnan(value) else value for name, value in ratios.items()}
