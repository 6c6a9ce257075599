"""The cards and the closer looks of the Segments page."""

from collections.abc import Hashable
from functools import partial

import numpy as np
import streamlit as st

from gmm_core.data.phrases import percent
from gmm_core.data.wording import quoted
from gmm_core.errors import InputError
from gmm_core.present.blocks import report
from gmm_core.present.segments.charts import bars
from gmm_core.present.segments.view import SegmentView
from gmm_core.segments.describe.naming import LONGEST_NAME
from gmm_core.segments.membership import place
from gmm_core.segments.stability import Stability
from pages.ui.segmentation import on_show
from pages.ui.state import bound, change, current, widget_key
from pages.ui.tables import blocks
from pages.ui.text import input_errors, label, safe
from pages.ui.visit import memo
from pages.ui.widgets import chart, choose_axes

FIELDS_AT_ONCE = 8


def cards(view: SegmentView, grades: Stability | None) -> None:
    k = len(view.model.names)
    grid = st.grid(4 if k in (4, 7, 8) else 3, min_column_width=215)
    for j, name in enumerate(view.model.names):
        with grid.container(border=True, height="stretch", vertical_alignment="distribute"):
            blocks(view.card(j, grades))
            with st.popover("Rename", type="tertiary", key=f"rename {j}"):
                control = bound(f"name {j}", name, partial(_rename, j))
                st.text_input(f"Name of {view.model.noun} {view.model.numbers[j]}", max_chars=LONGEST_NAME, **control)
            if refusal := st.session_state.pop(f"name {j} refused", None):
                st.error(safe(refusal))


def _rename(j: int, name: str) -> None:
    try:
        change(names=on_show(current()).renamed(j, name).plan.names)
    except InputError as error:
        st.session_state[f"name {j} refused"] = str(error)


def differences(view: SegmentView) -> None:
    pictures = view.differences()
    for drawing, caption in pictures:
        chart(drawing, safe(caption))
    if not pictures:
        st.caption(f"No column's typical value differs between the {view.model.noun}s.")


def total_choice(view: SegmentView) -> None:
    """The choice of the column whose total is shared out."""
    names = [column.name for column in view.table.with_role("measure") if np.nansum(column.as_numbers()) > 0]
    if names:
        now = view.total.name if view.total else None
        control = bound("total", now, lambda name: change(total=name or ""))
        words = f"Each {view.model.noun}'s share of the total of"
        st.selectbox(words, names, index=None, placeholder="No column", width=320, **control)


def row_map(view: SegmentView, key: Hashable) -> None:
    columns = choose_axes(view.model.recipe)
    chart(*view.map(memo("segment map", (key, columns), lambda: view.layout(columns))))
    if len(view.model.names) > 1:
        st.caption(f"{view.on_uncertain()} {view.on_probability()}")


def rules(view: SegmentView) -> None:
    blocks(report.table(view.rules()))
    st.caption(view.on_rules())


def members(view: SegmentView) -> None:
    names, description = view.model.names, view.description
    j = names.index(st.selectbox(view.model.noun.capitalize(), names, width=420))
    st.markdown(f"**Typical members**, nearest to the {view.model.noun}'s typical values")
    blocks(report.table(view.members(description.typical[j])))
    if len(description.borderline[j]):
        st.markdown("**Borderline members**, which nearly went elsewhere")
        blocks(report.table(view.members(description.borderline[j], runner_up=True)))
    else:
        st.markdown(f"This {view.model.noun} has no borderline members.")
    if len(description.untypical[j]):
        st.markdown("**Untypical members**, the farthest first")
        blocks(report.table(view.members(description.untypical[j])))
        st.caption(view.on_untypical())
    st.caption(view.on_probability())


def placement(view: SegmentView) -> None:
    """Fields for the features, the most telling first, and the probabilities for whichever are filled in."""
    model, values = view.model, dict[str, float | str | None]()
    measures = {m.name: m for m in view.description.profile.telling() if m.name in model.recipe.features}
    levels = {c.name: c.levels for c in model.recipe.categories}
    names = [*measures, *levels]
    left, right = st.columns(2, gap="large")
    left.markdown("Enter what you know about a customer or any other row, and leave the rest empty.")
    if names[FIELDS_AT_ONCE:]:
        key = widget_key(f"place {hash(tuple(names))}")
        names = left.multiselect("Columns", names, names[:FIELDS_AT_ONCE], key=key, persist_state="session")
    grid = left.grid(2, min_column_width=150)
    for name in names:
        key = widget_key(f"value of {name}")
        if name in measures:
            hint = f"typically {measures[name].said(measures[name].overall)}"
            values[name] = grid.number_input(
                label(name), value=None, format="%g", placeholder=hint, key=key, persist_state="session"
            )
        else:
            values[name] = grid.selectbox(
                label(name), levels[name], None, placeholder="not known", key=key, persist_state="session"
            )
    with right, input_errors():
        placed = place(model, values)
        if placed and placed.untypical[0]:
            nearest = safe(model.names[placed.segment[0]])
            st.markdown(f"**Untypical.** It is far from every {model.noun}, and nearest to **{nearest}**.")
            return
        if placed is None:
            st.markdown(f"**With nothing known**, the chances are just the {model.noun}s' sizes.")
            probabilities = view.description.profile.shares
        else:
            probabilities = placed.probabilities[0]
            st.markdown(f"Most likely: **{safe(model.names[int(probabilities.argmax())])}**")
        chart(
            bars(model.names, model.colours, probabilities, [*map(percent, probabilities)], "Probability"),
            view.on_probability(),
        )
        if far := [name for name, v in values.items() if isinstance(v, float) and not measures[name].covers(v)]:
            st.warning(safe(f"Outside the file's range: {quoted(far)}. It may be that no {model.noun} really fits."))
