"""The controls that load a file or an example, and that override how a file is read."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile

from gmm_core.data.examples import EXAMPLES
from gmm_core.data.options import ENCODINGS, SEPARATORS
from gmm_core.data.read.formats.workbook import is_workbook, sheet_names
from gmm_core.errors import InputError
from gmm_core.project import Project
from gmm_core.project.files import Upload
from pages.ui.state import load, load_example, load_file
from pages.ui.text import safe
from pages.ui.visit import visit

DECIMALS = {".": "point, as in 1.5", ",": "comma, as in 1,5"}
DATE_ORDERS = {True: "day first", False: "month first"}


def loader() -> None:
    """The uploader and the examples."""
    uploader(
        "Upload a table (CSV, Excel, Parquet, JSON Lines, SPSS or Stata), or open a saved project", "table", load_file
    )
    st.markdown("Or try a generated example:")
    places = [column for _ in range(0, len(EXAMPLES), 4) for column in st.columns(4)]
    for column, (name, example) in zip(places, EXAMPLES.items(), strict=False):
        column.button(example.title, key=f"example {name}", on_click=load_example, args=(name,), width="stretch")
        column.caption(example.description)


def uploader(label: str, name: str, on_file: Callable[[bytes, str], None]) -> None:
    """An uploader that hands over each file's content and name, and then empties itself."""
    count = st.session_state.get(f"uploads {name}", 0)
    key = f"upload {name} {count}"

    def take() -> None:
        upload, context = st.session_state[key], get_script_run_ctx()
        if isinstance(upload, UploadedFile) and context is not None:
            on_file(upload.getvalue(), upload.name)
            # Streamlit would hold on to every file that the visitor ever uploaded, and has no public way to drop one.
            st.session_state[f"uploads {name}"] = count + 1
            context.uploaded_file_mgr.remove_file(context.session_id, upload.file_id)  # type: ignore[attr-defined]

    st.file_uploader(label, key=key, on_change=take)


def sheet_picker(
    project: Project, sheets: tuple[str, ...], current: Any = None, apply: Callable[[Project], None] = load
) -> None:
    """The choice among the sheets of a workbook, or the tables of a file."""
    if len(sheets) > 1:
        # A new key for each pick puts the box back to the loaded sheet if the picked one is refused.
        picks, index = st.session_state.get("sheet picks", 0), sheets.index(current) if current in sheets else None
        label = "Sheet" if isinstance(project.file, Upload) and is_workbook(project.file.content) else "Table"
        picked = st.selectbox(label, sheets, index, key=f"sheet {hash(project.read)} {picks}", width=480)
        if picked not in (None, current):
            st.session_state["sheet picks"] = picks + 1
            apply(project.on_sheet(picked, current))
            st.rerun()


def reading_form(project: Project, decided: Mapping[str, Any], apply: Callable[[Project], None] = load) -> None:
    """An override for each of the reader's decisions."""
    options, prefix = project.plan.options, hash(project.read)

    def pick(place: Any, label: str, field: str, names: Mapping[Any, str]) -> Any:
        found = names.get(decided.get(field)) if getattr(options, field) is None else None
        labels = {None: f"Automatic ({found})" if found else "Automatic", **names}
        labels.setdefault(now := getattr(options, field), str(now))
        index = list(labels).index(now)
        return place.selectbox(label, list(labels), index, format_func=labels.get, key=f"{field} {prefix}")

    def words(place: Any, label: str, field: str, hint: str) -> tuple[str, ...]:
        now = getattr(options, field)
        typed = place.multiselect(label, now, now, accept_new_options=True, placeholder=hint, key=f"{field} {prefix}")
        return tuple(typed)

    def tick(label: str, field: str) -> bool:
        return st.checkbox(label, getattr(options, field), key=f"{field} {prefix}")

    with st.form(f"reading {prefix}", border=False):
        first, second, third = st.columns(3)
        chosen = replace(
            options,
            encoding=pick(first, "Encoding", "encoding", ENCODINGS),
            separator=pick(second, "Separator", "separator", SEPARATORS),
            decimal=pick(third, "Decimal mark", "decimal", DECIMALS),
            day_first=pick(first, "Dates", "day_first", DATE_ORDERS),
            header_line=first.number_input(
                "Line of the column names (0 for none)",
                min_value=0,
                value=options.header_line,
                placeholder=f"Automatic ({decided['header_line']})" if "header_line" in decided else "Automatic",
                key=f"header_line {prefix}",
            ),
            missing=words(second, "Also means a missing cell", "missing", "Type one, such as -1"),
            not_missing=words(third, "Is a real value", "not_missing", "Type one, such as NA"),
            keep_fill_codes=tick("Keep fill codes, such as −999 or 9999, as values", "keep_fill_codes"),
            keep_all_rows=tick("Keep total rows, footnotes and repeated headers", "keep_all_rows"),
            keep_spellings=tick("Keep apart categories that differ only in case or spaces", "keep_spellings"),
        )
        if st.form_submit_button("Read again", key=f"read {prefix}"):
            # Roles go by name and rows by line, and both change with the layout.
            same_names = all(
                getattr(chosen, f) == getattr(options, f) for f in ("encoding", "separator", "header_line")
            )
            apply(
                project.changed(options=chosen if same_names else replace(chosen, roles=(), set_aside=(), put_back=()))
            )
            st.rerun()


def refusal() -> None:
    """Why the last file, or the last override, was refused, with the means to try again."""
    tab = visit()
    if "refused" not in tab.kept:
        return
    name, project, cause = tab.kept["refused"]
    another_file = not (project and tab.project and project.file == tab.project.file)
    kept = " The data that you had loaded is unchanged." if tab.project else ""
    st.error((f"**{safe(name)} was not loaded.** " if another_file else "") + safe(cause) + kept)
    if project and another_file:
        with st.expander("Try to read it another way"):
            sheet_picker(project, sheets_of(project))
            reading_form(project, {})
    st.button("Dismiss", on_click=lambda: visit().kept.pop("refused", None))


def sheets_of(project: Project) -> tuple[str, ...]:
    """The sheets of a file that could not be read as a table."""
    with suppress(InputError):
        return sheet_names(project.file.content) if isinstance(project.file, Upload) else ()
    return ()
