"""A sheet of an Excel workbook to a grid of cells."""

import datetime
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby, islice
from typing import Any
from xml.etree import ElementTree

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from gmm_core.data.cells import Cells, Grid
from gmm_core.data.numbers import decimal_evidence, number_text, shapes_of
from gmm_core.data.options import MAX_SHEET_CELLS, MAX_UNPACKED_BYTES, ReadOptions, check_width
from gmm_core.data.read.layout.blocks import BLOCK_ROWS, MOST_BLOCKS, TABLE_SUFFIX, TINY, Block, choose_table
from gmm_core.data.read.layout.header import find_header
from gmm_core.data.read.layout.rows import HEAD_ROWS, Row
from gmm_core.data.wording import quoted
from gmm_core.errors import InputError
from gmm_core.notes import Note

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_FILLED_CELL = re.compile(rb"""\br=["']([A-Za-z]+)(\d+)["'][^<>/]*>""")
_FILLED_VALUE = re.compile(rb"</(?:\w+:)?c>")
_CELL, _ROW = re.compile(rb"<(?:\w+:)?c[ >/]"), re.compile(rb"<(?:\w+:)?row\b")
_ROW_NUMBER = re.compile(rb"""row\b[^<>]*\br=["'](\d{1,9})""")
_TEXT_CELL = re.compile(rb't="s"[^<>]*>\s*<v>(\d{1,10})<')


def is_workbook(content: bytes) -> bool:
    return content.startswith((_ZIP, _OLD_EXCEL))


def sheet_names(content: bytes) -> tuple[str, ...]:
    """The sheets of a workbook; none for any other file."""
    if not is_workbook(content):
        return ()
    with _opened(content) as book:
        return _worksheets(book)


def read_workbook(content: bytes, options: ReadOptions) -> Grid:
    """Read the chosen sheet, or the first visible one that is not tiny beside the others."""
    with _opened(content) as book:
        sheets = _worksheets(book)
        asked = (
            options.sheet if options.sheet is None or options.sheet in sheets else TABLE_SUFFIX.sub("", options.sheet)
        )
        if asked is not None and asked not in sheets:
            raise InputError(f"The workbook has no sheet '{options.sheet}'. Its sheets are {quoted(sheets, 20)}.")
        visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible and s.name in sheets]
        offered = [asked] if asked else visible or list(sheets)
        sizes = {name: _size(content, book, name) for name in offered}
        name = next((name for name in offered if sizes[name][2] * TINY > max(size[2] for size in sizes.values())), None)
        if name is None:
            raise InputError(f"Sheet '{options.sheet}' is empty." if options.sheet else "The workbook is empty.")
        height, width, count = sizes[name]
        check_width(width)
        if max(height * width, count) > MAX_SHEET_CELLS:
            raise InputError(
                f"Sheet '{name}' spans {height:,} rows and {width:,} columns, and the limit is {MAX_SHEET_CELLS:,} "
                "cells. Delete stray cells far from the table, or save it as CSV."
            )
        if content.startswith(_ZIP):
            _check_text(zipfile.ZipFile(io.BytesIO(content)), name, count)
        rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
    return _grid(rows, name, sheets, options)


def _worksheets(book: CalamineWorkbook) -> tuple[str, ...]:
    return tuple(sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet)


@contextmanager
def _opened(content: bytes) -> Iterator[CalamineWorkbook]:
    try:
        if content.startswith(_ZIP):
            _check_archive(zipfile.ZipFile(io.BytesIO(content)))
        yield CalamineWorkbook.from_filelike(io.BytesIO(content))
    except (
        CalamineError,
        zipfile.BadZipFile,
        zlib.error,
        ElementTree.ParseError,
        KeyError,
        RuntimeError,
        EOFError,
    ) as e:
        raise InputError(f"The workbook cannot be opened: it is damaged or has a password ({e}).") from e


def _check_archive(archive: zipfile.ZipFile) -> None:
    if "content.xml" in archive.namelist():
        raise InputError("The file is an OpenDocument file, which is not read. Save it as .xlsx or CSV.")
    if "xl/workbook.xml" not in archive.namelist():
        raise InputError("The file is a zip archive, but no .xlsx workbook. Unpack it, or save it as .xlsx or CSV.")
    _check_unpacked(sum(member.file_size for member in archive.infolist()))
    if damaged := archive.testzip():  # also proves the stated sizes true
        raise zipfile.BadZipFile(damaged)


