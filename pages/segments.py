"""Who is in each group, in words a stakeholder follows?"""

from functools import partial

import streamlit as st

from gmm_core.data.write.export import rows_csv
from gmm_core.present.segment_report import segment_report
from gmm_core.present.segment_view import SegmentView, doubts, on_stability
from gmm_core.saved.scoring import with_baseline
from gmm_core.saved.storage import model_json
from gmm_core.segments.describe.description import describe
from gmm_core.segments.membership import segment_columns
from gmm_core.segments.stability import Stability
from pages.ui import segment_details as details
from pages.ui.jobs import wait_for
from pages.ui.navigation import link, open_page
from pages.ui.segmentation import Segmentation, require_segmentation, stability_of
from pages.ui.text import answer, safe
from pages.ui.widgets import chart, choose_view, download


def downloads(chosen: Segmentation, view: SegmentView, grades: Stability | None) -> None:
    table, model = chosen.table, chosen.model
    key = (chosen.key, table.name, model.names, model.colours)
    report = partial(segment_report, table, chosen.choices, chosen.search, model, grades, view.description)
    with st.container(horizontal=True):
        download("Download the report", "segments-report.html", (key, grades is None), report, primary=True)
        download(
            "Download the rows", "segments.csv", key, lambda: rows_csv(table, segment_columns(model, chosen.assignment))
        )
        download("Save the model", "segments-model.json", key, lambda: model_json(with_baseline(model, table)))


open_page("segments")
chosen = require_segmentation()
table, model, assignment = chosen.table, chosen.model, chosen.assignment
work = partial(describe, table, model, assignment, chosen.choices.outcome)
view = SegmentView(table, model, assignment, wait_for("description", chosen.key, work, "Profiling the segments"))
several = len(model.names) > 1

answer(view.headline())
with st.container():
    grades = stability_of(chosen) if several else None
    st.caption(safe(" ".join([on_stability(grades)] * bool(grades) + view.notes())))
    if warnings := doubts(chosen.search, len(model.names), grades):
        st.warning(" ".join(warnings))
if several:
    overview = view.overview()
    for column, bars in zip(st.columns(2, gap="large"), overview, strict=False):
        with column:
            chart(bars)
else:
    st.markdown(safe(f"{chosen.search.headline} {chosen.search.reason}"))
    link("choose_k", "Split the rows all the same, on Choose K")

details.cards(view, grades, chosen.key)
downloads(chosen, view, grades)

st.subheader("A closer look", anchor=False)
views = {
    "What sets them apart": partial(details.differences, view),
    "Map": partial(details.row_map, view, chosen.key),
    "Rules of thumb": partial(details.rules, view),
    "Members": partial(details.members, view),
    "Where would this one go?": partial(details.placement, view),
}
choose_view(
    "segments" if several else "segment", views if several else {name: views[name] for name in ("Map", "Members")}
)
