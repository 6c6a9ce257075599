"""A large file or a folder, cut into parts that can be read one at a time and on any machine."""

import codecs
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyarrow as pa

from gmm_core.data.cells import Grid
from gmm_core.data.options import ReadOptions
from gmm_core.data.read import parquet
from gmm_core.data.read.aside import without_clutter
from gmm_core.data.read.delimited import Layout, NoRows, find_layout, split_cells
from gmm_core.data.read.text import HEAD_BYTES, as_utf8, detect_encoding
from gmm_core.data.read.workbook import is_workbook
from gmm_core.errors import InputError

PART_BYTES = 2**24  # of text
PIECE_CELLS = 2**21  # of Parquet, read at once
_SUFFIXES = (".csv", ".tsv", ".parquet", ".parq", ".pq")


@dataclass(frozen=True)
class Part:
    """A stretch of a text file in bytes, or some row groups of a Parquet file."""

    path: Path
    start: int
    end: int
    rows: int  # for text, the count of lines
    width: int
    layout: Layout | None = None  # of text
    first_line: int = 0  # of text; 0 for the stretch that has the header
    totals: tuple[int, ...] = ()  # rows to set aside

    def grids(self, options: ReadOptions) -> Iterator[Grid]:
        """The part's cells, in pieces of a bounded size."""
        if self.layout is None:
            with parquet.opened(self.path) as file:
                for batch in file.iter_batches(max(1, PIECE_CELLS // self.width), range(self.start, self.end)):
                    yield parquet.grid_of(pa.Table.from_batches([batch]))
            return
        with self.path.open("rb") as file:
            file.seek(self.start)
            text = as_utf8(file.read(self.end - self.start), self.layout.encoding, self.first_line or 1)
        start = 0 if self.first_line else self.layout.start
        grid = self.layout.grid(*split_cells(text, start, self.layout, self.first_line or self.layout.first_line))
        del text
        grid = without_clutter(grid, options.keep_all_rows, whole=False)
        if self.totals:
            keep = ~np.isin(np.arange(len(grid.cells[0])), self.totals)
            grid = replace(grid, cells=[cells.filter(keep) for cells in grid.cells])
        yield grid


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Say which file any bad input comes from."""
    try:
        yield
    except InputError as error:
        raise InputError(f"In '{path}': {error}") from error
    except OSError as error:
        raise InputError(f"Cannot read '{path}': {error.strerror}.") from error


def list_files(path: Path) -> tuple[list[Path], list[Path]]:
    """The parts in a folder and its subfolders, in natural order, and the other files that are not hidden."""
    path = path.absolute()
    if not path.is_dir():
        return [path], []
    seen = [p for p in path.rglob("*") if not p.is_dir() and not any(s[0] in "._" for s in p.relative_to(path).parts)]
    seen.sort(key=lambda p: [int(s) if i % 2 else s for i, s in enumerate(re.split("([0-9]+)", str(p)))])
    files = [p for p in seen if p.suffix.lower() in _SUFFIXES]
    if not files:
        raise InputError(f"The folder '{path}' holds no .csv, .tsv or .parquet file.")
    return files, [p for p in seen if p.suffix.lower() not in _SUFFIXES]


def cut_file(options: ReadOptions, path: Path) -> list[Part]:
    """The parts of one file; none if it has a header and no rows."""
    with naming(path), path.open("rb") as file:
        start = file.read(8)
        if is_workbook(start):
            raise InputError("A workbook cannot be read in parts. Save it as CSV or Parquet.")
        if start.startswith(parquet.MAGIC) or path.suffix.lower() in _SUFFIXES[2:]:
            return _cut_parquet(path)
        try:
            return _cut_text(path, file, options, start)
        except NoRows:
            return []


def _cut_parquet(path: Path) -> list[Part]:
    with parquet.opened(path) as file:
        sizes = [file.metadata.row_group(i).num_rows for i in range(file.num_row_groups)]
        width = max(1, file.metadata.num_columns)
    parts, start, rows = [], 0, 0
    for end, size in enumerate(sizes, 1):
        rows += size
        if rows * width >= PIECE_CELLS or (end == len(sizes) and rows):
            parts.append(Part(path, start, end, rows, width))
            start, rows = end, 0
    return parts


def _cut_text(path: Path, file: BinaryIO, options: ReadOptions, start: bytes) -> list[Part]:
    encoding = options.encoding or detect_encoding(_unusual_block(file))
    as_utf8(b"", encoding)  # refuses an unknown name
    if codecs.lookup(encoding).name == "utf-16":  # later stretches have no mark to tell the order of the bytes
        encoding = "utf-16-be" if start.startswith(codecs.BOM_UTF16_BE) else "utf-16-le"
    parts: list[Part] = []
    layout, offset, line, size = None, 0, 1, path.stat().st_size
    while offset < size or layout is None:
        file.seek(offset)
        block = file.read(PART_BYTES)
        if offset + len(block) < size:
            block = _whole_rows(block, encoding)
        text = as_utf8(block, encoding, line)
        layout = layout or find_layout(text, encoding, options)
        lines = text.count(b"\n") or text.count(b"\r") or 1
        parts.append(Part(path, offset, offset + len(block), lines, len(layout.names), layout, line if offset else 0))
        offset, line = offset + len(block), line + lines
    return parts


def _unusual_block(file: BinaryIO) -> bytes:
    """The first lines of a file that are not all ASCII, wherever they are."""
    file.seek(0)
    while block := file.read(HEAD_BYTES):
        if not block.isascii() or b"\0" in block:
            return block + file.readline(HEAD_BYTES)
    return b""


def _whole_rows(block: bytes, encoding: str) -> bytes:
    """The block up to the last line end that lies outside quotes."""
    unit = {"utf-16-le": "<u2", "utf-16-be": ">u2"}.get(codecs.lookup(encoding).name, "u1")
    units = np.frombuffer(block, unit)
    ends = np.flatnonzero(units == ord("\n"))
    ends = ends if len(ends) else np.flatnonzero(units == ord("\r"))
    if not len(ends):
        raise InputError(f"A line is over {PART_BYTES >> 20} MB long.")
    outside = ends[np.searchsorted(np.flatnonzero(units == ord('"')), ends) % 2 == 0]
    # A lone quote, as in 5" for inches, would seem to enclose all the rest.
    last = outside[-1] if len(outside) and outside[-1] > len(units) // 2 else ends[-1]
    return block[: (last + 1) * units.itemsize]
