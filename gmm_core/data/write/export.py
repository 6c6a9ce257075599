"""A table's rows with added columns, as CSV, a workbook or Parquet.

`measures` names the fitted columns: those that are no categories are written as plain numbers.
Every other cell comes back as it was typed.
"""

import io
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from gmm_core.data.cells import as_text, common_type
from gmm_core.data.table import Table
from gmm_core.data.write.cells import ExportedRows, added_names
from gmm_core.data.write.delimited import csv_blocks, join_csv
from gmm_core.data.write.output import whole_file
from gmm_core.data.write.workbook import check_fits, write_workbook
from gmm_core.errors import InputError

__all__ = ["added_names", "check_rows_path", "rows_csv", "rows_workbook", "write_rows", "write_whole"]

Filled = Mapping[str, np.ndarray] | None
_TYPED = (".xlsx", ".parquet")
_NOT_WRITTEN = (".xls", ".xlsm", ".xlsb", ".ods", ".parq", ".pq", ".sav", ".dta", ".json", ".jsonl", ".gz", ".zip")


def rows_csv(table: Table, added: Mapping[str, Any], filled: Filled = None, measures: Collection[str] = ()) -> bytes:
    """Every row and original column, then the added ones. `filled` gives numbers for some columns' missing cells."""
    return b"".join(csv_blocks(ExportedRows.of(table, added, filled, measures)))


def rows_workbook(
    table: Table, added: Mapping[str, Any], filled: Filled = None, measures: Collection[str] = ()
) -> bytes:
    """The same rows as an .xlsx workbook."""
    export, content = ExportedRows.of(table, added, filled, measures), io.BytesIO()
    check_fits(table.n_rows, len(export.names))
    write_workbook(content, [export.typed()], export.measures)
    return content.getvalue()


def write_rows(
    path: Path, table: Table, added: Mapping[str, Any], filled: Filled = None, measures: Collection[str] = ()
) -> None:
    """Write the rows in the format that the name ends in, whole or not at all."""
    export = ExportedRows.of(table, added, filled, measures)
    check_rows_path(path, table.n_rows, len(export.names))
    with whole_file(path) as file:
        if is_typed(path):
            _write_typed(file, path, [typed := export.typed()], typed.schema, export.measures)
        else:
            file.writelines(csv_blocks(export))


def write_whole(path: Path, content: bytes) -> None:
    """Write a file whole or not at all."""
    with whole_file(path) as file:
        file.write(content)


def is_typed(path: Path) -> bool:
    return path.suffix.lower() in _TYPED


def check_rows_path(path: Path, rows: int = 0, columns: int = 0) -> None:
    """Refuse a name that would hide the file's format, and a table too large for a workbook."""
    if path.suffix.lower() in _NOT_WRITTEN:
        raise InputError(f"Rows cannot be written as '{path.name}'. End the name in .csv, .xlsx or .parquet.")
    if path.suffix.lower() == ".xlsx":
        check_fits(rows, columns)


def write_piece(file: BinaryIO, path: Path, export: ExportedRows) -> None:
    """Add rows to the file of one part, which `join_parts` makes into `path`."""
    if is_typed(path):
        rows = export.typed()
        with pa.ipc.new_stream(file, rows.schema) as stream:
            stream.write_table(rows)
    else:
        file.writelines(csv_blocks(export, header=not file.tell()))


def join_parts(path: Path, measures: Collection[str], parts: list[Path], file: BinaryIO) -> None:
    if not is_typed(path):
        return join_csv(parts, file)
    schemas = [piece.schema for piece in _pieces(parts)]
    schema = pa.schema(
        (field.name, common_type({other[j].type for other in schemas})) for j, field in enumerate(schemas[0])
    )

    def alike(piece: pa.Table) -> pa.Table:
        pairs = zip(piece.columns, schema.types, strict=True)
        return pa.table([as_text(cells) if kind == pa.string() else cells.cast(kind) for cells, kind in pairs], schema)

    return _write_typed(file, path, map(alike, _pieces(parts)), schema, measures)


def _pieces(parts: list[Path]) -> Iterator[pa.Table]:
    for part in parts:
        with pa.OSFile(str(part)) as file:
            while file.tell() < file.size():
                yield pa.ipc.open_stream(file).read_all()


def _write_typed(
    file: BinaryIO, path: Path, pieces: Iterable[pa.Table], schema: pa.Schema, measures: Collection[str]
) -> None:
    if path.suffix.lower() == ".xlsx":
        return write_workbook(file, pieces, measures)
    with pq.ParquetWriter(file, schema) as writer:
        for piece in pieces:
            writer.write_table(piece)
    return None
