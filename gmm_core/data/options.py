"""The user's overrides of what the reader decides, and the reader's limits."""

from dataclasses import dataclass

from gmm_core.errors import InputError

ROLES = ("measure", "category", "id", "date", "text", "constant")
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252", "cp932")
SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "pipe", " ": "space"}

MAX_BYTES = 500 * 2**20
MAX_COLUMNS = 2000
MAX_UNPACKED_BYTES = 500 * 2**20
MAX_SHEET_CELLS = 20_000_000
MAX_PARQUET_BYTES = 1000 * 2**20
MAX_PARQUET_CELLS = 100_000_000


@dataclass(frozen=True)
class ReadOptions:
    """One field for each decision. None, or an empty tuple, leaves the decision to the reader."""

    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    header_line: int | None = None  # counted from 1; 0 says that there is no header
    decimal: str | None = None  # "." or ","
    day_first: bool | None = None
    missing: tuple[str, ...] = ()  # further markers of a missing cell, words or numbers
    not_missing: tuple[str, ...] = ()  # markers or fill codes that are real values
    keep_fill_codes: bool = False
    keep_all_rows: bool = False  # total rows, footnotes and repeated headers stay
    keep_spellings: bool = False  # categories that differ only in case or spaces stay apart
    roles: tuple[tuple[str, str], ...] = ()  # (column, role)

    def __post_init__(self) -> None:
        for name, role in self.roles:
            if role not in ROLES:
                raise InputError(f"'{role}' is no role for column '{name}'. The roles are {', '.join(ROLES)}.")
        if self.decimal not in (None, ".", ","):
            raise InputError("The decimal mark must be a point or a comma.")
        mark = self.separator
        if mark is not None and (len(mark) != 1 or not mark.isascii() or mark in '"\r\n\0'):
            raise InputError("The separator must be one ASCII character, and not a quote or a line end.")
        if self.header_line is not None and self.header_line < 0:
            raise InputError("The header line is counted from 1, and 0 says that there is no header.")


AUTOMATIC = ReadOptions()


def check_width(columns: int, about: str = "") -> None:
    """Refuse a table with too many columns."""
    if columns > MAX_COLUMNS:
        raise InputError(f"The file has {about}{columns:,} columns, and the limit is {MAX_COLUMNS:,}.")
