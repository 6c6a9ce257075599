"""The visitor's project: how a file becomes one, how a control changes it, and how a page gets its results."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

import streamlit as st

from gmm_core.data.examples import EXAMPLES
from gmm_core.data.table import Table
from gmm_core.errors import InputError
from gmm_core.project import Project
from gmm_core.project.files import Upload
from gmm_core.project.steps import Step
from gmm_core.project.storage import is_project, load_project
from pages.ui.jobs import background
from pages.ui.navigation import link
from pages.ui.visit import Job, visit

T = TypeVar("T")


def current() -> Project:
    """The project, on a page that has called `require_project` or in the callback of its controls."""
    project = visit().project
    if project is None:  # it expired, or was forgotten in a copy of this tab
        st.stop()
    return project


def keep(project: Project) -> None:
    """Joins and splits go by number, so they are dropped when a new search gives the numbers to other segments."""
    earlier = visit().project
    if earlier and earlier.file == project.file and project.plan.edits and project.plan.edits == earlier.plan.edits:
        before, after = (each.changed(all_candidates=False).search for each in (earlier, project))
        project = project if before == after else project.changed(edits=())
    visit().project = project


def change(**values: Any) -> None:
    """Give new values to fields of the plan. A change to how the file is read goes through `load`."""
    keep(current().changed(**values))


def bound(name: str, value: Any, apply: Callable[[Any], None] | None = None) -> dict[str, Any]:
    """The arguments that make a control show `value`, and hand a new one to `apply`, or else to the field `name`.

    Streamlit keeps a callback for the whole session, so `apply` must hold no result.
    """
    state, key = st.session_state, widget_key(name)
    if key not in state or state[key] != value:
        state[key] = value

    def changed() -> None:
        if visit().project is not None:
            apply(state[key]) if apply else change(**{name: state[key]})

    return {"key": key, "on_change": changed}


def widget_key(name: str) -> str:
    """A key for a widget whose options depend on the table, so that another table resets it."""
    project = visit().project
    return f"{name} {hash(project.table) if project else ''}"


def result(project: Project, step: Step[T], label: str, so_far: Callable[[Any], None] | None = None) -> T | None:
    """A step's result, or None while its progress, or why it stopped, is drawn here."""
    name = job_name(step)
    if project.has(step):
        if (job := visit().jobs.get(name)) and job.key != step:
            visit().jobs.pop(name).cancel()
        return project.get(step)
    return background(name, step, lambda job: project.get(step, job), label, so_far)


def require(project: Project, step: Step[T], label: str, so_far: Callable[[Any], None] | None = None) -> T:
    """As `result`, but the page ends here until it is ready."""
    found = result(project, step, label, so_far)
    if found is None:
        st.stop()
    return found


def job_name(step: Step[Any]) -> str:
    return step.function.__name__.strip("_")


def require_project(example: str = "customers") -> tuple[Project, Table]:
    """The project and its table. Without one, the page ends with what to do next and offers `example`."""
    take_in()
    project = visit().project
    if project is None:
        with st.container(border=True):
            st.markdown("**No data yet.** Load a file on the Data page, or look around with a generated example.")
            with st.container(horizontal=True, vertical_alignment="center"):
                label = f"Try the example: {EXAMPLES[example].title}"
                st.button(label, type="primary", on_click=load_example, args=(example,))
                link("data", "Load my own file")
        st.stop()
    return project, require(project, project.table, "Reading the file")


def load_example(key: str) -> None:
    example = EXAMPLES[key]
    file = Upload.of(example.frame().to_csv(index=False).encode(), f"{example.title} (generated)")
    load(Project(file).changed(outcome=example.outcome))


def load_file(content: bytes, name: str) -> None:
    """Queue an upload, which is a table or a saved project."""
    try:
        load(load_project(content) if is_project(content, name) else Project(Upload.of(content, name)))
    except InputError as error:
        visit().kept["refused"] = (name, None, str(error))


def load(project: Project) -> None:
    """Queue a project to be read. It takes the place of the visitor's only if that succeeds."""
    visit().kept["incoming"] = project
    visit().kept.pop("refused", None)


def take_in() -> None:
    """Read the queued project, if any. The page ends here while that lasts."""
    tab = visit()
    project: Project | None = tab.kept.get("incoming")
    if project is None:
        return
    job, is_new = tab.jobs.get("reading"), tab.project is None or tab.project.file != project.file
    if not (job and job.key == project and job.cancelled):
        found = background("reading", project, lambda job: _read(project, is_new, job), "Reading the file")
        if isinstance(found, Table):
            tab.stop()
            keep(replace(project, plan=project.plan.within(found)))
        elif found is None and tab.jobs["reading"].error is None:
            st.stop()
        else:
            cause = found or "It could not be read, and the server's log says why."
            tab.kept["refused"] = (project.file.name, project, cause)
    del tab.kept["incoming"]
    tab.jobs.pop("reading", None)
    st.rerun()


def _read(project: Project, is_new: bool, job: Job) -> Table | str:
    """The table, or why it is refused."""
    try:
        table = project.get(project.table, job)
    except InputError as error:
        return str(error)
    if is_new and all(column.numbers is None and column.role not in ("category", "date") for column in table.columns):
        return "It is no table that can be used: no column holds numbers, dates, or values that repeat."
    return table
