"""Rows as CSV that a spreadsheet opens right and cannot run."""

import shutil
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gmm_core.data.cells import Cells, as_text, blanked, frame_cells, holds_numbers, string_bytes, truth
from gmm_core.data.table import Column
from gmm_core.data.write.cells import ExportedRows

CELLS_AT_ONCE = 500_000
FORMULA = r"^(\s*[-=+@＝＋－＠]|[\t\r])"
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"  # without it Excel does not take the file for UTF-8
_SUSPECT = np.isin(np.arange(256), list(b'-=+@",;\t\r\n\xef'))  # the last starts every full-width sign
# A signed amount has no operator, name or bracket to compute with.
_HARMLESS = r"^\s*([-+][$€£¥]?[.,]?[0-9][0-9.,' \x{a0}]*([eE][-+]?[0-9]+|[%$€£¥])?|-+)\s*$"


def csv_blocks(export: ExportedRows, header: bool = True) -> Iterator[Any]:
    """The header and then blocks of rows, as bytes."""
    table, names = export.table, _safe(pa.chunked_array([export.names], pa.string()))
    if header:
        yield _BYTE_ORDER_MARK + ",".join(names.to_pylist()).encode() + b"\r\n"
    size = max(1, CELLS_AT_ONCE // len(names))

    def block(start: int) -> pa.Buffer:
        rows = slice(start, start + size)
        fields = [_original(export, column, rows) for column in table.columns]
        fields += [_added(cells[rows]) for cells in export.added.values()]
        fields[-1] = pc.binary_join_element_wise(fields[-1], "\r\n", "", null_handling="replace")
        return joined(pc.binary_join_element_wise(*fields, ",", null_handling="replace"))

    starts, threads = range(0, table.n_rows, size), pa.cpu_count()
    with ThreadPoolExecutor(threads) as pool:
        for i in range(0, len(starts), 4 * threads):
            yield from pool.map(block, starts[i : i + 4 * threads])


def join_csv(parts: list[Path], file: BinaryIO) -> None:
    """The parts one after the other, under the first one's header. Each is removed once it is copied."""
    for part in parts:
        with part.open("rb") as rows:
            if part != parts[0]:
                header = rows.readline()
                while header.count(b'"') % 2:  # a name with a line end in it
                    header += rows.readline()
            shutil.copyfileobj(rows, file, 2**22)
        part.unlink()


def _original(export: ExportedRows, column: Column, rows: slice) -> Cells:
    cells = column.cells[rows]
    plain = column.bare and not column.infinite and not pa.types.is_duration(cells.type)
    if column.name not in export.measures or (plain and column.name not in export.filled):
        return as_text(cells) if plain else _written(cells)
    # "1.234,50 €" would be text or another number in a file with commas between its cells.
    values, words = export.numbers(column, rows)
    text = as_text(frame_cells(values))
    if plain:
        return pc.if_else(column.absent[rows], text, as_text(cells))
    return text if words is None else pc.coalesce(text, _safe(words))


def _added(cells: Cells) -> Cells:
    """Probabilities to six places are most of what is added, and two look-ups spell one faster than a cast does."""
    if not pa.types.is_float64(cells.type):
        return _written(cells)
    values = cells.fill_null(0.0).to_numpy()
    millionths = np.rint(values.clip(0, 1) * 1e6).astype(np.int32)
    if not np.array_equal(millionths / 1e6, values):
        return _written(cells)
    heads, tails = _digits()
    text = np.stack([heads.take(millionths // 10_000), tails.take(millionths % 10_000)], axis=1)
    offsets = np.arange(0, text.nbytes + 1, 8, dtype=np.int32)
    spelled = pa.chunked_array([pa.StringArray.from_buffers(len(text), pa.py_buffer(offsets), pa.py_buffer(text))])
    return blanked(spelled, truth(cells.is_null())) if cells.null_count else spelled


@cache
def _digits() -> tuple[np.ndarray, np.ndarray]:
    """'0.00' to '1.00', and '0000' to '9999'."""
    return np.array([b"%.2f" % (i / 100) for i in range(101)]), np.array([b"%04d" % i for i in range(10_000)])


def _written(cells: Cells) -> Cells:
    if isinstance(cells, pa.DictionaryArray):
        return _written(frame_cells(cells.dictionary)).take(cells.indices)
    if pa.types.is_boolean(cells.type):
        return pc.if_else(cells, "True", "False")
    return as_text(cells) if holds_numbers(cells) else _safe(as_text(cells))


def _safe(text: Cells) -> Cells:
    """Text with an apostrophe before whatever could run as a formula, in quotes where CSV needs them."""
    if not any(_SUSPECT.take(string_bytes(chunk)[1]).any() for chunk in text.chunks):
        return text
    risky = truth(pc.match_substring_regex(text, FORMULA))
    if risky.any():
        risky = risky & ~truth(pc.match_substring_regex(text, _HARMLESS))
        text = pc.if_else(risky, pc.binary_join_element_wise("'", text, ""), text)
    # Semicolons and tabs too: where they are the list separator, Excel would start a new cell after one.
    special = truth(pc.match_substring_regex(text, '[",;\t\r\n]'))
    if special.any():
        text = pc.if_else(
            special, pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', ""), text
        )
    return text


def joined(lines: Cells) -> pa.Buffer:
    """The bytes of all the texts."""
    return pa.py_buffer(string_bytes(lines.chunk(0) if lines.num_chunks == 1 else lines.combine_chunks())[1])