def _check_unpacked(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        limit = MAX_UNPACKED_BYTES >> 20
        raise InputError(f"The workbook unpacks to {size >> 20:,} MB, and the limit is {limit} MB. Save it as CSV.")


def _size(content: bytes, book: CalamineWorkbook, name: str) -> tuple[int, int, int]:
    """A sheet's last row, last column and count of cells. The reader fills the whole rectangle, so look first."""
    if not content.startswith(_ZIP):  # the old format has at most 65,536 rows and 256 columns
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        return sheet.height, sheet.width, sheet.height * sheet.width
    height = width = count = 0
    for block in _sheet_xml(zipfile.ZipFile(io.BytesIO(content)), name):
        if cells := _FILLED_CELL.findall(block):
            letters, lines = map(set, zip(*cells, strict=True))
            height, width = max(height, *map(int, lines)), max(width, *map(_column_number, letters))
        elif bare := len(_FILLED_VALUE.findall(block)):  # a writer may leave out the addresses
            rows = _ROW.split(block)
            height, width = height + len(rows) - 1, max(width, *(len(_CELL.findall(row)) for row in rows))
            height, count = max([height, *map(int, _ROW_NUMBER.findall(block))]), count + bare
        count += len(cells)
    return height, width, count


def _check_text(archive: zipfile.ZipFile, name: str, cells: int) -> None:
    """A text is stored once however many cells show it, but is read once for each."""
    if "xl/sharedStrings.xml" not in archive.namelist():
        return
    lengths = [len(text) for text in archive.read("xl/sharedStrings.xml").split(b"</si>")]
    if max(lengths) * cells > MAX_UNPACKED_BYTES:
        used = (int(i) for block in _sheet_xml(archive, name) for i in _TEXT_CELL.findall(block))
        _check_unpacked(sum(lengths[i] for i in used if i < len(lengths)))


def _sheet_xml(archive: zipfile.ZipFile, name: str) -> Iterator[bytes]:
    """A sheet in blocks that end between two cells."""
    entries = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    link = next(value for e in entries if e.get("name") == name for key, value in e.items() if key.endswith("}id"))
    links = {
        e.get("Id"): e.get("Target", "") for e in ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    }
    rest = b""
    with archive.open("xl/" + links[link].removeprefix("/").removeprefix("xl/")) as xml:
        while block := xml.read(2**22):
            whole, end, rest = (rest + block).rpartition(b"c>")
            yield whole + end


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters.upper()[:8])))


def _grid(rows: list[list[Any]], name: str, sheets: tuple[str, ...], options: ReadOptions) -> Grid:
    check_width(len(rows[0]) if rows else 0)
    table = choose_table(_blocks(rows), options, name)
    end = table.end - 1 if table.end else len(rows)
    head = _head(rows, range(table.start - 1, end), HEAD_ROWS)
    margin = min((next(j for j, cell in enumerate(row.cells) if cell) for row in head), default=0)
    header = find_header([Row(row.line, row.cells[margin:]) for row in head], options.header_line, options.reading)
    if header.first_data_line is None:
        raise InputError(f"Sheet '{name}' has a header (row {header.line}) but no rows of data.")
    cells = [_cells(column) for column in zip(*rows[header.first_data_line - 1 : end], strict=True)]
    others = f" The other sheets are {quoted(s for s in sheets if s != name)}." if sheets[1:] else ""
    where = f"the header in row {header.line}" if header.line else "no header"
    names = [""] * margin + header.names if header.line else [""] * len(cells)
    notes = [Note("format", f"Read sheet '{name}', with {where}.{others}"), *table.notes, *header.notes]
    offered = tuple(
        label for sheet in sheets for label in (table.labels if sheet == name and table.labels else [sheet])
    )
    decided: dict[str, str | int] = {"sheet": table.label or name, "header_line": header.line}
    line = header.first_data_line
    return Grid(names, cells, notes, decided, offered, header.questions, line, header.digests, aliases=header.aliases)


def _head(rows: list[list[Any]], places: range, most: int) -> list[Row]:
    texts = (Row(i + 1, [_text(cell).strip() for cell in rows[i]]) for i in places)
    return list(islice((row for row in texts if row.extent), most))


def _blocks(rows: list[list[Any]]) -> list[Block]:
    """The stretches between empty rows, if there are several."""
    runs = [
        list(run) for empty, run in groupby(range(len(rows)), lambda i: rows[i].count("") == len(rows[i])) if not empty
    ]
    if not 1 < len(runs) <= MOST_BLOCKS:
        return []
    return [Block(run[0] + 1, len(run), _head(rows, range(run[0], run[-1] + 1), BLOCK_ROWS), True) for run in runs]


def _text(cell: Any, decimal: str = ".") -> str:
    """Beside other kinds of cell a duration is its number of days, as the sheet holds it."""
    if isinstance(cell, datetime.timedelta):
        cell = cell / datetime.timedelta(days=1)
    return number_text(cell).replace(".", decimal) if isinstance(cell, float) else str(cell)


def _cells(column: tuple[Any, ...]) -> Cells:
    values = [None if cell == "" else cell for cell in column]
    kinds = set(map(type, values)) - {type(None)}
    if kinds and kinds <= {float, int}:
        numbers = pa.chunked_array([values], pa.float64())
        floats = np.nan_to_num(numbers.to_numpy())
        return numbers if (floats % 1).any() or np.abs(floats).max() >= 2**53 else numbers.cast(pa.int64())
    if kinds in ({datetime.date}, {datetime.datetime}, {datetime.timedelta}, {bool}, {str}):
        return pa.chunked_array([values])
    if kinds == {datetime.date, datetime.datetime}:  # midnight comes as a date
        return pa.chunked_array([np.array(values, "datetime64[us]")])
    # Cells typed as "1,5" may stand among real numbers, which must then be written the same way.
    typed = list(islice((value.strip() for value in values if isinstance(value, str) and value.strip()), 1000))
    decimal = decimal_evidence(typed, shapes_of(typed)).proven or "."
    return pa.chunked_array([[None if value is None else _text(value, decimal) for value in values]], pa.string())
