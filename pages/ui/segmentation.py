"""The segmentation that the pages share: the search, the chosen model with its names, and its stability."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace

import pandas as pd
import streamlit as st

from gmm_core.data.prepare.recipe import Choices
from gmm_core.data.table import Table
from gmm_core.segments.describe.naming import named, renamed
from gmm_core.segments.model import Assignment, SegmentModel
from gmm_core.segments.search import Candidate, Search, Settings, search_segments
from gmm_core.segments.stability import Stability, stability
from pages.ui.jobs import background, wait_for
from pages.ui.state import current_choices, current_recipe, require_table
from pages.ui.text import input_errors
from pages.ui.visit import Job, visit


@dataclass(frozen=True)
class Segmentation:
    """The chosen model and each row's segment. `key` changes with the fit and the choices, not the names."""

    key: Hashable
    table: Table
    choices: Choices
    search: Search
    candidate: Candidate
    model: SegmentModel
    assignment: Assignment

    @property
    def search_key(self) -> Hashable:
        return (self.table.digest, self.search.recipe, self.search.settings)

    @property
    def fit_key(self) -> Hashable:
        return (self.search_key, self.candidate)


def current_settings() -> Settings:
    return st.session_state.get("settings", Settings())


def choose(choice: Candidate | int) -> None:
    """Use a candidate, or the best with so many segments, in place of the recommendation until the search changes."""
    job = visit().jobs["search"]
    if job.result is not None:
        st.session_state["candidate"] = (job.key, job.result.best_with(choice) if isinstance(choice, int) else choice)


def rename(segment: int, name: str) -> None:
    """Give a segment, counted from 0, a new name on every page. Nothing is refitted; a bad name raises."""
    job = visit().jobs["segmentation"]
    job.result = replace(job.result, model=renamed(job.result.model, segment, name))
    _remember(job.result)


def require_segmentation(
    example: str = "customers", so_far: Callable[[pd.DataFrame], None] | None = None
) -> Segmentation:
    """The visitor's segmentation. Until there is one, the page ends with the empty state or the search's progress."""
    table, choices, settings = require_table(example), current_choices(), current_settings()
    with input_errors():
        # A choice that leaves the features as they are, such as most outcomes, needs no new search.
        search_key = (table.digest, current_recipe(), settings)
    search = wait_for(
        "search",
        search_key,
        lambda job: search_segments(table, choices, settings, job, job.show),
        "Searching",
        so_far,
    )
    chosen_for, candidate = st.session_state.get("candidate", (None, None))
    if chosen_for != search_key:
        candidate = search.recommended
    key, models = (table.digest, choices, settings, candidate), st.session_state.get("models", {})
    known, previous = models.get((search_key, candidate)), next(reversed(models.values()), None)

    def describe(job: Job) -> Segmentation:
        model = known or named(search.model(candidate), table, previous)
        job(0.6, "assigning the rows")
        return Segmentation(key, table, choices, search, candidate, model, model.assign(table))

    segmentation = wait_for("segmentation", key, describe, "Describing the segments")
    _remember(segmentation)
    return segmentation


def finished_segmentation() -> Segmentation | None:
    """The segmentation of the current table and choices if there already is one. Starts and draws nothing."""
    job = visit().jobs.get("segmentation")
    if job is None or job.result is None:
        return None
    fresh = job.result.choices == current_choices() and job.result.search.settings == current_settings()
    return job.result if fresh else None


def stability_of(segmentation: Segmentation) -> Stability | None:
    """The bootstrap grades, or None while their progress is drawn here."""
    search, model = segmentation.search, segmentation.model
    return background(
        "stability", segmentation.fit_key, lambda job: stability(search, model, job), "Checking stability"
    )


def _remember(segmentation: Segmentation) -> None:
    """Keep each model that the visitor has seen, the latest last, so that its names come back with it."""
    models = st.session_state.setdefault("models", {})
    models.pop(segmentation.fit_key, None)
    models[segmentation.fit_key] = segmentation.model
