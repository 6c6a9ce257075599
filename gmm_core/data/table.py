"""A table as it was read: each column with its role, its values and the cells as they were typed."""

import difflib
import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from gmm_core.data.cells import Cells, as_text, blanked, take
from gmm_core.data.levels import level_key, number_levels, text_levels
from gmm_core.data.numbers import NumberStyle, parse_numbers
from gmm_core.data.options import AUTOMATIC, ColumnReading, Reading, ReadOptions
from gmm_core.data.wording import quoted
from gmm_core.errors import InputError
from gmm_core.notes import Note


@dataclass(frozen=True, eq=False)
class Column:
    """One column. Arrays have a value for each row, and may be read-only."""

    name: str
    role: str
    reason: str
    cells: Cells  # as in the file, for the export
    absent: np.ndarray  # true where the cell counts as missing
    numbers: np.ndarray | None = None  # finite or NaN; for any column of numbers, whatever its role
    codes: np.ndarray | None = None  # into `levels`, or -1; for categories and constants
    levels: tuple[str, ...] = ()
    dates: np.ndarray | None = None
    reading: ColumnReading | None = None  # None for a column that was worked out, and not read
    bare: bool = False  # every cell is a number as programs write it, or empty
    infinite: int = 0  # cells that held an infinity, and are NaN in `numbers`
    unread: np.ndarray | None = None  # true where something was typed that is no number or date; None if nowhere
    left_out: str = ""  # why it is no feature by default, whatever its role
    question: str = ""  # from a second header row, or a statistics package's label
    aliases: tuple[str, ...] = ()  # what each row of the header alone would call it
    priced_by: str = ""  # the column that names each amount's currency, if their sizes differ by it

    @property
    def style(self) -> NumberStyle:
        how = self.reading
        return NumberStyle(how.decimal or ".", how.unit, how.currency) if how else NumberStyle()

    @property
    def fill_codes(self) -> tuple[float, ...]:
        """The numbers that were set aside as missing."""
        return self.reading.fill_codes if self.reading else ()

    @cached_property
    def missing(self) -> int:
        return int(np.count_nonzero(self.absent))

    def as_numbers(self) -> np.ndarray:
        """The values as numbers whatever the role, with NaN for a cell that is none."""
        if self.numbers is not None:
            return self.numbers
        values = parse_numbers(self.cells, self.style)[0]
        return np.where(np.isfinite(values) & ~self.absent, values, np.nan)

    def as_category(self) -> tuple[np.ndarray, tuple[str, ...]]:
        """Codes and levels whatever the role."""
        if self.codes is not None:
            return self.codes, self.levels
        if self.numbers is not None and self.role == "measure":
            return number_levels(self.numbers)
        return text_levels(blanked(self.cells, self.absent))

    def take(self, rows: np.ndarray) -> "Column":
        arrays = {name: getattr(self, name) for name in ("absent", "numbers", "codes", "dates", "unread")}
        taken = {name: values[rows] for name, values in arrays.items() if values is not None}
        return replace(self, cells=take(self.cells, rows), **taken)

    def shown(self) -> Any:
        """The values for display: numbers for a measure, dates for a date, and else text."""
        if self.role == "measure":
            return self.numbers
        if self.dates is not None:
            return self.dates
        if self.codes is not None:
            return pd.array([*self.levels, None], dtype="str").take(self.codes)
        return pd.array(pc.utf8_trim_whitespace(blanked(as_text(self.cells), self.absent)), dtype="str")


@dataclass(frozen=True)
class Doubt:
    """A guess of the reader's, and the one change of the options that makes the other choice."""

    column: str  # empty if it is about a row
    note: Note
    action: str  # such as "Use it as a measure"
    field: str  # of ReadOptions
    value: Any  # the field's new value, or one more entry for it

    def applied(self, options: ReadOptions) -> ReadOptions:
        now = getattr(options, self.field)
        value: Any = (*now, self.value) if isinstance(now, tuple) else self.value
        return replace(options, **{self.field: value})


