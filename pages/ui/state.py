"""The visitor's table and choices. Setting one clears what was computed from it."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import streamlit as st

from gmm_core.data.examples import EXAMPLES
from gmm_core.data.read import ReadOptions, read_table, table_from_frame
from gmm_core.data.recipe import Choices
from gmm_core.data.table import Table
from pages.ui.navigation import link
from pages.ui.text import safe
from pages.ui.visit import visit


@dataclass(frozen=True)
class Source:
    """An upload or an example, which can be read again with other options."""

    digest: str
    read: Callable[[ReadOptions], Table]
    generated: bool = False


def load_upload(content: bytes, name: str) -> None:
    """Make a file the visitor's table. Bad input raises, and leaves the loaded table as it is."""
    source = Source(hashlib.sha256(content).hexdigest(), partial(read_table, content, name))
    _load(source, source.read(ReadOptions()), Choices())


def load_example(name: str) -> None:
    """Make a generated example the visitor's table."""
    example = EXAMPLES[name]
    table = example.table()
    source = Source(table.digest, partial(table_from_frame, table.frame(), table.name), generated=True)
    _load(source, table, Choices(outcome=example.outcome))


def _load(source: Source, table: Table, choices: Choices) -> None:
    visit().forget()
    for name in ("settings", "candidate", "models"):
        st.session_state.pop(name, None)
    st.session_state.update(source=source, options=ReadOptions(), table=table, choices=choices)


def current_table() -> Table | None:
    return st.session_state.get("table")


def current_choices() -> Choices:
    return st.session_state.get("choices", Choices())


def require_table(example: str = "customers") -> Table:
    """The visitor's table. Without one, the page ends with what to do next and offers `example`."""
    table = current_table()
    if table is None:
        with st.container(border=True):
            st.markdown("**No data yet.** Load a file on the Data page, or look around with a generated example.")
            with st.container(horizontal=True, vertical_alignment="center"):
                label = f"Try the example: {EXAMPLES[example].title}"
                st.button(label, type="primary", on_click=load_example, args=(example,))
                link("data", "Load my own file")
        st.stop()
    st.sidebar.caption(f"**{safe(table.name)}**  \n{table.n_rows:,} rows, {len(table.columns):,} columns")
    return table


def widget_key(name: str) -> str:
    """A key for a widget whose options depend on the table, so that another table resets it."""
    table = current_table()
    return f"{name} {table.digest[:16] if table else ''}"
