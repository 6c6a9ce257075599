"""What the reader is told: the user's overrides, how an earlier file was read, and the limits."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from gmm_core.errors import InputError

ROLES = ("measure", "category", "id", "date", "text", "constant")
ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-8-sig": "UTF-8 with a mark",
    "utf-16": "UTF-16",
    "cp1252": "Western",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1254": "Turkish",
    "cp932": "Japanese",
    "gb18030": "Simplified Chinese",
    "big5hkscs": "Traditional Chinese",
    "cp949": "Korean",
}
SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "pipe", " ": "space"}

MAX_BYTES = 500 * 2**20
MAX_COLUMNS = 2000
MAX_ROW_BYTES = 2**24
MAX_UNPACKED_BYTES = 500 * 2**20
MAX_SHEET_CELLS = 20_000_000
MAX_PARQUET_BYTES = 1000 * 2**20
MAX_PARQUET_CELLS = 100_000_000


@dataclass(frozen=True)
class ColumnReading:
    """All that is needed to turn a column's cells into its values, without a guess."""

    name: str
    role: str
    numeric: bool = False  # the cells are numbers, whatever the role
    decimal: str | None = None
    unit: str = ""  # the word after each number, as in "12 kg"
    currency: str = ""  # an amount in any other is not read
    fill_codes: tuple[float, ...] = ()
    day_first: bool | None = None
    levels: tuple[str, ...] = ()  # values such as NA, which would else count as missing
    empty_level: str | None = None  # what an empty cell means, in a column of ticks

    def __post_init__(self) -> None:
        _check_role(self.name, self.role)
        _check_decimal(self.decimal)


@dataclass(frozen=True)
class Reading:
    """How a table was read. It holds for a later file too, unless that file proves otherwise."""

    columns: tuple[ColumnReading, ...] = ()
    encoding: str | None = None  # a code page, guessed or chosen
    separator: str | None = None
    sheet: str | None = None  # from here to `keep_spellings`, the user's overrides
    header_line: int | None = None
    missing: tuple[str, ...] = ()
    not_missing: tuple[str, ...] = ()
    keep_all_rows: bool = False
    keep_spellings: bool = False
    header: tuple[str, ...] = ()  # a digest of the row of names, and of each further row of the header


@dataclass(frozen=True)
class ReadOptions:
    """One field for each decision. None, or an empty tuple, leaves the decision to the reader."""

    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    header_line: int | None = None  # counted from 1; 0 says that there is no header
    decimal: str | None = None  # "." or ","
    day_first: bool | None = None
    missing: tuple[str, ...] = ()  # further markers of a missing cell, words or numbers; COLUMN=MARKER for one column
    not_missing: tuple[str, ...] = ()  # markers or fill codes that are real values
    keep_fill_codes: bool = False
    keep_all_rows: bool = False  # total rows, footnotes and repeated headers stay
    keep_spellings: bool = False  # categories that differ only in case or spaces stay apart
    roles: tuple[tuple[str, str], ...] = ()  # (column, role)
    set_aside: tuple[int, ...] = ()  # lines that are no data, counted from 1 as a spreadsheet shows them
    put_back: tuple[int, ...] = ()  # lines that are data, whatever they look like
    reading: Reading | None = None  # of the file that a model was fitted on; the fields above go before it

    def __post_init__(self) -> None:
        for name, role in self.roles:
            _check_role(name, role)
        _check_decimal(self.decimal)
        mark = self.separator
        if mark is not None and (len(mark) != 1 or not mark.isascii() or mark in '"\r\n\0'):
            raise InputError("The separator must be one ASCII character, and not a quote or a line end.")
        if self.header_line is not None and self.header_line < 0:
            raise InputError("The header line is counted from 1, and 0 says that there is no header.")

    def with_remembered(self) -> "ReadOptions":
        """These options, with the overrides in `reading` that no file can prove wrong."""
        earlier = self.reading or Reading()
        return replace(
            self,
            missing=tuple(dict.fromkeys((*earlier.missing, *self.missing))),
            not_missing=tuple(
                dict.fromkeys((*(m for m in earlier.not_missing if m not in self.missing), *self.not_missing))
            ),
            keep_all_rows=self.keep_all_rows or earlier.keep_all_rows,
            keep_spellings=self.keep_spellings or earlier.keep_spellings,
        )

    def markers(self, column: str) -> tuple[set[str], set[str]]:
        """What the user added to a column's markers of a missing cell, and what the user took away."""
        added, spared = (
            {m.removeprefix(f"{column}=").strip().lower() for m in ms} for ms in (self.missing, self.not_missing)
        )
        return added - spared, spared


def with_field_names(keywords: Mapping[str, Any]) -> dict[str, Any]:
    """The keywords, with `role` and `date_order` as the fields of ReadOptions that they set."""
    values = {"roles" if name == "role" else name: value for name, value in keywords.items()}
    if order := values.pop("date_order", None):
        if order not in ("day-first", "month-first"):
            raise InputError(f"date_order must be 'day-first' or 'month-first', not '{order}'.")
        values["day_first"] = order == "day-first"
    return values


def _check_role(name: str, role: str) -> None:
    if role not in ROLES:
        raise InputError(f"'{role}' is no role for column '{name}'. The roles are {', '.join(ROLES)}.")


def _check_decimal(mark: str | None) -> None:
    if mark not in (None, ".", ","):
        raise InputError("The decimal mark must be a point or a comma.")


AUTOMATIC = ReadOptions()


def check_width(columns: int, about: str = "") -> None:
    """Refuse a table with too many columns."""
    if columns > MAX_COLUMNS:
        raise InputError(f"The file has {about}{columns:,} columns, and the limit is {MAX_COLUMNS:,}.")
