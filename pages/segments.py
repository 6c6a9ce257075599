"""Who is in each segment, in words a stakeholder follows?"""

from functools import partial

import streamlit as st

from gmm_core.present.segments.view import SegmentView
from gmm_core.project import Project, segments
from gmm_core.saved.storage import model_json
from gmm_core.segments.membership import segment_columns
from gmm_core.segments.result import Segmentation
from pages.ui import segment_details as details
from pages.ui.downloads import download
from pages.ui.later import since_earlier, sql_download
from pages.ui.navigation import link, open_page
from pages.ui.rows import rows_downloads
from pages.ui.segmentation import require_segmentation, stability_of
from pages.ui.state import require
from pages.ui.text import answer, safe
from pages.ui.visit import memo
from pages.ui.widgets import chart, choose_view


def downloads(project: Project, chosen: Segmentation) -> None:
    added = partial(segment_columns, chosen.model, chosen.assignment)
    with st.container(horizontal=True):
        download("Download the report", "segments-report.html", partial(segments.report, project), primary=True)
        rows_downloads("Download the rows", "segments", chosen.table, chosen.model.recipe, added)
        download("Save the model", "segments-model.json", lambda _: model_json(project.get(project.segment_model)))


open_page("segments")
project, chosen = require_segmentation()
model, description = chosen.model, require(project, project.description, f"Profiling the {chosen.model.noun}s")
view = SegmentView(chosen.table, model, chosen.assignment, description, project.plan.total)
several = model.k > 1

answer(view.headline())
with st.container():
    grades = stability_of(project) if several else None
    st.caption(safe(" ".join(view.on_footing(grades) + view.notes() if grades else view.notes())))
    if warnings := memo("doubts", (project.fitted, bool(grades)), lambda: view.doubts(chosen.search, grades)):
        st.warning(safe(" ".join(warnings)))
if several:
    chart(view.overview())
    details.total_choice(view)
else:
    st.markdown(safe(f"{chosen.search.headline} {chosen.search.reason}"))
    link("choose_k", "Split the rows all the same, on Choose K")

details.cards(view, grades)
if several:
    link("choose_k", f"Join or split {model.noun}s, or change how many")
downloads(project, chosen)
sql_download(partial(project.get, project.segment_model), bool(project.roll_up))
since_earlier(project, chosen.table)

st.subheader("A closer look", anchor=False)
views = {
    "What sets them apart": partial(details.differences, view),
    "Map": partial(details.row_map, view, project.fitted),
    "Rules of thumb": partial(details.rules, view),
    "Members": partial(details.members, view),
    "Where would this one go?": partial(details.placement, view),
}
choose_view(
    "segments" if several else "segment", views if several else {name: views[name] for name in ("Map", "Members")}
)
