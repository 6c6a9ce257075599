"""The input of a command, whole in memory or in parts, behind one way to work through its rows."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from gmm_core.data.cells import Cells, is_text
from gmm_core.data.options import ReadOptions
from gmm_core.data.parts.cutting import START_BYTES, naming
from gmm_core.data.parts.runners import Runner, open_runner
from gmm_core.data.parts.survey import Survey, Surveyed, named_cells, survey
from gmm_core.data.read.columns import read_column
from gmm_core.data.read.formats import parquet
from gmm_core.data.read.formats.grids import is_delimited
from gmm_core.data.read.tables import read_table
from gmm_core.data.table import Column, Table
from gmm_core.data.write.cells import ExportedRows
from gmm_core.data.write.export import check_rows_path, join_parts, write_piece, write_rows
from gmm_core.data.write.output import part_name, whole_file, whole_parts
from gmm_core.errors import InputError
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


Work = Callable[[Piece], Any]
Export = Callable[[Piece], tuple[Any, Sequence[Output]]]
"""Gives a piece's counts, and its output for each path."""


class Whole:
    """A table in memory."""

    def __init__(self, table: Table) -> None:
        self.table, self.n_rows, self.notes = table, table.n_rows, table.notes

    def each(self, work: Work, progress: Progress, step: str, columns: Collection[str] | None = None) -> Iterator[Any]:
        """`work` on each piece, in their order. A piece need have only the `columns` that are named."""
        progress(0, step)
        yield work(Piece(self.table, slice(None), slice(None)))

    def total(self, work: Work, progress: Progress, step: str) -> Any:
        """The sum of `work` over the pieces, in their order."""
        return _sum(self.each(work, progress, step))

    def export(
        self, work: Export, paths: Sequence[Path], progress: Progress, measures: Collection[str] = ()
    ) -> tuple[Any, set[str]]:
        """Write the rows to each path, with the fitted `measures` as plain numbers.

        Returns the sum of the counts, and the names of the added columns.
        """
        counts, outputs = self.total(work, progress, "Scoring")
        for path, output in zip(paths, outputs, strict=True):
            progress(0.5, f"Writing {path.name}")
            write_rows(path, self.table, output.added, output.filled, measures)
        return counts, {name for output in outputs for name in output.added}


class InParts:
    """A table on disk, with the methods of `Whole`. `table` is a sample from all parts. Any `work` must pickle."""

    def __init__(self, found: Survey, options: ReadOptions, runner: Runner) -> None:
        self.table, self.notes, self.n_rows = found.sample, found.notes, sum(part.rows for part in found.parts)
        self._parts, self._runner = found.parts, runner
        self._template, self._options = found.sample.take([]), options
        self._results = partial(_results, self._template, options)

    def each(self, work: Work, progress: Progress, step: str, columns: Collection[str] | None = None) -> Iterator[Any]:
        template = self._template
        if columns is not None:
            template = replace(template, columns=tuple(dict.fromkeys(template[name] for name in columns)))
        task = partial(_listed, partial(_results, template, self._options, work))
        for results in self._runner.overlapped(task, self._parts, lambda done: progress(done, step)):
            yield from results

    def total(self, work: Work, progress: Progress, step: str) -> Any:
        task = partial(_total, partial(self._results, work))
        return _sum(self._runner.map(task, self._parts, lambda done: progress(done, step)))

    def export(
        self, work: Export, paths: Sequence[Path], progress: Progress, measures: Collection[str] = ()
    ) -> tuple[Any, set[str]]:
        """A path with a suffix becomes one file, and any other a folder with a CSV file for each part."""
        fitted = [self.table[name].name for name in measures if name in self.table and self.table[name].codes is None]
        with ExitStack() as stack:
            for path in paths:
                check_rows_path(path, self.n_rows, len(self.table.columns))
            folders = {
                path: stack.enter_context(whole_parts(path, partial(join_parts, path, fitted))) for path in paths
            }
            task = partial(_export, self._results, work, folders, fitted)
            results = list(self._runner.map(task, list(enumerate(self._parts)), lambda done: progress(done, "Scoring")))
        return _sum(counts for counts, _ in results), set().union(*(added for _, added in results))


