"""Rows and columns that are not data: empty ones, repeated headers, comments, footnotes and legends."""

import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from gmm_core.data.cells import Cells, Grid, as_text, first_bytes, is_text, take, truth
from gmm_core.data.options import ReadOptions
from gmm_core.data.read.layout.rows import Body, Row, kind_of
from gmm_core.data.read.layout.totals import SUMMARY
from gmm_core.data.table import AsideRow, Doubt
from gmm_core.data.wording import counted, quoted, without_noise
from gmm_core.errors import InputError
from gmm_core.notes import Note

LISTED_ROWS = 200
_FOOTER_ROWS = 40
_RULE = re.compile(r"[-=_*]{5,}")
_FOOTNOTE = re.compile(
    r"(sources?|notes?|quelle|footnotes?|end of)\b|#(?!\d)|[*©※注`\x1a]|___|---|資料|出典|\(\d+ rows?", re.IGNORECASE
)


class Aside:
    """Keeps count of the rows of a grid that are set aside. The user's word goes before any guess."""

    def __init__(self, grid: Grid, options: ReadOptions) -> None:
        self._grid, self._listed, self._options = grid, list[AsideRow](), options
        self.kept, self.notes = np.ones(len(grid.cells[0]), bool), list[Note]()
        last = grid.first_line + len(self.kept) - 1
        if wrong := [line for line in (*options.set_aside, *options.put_back) if not grid.first_line <= line <= last]:
            raise InputError(
                f"Line {wrong[0]:,} is not among the rows, which are lines {grid.first_line:,} to {last:,}."
            )
        self._put_back = np.array(sorted(set(options.put_back) - set(options.set_aside)), int) - grid.first_line
        self.set_aside(np.unique(np.array(options.set_aside, int)) - grid.first_line, "row of your choice")

    @property
    def guessing(self) -> bool:
        return not self._options.keep_all_rows

    def set_aside(self, rows: np.ndarray, kind: str, listed: bool = True) -> None:
        """`rows` count from 0 in the grid as it came."""
        if not len(rows) or not len(rows := np.setdiff1d(rows[self.kept[rows]], self._put_back)):
            return
        self.kept[rows] = False
        found = self._described(rows[:LISTED_ROWS], kind) if listed else []
        self._listed += found
        noun, _, rest = kind.partition(" of ")
        example = f": {quoted(row.text for row in found[:2])}" if found else ""
        self.notes.append(
            Note("rows", f"Set aside {counted(len(rows), noun)}{f' of {rest}' if rest else ''}{example}.")
        )

    def set_aside_kept(self, rows: np.ndarray, kind: str) -> np.ndarray | None:
        """`rows` count among those still kept. Returns which of those stay, unless all do."""
        if not len(rows):
            return None
        before = np.flatnonzero(self.kept)
        self.set_aside(before[rows], kind)
        return self.kept[before]

    def doubts(self, rows: np.ndarray) -> list[Doubt]:
        """Ask about kept rows that are labelled as summaries."""
        rows = np.setdiff1d(np.flatnonzero(self.kept)[rows], self._put_back) if len(rows) else rows
        text = "Kept line {0.line:,} as data, as its figures do not sum up the other rows: {1}."
        return [
            Doubt(
                "",
                Note("possible total", text.format(row, quoted([row.text])), True),
                "Set it aside",
                "set_aside",
                row.line,
            )
            for row in self._described(rows, "")
        ]

    def rows(self) -> tuple[AsideRow, ...]:
        return tuple(sorted(self._listed, key=lambda row: row.line))

    def lines(self) -> np.ndarray:
        """The line of each kept row."""
        return (np.flatnonzero(self.kept) + self._grid.first_line).astype(np.int32)

    def _described(self, rows: np.ndarray, kind: str) -> list[AsideRow]:
        found = _rows_at(self._grid, rows) if len(rows) else []
        return [
            AsideRow(row.line + self._grid.first_line, kind, without_noise(" ".join(filter(None, row.cells))[:200]))
            for row in found
        ]


def without_clutter(grid: Grid, aside: Aside, guess: bool = True, whole: bool = True) -> Grid:
    """The grid without empty rows and unnamed empty columns, nor rows that are only words about it."""
    if guess and "header_line" in grid.decided:  # else no person has laid it out
        n = len(aside.kept)
        used = [
            j for j, name in enumerate(grid.names) if name or len(_rows_where(grid.cells[j : j + 1], _is_blank)) < n
        ]
        if whole and used and len(used) < len(grid.names):
            unused = counted(len(grid.names) - len(used), "empty column")
            aside.notes.append(Note("columns", f"Set aside {unused} without a name."))
            grid = replace(grid, names=[grid.names[j] for j in used], cells=[grid.cells[j] for j in used])
        empty = np.array([], int)
        if len(grid.cells) > 1 or "separator" not in grid.decided:
            aside.set_aside(empty := _rows_where(grid.cells, _is_blank), "empty row", listed=False)
        if aside.guessing:
            aside.set_aside(_repeated_headers(grid), "repeated header row")
            aside.set_aside(_comments(grid), "comment line")
            aside.set_aside(_footnotes(grid, np.flatnonzero(aside.kept), empty), "footnote")
    return grid if aside.kept.all() else replace(grid, cells=[cells.filter(aside.kept) for cells in grid.cells])


