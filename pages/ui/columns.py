"""The controls that say what each column is for."""

from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from gmm_core.data.options import ROLES
from gmm_core.data.prepare.recipe import Recipe
from gmm_core.data.table import Table
from pages.ui.state import current_choices, load, widget_key


def roles_table(summaries: pd.DataFrame, uses: list[str]) -> None:
    """One line a column, in which the role can be changed."""
    # A refused change must not stay on show, so each change makes a new table.
    key = widget_key(f"roles {st.session_state.get('role changes', 0)}")
    names = list(summaries["Column"])

    def change() -> None:
        edits = {names[int(row)]: cells["Role"] for row, cells in st.session_state[key]["edited_rows"].items()}
        st.session_state["role changes"] = st.session_state.get("role changes", 0) + 1
        set_roles(edits)

    st.data_editor(
        summaries.assign(Use=uses),
        column_order=["Column", "Role", "Use", "Distribution", "Values", "Missing", "Why"],
        column_config={
            "Column": st.column_config.TextColumn(width=min(40 + 8 * max(map(len, names)), 260)),
            "Role": st.column_config.SelectboxColumn("Role", options=ROLES, required=True, width=100),
            "Distribution": st.column_config.BarChartColumn(y_min=0, width=110, color="blue"),
            "Values": st.column_config.TextColumn(width=190),
            "Missing": st.column_config.TextColumn(width=70, alignment="right"),
            "Why": st.column_config.TextColumn("Why this role"),
        },
        disabled=[name for name in [*summaries.columns, "Use"] if name != "Role"],
        hide_index=True,
        height=35 * (min(len(summaries), 14) + 1) + 3,
        key=key,
        on_change=change,
    )
    st.caption(
        "Double-click a role to change it. Measures make the segments; categories describe them, unless you add them."
    )


def set_roles(roles: dict[str, str]) -> None:
    """Read the file again with these columns in these roles."""
    source = st.session_state["source"]
    merged = dict(source.options.roles) | roles
    load(replace(source, options=replace(source.options, roles=tuple(merged.items()))))


def feature_controls(table: Table, recipe: Recipe | None) -> None:
    """The choice of features, logs, outcome and weight."""
    choices = current_choices()
    special = (choices.outcome, choices.weight)
    offered = [c.name for c in table.with_role("measure", "category") if c.name not in special]
    features = recipe.features if recipe else choices.columns or [c.name for c in table.with_role("measure")]
    key = widget_key("features")
    # An emptied box stays empty, so that the visitor can clear it and then pick a few.
    if st.session_state.get(key) != [] or choices.columns:
        st.session_state[key] = [name for name in features if name in offered]
    st.multiselect(
        "Columns that make the segments",
        offered,
        key=key,
        placeholder="Automatic: all the measures",
        on_change=lambda: _change(columns=tuple(name for name in offered if name in st.session_state[key])),
    )
    if recipe and recipe.measures:
        _log_choice(recipe)
    first, second = st.columns(2)
    varying = [column.name for column in table.columns if column.role in ("measure", "category")]
    hint = "Known labels or results, such as churn or faults. The fit never sees them; they describe and check it."
    _column_choice(first, "Outcome (optional)", "outcome", varying, hint)
    numeric = [column.name for column in table.columns if column.numbers is not None]
    _column_choice(
        second, "Row weight (optional)", "weight", numeric, "Whole numbers count rows. Any others are relative."
    )


def _column_choice(place: Any, label: str, field: str, names: list[str], hint: str) -> None:
    key, now = widget_key(field), getattr(current_choices(), field)
    st.session_state[key] = now
    place.selectbox(
        label,
        names if now is None or now in names else [now, *names],
        index=None,
        key=key,
        placeholder="None",
        help=hint,
        on_change=lambda: _change(**{field: st.session_state[key]}),
    )


def _log_choice(recipe: Recipe) -> None:
    key = widget_key("logs")
    logged = {measure.name for measure in recipe.measures if measure.logged}
    st.session_state[key] = [measure.name for measure in recipe.measures if measure.logged]

    def change() -> None:
        flipped = {name: name not in logged for name in logged.symmetric_difference(st.session_state[key])}
        _change(logs=tuple(sorted((dict(current_choices().logs) | flipped).items())))

    st.multiselect(
        "On a log scale",
        [measure.name for measure in recipe.measures],
        key=key,
        placeholder="None",
        help="A log keeps a few large amounts from making segments of their own. Results stay in the file's units.",
        on_change=change,
    )


def _change(**fields: Any) -> None:
    st.session_state["choices"] = replace(current_choices(), **fields)
