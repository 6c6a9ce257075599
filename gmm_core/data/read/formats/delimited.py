"""Delimited text to a grid of cells."""

import csv
import io
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.csv
from numpy.lib.stride_tricks import sliding_window_view

from gmm_core.data.cells import Cells, Grid
from gmm_core.data.options import MAX_ROW_BYTES, SEPARATORS, ReadOptions, check_width
from gmm_core.data.read.formats.text import (
    STRETCH_BYTES,
    check_not_prose,
    count_of,
    detect_separator,
    head_of,
    head_rows,
    records,
)
from gmm_core.data.read.formats.wrapping import Wrapping
from gmm_core.data.read.layout.blocks import BLOCK_ROWS, MOST_BLOCKS, Block, Chosen, choose_table
from gmm_core.data.read.layout.header import Header, find_header
from gmm_core.data.read.layout.rows import Row, kind_of
from gmm_core.data.read.layout.totals import SUMMARY
from gmm_core.data.wording import counted, listed
from gmm_core.errors import InputError
from gmm_core.notes import Note

_LINE_END = re.compile(rb"\r\n?|\n")
_EMPTY_LINE = re.compile(rb"\n(?=\r?\n)")
_BLOCK_BYTES = 2**22
_LEGEND_ROWS = 40
_RUN = 5  # lines of figures


class NoRows(InputError):
    """A header and nothing else, which is no fault in one part among many."""


@dataclass(frozen=True)
class Layout:
    """How a text file is laid out."""

    encoding: str
    separator: str
    header: Header  # with a name for each cell of a row
    start: int  # of the data, in bytes of UTF-8
    end: int | None  # if another table follows
    padded: bool  # blanks stand between a separator and a quote
    table: Chosen
    wrapping: Wrapping

    @property
    def names(self) -> list[str]:
        return self.header.names

    def grid(self, text: bytes, first_line: int | None = None) -> Grid:
        """The rows of the file, or of a later stretch of it that starts at `first_line`."""
        text = self.wrapping.undone(text)
        start, line = (0, first_line) if first_line else (self.start, self.header.first_data_line or 1)
        cells, notes = _split_cells(text if self.end is None else text[: self.end], start, self, line)
        decided: dict[str, str | int] = {
            "encoding": self.encoding,
            "separator": self.separator,
            "header_line": self.header.line,
        }
        if self.table.labels:
            decided["sheet"] = self.table.label
        notes = notes if first_line else self.header.notes + notes
        header = self.header
        return Grid(
            self.names, cells, notes, decided, self.table.labels, header.questions, line, header.digests,
            aliases=header.aliases,
        )  # fmt: skip


def find_layout(text: bytes, encoding: str, options: ReadOptions) -> Layout:
    """The layout of a file in UTF-8."""
    wrapping = Wrapping.of(text)
    text = wrapping.undone(text)
    head = head_of(text)
    separator = options.separator or detect_separator(head)
    blocks, offsets = _blocks(text, separator)
    table = choose_table(blocks, options)
    begin, end = offsets.get(table.start, 0), offsets[table.end] if table.end else None
    if begin or end:
        head = head_of(text[begin:end])
    rows = head_rows(head, separator, table.start)
    check_width(max((row.extent for row in rows), default=0))
    if options.separator is None:
        check_not_prose(rows, separator)
    header = find_header(rows, options.header_line, options.reading)
    if header.first_data_line is None:
        for _ in records(io.StringIO(head, newline=""), separator):  # names a quote that hid the rows
            pass
        raise NoRows(f"The file has a header (line {header.line}) but no rows of data.")
    names, notes = _names(header, [row for row in rows if row.line >= header.first_data_line])
    check_width(len(names))
    skipped = islice(_LINE_END.finditer(text, begin), header.first_data_line - table.start)
    start = max((found.end() for found in skipped), default=begin)
    cut = f"{SEPARATORS.get(separator, repr(separator))}-separated " if len(names) > 1 else ""
    where = f"the header on line {header.line}" if header.line else "no header"
    form = Note("format", f"Read as {cut}text in {encoding}, with {where}.")
    notes = [form, *wrapping.notes, *table.notes, *header.notes, *notes]
    mark = re.escape(separator)
    padded = ' "' in head and re.search(f'(^|{mark}) +"[^\\n{mark}]', head[:100_000], re.M) is not None
    return Layout(encoding, separator, replace(header, names=names, notes=notes), start, end, padded, table, wrapping)


