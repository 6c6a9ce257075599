"""A Parquet file to a grid of cells."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from gmm_core.data.cells import Cells, Grid, frame_cells, holds_numbers, plain_type
from gmm_core.data.options import MAX_PARQUET_BYTES, MAX_PARQUET_CELLS, check_width
from gmm_core.errors import InputError
from gmm_core.notes import Note

MAGIC = b"PAR1"


@contextmanager
def opened(source: bytes | Path) -> Iterator[pq.ParquetFile]:
    """The file, with any fault in it raised as bad input."""
    try:
        with _file(source, pre_buffer=False, buffer_size=2**20) as file:
            check_width(len(file.schema_arrow))
            yield file
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise InputError(f"The Parquet file is damaged or cut short ({str(error).strip()}).") from error


def _file(source: bytes | Path, **options: object) -> pq.ParquetFile:
    """The old INT96 stamps are read in microseconds, as nanoseconds end in the year 2262."""
    return pq.ParquetFile(
        pa.BufferReader(source) if isinstance(source, bytes) else source, coerce_int96_timestamp_unit="us", **options
    )


def grid_of(table: pa.Table, first_row: int = 0) -> Grid:
    """The columns of an Arrow table, with an index that pandas has stored, unless that only numbers the rows."""
    try:
        told = table.schema.pandas_metadata or {}
        spans = {c["field_name"] for c in told.get("columns", ()) if c["numpy_type"].startswith(("period", "interval"))}
        ranges = [i for i in told.get("index_columns", ()) if isinstance(i, dict) and i["name"] is not None]
        steps = np.arange(first_row, first_row + table.num_rows)
        columns = [(str(i["name"]), pa.chunked_array([int(i["start"]) + int(i["step"]) * steps])) for i in ranges]
        columns = [(name, cells) for name, cells in columns if name not in table.column_names]
        for j, name in enumerate(table.column_names):
            cells = _as_pandas_shows(table.select([j])) if name in spans else plain_type(table.column(j))
            if not (name.startswith("__index_level_") and holds_numbers(cells)):
                columns.append((name.strip(), cells))
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise InputError(f"The Parquet file's description of its columns is damaged ({error!r}).") from error
    return Grid([name for name, _ in columns], [cells for _, cells in columns], [Note("format", "Read as Parquet.")])


def _as_pandas_shows(column: pa.Table) -> Cells:
    """Periods and intervals, whose cells hold only their inner numbers."""
    return frame_cells(column.to_pandas().reset_index()[column.column_names[0]])


def read_parquet(content: bytes) -> Grid:
    with opened(content) as file:
        cells = file.metadata.num_rows * file.metadata.num_columns
        if cells > MAX_PARQUET_CELLS:
            raise InputError(
                f"The file holds {cells:,} cells, and the limit is {MAX_PARQUET_CELLS:,}. "
                "The gmm command reads larger files in parts."
            )
        names = [
            field.name
            for field in file.schema_arrow
            if not pa.types.is_nested(getattr(field.type, "storage_type", field.type))
        ]
        _check_unpacked(sum(file.metadata.row_group(i).total_byte_size for i in range(file.num_row_groups)))
        # Text stays packed until it is known what it unpacks to.
        table = _file(content, read_dictionary=names).read()
        packed = [chunk for cells in table.columns if pa.types.is_dictionary(cells.type) for chunk in cells.chunks]
        _check_unpacked(
            sum(pc.sum(pc.binary_length(c.dictionary).take(c.indices), min_count=0).as_py() for c in packed)
        )
        return grid_of(table)


def _check_unpacked(size: int) -> None:
    if size > MAX_PARQUET_BYTES:
        raise InputError(f"The file unpacks to {size >> 20:,} MB, and the limit is {MAX_PARQUET_BYTES >> 20:,} MB.")
