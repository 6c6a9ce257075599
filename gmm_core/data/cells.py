"""A column's cells as Arrow holds them: as text, sampled, and the markers of a missing one."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gmm_core.notes import Note

Cells: TypeAlias = pa.ChunkedArray

# Missing in any column. "None" and "unknown" are answers in a category, so they are missing only among numbers.
MARKERS = frozenset(
    ["", "na", "n/a", "n.a.", "n.a", "nan", "nat", "null", "(null)", "<na>", "\\n", "?", "??", "-", "--", "---"]
    + ["–", "—", "－", ".", "..", "...", "…", "#n/a", "#na", "#nv", "#null!", "#div/0!", "#value!", "#ref!", "#num!"]
    + ["#name?", "(blank)", "missing"]
)
NUMBER_MARKERS = MARKERS | frozenset(
    ["none", "nil", "unknown", "undefined", "not available", "not applicable", "no data", "nd", "n.d.", "n/d", "k.a."]
    + ["*", "**", "***", ":", "_", "/", "-nan", "(na)", "(x)", "‐", "―", "ー", "不明"]
)


@dataclass(frozen=True)
class Grid:
    """Named columns of cells, before any is interpreted, with what was decided on the way."""

    names: list[str]
    cells: list[Cells]
    notes: list[Note] = field(default_factory=list)
    decided: dict[str, str | int] = field(default_factory=dict)  # by the name of the field in ReadOptions
    sheets: tuple[str, ...] = ()  # or the tables of one file
    questions: dict[str, str] = field(default_factory=dict)  # by the column's name
    first_line: int = 1  # of the first row
    header: tuple[str, ...] = ()  # as in Reading
    missing: tuple[str, ...] = ()  # markers that the file itself declares, as in ReadOptions
    aliases: dict[str, tuple[str, ...]] = field(default_factory=dict)  # as in Column, by its name


def is_text(cells: Cells) -> bool:
    return pa.types.is_string(cells.type)


def holds_numbers(cells: Cells) -> bool:
    kinds = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_duration)
    return any(is_kind(cells.type) for is_kind in kinds)


def holds_dates(cells: Cells) -> bool:
    return pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type)


def plain_type(cells: Cells) -> Cells:
    """Cells as numbers, dates, truth values or plain text, whichever of Arrow's many types they came in."""
    if pa.types.is_dictionary(cells.type):
        cells = cells.cast(cells.type.value_type)
    return cells if holds_numbers(cells) or holds_dates(cells) or pa.types.is_boolean(cells.type) else as_text(cells)


def frame_cells(values: Any) -> Cells:
    """An array, list or series as cells, with NaN and None as null."""
    kind = getattr(values, "dtype", None)
    if isinstance(getattr(getattr(kind, "categories", None), "dtype", kind), pd.IntervalDtype | pd.PeriodDtype):
        values = pd.Series(values).astype("str")  # Arrow would hold their inner numbers
    try:
        cells = pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # objects of several types
        cells = pa.array(pd.Series(values).astype("str"))
    return plain_type(cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells]))


def as_text(cells: Cells) -> Cells:
    """Cells of any type as text. Nulls stay null."""
    if is_text(cells):
        return cells
    if pa.types.is_timestamp(cells.type):
        return pc.replace_substring_regex(cells.cast(pa.string()), r"( 00:00:00)?(\.0+)?$|\.0+([-+Z].*)$", r"\3")
    if pa.types.is_duration(cells.type):
        encoded = pc.dictionary_encode(cells).combine_chunks()
        return pa.chunked_array(
            [pa.array(map(duration_text, encoded.dictionary.to_pylist()), pa.string()).take(encoded.indices)]
        )
    try:
        return cells.cast(pa.string())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):  # lists, structs and raw bytes
        return pa.chunked_array([[None if cell is None else str(cell) for cell in cells.to_pylist()]], pa.string())


def duration_text(duration: timedelta) -> str:
    """Hours, minutes and seconds, as a spreadsheet shows [h]:mm:ss."""
    hours, rest = divmod(abs(duration), timedelta(hours=1))
    return f"{'-' if duration < timedelta() else ''}{hours}{str(rest)[1:]}"


def common_type(kinds: set[pa.DataType]) -> pa.DataType:
    """Numbers if all are numbers, and text if the types differ more than that."""
    if len(kinds) == 1:
        return next(iter(kinds))
    return (
        pa.float64() if all(pa.types.is_integer(kind) or pa.types.is_floating(kind) for kind in kinds) else pa.string()
    )


