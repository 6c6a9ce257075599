"""Does the mixture do better than k-means here, and on which rows?"""

import numpy as np
import streamlit as st

from gmm_core.data.phrases import percent
from gmm_core.data.wording import counted
from gmm_core.present.blocks.scatter import scatter
from gmm_core.present.segments.comparison import cluster_names, cross_table, verdict
from gmm_core.present.segments.view import numbered
from gmm_core.project import Project
from gmm_core.segments.choose.pool import TIERS
from gmm_core.segments.comparison import MOST_LABELS, Comparison, Known, differences_csv
from gmm_core.segments.describe.projection import row_map
from gmm_core.segments.model import SegmentModel
from gmm_core.segments.result import Segmentation
from pages.ui.downloads import download
from pages.ui.navigation import link, open_page
from pages.ui.segmentation import require_segmentation
from pages.ui.state import require
from pages.ui.tables import rows_table
from pages.ui.text import answer, safe
from pages.ui.visit import memo
from pages.ui.widgets import chart, choose_axes

SHOWN_ROWS = 200
ON_RAND = "The adjusted Rand index is 1 for the same grouping, and about 0 for unrelated ones."


def side_by_side(project: Project, chosen: Segmentation, comparison: Comparison) -> None:
    model, segment = chosen.model, chosen.assignment.segment
    columns = choose_axes(model.recipe)
    layout = memo("compare map", (project.fitted, columns), lambda: row_map(chosen.table, model.recipe, model, columns))
    marked = memo("differ", project.fitted, lambda: comparison.kmeans != segment)
    marked = marked if st.toggle("Ring the rows on which they differ", comparison.agreement > 0.9) else None
    height = 400 + 28 * len(model.names)
    sides = {"Mixture": (segment, model.names), "k-means": (comparison.kmeans, cluster_names(len(model.names)))}
    for column, (title, (labels, names)) in zip(st.columns(2), sides.items(), strict=True):
        with column:
            st.markdown(f"**{title}**")
            chart(scatter(layout, labels, names, model.colours, marked, "They differ", title == "Mixture", height, 1))
    st.caption(
        f"Both got the same rows, prepared alike. Each cluster has the colour of the {model.noun} that it is "
        f"matched to. k-means can only draw round clusters of similar spread; a mixture can stretch and tilt them. "
        f"{layout.note}"
    )


def against_labels(known: Known, model: SegmentModel) -> None:
    names, noun = model.names, model.noun
    st.subheader(safe(f"Against “{known.name}”, which neither saw"), anchor=False)
    methods = {"Mixture": (known.mixture, noun.capitalize()), "k-means": (known.kmeans, "Cluster")}
    for column, (title, (found, group)) in zip(st.columns(2, gap="large"), methods.items(), strict=True):
        with column:
            with st.container(horizontal=True):
                st.metric(f"{title}: matched accuracy", f"{found.accuracy:.1%}")
                st.metric(f"{title}: adjusted Rand index", f"{found.adjusted_rand:.2f}")
            numbers = model.numbers if title == "Mixture" else range(1, model.k + 1)
            across = (group, [str(numbers[j]) for j in found.order])
            chart(
                cross_table(
                    found.counts[:, found.order], found.matched[:, found.order], (known.name, known.labels), across
                )
            )
    uneven = (
        f" With {len(names)} {noun}s for {len(known.labels)} labels some stay unmatched, and their rows count as wrong."
    )
    key = "; ".join(f"{j} is “{name}”" for j, name in zip(model.numbers, names, strict=True))
    st.caption(
        "Matched accuracy pairs each label with one column in the best possible way (outlined), and counts the rows on "
        f"those pairs.{uneven * (len(names) != len(known.labels))} {ON_RAND} {noun.capitalize()} {safe(key)}."
    )


def against_each_other(chosen: Segmentation, comparison: Comparison) -> None:
    table, names, differ = chosen.table, chosen.model.names, comparison.differ
    st.subheader("Where they differ", anchor=False)
    with st.container(horizontal=True):
        st.metric("Agreement", f"{comparison.agreement:.1%}")
        st.metric("Adjusted Rand index between them", f"{comparison.adjusted_rand:.2f}", help=ON_RAND)
        st.metric("Rows on which they differ", f"{len(differ):,}")
    diagonal = np.eye(len(names), dtype=bool)
    chart(cross_table(comparison.overlap, diagonal, ("", names), ("", cluster_names(len(names)))))
    if not len(differ):
        return

    rows, model, segment = differ[:SHOWN_ROWS], chosen.model, chosen.assignment.segment
    said = {
        "Mixture says": [names[j] for j in segment[rows]],
        "Probability": [*map(percent, chosen.assignment.probabilities[rows].max(1))],
        "k-means says": np.take(cluster_names(len(names)), comparison.kmeans[rows]),
    }
    outcome = [comparison.known.name] if comparison.known else []
    shown = [*(column.name for column in table.with_role("id")[:1]), *outcome, *model.recipe.features[:30]]
    rows_table(numbered(table.frame(rows, shown), rows, said, added_first=True))
    st.caption(f"{len(rows):,} of {counted(len(differ), 'row')}, first those that the mixture is surest of.")
    download(
        "Download the rows on which they differ",
        "differences.csv",
        lambda _: differences_csv(table, model, chosen.assignment, comparison),
    )


open_page("compare")
project, chosen = require_segmentation("elongated")
outcome = chosen.choices.outcome
if len(chosen.model.names) == 1:
    answer("With one segment there is nothing to compare: k-means would put all the rows together too.")
    link("choose_k", "Choose two or more, on Choose K")
    st.stop()
comparison = require(project, project.comparison, "Comparing")
answer(verdict(comparison))
if chosen.partition.candidate.shape == TIERS:
    st.markdown(f"These {chosen.model.noun}s were themselves cut by k-means, so the two should differ little.")
if comparison.known is None:
    why = f"“{outcome}” is not a column of 2 to {MOST_LABELS} labels" if outcome else "No outcome column is chosen"
    st.markdown(safe(f"{why}, so this says how alike the two are, not which is right."))
    link("data", "Choose a column of known labels as the outcome")
side_by_side(project, chosen, comparison)
if comparison.known:
    against_labels(comparison.known, chosen.model)
against_each_other(chosen, comparison)
