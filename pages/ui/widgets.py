"""Controls and displays that several pages use."""

import hashlib
import re
from collections.abc import Callable, Hashable, Mapping
from pathlib import PurePath
from threading import Thread
from typing import Any

import streamlit as st
from streamlit.runtime import Runtime
from streamlit.runtime.scriptrunner import add_script_run_ctx, get_script_run_ctx

from gmm_core.data.prepare.recipe import Recipe
from pages.ui.state import widget_key

MIME = {".csv": "text/csv", ".json": "application/json", ".html": "text/html"}


def chart(drawing: Any, note: str = "") -> None:
    """Draw an Altair chart at full width, over a caption of our own words."""
    compact = drawing.copy(deep=False)
    compact.config = {"axis": {"titlePadding": 8, "labelPadding": 6}, "legend": {"offset": 16, "padding": 0}}
    compact.padding = {"left": 2, "right": 8, "top": 6, "bottom": 2}
    st.altair_chart(compact, width="stretch")
    if note:
        st.caption(note)


def download(label: str, name: str, key: Hashable, make: Callable[[], bytes | str], primary: bool = False) -> None:
    """A button that downloads `make()`, which runs on the click and without Streamlit.

    The `repr` of `key` must cover all that determines the content. Its digest goes into the file name, because
    Streamlit tells large downloads apart by little more than their names, across all visitors.
    """
    path = PurePath(re.sub(r"[^\w.-]+", "-", name))
    digest = hashlib.sha256(repr(key).encode()).hexdigest()[:12]
    file_name, mime, context = f"{path.stem}-{digest}{path.suffix}", MIME[path.suffix], get_script_run_ctx()

    def make_and_hold() -> bytes:
        # A file made on a click belongs to nobody, so any two runs of any visitor's page delete it, fetched or not.
        # Added in this visitor's name, it lasts until their own next run.
        made = make()
        content = made.encode() if isinstance(made, str) else made
        holder = Thread(target=Runtime.instance().media_file_mgr.add, args=(content, mime, "download", file_name, True))
        add_script_run_ctx(holder, context).start()
        holder.join()
        return content

    kind: Any = "primary" if primary else "secondary"
    st.download_button(label, make_and_hold, file_name=file_name, mime=mime, on_click="ignore", type=kind)


def choose_axes(recipe: Recipe) -> tuple[str, ...]:
    """The measures to draw the rows on, shared by all pages. None of them means the overview of all columns."""
    names = [measure.name for measure in recipe.measures]
    if len(names) <= 2:
        return tuple(names)
    key = widget_key(f"axes {hash(tuple(names))}")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        views = ["Overview", "Two columns"]
        view = st.segmented_control("View", views, default=views[0], required=True, key=key, persist_state="session")
        if view == views[0]:
            return ()
        across = st.selectbox("Across", names, key=f"{key} x", persist_state="session")
        up = st.selectbox("Up", names, index=1, key=f"{key} y", persist_state="session")
    return (across,) if across == up else (across, up)


def choose_view(name: str, views: Mapping[str, Callable[[], None]]) -> None:
    """A row of buttons, and under it the chosen view. Unlike a tab, the choice survives a change of page."""
    first = next(iter(views))
    view = st.segmented_control(
        "View",
        list(views),
        default=first,
        required=True,
        key=f"view {name}",
        persist_state="session",
        label_visibility="collapsed",
    )
    views[view or first]()
