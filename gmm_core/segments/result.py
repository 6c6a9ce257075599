"""A table's segmentation: the model in use, each row's segment, and the search that it came from."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from gmm_core.data.parts.source import Piece, Source
from gmm_core.data.prepare.recipe import Choices
from gmm_core.data.table import Table
from gmm_core.data.wording import counted
from gmm_core.errors import InputError
from gmm_core.notes import Note
from gmm_core.progress import Progress, silent
from gmm_core.segments.choose.candidates import shape_in_words
from gmm_core.segments.choose.partitions import Partition
from gmm_core.segments.choose.pool import TIERS
from gmm_core.segments.describe.naming import named
from gmm_core.segments.describe.profiles import Groups
from gmm_core.segments.describe.separation import Separation, separation
from gmm_core.segments.membership import groups_of, segment_counts
from gmm_core.segments.model import Assignment, SegmentModel
from gmm_core.segments.search import Search


@dataclass(frozen=True, eq=False)
class Segmentation:
    """Of a file that is read in parts, `table` and `assignment` are a sample, of its `all_rows`."""

    table: Table
    all_rows: int
    choices: Choices
    search: Search
    partition: Partition
    automatic: bool  # whether the search chose the number of segments
    model: SegmentModel
    assignment: Assignment
    warnings: tuple[Note, ...]

    @property
    def groups(self) -> Groups:
        return groups_of(self.model, self.table, self.assignment)

    @property
    def own_choice(self) -> str:
        """How this departs from the recommendation, or nothing."""
        said = counted(self.model.k, self.model.noun)
        if any(note.kind == "edit" and not note.warns for note in self.warnings):
            return f"Joined or split by hand, the model in use has {said}."
        return "" if self.partition == self.search.recommended else f"Another model was chosen, with {said}."

    @cached_property
    def separation(self) -> Separation:
        return separation(self.model, self.search.pool.sample)

    @property
    def counts(self) -> np.ndarray:
        return segment_counts(self.model, self.table, self.assignment)


def segmentation(
    source: Source, choices: Choices, search: Search, k: int | None, structure: str | None, progress: Progress = silent
) -> Segmentation:
    """The search's best model with `k` segments, or else the one that it recommends, with automatic names."""
    table, partition = source.table, _picked(search, k, structure)
    model, warnings = search.model(partition), list(search.warnings)
    progress(0.3, "Assigning the rows")
    assignment = model.assign(table)
    counts = segment_counts(model, table, assignment)
    if far := int(assignment.untypical.sum()):
        warnings.append(Note("untypical", model.on_untypical(far), warns=True))
    if model.k > 1 and partition.candidate.shape != TIERS and not model.mixture.identifiable:
        text = f"These columns are too few to identify the model: quite different {model.noun}s would fit as well."
        warnings.append(Note("unidentified", f"{text} Add columns, or use fewer {model.noun}s.", warns=True))
    if table.n_rows < source.n_rows:
        warnings = [replace(each, text=f"In the sample of {table.n_rows:,} rows: {each}") for each in warnings]
        if _close(counts[1, 1:] / counts[1, 1:].sum(), table.n_rows):
            counts = source.total(partial(_counts, model), progress, f"Counting the {model.noun}s")
    if k is not None and partition.k != k:
        text = f"You chose {counted(k, 'segment')}, but this search has no such model. Its recommendation is in use."
        warnings.insert(0, Note("choice", text, warns=True))
    order = np.argsort(-counts[1, 1:], kind="stable").tolist()
    model = model.in_order(order)
    model = named(SegmentModel.numbered(model.recipe, model.mixture, model.segment_of, model.evidence), table)
    automatic = k is None and not (search.asked or search.passed_over)
    return Segmentation(
        table, source.n_rows, choices, search, partition, automatic, model, assignment.in_order(order), tuple(warnings)
    )


def model_in_words(chosen: Segmentation) -> str:
    (_, shape), mixture = chosen.partition.candidate, chosen.model.mixture
    if not mixture.d and shape != TIERS:
        return f"{mixture.k} latent class{'es' if mixture.k > 1 else ''}, {shape_in_words(shape.name, numeric=False)}"
    return f"{counted(mixture.k, 'component')}, {shape_in_words(shape.name)}" + (
        "" if shape == TIERS else f" ({shape.name})"
    )


def shape_name(search: Search, partition: Partition) -> str | None:
    """None for a model of categories alone, which has no shape."""
    shape = partition.candidate.shape
    return shape.name if search.recipe.numeric or shape == TIERS else None


def _close(shares: np.ndarray, rows: int) -> bool:
    """Whether two segments are so alike in size that a sample of so many rows may have them in the wrong order."""
    shares = np.sort(shares)
    return bool((np.diff(shares) < 5 * np.sqrt(2 * shares[1:] / rows)).any())


def _counts(model: SegmentModel, piece: Piece) -> np.ndarray:
    return segment_counts(model, piece.table, model.assign(piece.table))


def _picked(search: Search, k: int | None, structure: str | None) -> Partition:
    try:
        return search.recommended if k is None else search.best_with(k, structure)
    except InputError:
        return search.recommended
