"""How many groups are there, and how sure is that?"""

from dataclasses import replace

import pandas as pd
import streamlit as st

from gmm_core.data.phrases import percent
from gmm_core.present.blocks.curves import density_chart
from gmm_core.present.blocks.scatter import scatter
from gmm_core.present.segments.criteria import NO_CANDIDATES, criterion_chart, first_answer
from gmm_core.project import Project
from gmm_core.segments.describe.densities import column_densities
from gmm_core.segments.describe.projection import row_map
from gmm_core.segments.result import Segmentation
from pages.ui.candidates import candidates_table, criterion_curve, ratio_test
from pages.ui.navigation import link, open_page
from pages.ui.options import join_or_split, option_cards, settings_form
from pages.ui.segmentation import on_show, require_segmentation, search_with, stability_of
from pages.ui.state import current, require_project
from pages.ui.text import answer, safe
from pages.ui.visit import memo
from pages.ui.widgets import chart, choose_axes


def so_far(candidates: pd.DataFrame | None) -> None:
    """The best answer at hand, until the rows have their segments."""
    project = on_show(current())
    numeric = not project.has(project.recipe) or bool(project.get(project.recipe).numeric)
    if project.has(project.search):
        search = project.get(project.search)
        answer(search.headline)
        chart(criterion_chart(search.table, numeric=numeric))
    elif candidates is not None and (sentence := first_answer(candidates, numeric)):
        answer(sentence)
        note = "A bell is one rounded cloud of rows. " if numeric else ""
        note += "The search goes on, and then tests which borders are real. You can use the other pages meanwhile."
        chart(criterion_chart(candidates, numeric=numeric), note)
    else:  # the browser meanwhile loads the code that draws charts
        answer("The first fits are on their way.")
        chart(criterion_chart(NO_CANDIDATES, numeric=numeric))


def verdict(segmentation: Segmentation) -> None:
    search, model = segmentation.search, segmentation.model
    answer(search.headline)
    st.markdown(safe(search.reason))
    if segmentation.own_choice:
        st.info(f"{segmentation.own_choice} The other pages use that too.")
    if notes := [note.text for note in segmentation.warnings if note.warns and note.kind not in ("choice", "edit")]:
        st.warning(safe(" ".join(notes)))
    with st.container(horizontal=True, vertical_alignment="center"):
        if search.outside:
            st.button("Drop my range", on_click=search_with, args=(replace(search.settings, k=()),))
        link("segments", f"Next: see who is in each {model.noun}")
        if search.wild.any() or segmentation.assignment.untypical.any():
            link("anomalies", "Look at the far-out rows")


def picture(project: Project, segmentation: Segmentation) -> None:
    table, model = segmentation.table, segmentation.model
    columns = choose_axes(model.recipe)
    key = (project.fitted, columns)
    if len(columns) == 1:
        curves = memo("fit curves", key, lambda: column_densities(table, model, columns[0]))
        chart(density_chart(curves, columns[0], model.names, model.colours), curves.note)
    else:
        layout = memo("fit map", key, lambda: row_map(table, model.recipe, model, columns))
        outlines = f"Each outline holds about 90% of its {model.noun}. " if layout.outlines else ""
        chart(scatter(layout, segmentation.assignment.segment, model.names, model.colours), outlines + layout.note)


def sureness(project: Project, segmentation: Segmentation) -> None:
    st.subheader("How sure is that?", anchor=False)
    grades = stability_of(project)
    if grades is None:
        return
    model, weights = segmentation.model, memo("sizes", project.fitted, lambda: segmentation.counts)[1, 1:]
    same = f" It found {model.k} again in {grades.counts.count(model.k)} of them." if segmentation.automatic else ""
    st.markdown(
        f"These {model.noun}s are **{grades.grade}**. The whole search was run {grades.refits} more times, on rows "
        f"drawn anew from the file, to see how much of each comes back.{same}"
    )
    if project.plan.edits:
        st.caption("Those searches do not repeat your joins and splits, so a low grade means that they cut elsewhere.")
    lines = {
        model.noun.capitalize(): model.names,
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
    left, right = st.columns([3, 2], gap="large")
    with left:
        picture(project, chosen)
    with right:
        frame, criterion = criterion_curve(project, chosen)
    if chosen.model.k > 1 and chosen.separation.text:
        st.markdown(safe(chosen.separation.text))
    st.subheader("Your options", anchor=False)
    option_cards(chosen)
    join_or_split(chosen)
    stability_place = st.container()
    st.subheader("Every candidate", anchor=False)
    candidates_table(chosen, frame, criterion)
    ratio_test(project)
    if chosen.model.k > 1:
        with stability_place:
            sureness(project, chosen)
