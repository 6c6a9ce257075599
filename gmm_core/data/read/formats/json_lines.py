"""JSON Lines, or one JSON list of objects, to a grid of cells."""

import io
import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

import pyarrow as pa

from gmm_core.data.cells import Cells, Grid, frame_cells, stacked
from gmm_core.data.options import MAX_PARQUET_CELLS, check_width
from gmm_core.errors import InputError
from gmm_core.notes import Note

_REMARKS = ("#", "//", "```")
START = re.compile(rb'\s*+(?:(?:#|//|```)[^\r\n]*+\s*+){0,100}(\{\s*["}]|\[\s*[\[{])')
_ROWS_AT_ONCE = 20_000  # Python's objects take ten times the room of their text
_NO_RECORDS = "The file holds JSON, but no table: that needs one object on each line, or one list of objects."


def read_json(text: bytes) -> Grid:
    """A column for each key. The keys of an object within an object are joined with a point."""
    pieces, sizes, records = list[dict[str, Cells]](), list[int](), _records(text)
    while batch := list(islice(records, _ROWS_AT_ONCE)):
        try:
            pieces.append(dict(_columns(batch, "")))
            "".join(pieces[-1]).encode()
        except UnicodeError:
            raise InputError("The JSON holds an escape such as \\ud800, which is half of a character.") from None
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
    start = START.match(text)
    if start and start[1].startswith(b"["):
        yield from _objects(text[start.start(1) :].rstrip().rstrip(b"`").decode(), _NO_RECORDS)
        return
    fault = _NO_RECORDS
    for number, line in enumerate(io.TextIOWrapper(io.BytesIO(text), "utf-8"), 1):
        if not line.isspace() and not line.startswith(_REMARKS):
            yield from _objects(line, fault.format(number))
            fault = "Line {:,} is no JSON object."


def _objects(text: str, fault: str) -> list[dict[str, Any]]:
    try:
        parsed = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{fault} {getattr(error, 'msg', error)}.") from None
    found = parsed if isinstance(parsed, list) else [parsed]
    if not all(isinstance(record, dict) for record in found):
        raise InputError(fault)
    return found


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
            texts = [v if v is None or isinstance(v, str) else json.dumps(v, ensure_ascii=False) for v in values]
            yield prefix + key, pa.chunked_array([texts], pa.string())
