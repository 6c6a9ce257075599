"""Score new data, for a model of anomalies: its threshold, another one, and the new rows' outcome."""

from collections.abc import Hashable

import streamlit as st

from gmm_core.anomalies.model import AnomalyModel
from gmm_core.anomalies.thresholds import KINDS, Rule
from gmm_core.data.table import Table
from gmm_core.data.wording import counted
from gmm_core.present.anomalies.view import AnomalyView
from gmm_core.present.anomalies.words import threshold_sentence
from gmm_core.present.blocks import report
from gmm_core.saved.tuning import Tuned, Tuning
from pages.ui import anomaly_controls as controls
from pages.ui.anomaly_details import LISTED, metrics, timeline
from pages.ui.tables import blocks
from pages.ui.text import safe

SAVED = "As saved"


def choose_tuning(model: AnomalyModel, table: Table, key: Hashable) -> Tuning:
    """Draw the saved threshold, and the controls that change it for this file."""
    saved = threshold_sentence(model.threshold, model.rule, model.false_alarm_rate)
    outcomes = [column.name for column in table.with_role("category") if column.name not in model.recipe.features]
    rule, name = None, f"score {hash(key)}"
    with st.container(border=True):
        st.markdown(safe(f"The saved threshold is {saved}."))
        with st.container(horizontal=True):
            label = st.selectbox("Set the threshold by", [SAVED, *controls.KINDS], key=f"{name} rule", **controls.KEPT)
            if kind := controls.KINDS.get(label):
                rule = Rule(kind, _value(kind, model, table, f"{name} {kind}"))
            outcome = st.selectbox(
                "Check against an outcome",
                outcomes,
                None,
                key=f"{name} outcome",
                disabled=not outcomes,
                **controls.KEPT,
            )
    return Tuning(rule, outcome=outcome)


def show_tuned(found: Tuned, key: Hashable) -> None:
    """The flags against the outcome, and the incidents of a series."""
    detection, model = found.detection, found.saved.model
    assert isinstance(model, AnomalyModel)
    view = AnomalyView(detection, Rule("score", model.threshold))
    for warning in found.warnings:
        st.warning(safe(warning))
    if detection.evaluation:
        metrics(view.performance())
        blocks(report.table(view.confusion()))
    if detection.setting.series and len(detection.ranking.order):
        st.subheader(counted(count := view.summary["incident_count"], "incident"), anchor=False)
        timeline(view, key)
        if count:
            st.dataframe(view.incidents(LISTED), hide_index=True, height=35 * min(count, 8) + 38)


def _value(kind: str, model: AnomalyModel, table: Table, key: str) -> float:
    label = KINDS[kind].capitalize()
    if kind == "top":
        return st.number_input(label, 1, max(table.n_rows, 1), max(min(50, table.n_rows), 1), key=key, **controls.KEPT)
    if kind == "score":
        return st.number_input(label, value=round(model.threshold, 2), step=0.5, key=key, **controls.KEPT)
    usual = float(controls.QUESTIONS[kind][1])
    return st.number_input(f"{label} (%)", 0.001, 99.0, usual, 0.5, "%g", key=key, **controls.KEPT) / 100
