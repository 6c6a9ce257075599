"""A large file or a folder, cut into parts that can be read one at a time and on any machine."""

import codecs
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyarrow as pa

from gmm_core.data.cells import Grid
from gmm_core.data.options import ReadOptions
from gmm_core.data.read.formats import parquet
from gmm_core.data.read.formats.delimited import Layout, NoRows, find_layout
from gmm_core.data.read.formats.grids import as_before, content_of, is_delimited, read_grid
from gmm_core.data.read.formats.text import HEAD_BYTES, as_utf8, count_of, encoding_of
from gmm_core.data.read.layout.aside import Aside, without_clutter
from gmm_core.errors import InputError, file_faults

PART_BYTES = 2**24  # of text
PIECE_CELLS = 2**21  # of Parquet, read at once
START_BYTES = 512  # enough to tell a file's format
_PARQUET = (".parquet", ".parq", ".pq")
_PART_NAME = re.compile(r".*\.((csv|tsv|jsonl|ndjson)(\.gz)?|parquet|parq|pq)", re.IGNORECASE | re.DOTALL)


@dataclass(frozen=True)
class Part:
    """A stretch of a text file in bytes, some row groups of a Parquet file, or the whole of any other file."""

    path: Path
    start: int
    end: int  # 0 for a whole file
    rows: int  # for text, the count of lines
    width: int
    layout: Layout | None = None  # of text
    first_line: int = 0  # of text; 0 for the stretch that has the header
    first_row: int = 0  # of Parquet
    totals: tuple[int, ...] = ()  # rows to set aside
    decimal: str | None = None  # its own mark, where the files differ in that

    def grids(self, options: ReadOptions) -> Iterator[Grid]:
        """The part's cells, in pieces of a bounded size."""
        if self.end and self.layout is None:
            yield from self._row_groups()
            return
        grid = self._stretch(self.layout) if self.layout else read_grid(content_of(self.path), options)
        aside = Aside(grid, options.with_remembered())
        grid = without_clutter(grid, aside, whole=False)
        if (keep := aside.set_aside_kept(np.array(self.totals, int), "total row")) is not None:
            grid = replace(grid, cells=[cells.filter(keep) for cells in grid.cells])
        notes = [*grid.notes, *aside.notes]
        del aside
        yield replace(grid, notes=notes)

    def _stretch(self, layout: Layout) -> Grid:
        with self.path.open("rb") as file:
            file.seek(self.start)
            text = as_utf8(file.read(self.end - self.start), layout.encoding, self.first_line or 1)
        return layout.grid(text, self.first_line)

    def _row_groups(self) -> Iterator[Grid]:
        row = self.first_row
        with parquet.opened(self.path) as file:
            for batch in file.iter_batches(max(1, PIECE_CELLS // self.width), range(self.start, self.end)):
                yield parquet.grid_of(pa.Table.from_batches([batch]), row)
                row += len(batch)


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Say which file any bad input comes from."""
    with file_faults("read", path):
        try:
            yield
        except InputError as error:
            raise InputError(f"In '{path}': {error}") from error


def list_files(path: Path) -> tuple[list[Path], list[Path]]:
    """The parts in a folder and its subfolders, in natural order, and the other files that are not hidden."""
    path = path.absolute()
    if not path.is_dir():
        return [path], []
    seen = [p for p in path.rglob("*") if not p.is_dir() and not any(s[0] in "._" for s in p.relative_to(path).parts)]
    seen.sort(key=lambda p: [int(s) if i % 2 else s for i, s in enumerate(re.split("([0-9]+)", str(p)))])
    files = [p for p in seen if _PART_NAME.fullmatch(p.name)]
    if not files:
        raise InputError(f"The folder '{path}' holds no .csv, .tsv, .jsonl or .parquet file.")
    return files, [p for p in seen if not _PART_NAME.fullmatch(p.name)]


def cut_file(options: ReadOptions, path: Path) -> list[Part]:
    """The parts of one file; none if it has a header and no rows."""
    with naming(path), path.open("rb") as file:
        start = file.read(START_BYTES)
        if start.startswith(parquet.MAGIC) or path.suffix.lower() in _PARQUET:
            return _cut_parquet(path)
        try:
            if is_delimited(start):
                return _cut_text(path, file, options, start)
            cells = read_grid(content_of(path), options).cells
            return [Part(path, 0, 0, len(cells[0]), len(cells))] if cells else []
        except NoRows:
            return []


def _cut_parquet(path: Path) -> list[Part]:
    with parquet.opened(path) as file:
        sizes = [file.metadata.row_group(i).num_rows for i in range(file.num_row_groups)]
        width = max(1, file.metadata.num_columns)
    parts, start, rows = list[Part](), 0, 0
    for end, size in enumerate(sizes, 1):
        rows += size
        if rows * width >= PIECE_CELLS or (end == len(sizes) and rows):
            parts.append(Part(path, start, end, rows, width, first_row=sum(part.rows for part in parts)))
            start, rows = end, 0
    return parts


def _cut_text(path: Path, file: BinaryIO, options: ReadOptions, start: bytes) -> list[Part]:
    encoding = encoding_of(_unusual_block(file), options)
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
        layout = layout or as_before(partial(find_layout, text, encoding), options)
        if layout.table.labels and len(block) < size:
            raise InputError("The file holds several tables, and is too large to read whole. Save each by itself.")
        lines = count_of(text, b"\n") or text.count(b"\r") or 1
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
    if unit == "u1" and b'"' not in block and (end := block.rfind(b"\n") + 1):
        return block[:end]
    units = np.frombuffer(block, unit)
    ends = np.flatnonzero(units == ord("\n"))
    ends = ends if len(ends) else np.flatnonzero(units == ord("\r"))
    if not len(ends):
        raise InputError(f"A line is over {PART_BYTES >> 20} MB long.")
    outside = ends[np.searchsorted(np.flatnonzero(units == ord('"')), ends) % 2 == 0]
    # A lone quote, as in 5" for inches, would seem to enclose all the rest.
    last = outside[-1] if len(outside) and outside[-1] > len(units) // 2 else ends[-1]
    return block[: (last + 1) * units.itemsize]
