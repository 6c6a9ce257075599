"""A table's rows with added columns, as CSV that a spreadsheet opens right and cannot run."""

from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gmm_core.data.cells import (
    NUMBER_MARKERS,
    Cells,
    as_text,
    blanked,
    frame_cells,
    holds_numbers,
    is_text,
    marked,
    string_bytes,
    truth,
)
from gmm_core.data.numbers import parse_numbers
from gmm_core.data.table import Column, Table
from gmm_core.data.write.output import whole_file

_BYTE_ORDER_MARK = b"\xef\xbb\xbf"  # without it Excel does not take the file for UTF-8
_CELLS_AT_ONCE = 500_000
_FORMULA = r"^(\s*[-=+@＝＋－＠]|[\t\r])"
_SUSPECT = np.isin(np.arange(256), list(b'-=+@",;\t\r\n\xef'))  # the last starts every full-width sign
_HARMLESS = r"^\s*([-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?|-+)\s*$"


def added_names(names: Iterable[str], added: Iterable[str]) -> dict[str, str]:
    """The name under which each added column is written. An original column always keeps its own."""
    taken, wanted = set(names), list(added)
    final = {}
    for name in wanted:
        free = name
        while free in taken or (free != name and free in wanted):
            free += "_new"
        taken.add(free)
        final[name] = free
    return final


def csv_blocks(table: Table, added: Mapping[str, Any], filled: Mapping[str, np.ndarray] | None = None) -> Iterator[Any]:
    """The header and then blocks of rows, as bytes. `filled` gives numbers for the missing cells of some columns."""
    header = _safe(pa.chunked_array([[*table.names, *added_names(table.names, added).values()]], pa.string()))
    yield _BYTE_ORDER_MARK + ",".join(header.to_pylist()).encode() + b"\r\n"
    extra = [values if isinstance(values, pa.DictionaryArray) else frame_cells(values) for values in added.values()]
    fills = {table[name].name: values for name, values in (filled or {}).items()}
    size = max(1, _CELLS_AT_ONCE // len(header))

    def block(start: int) -> pa.Buffer:
        rows = slice(start, start + size)
        fields = [_original(column, rows, fills.get(column.name)) for column in table.columns]
        fields += [_added(cells[rows]) for cells in extra]
        return _lines(fields)

    starts, threads = range(0, table.n_rows, size), pa.cpu_count()
    with ThreadPoolExecutor(threads) as pool:
        for i in range(0, len(starts), 4 * threads):
            yield from pool.map(block, starts[i : i + 4 * threads])


def rows_csv(table: Table, added: Mapping[str, Any], filled: Mapping[str, np.ndarray] | None = None) -> bytes:
    """Every row and original column, then the added ones. NaN, None and masked values are empty cells."""
    return b"".join(csv_blocks(table, added, filled))


def write_rows(
    path: Path, table: Table, added: Mapping[str, Any], filled: Mapping[str, np.ndarray] | None = None
) -> None:
    """Write what `rows_csv` returns, whole or not at all."""
    with whole_file(path) as file:
        file.writelines(csv_blocks(table, added, filled))


def write_whole(path: Path, content: bytes) -> None:
    """Write a file whole or not at all."""
    with whole_file(path) as file:
        file.write(content)


def _original(column: Column, rows: slice, filled: np.ndarray | None) -> Cells:
    cells = column.cells[rows]
    if column.bare and not column.infinite:
        text = as_text(cells)
    elif column.numbers is None or column.role in ("id", "text") or not is_text(cells):
        text = _written(cells)
    else:  # "1.234,50 €" would be text or another number in a file with commas between its cells
        values = parse_numbers(cells, column.style)[0] if column.fill_codes else column.numbers[rows]
        text, failed = _written(frame_cells(values)), np.isnan(values)
        if failed.any():
            words = blanked(cells, ~failed | marked(cells, NUMBER_MARKERS))
            text = pc.coalesce(text, _safe(words))
    if filled is None:
        return text
    gaps = column.absent[rows] & ~np.isnan(filled[rows])
    return pc.if_else(gaps, as_text(frame_cells(np.where(gaps, filled[rows], np.nan))), text)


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
    risky = truth(pc.match_substring_regex(text, _FORMULA))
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


def _lines(fields: list[Cells]) -> pa.Buffer:
    fields[-1] = pc.binary_join_element_wise(fields[-1], "\r\n", "", null_handling="replace")
    lines = pc.binary_join_element_wise(*fields, ",", null_handling="replace")
    return pa.py_buffer(string_bytes(lines.chunk(0) if lines.num_chunks == 1 else lines.combine_chunks())[1])
