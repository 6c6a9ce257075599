"""How many groups are there, and how sure is that?"""

import pandas as pd
import streamlit as st

from gmm_core.data.phrases import percent
from gmm_core.data.wording import counted
from gmm_core.present.criteria import criterion_chart
from gmm_core.present.curves import density_chart
from gmm_core.present.scatter import scatter
from gmm_core.project import Project
from gmm_core.segments.describe.densities import column_densities
from gmm_core.segments.describe.projection import row_map
from gmm_core.segments.result import Segmentation
from pages.ui.candidates import evidence, option_cards, settings_form, widen_button
from pages.ui.navigation import link, open_page
from pages.ui.segmentation import require_segmentation, stability_of
from pages.ui.state import require_project
from pages.ui.text import answer, safe
from pages.ui.visit import memo
from pages.ui.widgets import chart, choose_axes


def so_far(candidates: pd.DataFrame) -> None:
    chart(criterion_chart(candidates), "The results so far. You can use the other pages while the search goes on.")


def verdict(segmentation: Segmentation) -> None:
    search = segmentation.search
    answer(search.headline)
    st.markdown(safe(search.reason))
    for warning in search.warnings:
        st.warning(safe(warning))
    if segmentation.candidate != search.recommended:
        st.info(
            f"You chose a model with {counted(segmentation.candidate.k, 'segment')}. It is drawn below, "
            "and the other pages use it."
        )
    with st.container(horizontal=True, vertical_alignment="center"):
        if search.at_edge:
            widen_button()
        link("segments", "Next: see who is in each segment")
        if search.wild.any():
            link("anomalies", "Look at the far-out rows")


def picture(project: Project, segmentation: Segmentation) -> None:
    table, model = segmentation.table, segmentation.model
    columns = choose_axes(model.recipe)
    key = (project.fitted, columns)
    if len(columns) == 1:
        curves = memo("fit curves", key, lambda: column_densities(table, model, columns[0]))
        chart(density_chart(curves, columns[0], model.names, model.colours), curves.note)
    else:
        layout = memo("fit map", key, lambda: row_map(table, model.recipe, model.mixture, columns))
        outlines = "Each outline holds about 90% of its segment. " if layout.outlines else ""
        chart(scatter(layout, segmentation.assignment.segment, model.names, model.colours), outlines + layout.note)


def sureness(project: Project, segmentation: Segmentation) -> None:
    st.subheader("How sure is that?", anchor=False)
    grades = stability_of(project)
    if grades is None:
        return
    st.markdown(
        f"This segmentation is **{grades.grade}**. It was refitted {grades.refits} times on rows drawn "
        "anew from the file, "
        "to see how much of each segment comes back."
    )
    model, weights = segmentation.model, memo("sizes", project.fitted, lambda: segmentation.counts)[1, 1:]
    lines = {
        "Segment": model.names,
        "Share of rows": [percent(share) for share in weights / weights.sum()],
        "Likely range (95%)": [f"{percent(low)} to {percent(high)}" for low, high in grades.share_intervals],
        "Comes back": [percent(overlap) for overlap in grades.jaccard],
        "Grade": grades.segment_grades,
    }
    st.dataframe(pd.DataFrame(lines), hide_index=True, height="content")


open_page("choose_k")
require_project()
results = st.container()
with st.expander("Search settings"):
    settings_form()
with results:
    project, chosen = require_segmentation(so_far=so_far)
    verdict(chosen)
    picture(project, chosen)
    st.subheader("Your options", anchor=False)
    option_cards(chosen)
    stability_place = st.container()
    st.subheader("The evidence", anchor=False)
    evidence(project, chosen)
    if chosen.candidate.k > 1:
        with stability_place:
            sureness(project, chosen)