def _blocks(text: bytes, separator: str) -> tuple[list[Block], dict[int, int]]:
    """The stretches between empty lines and comments, if there are several, and the byte of each one's first line."""
    data, mark = np.frombuffer(text, np.uint8), separator.encode()
    if len(data) > _BLOCK_BYTES and not _may_have_breaks(data, mark[0]):
        return [], {}
    ends = [
        np.flatnonzero(data[i : i + _BLOCK_BYTES] == ord("\n")) + (i + 1) for i in range(0, len(data), _BLOCK_BYTES)
    ]
    starts = np.concatenate([[0], *ends])
    starts = starts[:-1] if starts[-1] == len(text) else starts
    lead = data[starts]
    maybe = np.flatnonzero((lead <= ord(" ")) | (lead == mark[0]))
    last = data[np.maximum(np.append(starts, len(text))[maybe + 1] - 3, starts[maybe])]
    blank = re.compile(rb"[ \t%s]*\r?(\n|$)" % re.escape(mark))
    empty = np.zeros(len(starts), bool)
    empty[
        [i for i in maybe[(last <= ord(" ")) | (last == mark[0])][:100_000].tolist() if blank.match(text, starts[i])]
    ] = True
    comment = (lead == ord("#")) & (data[np.minimum(starts + 1, len(data) - 1)] - np.uint8(ord("0")) > 9)
    begins = np.append(True, empty[:-1]) | (comment & np.append(True, ~comment[:-1]))
    firsts = np.flatnonzero(~empty & (begins | _words_after_figures(data, starts)))
    if b'"' in text and len(firsts) > 1:  # an empty line inside a cell is none
        quotes = np.cumsum([text.count(b'"', a, b) for a, b in pairwise([0, *starts[firsts[:100_000]].tolist()])])
        firsts = firsts[:100_000][quotes % 2 == 0]
    if not 1 < len(firsts) <= MOST_BLOCKS:
        return [], {}
    blocks, bounds = [], np.append(starts, len(text))
    for first, following in pairwise([*firsts.tolist(), len(starts)]):
        head = text[bounds[first] : bounds[min(following, first + 10 * BLOCK_ROWS)]].decode(errors="ignore")
        rows = head_rows(head, separator, first + 1, BLOCK_ROWS)
        size = int(np.count_nonzero(~(empty | comment)[first:following]))
        blocks.append(Block(first + 1, size, rows, bool(first and empty[first - 1])))
    return blocks, {block.line: int(starts[block.line - 1]) for block in blocks[1:]}


def _may_have_breaks(data: np.ndarray, mark: int) -> bool:
    """Whether a line after the first starts as an empty one or a comment does. Far quicker than finding every line."""
    for i in range(0, len(data), STRETCH_BYTES):
        part = data[i : i + STRETCH_BYTES + 1]
        lead = part[1:]
        if ((part[:-1] == ord("\n")) & ((lead <= ord(" ")) | (lead == ord("#")) | (lead == mark))).any():
            return True
    return False


