"""The input of a command, whole in memory or in parts, behind one way to work through its rows."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from gmm_core.data.options import ReadOptions
from gmm_core.data.parts.cutting import naming
from gmm_core.data.parts.runners import Runner, open_runner
from gmm_core.data.parts.survey import Survey, Surveyed, named_cells, survey
from gmm_core.data.read import parquet
from gmm_core.data.read.columns import like
from gmm_core.data.read.tables import read_table
from gmm_core.data.table import Table
from gmm_core.data.write.export import csv_blocks, write_rows
from gmm_core.data.write.output import part_name, whole_file, whole_parts
from gmm_core.progress import Progress

WHOLE_BYTES = 2**28
WHOLE_CELLS = 2**25  # of Parquet


@dataclass(frozen=True, eq=False)
class Piece:
    """Some consecutive rows. Those at `rows` are the rows `sampled` of the source's table."""

    table: Table
    rows: np.ndarray | slice
    sampled: slice


@dataclass(frozen=True, eq=False)
class Output:
    """What `write_rows` takes beside a table."""

    added: dict[str, Any] = field(default_factory=dict)
    filled: dict[str, np.ndarray] | None = None


Export = Callable[[Piece], tuple[Any, Sequence[Output]]]
"""Gives a piece's counts, and its output for each path."""


class Whole:
    """A table in memory."""

    def __init__(self, table: Table) -> None:
        self.table, self.n_rows, self.notes = table, table.n_rows, table.notes

    def total(self, work: Callable[[Piece], Any], progress: Progress, step: str) -> Any:
        """The sum of `work` over the pieces, in their order."""
        progress(0, step)
        return work(Piece(self.table, slice(None), slice(None)))

    def export(self, work: Export, paths: Sequence[Path], progress: Progress) -> tuple[Any, set[str]]:
        """Write the rows to each path. Returns the sum of the counts, and the names of the added columns."""
        counts, outputs = self.total(work, progress, "Scoring")
        for path, output in zip(paths, outputs, strict=True):
            progress(0.5, f"Writing {path.name}")
            write_rows(path, self.table, output.added, output.filled)
        return counts, {name for output in outputs for name in output.added}


class InParts:
    """A table on disk, with the methods of `Whole`. `table` is a sample from all parts. Any `work` must pickle."""

    def __init__(self, found: Survey, options: ReadOptions, runner: Runner) -> None:
        self.table, self.notes, self.n_rows = found.sample, found.notes, sum(part.rows for part in found.parts)
        self._parts, self._runner = found.parts, runner
        self._results = partial(_results, found.sample.take([]), options)

    def total(self, work: Callable[[Piece], Any], progress: Progress, step: str) -> Any:
        task = partial(_total, partial(self._results, work))
        return _sum(self._runner.map(task, self._parts, lambda done: progress(done, step)))

    def export(self, work: Export, paths: Sequence[Path], progress: Progress) -> tuple[Any, set[str]]:
        """A path with a suffix becomes one file, and any other a folder with a file for each part."""
        with ExitStack() as stack:
            folders = [stack.enter_context(whole_parts(path)) for path in paths]
            task = partial(_export, self._results, work, folders)
            results = list(self._runner.map(task, list(enumerate(self._parts)), lambda done: progress(done, "Scoring")))
        return _sum(counts for counts, _ in results), set().union(*(added for _, added in results))

    def held(self, prepare: Callable[[Table], Any], progress: Progress) -> "Held":
        """Read and prepare every piece once, for work that takes many passes."""
        task = partial(self._results, partial(_on_table, prepare))
        handles = self._runner.hold(task, self._parts, lambda done: progress(done, "Preparing the rows"))
        return Held(self._runner, handles, self.n_rows)


@dataclass(frozen=True)
class Held:
    """Prepared pieces that stay where they were read."""

    runner: Runner
    handles: list[Any]
    n_rows: int

    def total(self, work: Callable[[Any], Any]) -> Any:
        return _sum(self.runner.map(partial(_total, partial(map, work)), self.handles, lambda done: None))


Source = Whole | InParts


@contextmanager
def open_source(path: Path, options: ReadOptions, scheduler: str | None, progress: Progress) -> Iterator[Source]:
    """A folder, a large file and any input for a cluster come in parts, and the rest whole."""
    if scheduler is None and not path.is_dir() and not _is_large(path):
        progress(0, "Reading")
        yield Whole(read_table(path, options=options))
    else:
        with open_runner(scheduler) as runner:
            yield InParts(survey(path, options, runner, progress), options, runner)


def _is_large(path: Path) -> bool:
    if not path.is_file() or path.suffix.lower().startswith(".xls"):
        return False
    if path.suffix.lower() != ".parquet":
        return path.stat().st_size > WHOLE_BYTES
    with parquet.opened(path) as file:
        return file.metadata.num_rows * file.metadata.num_columns > WHOLE_CELLS or path.stat().st_size > WHOLE_BYTES


def _sum(values: Iterable[Any]) -> Any:
    """The sum in order, without the None of a part that has no rows."""
    total = None
    for value in values:
        total = value if total is None else total if value is None else total + value
    return total


def _results(template: Table, options: ReadOptions, work: Callable[[Piece], Any], surveyed: Surveyed) -> Iterator[Any]:
    """`work` on each piece of a part, which is read with the styles and roles of `template`."""
    start = 0
    with naming(surveyed.part.path):
        for grid in surveyed.part.grids(options):
            cells, n = named_cells(grid), len(grid.cells[0])
            first, last = np.searchsorted(surveyed.sampled, [start, start + n])
            rows, sampled = surveyed.sampled[first:last] - start, slice(surveyed.offset + first, surveyed.offset + last)
            start += n
            if n:
                columns = tuple(like(column, cells[column.name], options) for column in template.columns)
                yield work(Piece(Table(template.name, template.digest, n, columns), rows, sampled))


def _total(results: Callable[[Any], Iterator[Any]], item: Any) -> Any:
    return _sum(results(item))


def _on_table(prepare: Callable[[Table], Any], piece: Piece) -> Any:
    return prepare(piece.table)


def _export(
    results: Callable[..., Iterator[Any]], work: Export, folders: list[Path], item: tuple[int, Surveyed]
) -> Any:
    number, surveyed = item
    counts, added = list[Any](), set[str]()
    with ExitStack() as stack:
        files = [stack.enter_context(whole_file(folder / part_name(number))) for folder in folders]
        for table, (counted, outputs) in results(lambda piece: (piece.table, work(piece)), surveyed):
            for file, output in zip(files, outputs, strict=True):
                file.writelines(islice(csv_blocks(table, output.added, output.filled), bool(counts), None))
                added.update(output.added)
            counts.append(counted)
    return _sum(counts), added
