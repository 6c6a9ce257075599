"""The controls that say what each column is for."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from gmm_core.data.options import ROLES
from gmm_core.data.prepare.recipe import Recipe
from gmm_core.data.table import Table
from pages.ui.state import bound, change, current, keep, load, widget_key


def roles_table(summaries: pd.DataFrame, uses: list[str]) -> None:
    """One line a column, the doubtful ones first, in which the role can be changed."""
    # A refused change must not stay on show, so each change makes a new table.
    key = widget_key(f"roles {st.session_state.get('role changes', 0)}")
    summaries = summaries.assign(Use=uses).sort_values("Doubtful", ascending=False, kind="stable", ignore_index=True)
    summaries["Why"] = summaries["Why"].mask(summaries["Doubtful"], "to check: " + summaries["Why"])
    names, asked = list(summaries["Column"]), ["Question"] if summaries["Question"].any() else []

    def edited() -> None:
        edits = {names[int(row)]: cells["Role"] for row, cells in st.session_state[key]["edited_rows"].items()}
        st.session_state["role changes"] = st.session_state.get("role changes", 0) + 1
        set_roles(edits)

    st.data_editor(
        summaries,
        column_order=["Column", "Role", "Use", *asked, "Distribution", "Values", "Missing", "Why"],
        column_config={
            "Column": st.column_config.TextColumn(width=min(40 + 8 * max(map(len, names)), 260)),
            "Role": st.column_config.SelectboxColumn("Role", options=ROLES, required=True, width=100),
            "Use": st.column_config.TextColumn(width=100),
            "Distribution": st.column_config.BarChartColumn(y_min=0, width=110, color="blue"),
            "Question": st.column_config.TextColumn(width=260),
            "Values": st.column_config.TextColumn(width=190),
            "Missing": st.column_config.TextColumn(width=70, alignment="right"),
            "Why": st.column_config.TextColumn("Why this role"),
        },
        disabled=[name for name in summaries.columns if name != "Role"],
        hide_index=True,
        height=35 * (min(len(summaries), 14) + 1) + 3,
        key=key,
        on_change=edited,
    )
    st.caption("Double-click a role to change it. Measures and categories are fitted, unless you leave them out above.")


def set_roles(roles: dict[str, str]) -> None:
    """Read the file again with these columns in these roles."""
    project = current()
    load(project.changed(roles=tuple(sorted((dict(project.plan.options.roles) | roles).items()))))


def feature_controls(table: Table, recipe: Recipe | None) -> None:
    """The choice of features, logs, outcome and weight."""
    choices = current().plan.features
    _feature_choice(table, recipe)
    if recipe and recipe.measures:
        logged = [measure.name for measure in recipe.measures if measure.logged]
        st.multiselect(
            "On a log scale",
            [measure.name for measure in recipe.measures],
            placeholder="None",
            help="A log keeps a few large amounts from making segments of their own. Results stay in the file's units.",
            **bound("logs", logged, partial(_set_logs, logged)),
        )
    first, second, third = st.columns(3)
    varying = [column.name for column in table.with_role("measure", "category")]
    hint = "Known labels or results, such as churn or faults. The fit never sees them; they describe and check it."
    column_choice(first, "Outcome (optional)", "outcome", choices.outcome, varying, hint, _set_outcome)
    numeric = [column.name for column in table.columns if column.numbers is not None]
    hint = "How much each row stands for, as in a survey. Only the ratios matter, and they add no evidence."
    column_choice(second, "Sampling weight (optional)", "weight", choices.weight, numeric, hint)
    hint = "How many times each row occurs, in a file that lists equal rows once."
    column_choice(third, "Row count (optional)", "count", choices.count, numeric, hint)


def column_choice(
    place: Any,
    label: str,
    field: str,
    now: str | None,
    names: list[str],
    hint: str,
    apply: Callable[[str | None], None] | None = None,
) -> None:
    """A choice of one column or none, for a field of the plan."""
    options = names if now is None or now in names else [now, *names]
    place.selectbox(label, options, index=None, placeholder="None", help=hint, **bound(field, now, apply))


def _feature_choice(table: Table, recipe: Recipe | None) -> None:
    plan = current().plan
    choices = plan.features
    offered = [c.name for c in table.with_role("measure", "category") if c.name not in choices.special]
    wanted = [*plan.include, *(c.name for c in table.with_role("measure", "category") if c.name not in choices.exclude)]
    used = [name for name in offered if name in (recipe.features if recipe else wanted)]
    # An emptied box stays empty, so that the visitor can clear it and then pick a few.
    emptied = st.session_state.get(widget_key("features")) == [] and not (plan.include or choices.exclude)
    st.multiselect(
        "Columns that make the segments",
        offered,
        placeholder="Automatic",
        **bound("features", [] if emptied else used, partial(_set_features, used)),
    )


def _set_features(used: list[str], picked: list[str]) -> None:
    """Record what was added and removed, and not the whole list, so that the other columns follow their roles."""
    plan, added, removed = current().plan, set(picked) - set(used), set(used) - set(picked)
    include, exclude = (set(plan.include) | added) - removed, (set(plan.features.exclude) | removed) - added
    if not picked:
        include = exclude = set()
    change(include=tuple(sorted(include)), exclude=tuple(sorted(exclude)))


def _set_logs(logged: list[str], picked: list[str]) -> None:
    flipped = {name: name in picked for name in set(logged) ^ set(picked)}
    change(logs=tuple(sorted((dict(current().plan.features.logs) | flipped).items())))


def _set_outcome(name: str | None) -> None:
    keep(replace(current(), plan=current().plan.with_outcome(name)))
