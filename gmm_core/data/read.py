"""A file or a data frame to a table."""

import hashlib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

import pandas as pd
import pyarrow as pa

from gmm_core.data import columns as typing
from gmm_core.data.cells import Grid, frame_cells
from gmm_core.data.columns import Draft
from gmm_core.data.fill_codes import fill_codes
from gmm_core.data.options import AUTOMATIC, ReadOptions, check_width
from gmm_core.data.table import Table
from gmm_core.errors import InputError

T = TypeVar("T")
R = TypeVar("R")


def read_table(source: bytes | Path, name: str = "", options: ReadOptions = AUTOMATIC) -> Table:
    """Read a CSV, TSV, Excel or Parquet file."""
    import io

    content = source if isinstance(source, bytes) else Path(source).read_bytes()
    try:
        frame = pd.read_csv(
            io.BytesIO(content),
            dtype=str,
            keep_default_na=False,
            na_values=[""],
            sep=";" if b";" in content[:200] else ",",
        )
    except ValueError as error:
        raise InputError(f"The file is no table: {error}") from error
    return table_from_frame(
        frame.dropna(how="all"), name or ("" if isinstance(source, bytes) else Path(source).name), options
    )


def table_from_frame(frame: pd.DataFrame, name: str = "", options: ReadOptions = AUTOMATIC) -> Table:
    """A data frame as a table, row for row."""
    check_width(frame.shape[1])
    cells = [frame_cells(frame.iloc[:, j]) for j in range(frame.shape[1])]
    digest = hashlib.sha256(repr((list(frame.columns), options)).encode())
    for column in cells:
        digest.update(pd.util.hash_array(column.to_numpy(zero_copy_only=False), categorize=False).tobytes())
    return interpret(Grid([str(label).strip() for label in frame.columns], cells), name, digest.hexdigest(), options)


def each(work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """`work` on every item, in threads."""
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        return list(pool.map(work, items))


def interpret(grid: Grid, name: str, digest: str, options: ReadOptions) -> Table:
    """Give the columns of a grid their values and roles."""
    if not grid.cells or not len(grid.cells[0]):
        raise InputError("The table has no rows of data.")
    drafts = each(lambda pair: typing.look_at(*pair, options), list(zip(grid.names, grid.cells, strict=True)))
    decimal, _ = typing.usual_decimal(drafts, grid.decided.get("separator"))
    drafts = each(lambda draft: typing.with_numbers(draft, decimal, options), drafts)
    codes = _fill_codes(drafts, options)
    done = each(lambda j: typing.finish(drafts[j], codes[j], j == 0, options), range(len(drafts)))
    notes = grid.notes + [note for _, said in done for note in said]
    return Table(name, digest, len(drafts[0].cells), tuple(c for c, _ in done), tuple(notes), grid.decided, grid.sheets)


def _fill_codes(drafts: list[Draft], options: ReadOptions) -> list[tuple[float, ...]]:
    return [() if draft.numbers is None else fill_codes(draft.numbers) for draft in drafts]
