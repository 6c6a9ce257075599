"""A file or a data frame to a table."""

import hashlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pandas as pd

from gmm_core.data.cells import Grid, frame_cells
from gmm_core.data.options import AUTOMATIC, Reading, ReadOptions, check_width
from gmm_core.data.read import receipt
from gmm_core.data.read.currencies import with_currencies
from gmm_core.data.read.drafts import each, look_at_all, with_numbers
from gmm_core.data.read.fill_codes import table_fill_codes
from gmm_core.data.read.formats.grids import check_size, content_of, read_grid
from gmm_core.data.read.formats.workbook import sheet_names
from gmm_core.data.read.guesses import judge, with_ratings
from gmm_core.data.read.layout.aside import Aside, without_clutter
from gmm_core.data.read.layout.header import unique_names
from gmm_core.data.read.layout.totals import total_rows
from gmm_core.data.read.left_out import left_out
from gmm_core.data.table import Column, Table
from gmm_core.data.wording import quoted
from gmm_core.errors import InputError
from gmm_core.notes import Note

__all__ = ["ReadOptions", "interpret", "read_as", "read_table", "sheet_names", "table_from_frame"]

_HASHED_APART = 2**22  # bytes, from which a thread of its own pays


def read_table(source: bytes | Path, name: str = "", options: ReadOptions = AUTOMATIC) -> Table:
    """Read a file in any of the formats, which is told by its content."""
    if not isinstance(source, bytes):
        name, source = name or Path(source).name, content_of(Path(source))
    check_size(len(source))
    with ThreadPoolExecutor(1) as pool:
        hashing = pool.submit(hashlib.sha256, source) if len(source) > _HASHED_APART else None
        grid = read_grid(source, options)
        digest = (hashing.result() if hashing else hashlib.sha256(source)).digest()
    del source  # frees a file that was read from a path
    return interpret(grid, name, hashlib.sha256(digest + repr(options).encode()).hexdigest(), options)


def table_from_frame(frame: pd.DataFrame, name: str = "", options: ReadOptions = AUTOMATIC) -> Table:
    """A data frame as a table, row for row: none is set aside unless the options name it."""
    check_width(frame.shape[1])
    cells = [frame_cells(frame.iloc[:, j]) for j in range(frame.shape[1])]
    digest = hashlib.sha256(repr((list(frame.columns), options)).encode())
    for column in cells:
        digest.update(pd.util.hash_array(column.to_numpy(), categorize=False).tobytes())
    grid = Grid([str(label).strip() for label in frame.columns], cells)
    return interpret(grid, name, digest.hexdigest(), options, guess_rows=False)


def read_as(table: Table, reading: Reading) -> Table:
    """The same rows, with their cells read as a model's were. The user's options for this table go first."""
    if table.options.reading == reading or not reading.columns:
        return table
    grid = Grid(list(table.names), [column.cells for column in table.columns], decided=dict(table.decided))
    options = replace(table.options, reading=reading, set_aside=(), put_back=())
    digest = hashlib.sha256(f"{table.digest}{reading}".encode()).hexdigest()
    again = interpret(grid, table.name, digest, options, guess_rows=False)
    return replace(again, aside=table.aside, lines=table.lines, sheets=table.sheets)


def interpret(grid: Grid, name: str, digest: str, options: ReadOptions, guess_rows: bool = True) -> Table:
    """Set aside the rows of a grid that are no data, and give its columns their values and roles."""
    given = replace(options, missing=tuple(dict.fromkeys((*options.missing, *grid.missing))))
    options = given.with_remembered()
    if not grid.cells or not len(grid.cells[0]):
        raise InputError("The table has no rows of data.")
    aside = Aside(grid, options)
    grid = without_clutter(grid, aside, guess_rows)
    if not len(grid.cells[0]):
        raise InputError("The table has no rows of data.")
    names, renamed = unique_names(grid.names)
    if unknown := [column for column, _ in options.roles if column not in names]:
        raise InputError(f"A role was set for {quoted(unknown)}, but the table's columns are {quoted(names, 12)}.")
    separator, doubts = grid.decided.get("separator"), []
    drafts, decimal = with_numbers(look_at_all(names, grid.cells, options), separator, options)
    if guess_rows and not options.keep_all_rows:
        totals, suspects = total_rows(drafts)
        doubts += aside.doubts(suspects)
        if (keep := aside.set_aside_kept(totals, "total row")) is not None:
            drafts = each(lambda draft: draft.keep(keep, options), drafts, len(keep))
    n = len(drafts[0].cells)
    codes, kept_codes = table_fill_codes(drafts, options)
    judged = each(lambda j: judge(drafts[j], codes[j], j == 0, options), range(len(drafts)), n)
    columns, unused = _described(with_ratings([column for column, _ in judged], drafts, options), grid, options)
    columns, money_notes, money_doubts = with_currencies(columns, drafts, options)
    pairs = list(zip(drafts, columns, strict=True))
    code_notes, code_doubts = receipt.fill_code_doubts(pairs, options)
    amounts = {column.name for column in columns if column.role in ("measure", "category")}
    doubts += money_doubts + receipt.decimal_doubts(pairs, separator, options)
    doubts += [doubt for doubt in kept_codes if doubt.column in amounts]
    doubts += code_doubts + [d for (_, found), c in zip(judged, columns, strict=True) if not c.left_out for d in found]
    notes = [*grid.notes, *aside.notes, *renamed, *receipt.number_notes(pairs), *money_notes, *code_notes]
    notes += receipt.marker_notes(columns, options) + receipt.tick_notes(columns) + unused
    notes += [note for found in each(lambda c: receipt.column_notes(c, options), columns, n) for note in found]
    notes += [doubt.note for doubt in doubts if doubt.note.warns]
    decided = {**grid.decided, "decimal": decimal} if grid.decided else {}
    doubts.sort(key=lambda doubt: not doubt.note.warns)
    return Table(
        name, digest, n, tuple(columns), tuple(notes), decided, grid.sheets,
        tuple(doubts), aside.rows(), aside.lines(), given, grid.header,
    )  # fmt: skip


def _described(columns: list[Column], grid: Grid, options: ReadOptions) -> tuple[list[Column], list[Note]]:
    """The columns with their questions, and marked if they are no features. One with a role from the user is."""
    reasons, chosen = left_out([column.name for column in columns]), dict(options.roles)
    columns = [
        replace(
            column,
            question=grid.questions.get(typed, ""),
            aliases=grid.aliases.get(typed, ()),
            left_out="" if column.name in chosen else reasons.get(column.name, ""),
        )
        for column, typed in zip(columns, grid.names, strict=True)
    ]
    notes = []
    for reason in dict.fromkeys(reasons.values()):
        if names := [c.name for c in columns if c.left_out == reason and c.role in ("measure", "category")]:
            notes.append(Note("left out", f"Not fitted unless you choose them ({reason}): {quoted(names, 8)}."))
    return columns, notes
