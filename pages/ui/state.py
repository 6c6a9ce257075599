"""The visitor's table and choices. Setting one clears what was computed from it."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import streamlit as st

from gmm_core.data.examples import EXAMPLES
from gmm_core.data.options import AUTOMATIC, ReadOptions
from gmm_core.data.prepare.recipe import Choices, Recipe, learn_recipe
from gmm_core.data.read.tables import read_table, table_from_frame
from gmm_core.data.read.workbook import sheet_names
from gmm_core.data.table import Table
from gmm_core.errors import InputError
from pages.ui.jobs import background
from pages.ui.navigation import link
from pages.ui.visit import Job, give_back_memory, memo, visit


@dataclass(frozen=True)
class Source:
    """An upload or an example, and the options to read it with."""

    name: str
    digest: str
    read: Callable[[ReadOptions], Table]
    sheets: Callable[[], tuple[str, ...]] = tuple
    options: ReadOptions = AUTOMATIC
    outcome: str | None = None
    generated: bool = False


def upload_source(content: bytes, name: str) -> Source:
    digest = hashlib.sha256(content).hexdigest()
    return Source(name, digest, partial(read_table, content, name), partial(sheet_names, content))


def load_example(key: str) -> None:
    example = EXAMPLES[key]
    name = f"{example.title} (generated)"
    load(Source(name, key, partial(table_from_frame, example.frame(), name), outcome=example.outcome, generated=True))


def load(source: Source) -> None:
    """Queue a source to be read. It takes the place of the loaded table only if the reading succeeds."""
    st.session_state["incoming"] = source
    st.session_state.pop("refused", None)


def take_in() -> None:
    """Read the queued source, if any. The page ends here while that lasts."""
    source = st.session_state.get("incoming")
    if source is None:
        return

    def read(_: Job) -> Table | str:
        try:
            return source.read(source.options)
        except InputError as error:
            return str(error)

    jobs, key = visit().jobs, (source.name, source.digest, source.options)
    if not ("reading" in jobs and jobs["reading"].key == key and jobs["reading"].cancelled):
        result = background("reading", key, read, "Reading the file")
        if isinstance(result, str):
            st.session_state["refused"] = (source, result)
        elif result is not None:
            _adopt(source, result)
        elif jobs["reading"].error is None:
            st.stop()
        else:
            st.session_state["refused"] = (source, "It could not be read, and the server's log says why.")
    del st.session_state["incoming"]
    jobs.pop("reading", None)
    st.rerun()


def _adopt(source: Source, table: Table) -> None:
    old, old_table = st.session_state.get("source"), current_table()
    same_file = old is not None and old.digest == source.digest
    choices = _still_valid(current_choices(), table) if same_file else Choices(outcome=source.outcome)
    if old_table is None or old_table.digest != table.digest:
        visit().forget()
        give_back_memory()
        st.session_state.pop("anomalies", None)
        if not (same_file and old_table is not None and old_table.names == table.names):
            for name in ("settings", "candidate", "models"):
                st.session_state.pop(name, None)
    for name in ("source", "table"):
        st.session_state.pop(name, None)  # Streamlit keeps an overwritten value until the next click.
    st.session_state.update(source=source, table=table, choices=choices)


def _still_valid(choices: Choices, table: Table) -> Choices:
    """The choices that name columns which the table, read anew, still has."""
    names, usable = set(table.names), {column.name for column in table.with_role("measure", "category")}
    return replace(
        choices,
        columns=tuple(name for name in choices.columns if name in usable),
        exclude=tuple(name for name in choices.exclude if name in names),
        outcome=choices.outcome if choices.outcome in names else None,
        weight=choices.weight if choices.weight in names else None,
        logs=tuple(pair for pair in choices.logs if pair[0] in names),
    )


def current_table() -> Table | None:
    return st.session_state.get("table")


def current_choices() -> Choices:
    return st.session_state.get("choices", Choices())


def current_recipe() -> Recipe:
    """The features that the choices give on the loaded table. Raises if it cannot be fitted."""
    table, choices = st.session_state["table"], current_choices()
    return memo("recipe", choices, lambda: learn_recipe(table, choices))


def require_table(example: str = "customers") -> Table:
    """The visitor's table. Without one, the page ends with what to do next and offers `example`."""
    take_in()
    table = current_table()
    if table is None:
        with st.container(border=True):
            st.markdown("**No data yet.** Load a file on the Data page, or look around with a generated example.")
            with st.container(horizontal=True, vertical_alignment="center"):
                label = f"Try the example: {EXAMPLES[example].title}"
                st.button(label, type="primary", on_click=load_example, args=(example,))
                link("data", "Load my own file")
        st.stop()
    return table


def widget_key(name: str) -> str:
    """A key for a widget whose options depend on the table, so that another table resets it."""
    table = current_table()
    return f"{name} {table.digest[:16] if table else ''}"