def _is_blank(cells: Cells, j: int) -> np.ndarray:
    return truth(pc.utf8_is_space(cells).fill_null(True) if is_text(cells) else cells.is_null())


def _rows_where(columns: list[Cells], holds: Callable[[Cells, int], np.ndarray], starts: str = "") -> np.ndarray:
    """The rows in which every cell passes a test. Each column is asked only about the rows still left.

    Text in the first column can pass only if it is empty, or begins with one of `starts` or with some kind of space.
    """
    if is_text(columns[0]):
        lead = first_bytes(columns[0])
        maybe = (lead <= ord(" ")) | (lead > ord("~"))
        for byte in starts.encode():
            maybe |= lead == byte
        rows = np.flatnonzero(maybe)
    else:
        rows = np.arange(len(columns[0]))
    for j, cells in enumerate(columns):
        if len(rows):
            rows = rows[holds(cells if len(rows) == len(cells) else take(cells, rows), j)]
    return rows


def _rows_at(grid: Grid, rows: np.ndarray) -> list[Row]:
    """Rows by their rising numbers, which stand in for their lines."""
    columns = [as_text(take(cells, rows)).to_pylist() for cells in grid.cells]
    return [Row(int(i), [(cell or "").strip() for cell in cells]) for i, *cells in zip(rows, *columns, strict=True)]


def _repeated_headers(grid: Grid) -> np.ndarray:
    if not any(grid.names) or not all(map(is_text, grid.cells)):
        return np.array([], int)

    def is_name(cells: Cells, j: int) -> np.ndarray:
        if j == 0 and grid.names[0]:  # a quicker test, for the one column that may be read whole
            return truth(pc.ends_with(pc.ascii_rtrim_whitespace(cells), grid.names[0]))
        return truth(pc.equal(pc.utf8_trim(cells, " \ufeff").fill_null(""), grid.names[j]))

    return _rows_where(grid.cells, is_name, grid.names[0][:1] + "#%/")  # the header may be a comment


def _comments(grid: Grid) -> np.ndarray:
    if len(grid.cells) < 2 or not is_text(grid.cells[0]):
        return np.array([], int)
    rows = _rows_where(
        grid.cells, lambda cells, j: _is_blank(cells, j) if j else truth(pc.starts_with(cells, "#")), "#"
    )
    return rows[~truth(pc.match_substring_regex(take(grid.cells[0], rows), "^#[0-9]"))] if len(rows) else rows


def _footnotes(grid: Grid, rows: np.ndarray, empty: np.ndarray) -> np.ndarray:
    """The last rows, if they are a legend after an empty line or a rule, or a remark and other short rows."""
    width, last = len(grid.cells), rows[-2 * _FOOTER_ROWS :]
    if len(last) < 2:
        return rows[:0]
    breaks = empty[(empty > last[-_FOOTER_ROWS:][0]) & (empty < last[-1])]
    if not len(breaks) and not _is_short(_rows_at(grid, last[-1:])[0], width):
        return rows[:0]
    tail = _rows_at(grid, last)
    rules = [i for i, row in enumerate(tail) if all(map(_RULE.fullmatch, filter(None, row.cells)))]
    for start in sorted({*np.searchsorted(last, breaks).tolist(), *rules}):
        if start > 2 and _is_legend(tail[start:], Body(tail[:start])):
            last, tail = last[:start], tail[:start]
            break
    found = len(tail)
    for place in range(len(tail) - 1, max(len(tail) - _FOOTER_ROWS, 0), -1):
        if not _is_short(tail[place], width):
            break
        for j, cell in [(j, cell) for j, cell in enumerate(tail[place].cells) if cell][:1]:
            if _is_remark(cell, [row.cells[j] for row in tail[:place] if row.cells[j]], width):
                found = place
    return rows[rows > last[found - 1]]


def _is_short(row: Row, width: int) -> bool:
    first = next(filter(None, row.cells), "")
    return row.filled <= (1 if width < 5 else 2) or bool(_FOOTNOTE.match(first) and row.filled < width)


def _is_legend(rows: list[Row], body: Body) -> bool:
    """Whether no row is like the data: each has a word where the data has numbers, or is far emptier."""
    fits = [body.fits(row) for row in rows]
    sparse = [2 * row.filled <= min(other.filled for other in body.rows) for row in rows]
    unlike = all(differ or is_sparse for (_, differ), is_sparse in zip(fits, sparse, strict=True))
    return unlike and any(
        differ > agree or (not agree and is_sparse) for (agree, differ), is_sparse in zip(fits, sparse, strict=True)
    )


def _is_remark(cell: str, above: list[str], width: int) -> bool:
    if kind_of(cell) != "word" or cell in above or SUMMARY.match(cell):
        return False
    if (start := _FOOTNOTE.match(cell)) and not any(
        value.startswith(start[0]) for value in above[: (len(above) + 1) // 2]
    ):
        return True
    if not above:
        return False
    words = sorted(len(value.split()) for value in above)
    typed = 2 * sum(kind_of(value) == "word" for value in above) < len(above)
    return (typed and width > 1) or len(cell.split()) > 1 + words[len(words) * 9 // 10]
