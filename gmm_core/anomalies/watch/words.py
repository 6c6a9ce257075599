"""Values that a column does not otherwise hold: a new level, or a cell that is no number."""

from dataclasses import dataclass

import numpy as np

from gmm_core.data.levels import level_key, text_levels
from gmm_core.data.table import Column, Table
from gmm_core.data.wording import quoted

MOST_LEVELS = 60  # a column with more, such as vendors, is taken to go on getting new ones
RARE = 0.0005  # of the rows. A value that has no more, or has one row, is not an established one
MOST_RARE_ROWS = 0.005  # of the rows. If more hold rare values, then values keep arriving


@dataclass(frozen=True)
class Vocabulary:
    """The established values of a category; or with `unread`, the established words among numbers or dates."""

    name: str
    known: tuple[str, ...]  # commonest first
    unread: bool

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.name,)

    def excess(self, table: Table) -> np.ndarray:
        """(n,): 0 for a sound cell, and 1 for a finding."""
        codes, levels = _words(table[self.name], self.unread)
        known = set(map(level_key, self.known))
        return np.array([*(level_key(level) not in known for level in levels), False], float)[codes]

    def words(self, table: Table) -> list[str]:
        codes, levels = _words(table[self.name], self.unread)
        kind = "date" if table[self.name].dates is not None else "number"
        ending = f", which is no {kind}" if self.unread else f"; other rows have {quoted(self.known, 4)}"
        return [f"{self.name} is {quoted([levels[code]])}{ending}" for code in codes]


def learn_vocabulary(column: Column, times: np.ndarray, unread: bool) -> Vocabulary | None:
    """From rows that occur so many `times` (n,). None if values keep arriving, so that a new one is not odd."""
    codes, levels = _words(column, unread)
    counts, n = np.bincount(codes + 1, times, len(levels) + 1)[1:], times.sum()
    # Among numbers, a word takes more rows to be established: the same slip is easily made a few times.
    rare = counts <= max((MOST_RARE_ROWS if unread else RARE) * n, 1)
    known = tuple(levels[i] for i in np.argsort(-counts, kind="stable") if not rare[i])
    # The share of rows with a rare value is the chance that the next row has a new one (Good 1953).
    arriving = not known or len(known) > MOST_LEVELS or counts[rare].sum() > max(MOST_RARE_ROWS * n, 1)
    return None if arriving and not unread else Vocabulary(column.name, known, unread)


def _words(column: Column, unread: bool) -> tuple[np.ndarray, tuple[str, ...]]:
    if not unread:
        return column.as_category()
    codes = np.full(len(column.absent), -1)
    if column.unread is None:
        return codes, ()
    codes[column.unread], levels = text_levels(column.cells.filter(column.unread))
    return codes, levels
