"""Cells of a model's columns that hold something, but nothing that could be read."""

from collections.abc import Iterable
from dataclasses import dataclass

import pyarrow.compute as pc

from gmm_core.data.cells import as_text
from gmm_core.data.table import Table
from gmm_core.data.wording import counted, quoted

_EXAMPLES = 3


@dataclass(frozen=True)
class Unread:
    column: str
    cells: int
    examples: tuple[str, ...]

    def __str__(self) -> str:
        return f"Could not read {counted(self.cells, 'cell')} of '{self.column}', such as {quoted(self.examples)}."


def unread_cells(table: Table, names: Iterable[str]) -> tuple[Unread, ...]:
    found = []
    for column in (table[name] for name in dict.fromkeys(names) if name in table):
        if column.unread is not None and (cells := int(column.unread.sum())):
            typed = pc.unique(as_text(column.cells.filter(column.unread)))[:_EXAMPLES].to_pylist()
            found.append(Unread(column.name, cells, tuple(cell.strip() for cell in typed)))
    return tuple(found)


def merged(found: Iterable[Unread]) -> tuple[Unread, ...]:
    """One entry a column, for the parts of a file together."""
    columns = dict[str, Unread]()
    for one in found:
        earlier = columns.get(one.column, Unread(one.column, 0, ()))
        examples = tuple(dict.fromkeys(earlier.examples + one.examples))[:_EXAMPLES]
        columns[one.column] = Unread(one.column, earlier.cells + one.cells, examples)
    return tuple(columns.values())