def _words_after_figures(data: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """The rare lines without a digit that follow several with some, as the header of a further table would."""
    found = np.zeros(len(starts), bool)
    if len(data) <= _BLOCK_BYTES and len(starts) > _RUN:  # such reports are small, and this reads every byte
        figures = np.logical_or.reduceat(data - np.uint8(ord("0")) < 10, starts)
        found[_RUN:] = ~figures[_RUN:] & sliding_window_view(figures[:-1], _RUN).all(1)
    return found if np.count_nonzero(found) <= MOST_BLOCKS / 10 else np.zeros_like(found)


def _names(header: Header, rows: list[Row]) -> tuple[list[str], list[Note]]:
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
        return ["", *names], [
            Note("header", "The header is one name short, as R writes it, so the first column holds row names.")
        ]
    return names, []


def _split_cells(text: bytes, start: int, layout: Layout, first_line: int) -> tuple[list[Cells], list[Note]]:
    """The columns of the rows from byte `start` on, and notes on lines of the wrong length."""
    has_quotes, width, notes = text.find(b'"', start) >= 0, len(layout.names), []
    # In a table of one column an empty line may be a missing cell, so the receipt counts them.
    if width == 1 and (empty := len(_EMPTY_LINE.findall(text[start:].rstrip()))):
        notes.append(Note("rows", f"Set aside {counted(empty, 'empty line')}."))
    if layout.separator != " " and not layout.padded:
        with suppress(pa.ArrowInvalid):
            cells = _parse(pa.py_buffer(text)[start:], layout.separator, width, has_quotes, _BLOCK_BYTES)
            # Fewer rows than lines may mean that a stray quote has swallowed some.
            if not has_quotes or len(cells[0]) > count_of(memoryview(text)[start:-1], b"\n"):
                return cells, notes
    even, uneven = _evened(text[start:], layout, first_line)
    try:
        return _parse(pa.py_buffer(even or b"\n"), ",", width, True, MAX_ROW_BYTES), notes + uneven
    except pa.ArrowInvalid:
        raise InputError(f"A row is over {MAX_ROW_BYTES >> 20} MB long, which is the limit.") from None


def _parse(text: pa.Buffer, separator: str, width: int, has_quotes: bool, block_size: int) -> list[Cells]:
    names = [str(j) for j in range(width)]
    table = pyarrow.csv.read_csv(
        pa.BufferReader(text),
        pyarrow.csv.ReadOptions(column_names=names, block_size=block_size, use_threads=len(text) > block_size),
        pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=has_quotes, ignore_empty_lines=width == 1),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()), null_values=[""], strings_can_be_null=True, check_utf8=False
        ),
    )
    return table.columns


def _evened(text: bytes, layout: Layout, first_line: int) -> tuple[bytes, list[Note]]:
    """Comma-separated text in which every row has the header's length. Line numbers start at `first_line`."""
    lines = io.TextIOWrapper(io.BytesIO(text), "utf-8", newline="")
    out = io.TextIOWrapper(io.BytesIO(), "utf-8", newline="")
    writer, width, separator = csv.writer(out), len(layout.names), layout.separator
    short, long, totals, kept, gap, line = list[int](), list[int](), list[int](), 0, -1, first_line
    for line, cells in records(lines, separator, first_line):
        if len(cells) != width or (separator == " " and cells[0] == "#"):
            if not any(cells):
                gap = line
            elif cells[0].startswith("#") and not cells[0][1:2].isdigit():
                cells = [separator.join(cells)]
            elif any(cell.strip() for cell in cells[width:]):
                (totals if SUMMARY.match("".join(cells[width:])) else long).append(line)
                cells = []
            elif 1 < len(cells) < width:
                short.append(line)
            cells = cells[:width] + [""] * (width - len(cells)) if cells or width > 1 else []
        writer.writerow(cells)
        kept += 1
        if kept * width > len(text) + 10**7:  # padding would fill the memory
            raise InputError(f"Most rows have far fewer cells than the table's {counted(width, 'column')}.")
    out.flush()
    # Remarks after a last empty line may hold any number of separators.
    remarks = (
        sum(place > gap for place in long) if gap > first_line and line - gap <= min(_LEGEND_ROWS, kept / 4) else 0
    )
    notes = _length_notes(short, long, len(long) - remarks > 0.01 * kept, width)
    if totals:  # with the label in a cell of its own, beyond the header
        notes.append(Note("rows", f"Set aside {counted(len(totals), 'total row')} (line {listed(map(str, totals))})."))
    return out.buffer.getvalue(), notes


def _length_notes(short: list[int], long: list[int], refused: bool, width: int) -> list[Note]:
    cause = "A value with the separator in it needs quotes around it."
    if refused:
        more = f", and so do {len(long) - 1:,} more" if long[1:] else ""
        raise InputError(f"Line {long[0]:,} has more cells than the table's {counted(width, 'column')}{more}. {cause}")
    notes = []
    if long:
        text = f"Ambiguous: set aside {counted(len(long), 'row')} with too many cells (line {listed(map(str, long))})."
        notes.append(Note("ambiguous", f"{text} {cause}", True))
    if short:
        text = f"Took the last cells as missing in {counted(len(short), 'short row')} (line {listed(map(str, short))})."
        notes.append(Note("rows", text))
    return notes
