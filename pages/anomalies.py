"""Which rows are unlikely, why, and where should the threshold sit?"""

from functools import partial

import streamlit as st

from gmm_core.anomalies.detection import detect
from gmm_core.anomalies.summary import headline
from gmm_core.data.wording import listed
from gmm_core.data.write.export import rows_csv
from gmm_core.present.anomaly_report import anomaly_report
from gmm_core.present.anomaly_view import AnomalyView
from gmm_core.saved.scoring import with_baseline
from gmm_core.saved.storage import model_json
from pages.ui import anomaly_controls as controls
from pages.ui import anomaly_details as details
from pages.ui.jobs import wait_for
from pages.ui.navigation import open_page
from pages.ui.segmentation import current_settings
from pages.ui.state import current_choices, require_table
from pages.ui.text import answer, safe
from pages.ui.widgets import chart, choose_axes, choose_view, download


def downloads(view: AnomalyView, fit_key: tuple) -> None:
    detection, rule, table = view.detection, view.rule, view.detection.table
    key, extras = (fit_key, table.name, rule), controls.report_extras(view)
    with st.container(horizontal=True):
        download("Download the rows", "anomalies.csv", key, lambda: rows_csv(table, detection.columns(rule)), True)
        report = partial(anomaly_report, detection, rule, 0, *extras)
        download("Download the report", "anomalies-report.html", (key, extras), report)
        download(
            "Save the model",
            "anomalies-model.json",
            key,
            lambda: model_json(with_baseline(detection.model(rule), table, detection.flags(rule))),
        )


open_page("anomalies")
table, choices, seed = require_table("sensors"), current_choices(), current_settings().seed
top = st.container()
with st.container(border=True):
    left, right = st.columns([1, 2], gap="medium")
with left:
    known_good, normal = controls.situation(table, choices)
key = (table.digest, choices, known_good, normal, seed)
with top:
    detection = wait_for(
        "anomalies", key, partial(detect, table, choices, known_good, normal, seed), "Scoring the rows"
    )
with right:
    view = AnomalyView(detection, controls.threshold_rule(detection, key))
    st.caption(safe(f"Rows are judged on {listed(detection.features, 5)}. The Data page chooses the columns."))
st.session_state["anomalies"] = (detection, view.rule)

with top:
    answer(headline(view.summary))
for warning in view.summary["warnings"]:
    st.warning(safe(warning))
details.metrics(view.figures())
scores, places = st.columns(2, gap="large")
with scores:
    chart(*view.histogram())
    downloads(view, key)
with places:
    picture = st.container()
    axes = choose_axes(detection.recipe)
    with picture:
        chart(*view.map(axes))

st.subheader("A closer look", anchor=False)
views = {"The rows, and why": partial(details.rows, view, key)}
if detection.evaluation:
    views["Against the outcome"] = partial(details.performance, view, key)
if table.with_role("date"):
    views["Over time"] = partial(details.over_time, view)
views["Plain likelihood"] = partial(details.plain_likelihood, view, key)
choose_view(f"anomalies {list(views)}", views)
