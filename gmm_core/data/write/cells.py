"""What an export holds in each cell, whatever its format."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gmm_core.data.cells import Cells, as_text, blanked, frame_cells, is_text, plain_type
from gmm_core.data.numbers import parse_numbers
from gmm_core.data.table import Column, Table

EXACT_DIGITS = 15  # that a spreadsheet keeps
_SHOWN_DIGITS = 11  # that it shows before it turns to 1.2E+11


@dataclass(frozen=True, eq=False)
class ExportedRows:
    table: Table
    added: dict[str, Cells]  # by the names that they are written under
    filled: dict[str, np.ndarray]
    measures: frozenset[str]

    @classmethod
    def of(
        cls, table: Table, added: Mapping[str, Any], filled: Mapping[str, np.ndarray] | None, measures: Collection[str]
    ) -> "ExportedRows":
        """NaN, None and masked values among the added ones are empty cells."""
        names = added_names(table.names, added)
        extra = {names[name]: v if isinstance(v, pa.DictionaryArray) else frame_cells(v) for name, v in added.items()}
        fills = {table[name].name: values for name, values in (filled or {}).items()}
        fitted = [table[name] for name in (*measures, *fills) if name in table]
        numeric = [column.name for column in fitted if column.numbers is not None and column.codes is None]
        return cls(table, extra, fills, frozenset(numeric))

    @property
    def names(self) -> list[str]:
        return [*self.table.names, *self.added]

    def numbers(self, column: Column, rows: slice) -> tuple[np.ndarray, Cells | None]:
        """A fitted measure's values, fill codes among them, and any cells that were no number."""
        assert column.numbers is not None
        cells, filled = column.cells[rows], self.filled.get(column.name)
        values = parse_numbers(cells, column.style)[0] if column.fill_codes else column.numbers[rows]
        if filled is not None:
            values = np.where(column.absent[rows] & ~np.isnan(filled[rows]), filled[rows], values)
        given = np.isfinite(values)
        words = blanked(cells, given) if np.count_nonzero(~given) > cells.null_count or filled is not None else None
        return np.where(given, values, np.nan), None if words is None or words.null_count == len(words) else as_text(
            words
        )

    def typed(self) -> pa.Table:
        """The rows for a format that has types. Text becomes numbers only where that loses nothing."""
        added = [plain_type(pa.chunked_array([v])) if isinstance(v, pa.Array) else v for v in self.added.values()]
        return pa.table([*map(self._typed, self.table.columns), *added], names=self.names)

    def _typed(self, column: Column) -> Cells:
        cells = column.cells
        if column.name in self.measures and (is_text(cells) or column.name in self.filled):
            values, words = self.numbers(column, slice(None))
            if words is not None and (column.unread is not None or column.infinite):
                return pc.coalesce(as_text(frame_cells(values)), words)
            return frame_cells(values)
        longest = _SHOWN_DIGITS if column.role == "id" else EXACT_DIGITS
        if is_text(cells) and column.dates is None and 0 < (pc.max(pc.binary_length(cells)).as_py() or 0) <= longest:
            for kind in (pa.int64(), pa.float64()):
                with suppress(pa.ArrowInvalid):
                    cells[:100].cast(kind)  # fails faster than the whole would
                    numbers = cells.cast(kind)
                    if as_text(numbers).equals(cells) and pc.all(pc.is_finite(numbers)).as_py():
                        return numbers
        return cells


def added_names(names: Iterable[str], added: Iterable[str]) -> dict[str, str]:
    """The name under which each added column is written. An original column always keeps its own."""
    taken, wanted = set(names), list(added)
    final = {}
    for name in wanted:
        free = name
        while free in taken or (free != name and free in wanted):
            free += "_new"
        taken.add(free)
        final[name] = free
    return final
