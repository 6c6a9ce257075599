"""What stands under the menu: the file in use, and the means to save the work or to have it forgotten."""

from pathlib import PurePath

import streamlit as st

from gmm_core.project.storage import SUFFIX, project_bytes
from pages.ui.downloads import download
from pages.ui.text import safe
from pages.ui.visit import KEEP_MINUTES, visit


def work_in_hand() -> None:
    project = visit().project
    if project:
        table = project.get(project.table) if project.has(project.table) else None
        size = f"  \nRows: {table.n_rows:,} · Columns: {len(table.columns):,}" if table else ""
        st.caption(f"**{safe(project.file.name)}**{size}")
        download("Save project", f"{PurePath(project.file.name).stem[:80]}{SUFFIX}", lambda _: project_bytes(project))
    if project or visit().kept:
        with st.popover("Forget my work", type="tertiary"):
            st.markdown(
                f"Your files and choices are kept for this tab alone, until {KEEP_MINUTES:g} minutes after it was last "
                "open. Forgetting them cannot be undone."
            )
            st.button("Forget it now", type="primary", on_click=_forget)


def _forget() -> None:
    visit().forget()
    for key in set(st.session_state) - {"visit", "secret", "navigated"}:
        del st.session_state[key]
