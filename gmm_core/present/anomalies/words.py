"""The summary of a detection in sentences."""

import math
from typing import Any

from gmm_core.anomalies.thresholds import Rule
from gmm_core.data.phrases import number, percent
from gmm_core.data.wording import counted, listed

BY_CHANCE = 0.8  # of the flags are expected to be false, for a file without anomalies to look the same


def headline(summary: dict[str, Any]) -> str:
    """The finding: first the rows beyond chance, then the flags and how many are false, then the context."""
    flagged, beyond, rule = summary["flagged"], summary["beyond_chance"], Rule(**summary["rule"])
    if not flagged:
        return f"None of the {summary['rows']:,} rows is flagged at {rule}. {context_sentence(summary)}".strip()
    flags = f"{flagged:,} of {summary['rows']:,} rows {_are(flagged)} flagged at {rule}"
    if "incident_count" in summary:
        flags += f", in {counted(summary['incident_count'], 'incident')}"
    opening = f"{flags}."
    if beyond == flagged:
        opening = f"{flags}, and {'it is' if flagged == 1 else 'all are'} far beyond chance."
    elif beyond:
        opening = f"{counted(beyond, 'row')} {_are(beyond)} far beyond chance. In all, {flags}."
    return " ".join(filter(None, (opening, _false_alarms(summary), context_sentence(summary))))


def _false_alarms(summary: dict[str, Any]) -> str:
    """What is known of the flags, or else what is expected."""
    if outcome := summary.get("outcome"):
        marked, false = outcome["caught"] + outcome["missed"], counted(outcome["false_alarms"], "false alarm")
        unknown = summary["flagged"] - outcome["caught"] - outcome["false_alarms"]
        ending = f"; {unknown:,} {'has' if unknown == 1 else 'have'} no outcome" if unknown else ""
        return (
            f"That catches {outcome['caught']:,} of the {marked:,} marked in '{outcome['name']}', with {false}{ending}."
        )
    if (review := summary.get("review")) and review["precision"] is not None:
        return f"By your marks, {precision_words(review)} of the flagged {review['unit']}s are real."
    expected, beyond = summary["expected_false_alarms"], summary["beyond_chance"]
    others = summary["flagged"] - beyond
    if not others:
        return ""
    if beyond:
        return f"Chance alone would flag about {expected:,.0f}." if expected >= 0.5 else ""
    if expected >= BY_CHANCE * others:
        return "They are the rarest rows, but none stands so far from the rest that it must be wrong."
    return (
        f"A file without anomalies would {f'have about {expected:,.0f}' if expected >= 0.5 else 'probably have none'}."
    )


def context_sentence(summary: dict[str, Any]) -> str:
    """What the rows are judged against, or nothing."""
    context = summary["context"]
    keys, conditions = " and ".join(context["keys"]), listed(context["conditions"])
    if summary["time"]:
        patterns = context["patterns"]
        against = f"the {' and '.join(patterns)} pattern and the rows before it" if patterns else "the rows before it"
        against += f", for its own {keys}" if keys else ""
    elif keys:
        against = f"others with the same {keys}"
    else:
        return f"Each row is judged given its {conditions}." if conditions else ""
    return f"Each row is judged against {against}{f', given its {conditions}' if conditions else ''}."


def precision_words(review: dict[str, Any]) -> str:
    low, high = review["precision_interval"]
    if low == high:
        return percent(low)
    return f"about {percent(review['precision'])} (likely {percent(low)} to {percent(high)})"


def review_sentence(review: dict[str, Any]) -> str:
    """The marks so far, and the threshold that they support."""
    unit, count = review["unit"], review["supported_flagged"]
    flagged = f"{review['real']:,} real and {review['false']:,} false"
    told = f"{counted(review['marks'], unit)} marked; of the flagged ones, {flagged}."
    if count is None:
        return f"{told} A few more marks will suggest a threshold."
    if not count:
        return f"{told} The marks support no threshold: even the strangest {unit}s are more likely false than real."
    return (
        f"{told} The marks support a threshold of {review['supported_threshold']:.4g}, which flags "
        f"{counted(count, unit)}: down to there, each is more likely real than false."
    )


def threshold_sentence(threshold: float, rule: Rule, rate: float) -> str:
    origin = "" if rule.kind == "score" else f", from {rule}"
    return f"a score of {threshold:.4g}{origin}" + (
        "" if rule.kind == "false_alarm_rate" else f", for {percent(rate)} of false alarms"
    )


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


def detail_lines(summary: dict[str, Any]) -> list[str]:
    """The threshold and what is known of it, as text."""
    lines = [
        f"Threshold: {threshold_sentence(summary['threshold'], Rule(**summary['rule']), summary['false_alarm_rate'])}."
    ]
    if found := summary.get("outcome"):
        lines += [
            f"Precision {share(found['precision'])}, recall {share(found['recall'])}, F1 {found['f1']:.2f}: "
            f"{found['caught']:,} caught, {found['missed']:,} missed, "
            f"{counted(found['false_alarms'], 'false alarm')}, {found['passed']:,} rightly passed.",
            f"Over all thresholds: ROC AUC {found['roc_auc']:.3f}, average precision {found['average_precision']:.3f}.",
        ]
    if "review" in summary:
        lines.append(review_sentence(summary["review"]))
    if "least_cost" in summary:
        lines.append(least_cost_sentence(summary["least_cost"]))
    if by := summary.get("recall_by"):
        lines.append(f"Recall by '{by['name']}':")
        lines += [
            f"  {x['level']}: {percent(x['recall'])} ({x['caught']:,} of {x['anomalies']:,})" for x in by["levels"]
        ]
    return lines


def _are(count: int) -> str:
    return "is" if count == 1 else "are"
