"""Which rows are unlikely, why, and where should the threshold sit?"""

from functools import partial

import streamlit as st

from gmm_core.data.wording import listed
from gmm_core.present.anomalies.view import AnomalyView
from gmm_core.present.anomalies.words import headline
from gmm_core.project import Project, anomalies
from gmm_core.saved.storage import model_json
from pages.ui import anomaly_controls as controls
from pages.ui import anomaly_details as details
from pages.ui.anomaly_review import review
from pages.ui.downloads import download
from pages.ui.navigation import open_page
from pages.ui.rows import rows_downloads
from pages.ui.state import require, require_project
from pages.ui.text import answer, safe
from pages.ui.widgets import chart, choose_axes, choose_view


def downloads(project: Project, view: AnomalyView) -> None:
    detection, added = view.detection, partial(anomalies.columns, project)
    with st.container(horizontal=True):
        rows_downloads("Download the rows", "anomalies", detection.table, detection.recipe, added, primary=True)
        download("Download the report", "anomalies-report.html", partial(anomalies.report, project))
        download("Save the model", "anomalies-model.json", lambda _: model_json(project.get(project.anomaly_model)))


open_page("anomalies")
project, table = require_project("sensors")
top, key = st.container(), project.detection
with st.container(border=True):
    left, right = st.columns([1, 2], gap="medium")
with left:
    controls.situation(project, table)
controls.context(project, table)
with top:
    detection = require(project, project.detection, "Scoring the rows")
with right:
    view = AnomalyView(detection, controls.rule_in_use(project), project.get(project.marks))
    controls.threshold(view)
    watched = [name for name in view.summary["watched"] if name not in detection.features]
    also = f", and watched for plain errors in {listed(watched, 5)}" if watched else ""
    st.caption(safe(f"Rows are judged on {listed(detection.features, 5)}{also}. The Data page chooses the columns."))

with top:
    answer(headline(view.summary))
    controls.undo_context(project, view)
for warning in view.summary["warnings"]:
    st.warning(safe(warning))
details.metrics(view.figures())
if detection.setting.series:
    details.timeline(view, key)
scores, places = st.columns(2, gap="large")
with scores:
    chart(*view.histogram())
    downloads(project, view)
with places:
    picture = st.container()
    axes = choose_axes(detection.recipe)
    with picture:
        chart(*view.map(axes))

st.subheader("A closer look", anchor=False)
views = {f"The {view.unit}s, and why": partial(details.rows, view, key), "Tune by review": partial(review, view, key)}
if detection.evaluation:
    views["Against the outcome"] = partial(details.performance, view, key)
if table.with_role("date"):
    views["Over time"] = partial(details.over_time, view)
views["Plain likelihood"] = partial(details.plain_likelihood, view, key)
choose_view(f"anomalies {list(views)}", views)
