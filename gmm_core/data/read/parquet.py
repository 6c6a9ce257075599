"""A Parquet file to a grid of cells."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from gmm_core.data.cells import Grid, holds_numbers, plain_type
from gmm_core.data.options import MAX_PARQUET_BYTES, MAX_PARQUET_CELLS, check_width
from gmm_core.errors import InputError

MAGIC = b"PAR1"


@contextmanager
def opened(source: bytes | Path) -> Iterator[pq.ParquetFile]:
    """The file, with any fault in it raised as bad input."""
    try:
        with pq.ParquetFile(
            pa.BufferReader(source) if isinstance(source, bytes) else source, pre_buffer=False, buffer_size=2**20
        ) as file:
            check_width(len(file.schema_arrow))
            yield file
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise InputError(f"The Parquet file is damaged or cut short ({str(error).strip()}).") from error


def grid_of(table: pa.Table) -> Grid:
    """The columns of an Arrow table, without the old row numbers that pandas may have stored."""
    pairs = zip(table.column_names, map(plain_type, table.columns), strict=True)
    kept = [(name, cells) for name, cells in pairs if not (name.startswith("__index_level_") and holds_numbers(cells))]
    return Grid([name.strip() for name, _ in kept], [cells for _, cells in kept], ["Read as Parquet."])


def read_parquet(content: bytes) -> Grid:
    with opened(content) as file:
        cells = file.metadata.num_rows * file.metadata.num_columns
        if cells > MAX_PARQUET_CELLS:
            raise InputError(
                f"The file holds {cells:,} cells, and the limit is {MAX_PARQUET_CELLS:,}. "
                "The gmm command reads larger files in parts."
            )
        names = [field.name for field in file.schema_arrow if not pa.types.is_nested(field.type)]
        _check_unpacked(sum(file.metadata.row_group(i).total_byte_size for i in range(file.num_row_groups)))
        # Text stays packed until it is known what it unpacks to.
        table = pq.ParquetFile(pa.BufferReader(content), read_dictionary=names).read()
        packed = [chunk for cells in table.columns if pa.types.is_dictionary(cells.type) for chunk in cells.chunks]
        _check_unpacked(
            sum(pc.sum(pc.binary_length(c.dictionary).take(c.indices), min_count=0).as_py() for c in packed)
        )
        return grid_of(table)


def _check_unpacked(size: int) -> None:
    if size > MAX_PARQUET_BYTES:
        raise InputError(f"The file unpacks to {size >> 20:,} MB, and the limit is {MAX_PARQUET_BYTES >> 20:,} MB.")
