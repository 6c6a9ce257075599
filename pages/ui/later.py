"""Carrying a model on: to a refit on later rows, to the moves between two months, and into a database."""

from collections.abc import Callable
from dataclasses import replace
from datetime import date

import streamlit as st

from gmm_core.data.table import Table
from gmm_core.present.later.moves import ON_FLOWS, ON_TABLE, flow_chart, move_table
from gmm_core.progress import Progress
from gmm_core.project import Project
from gmm_core.project.files import Upload
from gmm_core.saved.moves import Moves
from gmm_core.saved.scoring import SavedModel
from gmm_core.saved.sql import DIALECTS
from pages.ui.downloads import download
from pages.ui.loading import uploader
from pages.ui.navigation import link
from pages.ui.state import bound, change, current, keep, result
from pages.ui.text import safe
from pages.ui.widgets import chart

ON_IDENTIFIER = "The column that has the same value for the same customer in both files."


def since_earlier(project: Project, table: Table) -> None:
    """What has changed since the model that the project carries on, if there is one."""
    succession = project.get(project.succession)
    if succession is None:
        link("score", "Next month: score a new file, or fit again")
        return
    st.subheader("Since the earlier fit", anchor=False)
    st.markdown(safe(succession))
    if project.compares and (moves := result(project, project.moves, "Finding who moved")):
        show_moves(moves)
    with st.expander("The earlier rows" if project.compares else "See who moved where"):
        if project.earlier:
            st.caption(f"In use: **{safe(project.earlier.name)}**")
            st.button("Remove the earlier rows", on_click=_drop_earlier)
        uploader("Upload the file that the earlier model was for", "earlier", _take_earlier)
        if project.roll_up and not project.get(project.roll_up).numbered_days:
            day = project.plan.earlier_as_of
            hint = "With no earlier file, this log's own lines up to that day are the earlier rows."
            shown = bound("earlier day", date.fromisoformat(day[:10]) if day else None, _set_day)
            st.date_input("The earlier log counts up to", None, date.min, date.max, help=hint, width=260, **shown)
        elif not project.roll_up:
            shown = bound("id", project.plan.id)
            st.selectbox("Identifier", table.names, None, placeholder="Automatic", help=ON_IDENTIFIER, **shown)


def _take_earlier(content: bytes, name: str) -> None:
    keep(replace(current(), earlier=Upload.of(content, name)))


def _drop_earlier() -> None:
    keep(replace(current(), earlier=None).changed(earlier_as_of=None, id=None))


def _set_day(day: date | None) -> None:
    change(earlier_as_of=day.isoformat() if day else None)


def show_moves(moves: Moves) -> None:
    st.markdown(safe(moves))
    chart(flow_chart(moves), ON_FLOWS)
    chart(move_table(moves), ON_TABLE)
    download("Download who moved", "moves.csv", lambda _: moves.csv())


def sql_download(make: Callable[[Progress], SavedModel], of_log: bool) -> None:
    """The query for the model that `make` gives, which may be of a log."""
    with st.expander("Do the same in a database"):
        st.caption("One SELECT that gives each row of a table the same number and name as it gets here.")
        from_log = of_log and st.checkbox("The table is the log itself", True, "sql log", persist_state="session")
        with st.container(horizontal=True, vertical_alignment="bottom"):
            table = st.text_input("Table", "my_table", key="sql table", persist_state="session", width=260)
            names = {label: name for name, label in DIALECTS.items()}
            dialect = names[
                st.selectbox("Database", list(names), key="sql dialect", persist_state="session", width=200)
            ]
            download("Download the SQL", "segments.sql", lambda progress: make(progress).sql(table, dialect, from_log))
