"""The closer looks of the Anomalies page."""

from collections.abc import Hashable, Mapping
from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from gmm_core.anomalies.plain import plain_ranking
from gmm_core.anomalies.summary import least_cost_summary
from gmm_core.data.wording import counted
from gmm_core.present.anomalies.context import measure_at_fault
from gmm_core.present.anomalies.view import AnomalyView
from gmm_core.present.anomalies.words import least_cost_sentence
from gmm_core.present.blocks import report
from pages.ui.anomaly_controls import KEPT
from pages.ui.anomaly_row import show_row
from pages.ui.segmentation import require_segmentation
from pages.ui.state import bound, change, current, widget_key
from pages.ui.tables import blocks
from pages.ui.text import safe
from pages.ui.visit import memo
from pages.ui.widgets import chart

LISTED, IF_NONE, MOST_SERIES = 200, 5, 500
HELP = {
    "Beyond chance": "Flagged rows so strange that a file without anomalies would hardly ever hold them.",
    "Incidents": "Runs of flagged rows.",
    "False alarms": "Flagged rows that the outcome calls normal.",
    "Real, by your marks": "The share of the flags that are real, estimated from those that you marked.",
    "Expected false alarms": "How many flags the ordinary rows alone would earn. Mild anomalies make it too high.",
    "False-alarm rate": "The share of ordinary rows that score as high as the threshold.",
    "Precision": "The share of the flagged rows that are true anomalies.",
    "Recall": "The share of the true anomalies that are flagged.",
    "F1": "Precision and recall in one figure, from 0 to 1.",
    "ROC AUC": "The chance that an anomaly scores above a normal row. It does not depend on the threshold.",
    "Average precision": "The mean precision over all thresholds.",
}


def metrics(figures: Mapping[str, str]) -> None:
    for column, (label, value) in zip(st.columns(len(figures)), figures.items(), strict=True):
        column.metric(label, value, help=HELP.get(label))


def rows(view: AnomalyView, key: Hashable) -> None:
    """The flagged rows or the incidents, and one of them in full."""
    detection, count = view.detection, view.summary.get("incident_count", len(view.flagged))
    if count and view.unit == "incident":
        listed = memo("incidents", (key, view.threshold), lambda: view.incidents(LISTED))
    else:
        listed = memo("strangest", key, lambda: view.rows(detection.strangest(LISTED)))[: count or IF_NONE]
    which = "incidents" if view.unit == "incident" else "flagged rows"
    which = f"The {which}" if count <= LISTED else f"The {LISTED} strangest of the {count:,} {which}"
    st.caption(f"{which if count else 'Nothing is flagged; these rows come closest'}. Select one to see why.")
    picked = st.dataframe(
        view.with_verdicts(listed),
        hide_index=True,
        placeholder="",
        height=35 * min(len(listed), 8) + 38,
        on_select="rerun",
        selection_mode="single-row-required",
        key=widget_key(f"strangest {hash(key)}"),
    )
    place = next((i for i in picked.selection.rows if i < len(listed)), 0)
    show_row(view, key, int(listed.index[place]), "listed")


def timeline(view: AnomalyView, key: Hashable) -> None:
    """One measure of one series. It opens on those of the strangest row."""
    detection, line, picture = view.detection, view.detection.rows.line, st.container()
    assert line is not None
    # The strangest row of each series stands for it.
    order = detection.ranking.order
    heads = memo(
        "series", key, lambda: order[np.sort(np.unique(line.series[order], return_index=True)[1])][:MOST_SERIES]
    )
    names, row = [measure.name for measure in detection.recipe.measures], int(heads[0])
    with st.container(horizontal=True):
        if len(heads) > 1:
            labels = {line.labels[line.series[head]]: int(head) for head in heads}
            row = labels[st.selectbox("Series, strangest first", labels, key=widget_key(f"series {hash(key)}"), **KEPT)]
        name = memo("at fault", (key, row), lambda: measure_at_fault(detection, row))
        if len(names) > 1:
            name = st.selectbox(
                "Measure", names, names.index(name), key=widget_key(f"measure {hash(key)} {row}"), **KEPT
            )
    with picture:
        chart(*memo("timeline", (key, view.threshold, row, name), lambda: view.timeline(row, name)))


def performance(view: AnomalyView, key: Hashable) -> None:
    """The flags against the outcome, the cheapest threshold, and recall by category."""
    detection = view.detection
    metrics(view.performance())
    blocks(report.table(view.confusion()))
    for column, picture in zip(st.columns(2, gap="large"), view.curves(), strict=True):
        with column:
            chart(*picture)

    left, right = st.columns(2, gap="large")
    with left:
        st.markdown("**The cheapest threshold**")
        plan = current().plan
        miss, alarm = plan.costs or (10.0, 1.0)
        with st.container(horizontal=True):
            miss = st.number_input("Cost of a miss", 0.001, 1e12, miss, 1.0, "%g", key="miss cost", **KEPT)
            alarm = st.number_input("Cost of a false alarm", 0.001, 1e12, alarm, 1.0, "%g", key="alarm cost", **KEPT)
        best = memo("least cost", (key, miss, alarm), lambda: least_cost_summary(detection, miss, alarm))
        st.markdown(safe(least_cost_sentence(best)))
        in_use = plan.costs == (miss, alarm)
        st.button("Use this threshold", on_click=partial(change, costs=(miss, alarm)), disabled=in_use)
    with right:
        st.markdown("**What is caught, and what is missed**")
        names = [c.name for c in detection.table.with_role("category") if c.name != view.summary["outcome"]["name"]]
        names.append(view.summary["outcome"]["name"])
        by = plan.recall_by if plan.recall_by in names else names[0]
        chart(*view.recall_by(st.selectbox("Recall by", names, **bound("recall_by", by))))


def over_time(view: AnomalyView) -> None:
    table = view.detection.table
    names = [column.name for column in table.with_role("date")]
    name = (
        st.selectbox("Date column", names, key=widget_key("anomaly date"), width=320, **KEPT) if names[1:] else names[0]
    )
    dates = table[name].dates
    assert dates is not None
    chart(*view.against(dates, name))


def plain_likelihood(view: AnomalyView, key: Hashable) -> None:
    """The scores beside the log-likelihood under the model of Choose K."""
    (project, chosen), detection, flagged = require_segmentation("sensors"), view.detection, view.flagged
    plain = memo("plain", (key, project.fitted), lambda: plain_ranking(detection, chosen.assignment.log_density))
    both, strangest = int((plain.ranks[flagged] <= len(flagged)).sum()), detection.ranking.order[0]
    shared = f"Its {len(flagged):,} least likely rows include {both:,} of the flagged ones. "
    st.markdown(
        f"The model from Choose K has {counted(chosen.model.k, 'segment')}. {shared * bool(len(flagged))}"
        f"The row with the highest anomaly score comes at number {plain.ranks[strangest]:,} in its ranking."
    )
    st.caption(
        "That model was fitted on the very rows that it scores, so odd rows can bend it their way, and its figures are "
        "not comparable between rows with different gaps."
    )
    chart(*view.against(chosen.assignment.log_density, "Plain log-likelihood (lower is stranger)"))
    if detection.evaluation and plain.evaluation:
        both_ways = {"Anomaly score": detection.evaluation, "Plain log-likelihood": plain.evaluation}
        lines = [(name, f"{e.roc_auc:.3f}", f"{e.average_precision:.3f}") for name, e in both_ways.items()]
        blocks(report.table(pd.DataFrame(lines, columns=["Ranked by", "ROC AUC", "Average precision"])))