def stacked(pieces: Sequence[Cells]) -> Cells:
    """Pieces of a column one below the other."""
    kind = common_type({cells.type for cells in pieces if cells.null_count < len(cells)} or {pieces[0].type})

    def converted(cells: Cells) -> pa.Array:
        if cells.null_count == len(cells):
            return pa.nulls(len(cells), kind)
        return (as_text(cells) if kind == pa.string() else cells.cast(kind, safe=False)).combine_chunks()

    return pa.chunked_array([pa.concat_arrays([converted(cells) for cells in pieces])])


def spread_rows(n: int, most: int) -> np.ndarray:
    """Up to `most` row numbers in order: one at random from each stretch, so in no rhythm that the rows could share."""
    if n <= most:
        return np.arange(n)
    edges = np.arange(most + 1) * n // most
    return edges[:-1] + (np.random.default_rng(0).random(most) * np.diff(edges)).astype(int)


def take(cells: Cells, rows: np.ndarray) -> Cells:
    """The cells at `rows`. Arrow's own take would first copy all chunks into one."""
    if cells.num_chunks < 2 or len(rows) * 20 > len(cells) or not len(rows) or (np.diff(rows) < 0).any():
        return cells.take(rows)
    starts = np.cumsum([0] + [len(chunk) for chunk in cells.chunks])
    cuts = np.searchsorted(rows, starts)
    pieces = [cells.chunk(i).take(rows[cuts[i] : cuts[i + 1]] - starts[i]) for i in np.flatnonzero(np.diff(cuts))]
    return pa.chunked_array([pa.concat_arrays(pieces)])


def where(cells: Cells, mask: np.ndarray) -> Cells:
    """The cells where `mask` holds. NumPy packs it into bits many times faster than Arrow would."""
    if mask.all():
        return cells
    bits = pa.py_buffer(np.packbits(mask, bitorder="little"))
    return cells.filter(pa.Array.from_buffers(pa.bool_(), len(mask), [None, bits]))


def sample_of(cells: Cells, most: int = 1000) -> Cells:
    """Cells from all over the column that are not null, as trimmed text."""
    if cells.null_count * 2 > len(cells):
        cells = cells.drop_null()
    if len(cells) > most:
        cells = take(cells, spread_rows(len(cells), most))
    return pc.utf8_trim_whitespace(as_text(cells.drop_null() if cells.null_count else cells))


def truth(mask: Cells) -> np.ndarray:
    """An Arrow mask as a NumPy one, with null as false."""
    return (mask.fill_null(False) if mask.null_count else mask).to_numpy(zero_copy_only=False)


def among(text: Cells, markers: frozenset[str]) -> np.ndarray:
    """Which trimmed cells are null or one of the markers, in any case."""
    return truth(pc.is_in(pc.utf8_lower(text).fill_null(""), pa.array([*markers, ""], pa.string())))


def string_bytes(chunk: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Where each text starts (n + 1,), and the bytes of all."""
    if not len(chunk):
        return np.zeros(1, np.int32), np.zeros(0, np.uint8)
    _, offsets, data = chunk.buffers()
    starts = np.frombuffer(offsets, np.int32)[chunk.offset : chunk.offset + len(chunk) + 1]
    return starts - starts[0], np.frombuffer(data or b"", np.uint8)[starts[0] : starts[-1]]


def ends_in_digit(chunk: pa.Array) -> np.ndarray:
    """A far quicker test than any of Arrow's on text, which no marker of a missing cell passes."""
    offsets, data = string_bytes(chunk)
    if not len(data):
        return np.zeros(len(chunk), bool)
    return (data.take(offsets[1:] - 1) - np.uint8(ord("0")) < 10) & (offsets[1:] > offsets[:-1])


def first_bytes(text: Cells) -> np.ndarray:
    """The first byte of each cell, or 0 for an empty one. It rules most cells out sooner than Arrow's tests do."""
    found = [np.zeros(0, np.uint8)]
    for offsets, data in map(string_bytes, text.chunks):
        filled = offsets[1:] > offsets[:-1]
        found.append(data.take(offsets[:-1], mode="clip") * filled if len(data) else filled.view(np.uint8))
    return np.concatenate(found) * truth(text.is_valid()) if text.null_count else np.concatenate(found)


def marked(text: Cells, markers: frozenset[str]) -> np.ndarray:
    """Which cells of a whole column are null, blank or one of the markers."""
    if any(marker[-1:].isdigit() for marker in markers) or not len(text):
        return among(pc.utf8_trim_whitespace(text), markers)
    found = ~np.concatenate([ends_in_digit(chunk) for chunk in text.chunks]) | truth(text.is_null())
    found[found] = among(pc.utf8_trim_whitespace(where(text, found)), markers)
    return found


def blanked(cells: Cells, mask: np.ndarray) -> Cells:
    """The cells, with null where `mask` holds."""
    return pc.if_else(mask, pa.scalar(None, cells.type), cells) if mask.any() else cells
