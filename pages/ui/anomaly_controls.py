"""The Anomalies page's questions: what the file holds, and where the threshold sits."""

import math
from functools import partial
from typing import Any

import streamlit as st

from gmm_core.anomalies.outcome import labels_of
from gmm_core.anomalies.thresholds import Rule
from gmm_core.data.table import Table
from gmm_core.errors import InputError
from gmm_core.present.anomalies.view import AnomalyView
from gmm_core.project import Project
from pages.ui.state import bound, change
from pages.ui.text import label, safe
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


def situation(project: Project, table: Table) -> None:
    """Whether the fitted rows are known to be good, and the outcome's normal value."""
    plan, outcome = project.plan, project.plan.features.outcome
    labels = memo("outcome labels", (project.table, outcome), lambda: labels_of(table[outcome])) if outcome else ()
    options = (
        "It may contain anomalies",
        "Its normal rows are known good" if labels else "Its rows are known to be good",
    )
    st.radio(
        "What do you know about this file?",
        options,
        help="Learning from good rows alone gives a sharper detector. Save it to check new files against those rows.",
        **bound("situation", options[plan.known_good], lambda said: change(known_good=said == options[1])),
    )
    if labels:
        normal = plan.normal or labels[0]
        offered = labels if normal in labels else (normal, *labels)
        st.selectbox(f"The normal value of {label(outcome)}", offered, width=320, **bound("normal", normal))


def context(project: Project, table: Table) -> None:
    """What the rows are judged against. It is drawn before the fit, so that a choice that fails can be changed."""
    plan, framing = project.plan, project.plan.framing
    free = [column for column in table.columns if column.name not in plan.features.special]
    given = [column.name for column in free if column.role in ("category", "id", "text", "measure")]
    times = [column.name for column in free if column.role in ("date", "id", "text", "measure")]
    with st.expander(
        "Context: judge each row against its peers or its past", expanded=bool(framing.given or framing.time)
    ):
        left, right = st.columns(2, gap="medium")
        left.multiselect(
            "Judge the other columns given",
            list(dict.fromkeys([*given, *framing.given])),
            help="A vendor, a product or a condition such as the weather. These columns are not judged themselves.",
            **bound("given", list(framing.given), lambda names: change(given=tuple(names))),
        )
        right.selectbox(
            "The rows are a series in",
            list(dict.fromkeys([*times, *filter(None, [framing.time])])),
            index=None,
            help="With a given category, there is one series for each of its values.",
            **bound("time", framing.time),
        )
        st.checkbox("Use only what I name here", **bound("no_context", framing.no_context))


def undo_context(project: Project, view: AnomalyView) -> None:
    """One click that undoes a context which was not asked for, and one that brings it back."""
    if view.detection.chose_context:
        st.button("Undo that context", on_click=partial(change, no_context=True))
    elif project.plan.framing.no_context:
        st.button("Look for a context again", on_click=partial(change, no_context=False))


def rule_in_use(project: Project) -> Rule:
    try:
        return project.get(project.rule)
    except InputError as error:  # costs need an outcome that marks anomalies, which it may no longer do
        st.error(safe(error))
        st.button("Set the costs aside", on_click=partial(change, costs=None))
        st.stop()


def threshold(view: AnomalyView) -> None:
    """The controls of the threshold's rule."""
    rule, ranking, n = view.rule, view.detection.ranking, len(view.detection.ranking.rising)
    starts = {kind: percent / 100 for kind, (_, percent) in QUESTIONS.items()}
    starts |= {"top": min(100, math.ceil(n / 20)), "score": round(view.threshold, 2)}
    st.segmented_control(
        "Set the threshold by",
        list(KINDS),
        required=True,
        **bound(
            "rule",
            next(name for name, kind in KINDS.items() if kind == rule.kind),
            lambda name: _set_rule(KINDS[name], starts[KINDS[name]]),
        ),
    )
    kind = rule.kind
    if kind == "top":
        control = bound(kind, min(int(rule.value), n), partial(_set_rule, kind))
        st.number_input("Review budget: the number of rows to flag", 1, n, step=10, **control)
    elif kind == "score":
        # One wild row should not squeeze the useful part of the slider.
        far = max(min(ranking.rising[-1], 3 * ranking.threshold(Rule(value=0.001))), rule.value)
        ends = float(math.floor(min(ranking.rising[0], rule.value))), math.floor(far) + 1.0
        control = bound(kind, float(rule.value), partial(_set_rule, kind))
        st.slider("Score: flag the rows from this anomaly score up", *ends, step=0.01, **control)
    else:
        now = round(100 * rule.value, 10)
        control = bound(kind, now, lambda percent: _set_rule(kind, percent / 100))
        st.select_slider(QUESTIONS[kind][0], sorted({*PERCENTS, now}), format_func="{:g}%".format, **control)


def _set_rule(kind: str, value: float) -> None:
    change(rule=Rule(kind, value), costs=None)
