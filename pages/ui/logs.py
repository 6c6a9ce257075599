"""The offer to turn a log into one row for each customer."""

from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from gmm_core.data.parts.source import Source
from gmm_core.data.prepare.rollup import PerChoices, RollUp, day_columns, plan_roll_up, roll_up, row_noun, suggest_per
from gmm_core.data.table import Table
from gmm_core.data.wording import counted
from gmm_core.errors import InputError
from gmm_core.project import Project
from pages.ui.state import current, load
from pages.ui.tables import rows_table
from pages.ui.text import safe
from pages.ui.visit import memo

PREVIEW_ROWS = 5


def log_offer(project: Project) -> None:
    """In plain sight for a file that looks like a log, and folded away for one that is summed up or might be one."""
    source, asked = project.get(project.read), project.plan.rolling
    if asked.per:
        with st.expander("Change how the log is summed up"):
            _controls(project, source, asked)
    elif per := memo("suggested per", project.read, lambda: suggest_per(source.table) or ""):
        with st.container(border=True):
            st.markdown(
                f"**This looks like a log.** {safe(per)} repeats beside a date. To segment customers rather than "
                "lines, first sum up each one's lines: how lately, how often and how much they bought."
            )
            _controls(project, source, PerChoices(per))
    elif day_columns(source.table):
        with st.expander("Is this a log, with several lines for each customer?"):
            _controls(project, source, asked)


def log_uses(log: Table, plan: RollUp) -> list[str]:
    """What each column of the log is used for."""
    parts = {plan.per: "who", plan.date: "when", plan.order: "the order", plan.mix: "the mix"}
    uses = dict.fromkeys(plan.carried, "carried over") | dict.fromkeys(plan.amount, "the amount") | parts
    return [uses.get(name, "not used") for name in log.names]


def _controls(project: Project, source: Source, asked: PerChoices) -> None:
    log, prefix = source.table, f"{hash((project.read, asked))}"
    grid = st.grid(3, min_column_width=190)

    def column(label: str, names: list[str], now: str | None, empty: str, hint: str | None = None) -> Any:
        names = names if not now or now in names else [now, *names]
        index = names.index(now) if now else None
        return grid.selectbox(label, names, index, placeholder=empty, help=hint, key=f"log {label} {prefix}")

    labels = [c.name for c in log.columns if c.role not in ("date", "constant")]
    if not (per := column("Customer", labels, asked.per, "Choose a column")):
        return
    guessed = memo("guessed roll-up", (project.read, asked, per), lambda: _guessed(log, asked, per))
    prefix += per
    date = column("Date", [c.name for c in day_columns(log)], guessed.date, "None")
    order = column("Order", labels, guessed.order, "Same date and time", "What the lines of one order share.")
    numeric = dict.fromkeys([*(c.name for c in log.columns if c.numbers is not None), *guessed.amount])
    hint = "One column, or two that are multiplied: quantity and price. A negative amount is a return."
    amount = grid.multiselect(
        "Amount",
        list(numeric),
        guessed.amount,
        max_selections=2,
        placeholder="None",
        help=hint,
        key=f"log sum {prefix}",
    )
    hint = "Adds each customer's share of spending on each value of a category."
    mix = column("Mix (optional)", [c.name for c in log.with_role("category")], guessed.mix, "None", hint)
    hint = "The day that recency counts from. Later lines are left out. Empty means the log's last day."
    shown: dict[str, Any] = {"help": hint, "disabled": not date, "key": f"log day {prefix}"}
    as_of: object
    if date and log[date].dates is None:
        as_of = grid.text_input("As of day number (optional)", asked.as_of, **shown)
    else:
        as_of = grid.date_input("As of (optional)", asked.as_of, "1900-01-01", "2200-01-01", **shown)
    draft = PerChoices(per, tuple(amount), str(as_of) if as_of and date else None, date or "", order or "", mix)
    preview = memo("log preview", (project.read, draft), lambda: _preview(source, draft))
    if isinstance(preview, str):
        st.error(safe(preview))
    else:
        st.caption(preview[0])
        rows_table(preview[1])
    with st.container(horizontal=True):
        st.button(
            "Apply" if project.plan.rolling.per else "Use one row for each customer",
            type="primary",
            disabled=isinstance(preview, str),
            on_click=_apply,
            args=(draft,),
        )
        if project.plan.rolling.per:
            st.button("Use the lines as they are", on_click=_apply, args=(PerChoices(),))


def _guessed(log: Table, asked: PerChoices, per: str) -> RollUp:
    return plan_roll_up(log, asked if per == asked.per else replace(PerChoices(per), mix=asked.mix))


def _preview(source: Source, draft: PerChoices) -> tuple[str, pd.DataFrame] | str:
    """A caption and the first rows, or why there are none."""
    try:
        table = roll_up(source, plan_roll_up(source.table, draft), draft.as_of)
    except InputError as error:
        return str(error)
    caption = f"{counted(source.n_rows, 'line')} become {counted(table.n_rows, row_noun(table))}, such as these:"
    return caption, table.frame(slice(PREVIEW_ROWS))


def _apply(rolling: PerChoices) -> None:
    load(current().changed(rolling=rolling))
