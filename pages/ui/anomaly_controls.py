"""The Anomalies page's questions: what the file holds, and where the threshold sits."""

import math
from collections.abc import Hashable
from typing import Any

import streamlit as st

from gmm_core.anomalies.detection import Detection
from gmm_core.anomalies.outcome import labels_of
from gmm_core.anomalies.thresholds import Rule
from gmm_core.data.prepare.recipe import Choices
from gmm_core.data.table import Table
from gmm_core.present.anomaly_view import AnomalyView
from pages.ui.state import widget_key
from pages.ui.text import safe
from pages.ui.visit import memo

KEPT: dict[str, Any] = {"persist_state": "session"}
KINDS = {
    "False alarms": "false_alarm_rate",
    "Top N": "top",
    "Share": "share",
    "False discoveries": "false_discovery_rate",
    "Score": "score",
}
PERCENTS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.75, 1, 1.5, 2, 2.5, 3, 4, 5, 7.5, 10, 15, 20, 30, 50)
QUESTIONS = {
    "false_alarm_rate": ("False-alarm rate: the share of ordinary rows that may be flagged", 1),
    "share": ("Review budget: the share of all rows to flag", 1),
    "false_discovery_rate": ("False-discovery rate: the share of the flags that may be false", 10),
}


def situation(table: Table, choices: Choices) -> tuple[bool, str | None]:
    """Whether the fitted rows are known to be good, and the outcome's normal value."""
    outcome = choices.outcome
    labels = memo("outcome labels", outcome, lambda: labels_of(table[outcome])) if outcome else ()
    options = (
        "It may contain anomalies",
        "Its normal rows are known good" if labels else "Its rows are known to be good",
    )
    said = st.radio(
        "What do you know about this file?",
        options,
        key=widget_key(f"situation {bool(labels)}"),
        help="Learning from good rows alone gives a sharper detector. Save it to check new files against those rows.",
        **KEPT,
    )
    normal = (
        st.selectbox(
            f"The normal value of {safe(outcome)}", labels, key=widget_key(f"normal {outcome}"), width=320, **KEPT
        )
        if labels
        else None
    )
    return said == options[1], normal


def threshold_rule(detection: Detection, fit_key: Hashable) -> Rule:
    """The rule that the visitor has set."""
    chosen = st.segmented_control(
        "Set the threshold by", list(KINDS), required=True, key=_started("rule", "False alarms"), **KEPT
    )
    kind, ranking = KINDS[chosen or "False alarms"], detection.ranking
    if kind == "top":
        n = len(ranking.rising)
        label, key = "Review budget: the number of rows to flag", widget_key(f"top {n}")
        return Rule(kind, st.number_input(label, 1, n, min(100, math.ceil(n / 20)), 10, key=key, **KEPT))
    if kind == "score":
        key = _started(_score_name(fit_key), round(ranking.threshold(Rule()), 2))
        # One wild row should not squeeze the useful part of the slider.
        far = max(min(ranking.rising[-1], 3 * ranking.threshold(Rule(value=0.001))), st.session_state[key])
        ends = float(math.floor(min(ranking.rising[0], st.session_state[key]))), math.floor(far) + 1.0
        return Rule(
            kind, st.slider("Score: flag the rows from this anomaly score up", *ends, step=0.01, key=key, **KEPT)
        )
    label, usual = QUESTIONS[kind]
    asked = st.select_slider(label, PERCENTS, usual, format_func="{:g}%".format, key=widget_key(kind), **KEPT)
    return Rule(kind, asked / 100)


def use_least_cost(fit_key: Hashable, threshold: float, costs: tuple[float, float]) -> None:
    """Move the controls to the threshold that these costs chose. For a button's callback."""
    st.session_state[widget_key("rule")] = "Score"
    st.session_state[widget_key(_score_name(fit_key))] = threshold
    st.session_state["least cost"] = (threshold, costs)


def report_extras(view: AnomalyView) -> tuple[tuple[float, float] | None, str | None]:
    """The costs, if they chose the current threshold, and the category that recall was last broken down by."""
    threshold, costs = st.session_state.get("least cost", (None, None))
    if view.detection.evaluation is None:
        return None, None
    return costs if threshold == view.threshold else None, st.session_state.get(recall_key(view))


def recall_key(view: AnomalyView) -> str:
    return widget_key(f"recall by {view.detection.choices.outcome}")


def _score_name(fit_key: Hashable) -> str:
    return f"score {hash(fit_key)}"


def _started(name: str, value: object) -> str:
    """The key of a widget that a callback may set, and that therefore takes no default."""
    st.session_state.setdefault(widget_key(name), value)
    return widget_key(name)
