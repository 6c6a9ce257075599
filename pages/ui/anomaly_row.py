"""One row, or the incident that it is the peak of: its reason, its context, its cells, and its mark."""

from collections.abc import Hashable

import streamlit as st

from gmm_core.present.anomalies.view import AnomalyView
from pages.ui.state import change, current
from pages.ui.text import safe
from pages.ui.visit import memo
from pages.ui.widgets import chart

TITLES = {
    "column": "Column",
    "actual": "Actual",
    "expected": "Expected, given the others",
    "typical": "Typical of all rows",
    "at_fault": "At fault",
}


def show_row(view: AnomalyView, key: Hashable, row: int, place: str) -> None:
    detection, mark = view.detection, view.review.marked.get(row)
    heading, reason = memo("row", (key, row, view.threshold), lambda: view.introduction(row))
    st.markdown(f"**{safe(heading)}**")
    st.markdown(safe(f"{reason}."))
    with st.container(horizontal=True):
        for label, real in (("Real anomaly", True), ("False alarm", False)):
            marks = view.review.marks_for(row, None if mark is real else real)
            kind = "primary" if mark is real else "secondary"
            st.button(label, f"{place} {label}", on_click=_mark, args=(detection.table.n_rows, marks), type=kind)  # type: ignore[arg-type]
        if mark is not None:
            st.caption("Click it again to take the mark back.")
    if picture := memo("row picture", (key, row, view.threshold), lambda: view.in_context(row)):
        chart(*picture)
    frame = memo("breakdown", (key, row), lambda: detection.breakdown(row))
    if len(frame):
        surprise = st.column_config.ProgressColumn(
            "Surprise",
            help="How much less likely this value makes the row.",
            format="%.1f",
            min_value=0,
            max_value=max(float(frame["surprise"].max()), 5.0),
        )
        height = 35 * min(len(frame), 10) + 38
        st.dataframe(frame, hide_index=True, column_config={**TITLES, "surprise": surprise}, height=height)


def _mark(rows: int, marks: dict[int, bool | None]) -> None:
    change(marks=current().plan.marks.with_marks(rows, marks))
