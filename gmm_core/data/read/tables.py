"""A file or a data frame to a table."""

import hashlib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa

from gmm_core.data.cells import Grid, as_text, frame_cells
from gmm_core.data.options import AUTOMATIC, MAX_BYTES, ReadOptions, check_width
from gmm_core.data.read import parquet
from gmm_core.data.read.aside import total_rows, without_clutter
from gmm_core.data.read.columns import Draft, finish, look_at, usual_decimal, with_numbers, with_ratings
from gmm_core.data.read.delimited import read_delimited
from gmm_core.data.read.fill_codes import table_fill_codes
from gmm_core.data.read.header import unique_names
from gmm_core.data.read.receipt import missing_notes, number_notes
from gmm_core.data.read.workbook import is_workbook, read_workbook, sheet_names
from gmm_core.data.table import Table
from gmm_core.data.wording import counted, quoted
from gmm_core.errors import InputError
from gmm_core.notes import Note

__all__ = ["ReadOptions", "interpret", "read_table", "sheet_names", "table_from_frame"]

T = TypeVar("T")
R = TypeVar("R")


def read_table(source: bytes | Path, name: str = "", options: ReadOptions = AUTOMATIC) -> Table:
    """Read a CSV, TSV, Excel or Parquet file, which is told by its content."""
    if not isinstance(source, bytes):
        name, source = name or Path(source).name, _content(Path(source))
    _check_size(len(source))
    with ThreadPoolExecutor(1) as pool:
        hashing = pool.submit(hashlib.sha256, source)
        if source.startswith(parquet.MAGIC):
            grid = parquet.read_parquet(source)
        else:
            grid = without_clutter(
                (read_workbook if is_workbook(source) else read_delimited)(source, options), options.keep_all_rows
            )
    del source  # frees a file that was read from a path
    digest = hashlib.sha256(hashing.result().digest() + repr(options).encode())
    return interpret(grid, name, digest.hexdigest(), options)


def table_from_frame(frame: pd.DataFrame, name: str = "", options: ReadOptions = AUTOMATIC) -> Table:
    """A data frame as a table, row for row: none is set aside."""
    check_width(frame.shape[1])
    cells = [frame_cells(frame.iloc[:, j]) for j in range(frame.shape[1])]
    digest = hashlib.sha256(repr((list(frame.columns), options)).encode())
    for column in cells:
        digest.update(pd.util.hash_array(column.to_numpy(), categorize=False).tobytes())
    grid = Grid([str(label).strip() for label in frame.columns], cells)
    return interpret(grid, name, digest.hexdigest(), replace(options, keep_all_rows=True))


def interpret(grid: Grid, name: str, digest: str, options: ReadOptions) -> Table:
    """Give the columns of a grid their values and roles."""
    if not grid.cells or not len(grid.cells[0]):
        raise InputError("The table has no rows of data.")
    names, notes = unique_names(grid.names)
    if unknown := [column for column, _ in options.roles if column not in names]:
        raise InputError(f"A role was set for {quoted(unknown)}, but the table's columns are {quoted(names, 12)}.")
    separator = grid.decided.get("separator")
    drafts, decimal, vouched = draft_columns(grid, names, options)
    if not options.keep_all_rows and len(totals := total_rows(drafts)):
        notes.append(_total_note(drafts, totals))
        keep = ~np.isin(np.arange(len(drafts[0].cells)), totals)
        drafts = _each(lambda draft: draft.keep(keep), drafts)
    codes = table_fill_codes([draft.numbers for draft in drafts], options)
    finished = _each(lambda j: finish(drafts[j], codes[j], j == 0, options), range(len(drafts)))
    columns = with_ratings([column for column, _ in finished])
    notes += number_notes(drafts, columns, vouched or options.decimal is not None, separator)
    notes += missing_notes(drafts, columns, options) + [note for _, said in finished for note in said]
    decided = {**grid.decided, "decimal": options.decimal or decimal} if grid.decided else {}
    return Table(
        name, digest, len(drafts[0].cells), tuple(columns), as_notes(*grid.notes, *notes), decided, grid.sheets
    )


def as_notes(*lines: str) -> tuple[Note, ...]:
    return tuple(Note("ambiguous", t, True) if t.startswith("Ambiguous:") else Note("read", t) for t in lines)


def draft_columns(grid: Grid, names: list[str], options: ReadOptions) -> tuple[list[Draft], str, bool]:
    """The columns with their numbers parsed, the file's decimal mark, and whether its cells vouch for that."""
    drafts = _each(lambda j: look_at(names[j], grid.cells[j], options), range(len(names)))
    decimal, vouched = usual_decimal(drafts, grid.decided.get("separator"))
    return _each(lambda draft: with_numbers(draft, decimal, options), drafts), decimal, vouched


def _each(work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        return list(pool.map(work, items))


def _total_note(drafts: list[Draft], rows: np.ndarray) -> str:
    cells = (as_text(draft.cells[rows[0] : rows[0] + 1])[0].as_py() for draft in drafts[:4])
    return f"Set aside {counted(len(rows), 'total row')}: {quoted([' '.join(filter(None, cells))])}."


def _content(path: Path) -> bytes:
    try:
        _check_size(path.stat().st_size)
        with path.open("rb") as file:
            return file.read() if path.is_file() else file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read '{path}': {error.strerror}.") from error


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"The file has {size / 2**20:,.0f} MB, and the limit is {MAX_BYTES >> 20} MB. "
            "The gmm command reads larger CSV and Parquet files in parts."
        )