@dataclass(frozen=True)
class AsideRow:
    """A row of the file that is not in the table."""

    line: int
    kind: str  # such as "total row"
    text: str


@dataclass(frozen=True, eq=False)
class Table:
    """The columns of one file, and the receipt of how it was read."""

    name: str
    digest: str  # of the content and the options
    n_rows: int
    columns: tuple[Column, ...]
    notes: tuple[Note, ...] = ()
    decided: Mapping[str, str | int] = field(default_factory=dict)  # by the name of the field in ReadOptions
    sheets: tuple[str, ...] = ()  # or the tables of one file
    doubts: tuple[Doubt, ...] = ()  # the weightiest first
    aside: tuple[AsideRow, ...] = ()  # the first few hundred that are not empty
    lines: np.ndarray | None = None  # the line of each row in the file
    options: ReadOptions = AUTOMATIC
    header: tuple[str, ...] = ()  # as in Reading

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self._by_name)

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    def find(self, name: str) -> Column | None:
        """The column of that name, or the only one whose name, question or alias is that but for case or spaces."""
        if name in self._by_name:
            return self._by_name[name]
        key = level_key(name)
        alike = [column for column in self.columns if level_key(column.name) == key]
        alike = alike or [column for column in self.columns if column.question and level_key(column.question) == key]
        alike = alike or [column for column in self.columns if key in map(level_key, column.aliases)]
        return alike[0] if len(alike) == 1 else None

    def __contains__(self, name: str) -> bool:
        return self.find(name) is not None

    def __getitem__(self, name: str) -> Column:
        if column := self.find(name):
            return column
        close = difflib.get_close_matches(name, self.names, 1)
        hint = f"Did you mean '{close[0]}'?" if close else f"Its columns are {quoted(self.names, 12)}."
        raise InputError(f"The table has no column '{name}'. {hint}")

    def reading(self, names: Iterable[str] | None = None) -> Reading:
        """How these columns, or all, were read: what a model keeps, to read later files alike."""
        columns = self.columns if names is None else tuple(self[name] for name in names)
        told, encoding = self.options.with_remembered(), str(self.decided.get("encoding", "utf-8"))
        earlier = told.reading or Reading()
        return Reading(
            tuple(c.reading or ColumnReading(c.name, c.role, c.numbers is not None) for c in columns),
            None if encoding.lower().startswith("utf") else encoding,
            str(self.decided.get("separator", "")) or None,
            told.sheet or earlier.sheet,
            earlier.header_line if told.header_line is None else told.header_line,
            told.missing,
            told.not_missing,
            told.keep_all_rows,
            told.keep_spellings,
            self.header,
        )

    def with_role(self, *roles: str) -> tuple[Column, ...]:
        return tuple(column for column in self.columns if column.role in roles)

    def take(self, indices: Any) -> "Table":
        """The rows at `indices` (row numbers or a mask), with the same roles and levels."""
        rows = self._rows(indices)
        digest = hashlib.sha256(self.digest.encode() + rows.tobytes()).hexdigest()
        columns, lines = tuple(c.take(rows) for c in self.columns), None if self.lines is None else self.lines[rows]
        return replace(self, digest=digest, n_rows=len(rows), columns=columns, lines=lines)

    def frame(self, indices: Any = None, names: Iterable[str] | None = None) -> pd.DataFrame:
        """Rows for display, in the file's units. The index is the row's place in the table, from 0."""
        columns = self.columns if names is None else tuple(self[name] for name in names)
        if indices is None:
            return pd.DataFrame({column.name: column.shown() for column in columns}, index=range(self.n_rows))
        rows = self._rows(indices)
        return pd.DataFrame({column.name: column.take(rows).shown() for column in columns}, index=rows)

    def _rows(self, indices: Any) -> np.ndarray:
        if isinstance(indices, slice):
            return np.arange(*indices.indices(self.n_rows))
        rows = np.asarray(indices)
        return np.flatnonzero(rows) if rows.dtype == bool else rows.astype(np.int64)
