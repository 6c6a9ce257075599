"""A few rows as they were typed, and what tells a row of data from any other."""

import hashlib
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from statistics import median

from gmm_core.data.cells import NUMBER_MARKERS
from gmm_core.data.numbers import is_number
from gmm_core.data.read.dates import is_date

HEAD_ROWS = 200
_COLUMNS_JUDGED = 60
_ROWS_TYPED = 30
_COMMENT = re.compile(r"(#|//|%) +\D|##|@(relation|attribute|data)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Row:
    """A row that is not empty, with its trimmed cells."""

    line: int  # counted from 1
    cells: list[str]
    spaced: bool = False  # blanks part the cells, and so the words of a comment too

    @cached_property
    def extent(self) -> int:
        cells = self.cells
        return len(cells) if cells[-1] else next((j for j in range(len(cells), 0, -1) if cells[j - 1]), 0)

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")

    @property
    def digest(self) -> str:
        """The same for the same cells in any order."""
        return hashlib.sha256(repr(sorted(filter(None, self.cells))).encode()).hexdigest()[:12]

    def follows(self, other: "Row") -> bool:
        """Whether no empty line parts this row from the `other` above it."""
        return self.line == other.line + 1 + sum(cell.count("\n") for cell in other.cells)

    @property
    def is_comment(self) -> bool:
        first = self.cells[0]
        if first[:1] not in "#/%@" or not first:
            return False
        lone = first in ("#", "//", "%") and self.spaced
        return lone or _COMMENT.match(first) is not None or (first[0] == "#" and self.extent == 1)


def kind_of(cell: str) -> str:
    """'number', 'date', 'word', or nothing for a missing cell."""
    if cell.replace(".", "", 1).removeprefix("-").isdecimal():
        return "number"
    cell = cell if cell.isascii() else unicodedata.normalize("NFKC", cell)
    if cell.lower() in NUMBER_MARKERS:
        return ""
    if is_number(cell):
        return "number"
    return "date" if not cell.isalpha() and is_date(cell) else "word"


class Body:
    """What the data looks like, judged by the later ones of some rows."""

    def __init__(self, rows: list[Row]) -> None:
        self._all = [row for row in rows if not row.is_comment] or rows
        self.rows = self._all[len(self._all) // 2 :]
        self.extent = int(median(row.extent for row in self.rows))
        width = min(max(row.extent for row in self.rows), _COLUMNS_JUDGED)
        self._columns = [
            [row.cells[j] for row in self.rows if j < len(row.cells) and row.cells[j]] for j in range(width)
        ]
        self._kinds = [
            Counter(filter(None, map(kind_of, cells[:: len(cells) // _ROWS_TYPED + 1]))) for cells in self._columns
        ]
        self.kinds = [max(found, key=found.__getitem__, default="") for found in self._kinds]

    def is_pure(self) -> bool:
        """Whether some column holds numbers or dates and next to nothing else, as a list of settings does not."""
        return any(
            kind != "word" and kind and found[kind] >= 0.9 * found.total()
            for kind, found in zip(self.kinds, self._kinds, strict=True)
        )

    def fits(self, row: Row) -> tuple[int, int]:
        """How many of a row's cells agree with their column of numbers or dates, and how many do not."""
        pairs = [(kind_of(cell), kind) for cell, kind in zip(row.cells, self.kinds, strict=False) if kind != "word"]
        agree = [found == kind for found, kind in pairs if found and kind]
        return sum(agree), len(agree) - sum(agree)

    def recurs(self, row: Row) -> bool:
        """Whether most of a row's words are common values of their columns."""
        cells = zip(row.cells, self._columns, self.kinds, strict=False)
        counts = [values.count(cell) for cell, values, kind in cells if cell and kind == "word"]
        copies = sum(other.cells == row.cells for other in self.rows)
        copies = copies if copies <= max(2, len(self.rows) / 10) else 0  # a header repeats too, but not so often
        return 2 * sum(count > copies for count in counts) > len(counts)

    def foreign(self, row: Row) -> int:
        """How many of a row's words no other row has, in columns of a few answers; 0 if any is a known answer."""
        count = 0
        for j, (cell, values, kind) in enumerate(zip(row.cells, self._columns, self.kinds, strict=False)):
            if cell and kind == "word" and 3 * len(set(values)) <= len(values):
                if any(other.cells[j : j + 1] == [cell] for other in self._all if other.line > row.line):
                    count -= len(set(values)) > 1  # a tick box holds its own heading
                else:
                    count += 1
                if count < 0:
                    return 0
        return count

    def is_wide(self, row: Row) -> bool:
        return row.extent >= max(min(2, self.extent), 0.6 * self.extent)

    def is_names(self, row: Row) -> bool:
        if not self.is_wide(row):
            return False
        agree, differ = self.fits(row)
        return differ > agree
