"""The figures and sentences at a threshold. The page, the report and the command line all show these."""

import math
from dataclasses import asdict
from typing import Any

from gmm_core.anomalies.detection import Detection
from gmm_core.anomalies.evaluation import Confusion
from gmm_core.anomalies.thresholds import Rule
from gmm_core.data.phrases import number, percent
from gmm_core.data.wording import counted


def anomaly_summary(
    detection: Detection, rule: Rule, costs: tuple[float, float] | None = None, recall_by: str | None = None
) -> dict[str, Any]:
    """What `gmm anomalies --json` prints. `costs` are those of a miss and of a false alarm."""
    ranking, outcome, evaluation = detection.ranking, detection.outcome, detection.evaluation
    threshold = ranking.threshold(rule)
    flagged, rate = ranking.count(threshold), ranking.false_alarm_rate(threshold)
    warnings = list(detection.warnings)
    if rule.kind == "false_alarm_rate" and (doubt := ranking.calibration.doubt(rule.value)):
        warnings.append(doubt)
    if rule.kind in ("top", "share") and flagged > ranking.budget(rule):
        warnings.append("Several rows tie at the threshold, and all of them are flagged.")
    summary = {
        "rows": detection.table.n_rows,
        "flagged": flagged,
        "threshold": threshold,
        "rule": asdict(rule),
        "false_alarm_rate": rate,
        "expected_false_alarms": min(rate * ranking.calibration.rows, flagged),
        "known_good": detection.known_good,
        "features": list(detection.features),
        "warnings": warnings,
    }
    if outcome and evaluation:
        summary["outcome"] = {
            "name": outcome.name,
            "normal": outcome.normal_value,
            **figures(evaluation.at(threshold)),
            "roc_auc": evaluation.roc_auc,
            "average_precision": evaluation.average_precision,
        }
    if costs:
        summary["least_cost"] = least_cost_summary(detection, *costs)
    if recall_by:
        summary["recall_by"] = {
            "name": recall_by,
            "levels": detection.recall_by(recall_by, threshold).to_dict("records"),
        }
    return summary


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


def headline(summary: dict[str, Any]) -> str:
    """The finding in a sentence or two."""
    flagged, rule = summary["flagged"], Rule(**summary["rule"])
    if not flagged:
        return f"None of the {summary['rows']:,} rows is flagged at {rule}."
    opening = f"{flagged:,} of {summary['rows']:,} rows {'is' if flagged == 1 else 'are'} flagged at {rule}."
    expected = summary["expected_false_alarms"]
    by_chance = " A file without anomalies would have about as many flags." * (expected >= 0.8 * flagged)
    if outcome := summary.get("outcome"):
        marked = outcome["caught"] + outcome["missed"]
        caught = f"{opening} That catches {outcome['caught']:,} of the {marked:,} marked in '{outcome['name']}'."
        return caught + by_chance * (outcome["caught"] < 0.2 * flagged)
    if by_chance:
        return f"{opening} These are the rarest rows.{by_chance}"
    few = f"have about {expected:,.0f}" if expected >= 0.5 else "probably have none"
    return f"{opening} A file without anomalies would {few}."


def share(value: float | None) -> str:
    """A figure of the summary in percent, or a dash if it had nothing to divide by."""
    return percent(math.nan if value is None else value)


def least_cost_sentence(best: dict[str, Any]) -> str:
    held = best["held_out"]
    return (
        f"If a miss costs {number(best['miss'])} and a false alarm {number(best['false_alarm'])}, the cheapest "
        f"threshold is a score of {best['threshold']:.4g}. Tried on rows that did not choose it, it catches "
        f"{share(held['recall'])} of the anomalies with {counted(held['false_alarms'], 'false alarm')}, and costs "
        f"{number(held['cost'])}, against {number(best['cost_of_no_flags'])} for flagging nothing."
    )


def summary_lines(summary: dict[str, Any]) -> list[str]:
    """The summary as text, without its warnings."""
    rate = percent(summary["false_alarm_rate"])
    lines = [headline(summary), f"Threshold: a score of {summary['threshold']:.4g}, for {rate} of false alarms."]
    if found := summary.get("outcome"):
        lines += [
            f"Precision {share(found['precision'])}, recall {share(found['recall'])}, F1 {found['f1']:.2f}: "
            f"{found['caught']:,} caught, {found['missed']:,} missed, "
            f"{counted(found['false_alarms'], 'false alarm')}, {found['passed']:,} rightly passed.",
            f"Over all thresholds: ROC AUC {found['roc_auc']:.3f}, average precision {found['average_precision']:.3f}.",
        ]
    if "least_cost" in summary:
        lines.append(least_cost_sentence(summary["least_cost"]))
    if by := summary.get("recall_by"):
        lines.append(f"Recall by '{by['name']}':")
        lines += [
            f"  {x['level']}: {percent(x['recall'])} ({x['caught']:,} of {x['anomalies']:,})" for x in by["levels"]
        ]
    return lines
