"""A table's segmentation: the model in use, each row's segment, and the search that it came from."""

from dataclasses import dataclass

import numpy as np

from gmm_core.data.parts.source import InParts, Source
from gmm_core.data.prepare.recipe import Choices
from gmm_core.data.table import Table
from gmm_core.data.wording import counted
from gmm_core.errors import InputError
from gmm_core.notes import Note
from gmm_core.progress import Progress, silent
from gmm_core.segments.describe.naming import named
from gmm_core.segments.describe.profiles import Groups
from gmm_core.segments.membership import groups_of, segment_counts
from gmm_core.segments.model import Assignment, SegmentModel
from gmm_core.segments.search import Candidate, Search
from gmm_core.segments.streaming import fit_all_rows


@dataclass(frozen=True, eq=False)
class Segmentation:
    """Of a file that is read in parts, `table` and `assignment` are a sample, and the model is fitted on `all_rows`."""

    table: Table
    all_rows: int
    choices: Choices
    search: Search
    candidate: Candidate
    model: SegmentModel
    assignment: Assignment
    warnings: tuple[Note, ...]

    @property
    def groups(self) -> Groups:
        return groups_of(self.model, self.table, self.assignment)

    @property
    def counts(self) -> np.ndarray:
        return segment_counts(self.model, self.table, self.assignment)


def segmentation(
    source: Source, choices: Choices, search: Search, k: int | None, structure: str | None, progress: Progress = silent
) -> Segmentation:
    """The search's best model with `k` segments, or else the one that it recommends, with automatic names."""
    table, candidate = source.table, _picked(search, k, structure)
    warnings = [Note("search", str(warning), warns=True) for warning in search.warnings]
    if isinstance(source, InParts) and table.n_rows < source.n_rows:
        model, fit = fit_all_rows(search, candidate, source, progress)
        warnings = [Note(each.kind, f"In the sample of {table.n_rows:,} rows: {each}", True) for each in warnings]
        if not fit.converged:
            text = f"The fit had not quite settled after {fit.n_iter} passes over the rows."
            warnings.append(Note("unsettled", text, warns=True))
    else:
        model = search.model(candidate)
    if k is not None and candidate.k != k:
        text = f"You chose {counted(k, 'segment')}, but this search has no such model. Its recommendation is in use."
        warnings.insert(0, Note("choice", text, warns=True))
    model = named(model, table)
    progress(0.9, "Assigning the rows")
    return Segmentation(table, source.n_rows, choices, search, candidate, model, model.assign(table), tuple(warnings))


def _picked(search: Search, k: int | None, structure: str | None) -> Candidate:
    if k is None:
        return search.recommended
    if structure:
        lines = search.table
        if ((lines["n_components"] == k) & (lines["covariance_type"] == structure) & (lines["status"] == "ok")).any():
            return Candidate(k, structure)
    try:
        return search.best_with(k)
    except InputError:
        if search.settings.k == (k,):
            raise
        return search.recommended
