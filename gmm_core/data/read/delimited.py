"""Delimited text to a grid of cells."""

import csv
import io
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

import pyarrow as pa
import pyarrow.csv

from gmm_core.data.cells import Cells, Grid
from gmm_core.data.options import SEPARATORS, ReadOptions, check_width
from gmm_core.data.read.header import Header, Row, find_header, kind_of
from gmm_core.data.read.text import LINE_END, as_utf8, detect_encoding, detect_separator, head_of, head_rows, records
from gmm_core.data.wording import counted, listed
from gmm_core.errors import InputError

_EMPTY_LINE = re.compile(rb"\n(?=\r?\n)")


class NoRows(InputError):
    """A header and nothing else, which is no fault in one part among many."""


@dataclass(frozen=True)
class Layout:
    """How a text file is laid out."""

    encoding: str
    separator: str
    header_line: int
    names: list[str]  # one for each cell of a row
    first_line: int  # of the data
    start: int  # the same place, in bytes of UTF-8
    padded: bool  # blanks stand between a separator and a quote
    notes: list[str]

    def grid(self, cells: list[Cells], notes: list[str]) -> Grid:
        decided: dict[str, str | int] = {
            "encoding": self.encoding,
            "separator": self.separator,
            "header_line": self.header_line,
        }
        return Grid(self.names, cells, self.notes + notes, decided)


def read_delimited(content: bytes, options: ReadOptions) -> Grid:
    """Read CSV, TSV and their kin."""
    encoding = options.encoding or detect_encoding(content)
    text = as_utf8(content, encoding)
    layout = find_layout(text, encoding, options)
    cells, notes = split_cells(text, layout.start, layout, layout.first_line)
    # In a table of one column an empty line may be a missing cell, so the receipt counts them.
    if len(cells) == 1 and (empty := len(_EMPTY_LINE.findall(text[layout.start :].rstrip()))):
        notes.append(f"Set aside {counted(empty, 'empty line')}.")
    return layout.grid(cells, notes)


def find_layout(text: bytes, encoding: str, options: ReadOptions) -> Layout:
    """The layout of a file, from its start in UTF-8."""
    head = head_of(text)
    separator = options.separator or detect_separator(head)
    rows = head_rows(head, separator)
    check_width(max((row.extent for row in rows), default=0))
    header = find_header(rows, options.header_line)
    if header.first_data_line is None:
        raise NoRows(f"The file has a header (line {header.line}) but no rows of data.")
    names, notes = _names(header, [row for row in rows if row.line >= header.first_data_line])
    check_width(len(names))
    start = max((end.end() for end in islice(LINE_END.finditer(text), header.first_data_line - 1)), default=0)
    cut = f"{SEPARATORS.get(separator, repr(separator))}-separated " if len(names) > 1 else ""
    where = f"the header on line {header.line}" if header.line else "no header"
    notes = [f"Read as {cut}text in {encoding}, with {where}.", *header.notes, *notes]
    padded = re.search(f'(^|{re.escape(separator)}) +"[^\\n{re.escape(separator)}]', head[:100_000], re.M) is not None
    return Layout(encoding, separator, header.line, names, header.first_data_line, start, padded, notes)


def _names(header: Header, rows: list[Row]) -> tuple[list[str], list[str]]:
    """A name, which may be empty, for each cell of a usual row."""
    width = Counter(len(row.cells) for row in rows).most_common(1)[0][0]
    names = list(header.names)
    if not header.line:
        return [""] * max(width, *(row.extent for row in rows if not row.is_comment), 1), []
    while len(names) > width and not names[-1]:
        names.pop()
    if 2 * sum(row.extent > len(names) for row in rows) <= len(rows):
        return names + [""] * (width - len(names)), []
    labels = [row.cells[0] for row in rows]
    counts_up = labels[0].isdecimal() and labels == [str(int(labels[0][:18]) + i) for i in range(len(rows))]
    if width == len(names) + 1 and (counts_up or (len(set(labels)) == len(rows) and kind_of(labels[0]) == "word")):
        return ["", *names], ["The header is one name short, as R writes it, so the first column holds row names."]
    return names, []


def split_cells(text: bytes, start: int, layout: Layout, first_line: int) -> tuple[list[Cells], list[str]]:
    """The columns of the rows from byte `start` on, and notes on lines of the wrong length."""
    has_quotes = text.find(b'"', start) >= 0
    if layout.separator != " " and not layout.padded:
        with suppress(pa.ArrowInvalid):
            cells = _parse(pa.py_buffer(text)[start:], layout.separator, len(layout.names), has_quotes)
            # Fewer rows than lines may mean that a stray quote has swallowed some.
            if not has_quotes or len(cells[0]) >= text.count(b"\n", start, len(text) - 2):
                return cells, []
    even, notes = _evened(text[start:], layout, first_line)
    return _parse(pa.py_buffer(even or b"\n"), ",", len(layout.names), True), notes


def _parse(text: pa.Buffer, separator: str, width: int, has_quotes: bool) -> list[Cells]:
    names = [str(j) for j in range(width)]
    table = pyarrow.csv.read_csv(
        pa.BufferReader(text),
        pyarrow.csv.ReadOptions(column_names=names, block_size=2**22),
        pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=has_quotes),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()), null_values=[""], strings_can_be_null=True, check_utf8=False
        ),
    )
    return table.columns


def _evened(text: bytes, layout: Layout, first_line: int) -> tuple[bytes, list[str]]:
    """Comma-separated text in which every row has the header's length. Line numbers start at `first_line`."""
    lines = io.TextIOWrapper(io.BytesIO(text), "utf-8", newline="")
    out = io.TextIOWrapper(io.BytesIO(), "utf-8", newline="")
    current: list[str] = []
    reader = records((current.append(line) or line for line in lines), layout.separator)  # type: ignore[func-returns-value]
    writer, width = csv.writer(out), len(layout.names)
    short, long, kept = [], [], 0

    def place() -> str:
        return f"{first_line + reader.line_num - len(current):,}"

    try:
        for cells in reader:
            if len(current) > 1 or current[0].count('"') % 2:
                next(records(iter(current), layout.separator, strict=True))
            if len(cells) > 1 and cells[0].startswith("#") and len(cells) != width:
                cells = [current[0].strip()]
            if any(cell.strip() for cell in cells[width:]):
                long.append(place())
            elif cells:
                short += [place()] if 1 < len(cells) < width else []
                writer.writerow(cells[:width] + [""] * (width - len(cells)))
                kept += 1
                if kept * width > len(text) + 10**7:  # padding would fill the memory
                    raise InputError(f"Most rows have far fewer cells than the table's {counted(width, 'column')}.")
            current.clear()
    except csv.Error:
        raise InputError(f"Line {place()} opens a quote that is not closed, or holds a cell over 128 kB.") from None
    out.flush()
    return out.buffer.getvalue(), _length_notes(short, long, kept, width)


def _length_notes(short: list[str], long: list[str], kept: int, width: int) -> list[str]:
    cause = "A value with the separator in it needs quotes around it."
    if len(long) > 0.01 * kept:
        more = f", and so do {len(long) - 1:,} more" if long[1:] else ""
        raise InputError(f"Line {long[0]} has more cells than the table's {counted(width, 'column')}{more}. {cause}")
    notes = []
    if long:
        notes.append(
            f"Ambiguous: set aside {counted(len(long), 'row')} with too many cells (line {listed(long)}). {cause}"
        )
    if short:
        notes.append(f"Took the last cells as missing in {counted(len(short), 'short row')} (line {listed(short)}).")
    return notes
