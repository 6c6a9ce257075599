"""JSON Lines, or one JSON list of objects, to a grid of cells."""

import io
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

import msgspec
import pyarrow as pa

from gmm_core.data.cells import Cells, Grid, frame_cells, stacked
from gmm_core.data.options import MAX_PARQUET_CELLS, check_width
from gmm_core.errors import InputError
from gmm_core.notes import Note

START = re.compile(rb'\s*(\{\s*["}]|\[\s*[\[{])')
_ROWS_AT_ONCE = 20_000  # Python's objects take ten times the room of their text
_NO_RECORDS = "The file holds JSON, but no table: that needs one object on each line, or one list of objects."


def read_json(text: bytes) -> Grid:
    """A column for each key. The keys of an object within an object are joined with a point."""
    pieces, sizes, records = list[dict[str, Cells]](), list[int](), _records(text)
    while batch := list(islice(records, _ROWS_AT_ONCE)):
        pieces.append(dict(_columns(batch, "")))
        sizes.append(len(batch))
    names = list(dict.fromkeys(chain(*pieces)))
    check_width(len(names))
    if len(names) * sum(sizes) > MAX_PARQUET_CELLS:
        raise InputError(f"The file makes {len(names) * sum(sizes):,} cells, and the limit is {MAX_PARQUET_CELLS:,}.")
    if sum(sizes) == 1 and any(isinstance(value, list) for value in next(_records(text)).values()):
        raise InputError(_NO_RECORDS)
    gaps = [pa.chunked_array([pa.nulls(size, pa.string())]) for size in sizes]
    cells = [stacked([piece.get(name, gap) for piece, gap in zip(pieces, gaps, strict=True)]) for name in names]
    return Grid([name.strip() for name in names], cells, [Note("format", "Read as JSON records.")])


def _records(text: bytes) -> Iterator[dict[str, Any]]:
    if text[:1000].lstrip().startswith(b"["):
        try:
            yield from msgspec.json.decode(text, type=list[dict[str, Any]])
        except (msgspec.MsgspecError, RecursionError) as error:
            raise InputError(f"{_NO_RECORDS} ({error})") from None
        return
    decoder = msgspec.json.Decoder(dict[str, Any])
    for number, line in enumerate(io.BytesIO(text), 1):
        try:
            if not line.isspace():
                yield decoder.decode(line)
        except (msgspec.MsgspecError, RecursionError) as error:
            raise InputError(f"Line {number:,} is no JSON object ({error})." if number > 1 else _NO_RECORDS) from None


def _columns(records: list[dict[str, Any]], prefix: str) -> Iterator[tuple[str, Cells]]:
    keys = dict.fromkeys(chain.from_iterable(records))
    check_width(len(keys))
    for key in keys:
        values = [record.get(key) for record in records]
        kinds = set(map(type, values)) - {type(None)}
        if kinds == {dict} and prefix.count(".") < 5:
            yield from _columns([value or {} for value in values], f"{prefix}{key}.")
        elif kinds in ({str}, {bool}, {float}, {int, float}) or (
            kinds == {int} and max(map(abs, filter(None, values)), default=0) < 2**63
        ):
            yield prefix + key, frame_cells(values)
        else:
            texts = [v if v is None or isinstance(v, str) else msgspec.json.encode(v).decode() for v in values]
            yield prefix + key, pa.chunked_array([texts], pa.string())
