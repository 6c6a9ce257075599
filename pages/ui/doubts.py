"""The reader's guesses that are worth a look, each with the way to overrule it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import streamlit as st

from gmm_core.data.options import ENCODINGS
from gmm_core.data.overview import row_texts, unusual_words
from gmm_core.data.table import Doubt, Table
from gmm_core.data.wording import counted, quoted
from pages.ui.state import bound, current, load, widget_key
from pages.ui.text import label, safe
from pages.ui.visit import memo, visit

SHOWN_DOUBTS = 5
MOST_DOUBTS = 60
FIRST_ROWS, LAST_ROWS = 5, 20  # are offered for setting aside; any other is typed


def doubts_list(table: Table) -> None:
    """Each doubt with a button that makes the other choice."""
    for i, doubt in enumerate(table.doubts[:SHOWN_DOUBTS]):
        _doubt(i, doubt)
    if more := table.doubts[SHOWN_DOUBTS:MOST_DOUBTS]:
        with st.expander(f"{len(more)} more to check"):
            for i, doubt in enumerate(more, SHOWN_DOUBTS):
                _doubt(i, doubt)


def _doubt(i: int, doubt: Doubt) -> None:
    text, button = st.columns([3, 1], vertical_alignment="center")
    (text.warning if doubt.note.warns else text.markdown)(safe(doubt.note.text))
    button.button(label(doubt.action), widget_key(f"doubt {i}"), on_click=_overrule, args=(doubt,), width="stretch")


def _overrule(doubt: Doubt) -> None:
    if project := visit().project:
        load(project.changed(options=doubt.applied(project.plan.options)))


def has_code_page(table: Table) -> bool:
    return not str(table.decided.get("encoding", "utf-8")).lower().startswith("utf")


def code_page_choice(table: Table) -> None:
    """A guessed code page, beside the words that it gives."""
    now = str(table.decided["encoding"])
    words = memo("unusual words", current().read, lambda: unusual_words(table))
    text, choice = st.columns([3, 1], vertical_alignment="center")
    verb = "was read" if current().plan.options.encoding else "does not name its alphabet, and was read"
    gives = f", which gives {quoted(words)}. If that looks garbled, choose another" if words else ""
    text.markdown(safe(f"The file {verb} as {ENCODINGS.get(now, now)}{gives}."))
    names = {code: name for code, name in ENCODINGS.items() if not code.startswith("utf")} | {
        now: ENCODINGS.get(now, now)
    }
    choice.selectbox(
        "Alphabet",
        list(names),
        format_func=names.__getitem__,
        label_visibility="collapsed",
        **bound("code page", now, _read_as),
    )


def _read_as(encoding: str) -> None:
    load(current().changed(encoding=encoding, roles=()))  # roles go by name, and the names change


def row_controls(table: Table) -> None:
    """The rows that were set aside, and the means to put one back or to set another aside."""
    if table.lines is None:
        return
    title = f"{counted(len(table.aside), 'row')} set aside: see or put back" if table.aside else "Set a row aside"
    with st.expander(title):
        if table.aside:
            listing = pd.DataFrame(
                [(row.line, row.kind, row.text) for row in table.aside], columns=["Line", "Taken for", "Cells"]
            )
            st.dataframe(listing, hide_index=True, height=35 * (min(len(listing), 6) + 1) + 3)
        left, right = st.columns(2)
        ends = np.unique(np.r_[:FIRST_ROWS, table.n_rows - LAST_ROWS : table.n_rows].clip(0, table.n_rows - 1))
        texts = memo("end rows", current().read, lambda: row_texts(table, ends))
        left.selectbox(
            "Set aside a row that is no data",
            [f"{line}: {text}" for line, text in zip(table.lines[ends], texts, strict=True)],
            placeholder="Pick one, or type any line's number",
            help="Lines are counted from 1, as a spreadsheet shows the file.",
            accept_new_options=True,
            index=None,
            **bound("set aside", None, lambda picked: _move(picked, aside=True)),
        )
        if table.aside:
            right.selectbox(
                "Put back a row",
                [f"{row.line}: {row.text[:80]}" for row in table.aside],
                placeholder="Pick one",
                index=None,
                **bound("put back", None, lambda picked: _move(picked, aside=False)),
            )


def _move(picked: str | None, aside: bool) -> None:
    project, typed = current(), (picked or "").partition(":")[0].strip().replace(",", "")
    if not (typed.isascii() and typed.isdecimal() and len(typed) < 12):
        st.toast("Type the number of a line, such as 12.")
        return
    options, line = project.plan.options, {int(typed)}
    set_aside, put_back = set(options.set_aside) - line, set(options.put_back) - line
    (set_aside if aside else put_back).update(line)
    load(
        project.changed(options=replace(options, set_aside=tuple(sorted(set_aside)), put_back=tuple(sorted(put_back))))
    )
