"""Controls and displays that several pages use."""

from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st

from gmm_core.data.prepare.recipe import Recipe
from gmm_core.present.blocks.grids import Html
from gmm_core.present.blocks.vega import picture
from pages.ui.state import widget_key
from pages.ui.tables import blocks


def chart(drawing: Any, note: str = "") -> None:
    """Draw an Altair chart, or one made of HTML, at full width over a caption of our own words."""
    if isinstance(drawing, str):
        blocks(Html(drawing))
    else:
        drawn = picture(drawing)
        with st.container(gap=None):
            if drawn.above:
                blocks(drawn.above)
            st.vega_lite_chart(drawn.spec, width="stretch")
            if drawn.below:
                blocks(drawn.below)
    if note:
        st.caption(note)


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