Source = Whole | InParts


@contextmanager
def open_source(path: Path, options: ReadOptions, scheduler: str | None, progress: Progress) -> Iterator[Source]:
    """A folder, a large file and any input for a cluster come in parts, and the rest whole."""
    if scheduler is None and not _comes_in_parts(path):
        progress(0, "Reading")
        yield Whole(read_table(path, options=options))
    else:
        with open_runner(scheduler) as runner:
            yield InParts(survey(path, options, runner, progress), options, runner)


def _comes_in_parts(path: Path) -> bool:
    try:
        if not path.is_file():
            return path.is_dir()
        with path.open("rb") as file:
            start, is_large = file.read(START_BYTES), path.stat().st_size > WHOLE_BYTES
    except OSError:  # reading it whole names the cause
        return False
    if not start.startswith(parquet.MAGIC):
        return is_large and is_delimited(start)
    with parquet.opened(path) as rows:
        return is_large or rows.metadata.num_rows * rows.metadata.num_columns > WHOLE_CELLS


def _sum(values: Iterable[Any]) -> Any:
    """The sum in order, without the None of a part that has no rows."""
    total = None
    for value in values:
        total = value if total is None else total if value is None else total + value
    return total


def _results(template: Table, options: ReadOptions, work: Callable[[Piece], Any], surveyed: Surveyed) -> Iterator[Any]:
    """`work` on each piece of a part, which is read with the styles and roles of `template`."""
    start, told = 0, template.options.with_remembered()
    with naming(surveyed.part.path):
        for grid in surveyed.part.grids(options):
            cells, n = named_cells(grid), len(grid.cells[0])
            first, last = np.searchsorted(surveyed.sampled, [start, start + n])
            rows, sampled = surveyed.sampled[first:last] - start, slice(surveyed.offset + first, surveyed.offset + last)
            start += n
            if n:
                columns = tuple(_like(c, cells[c.name], surveyed.part.decimal, told) for c in template.columns)
                yield work(Piece(Table(template.name, template.digest, n, columns), rows, sampled))


def _like(template: Column, cells: Cells, decimal: str | None, options: ReadOptions) -> Column:
    assert template.reading is not None
    how = replace(template.reading, decimal=decimal or template.reading.decimal)
    if how.role in ("id", "text") and is_text(cells):  # parsed only if someone asks
        how = replace(how, numeric=False)
    column = read_column(cells, how, options)
    if (
        how.role == "measure"
        and not options.reading
        and column.unread is not None
        and column.unread.sum() > max(1, len(cells) / 2)
    ):
        raise InputError(f"Column '{how.name}' holds numbers in the other parts, but not here, or in another style.")
    return replace(column, left_out=template.left_out, question=template.question, aliases=template.aliases)


def _listed(results: Callable[[Any], Iterator[Any]], item: Any) -> list[Any]:
    return list(results(item))


def _total(results: Callable[[Any], Iterator[Any]], item: Any) -> Any:
    return _sum(results(item))


def _export(
    results: Callable[..., Iterator[Any]],
    work: Export,
    folders: dict[Path, Path],
    measures: list[str],
    item: tuple[int, Surveyed],
) -> Any:
    number, surveyed = item
    counts, added = list[Any](), set[str]()
    with ExitStack() as stack:
        files = [stack.enter_context(whole_file(folder / part_name(number))) for folder in folders.values()]
        for table, (counted, outputs) in results(lambda piece: (piece.table, work(piece)), surveyed):
            for file, path, output in zip(files, folders, outputs, strict=True):
                write_piece(file, path, ExportedRows.of(table, output.added, output.filled, measures))
                added.update(output.added)
            counts.append(counted)
    return _sum(counts), added
