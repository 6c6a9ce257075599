"""The segmentation that the pages share."""

from collections.abc import Callable

import pandas as pd
import streamlit as st

from gmm_core.project import Project
from gmm_core.segments.result import Segmentation
from gmm_core.segments.search import Settings
from gmm_core.segments.stability import Stability
from pages.ui.jobs import retry
from pages.ui.state import change, current, job_name, require, require_project, result
from pages.ui.text import safe
from pages.ui.visit import visit


def require_segmentation(
    example: str = "customers", so_far: Callable[[pd.DataFrame | None], None] | None = None
) -> tuple[Project, Segmentation]:
    """The project on show and its segmentation. Until there is one, the page ends with the search's progress.

    While a search with other settings is under way, or after it has stopped, the last finished one is on show.
    """
    require_project(example)
    project, earlier = current(), on_show(current())
    has_earlier = earlier != project
    with st.container():
        if result(project, project.search, "Searching", None if has_earlier else so_far):
            visit().kept["searched"] = project.plan.search
        elif has_earlier:
            st.caption("Below is the last search that finished.")
            project = earlier
        else:
            st.stop()
        require(project, project.fitted, "Applying the model", so_far)
        chosen = project.get(project.segmentation)
        for note in chosen.warnings:
            if note.kind == "choice":
                st.warning(safe(note))
                st.button("Keep the recommendation", on_click=choose, args=(None,))
    return project, chosen


def on_show(project: Project) -> Project:
    """The project, with the settings of the last finished search if its own has not finished."""
    earlier = project.changed(search=visit().kept.get("searched", project.plan.search))
    return earlier if earlier.has(earlier.search) else project


def search_with(settings: Settings) -> None:
    """Search with these settings, even if that was cancelled before."""
    change(search=settings)
    retry(job_name(current().search))


def choose(k: int | None, structure: str | None = None) -> None:
    """Use the best model with so many segments, of this structure if one is given. None is the recommendation."""
    change(chosen_k=k, chosen_structure=structure, edits=())


def stability_of(project: Project) -> Stability | None:
    """The bootstrap grades, or None while their progress is drawn here."""
    return result(project, project.stability, "Checking stability")
