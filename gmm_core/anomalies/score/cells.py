"""The feature cells of some rows, which can be picked and blanked."""

from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from gmm_core.engine.jit import kernel

GROUPS = 12
NEW = -1

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Cells:
    """Measures (n, d) with NaN gaps, category codes (n, c) with -1, and each row's group (n,).

    The fitted rows are dealt into `GROUPS` groups, and each mixture is kept from some of them. Other rows are `NEW`.
    """

    values: np.ndarray
    codes: np.ndarray
    groups: np.ndarray

    @classmethod
    def new(cls, values: np.ndarray, codes: np.ndarray | None = None) -> "Cells":
        n, values = len(values), np.ascontiguousarray(values)  # or each `take` would copy them all
        return cls(values, np.empty((n, 0), np.int32) if codes is None else codes, np.full(n, NEW, np.int8))

    def __len__(self) -> int:
        return len(self.groups)

    @property
    def missing(self) -> np.ndarray:
        """(n, d + c)."""
        gaps = np.isnan(self.values)
        return np.hstack([gaps, self.codes < 0]) if self.codes.shape[1] else gaps

    @property
    def usable(self) -> np.ndarray:
        """(n,): the row has a cell."""
        missing = self.missing
        return np.asarray(~missing.all(1)) if missing.any() else np.ones(len(self), bool)

    def take(self, rows: np.ndarray) -> "Cells":
        """The rows with these numbers."""
        return Cells(*(part.take(rows, axis=0) for part in (self.values, self.codes, self.groups)))

    def without(self, blanks: np.ndarray) -> "Cells":
        """The same rows with gaps where `blanks` (n, d + c) is true."""
        d = self.values.shape[1]
        return Cells(np.where(blanks[:, :d], np.nan, self.values), np.where(blanks[:, d:], -1, self.codes), self.groups)


def strangers(fits: tuple[T, ...], folds: tuple[int, ...], group: int) -> tuple[T, ...]:
    """Of one fit for each fold, those that saw no row of a group. `folds` has the fold of each group."""
    return fits if group == NEW else (fits[folds[group]],)


def are_dealt(folds: tuple[int, ...], fits: int) -> bool:
    """Whether each group has a fold, and the folds are just those of so many fits."""
    return len(folds) == GROUPS and set(folds) == set(range(fits))


def by_category(by_level: np.ndarray, levels: tuple[int, ...]) -> list[np.ndarray]:
    """An array whose last axis runs over all levels, in one block for each category."""
    return np.split(by_level, np.cumsum(levels, dtype=int), axis=-1)[:-1]


def column_order(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The columns of (n, d) in an order that owes nothing to the file's or to units, and each one's least and range."""
    n, d = values.shape
    summary = np.repeat([[np.inf], [-np.inf], [0.0], [0.0]], d, axis=1)
    _summarise(np.require(values, float, ["C", "W"]), *summary)
    low, high, sums, seen = np.where(summary[3] > 0, summary, 0.0)
    span = np.where(high > low, high - low, 1.0)
    return np.argsort(np.round((sums - seen * low) / n / span, 9), kind="stable"), low, span


@kernel
def _summarise(values: np.ndarray, low: np.ndarray, high: np.ndarray, sums: np.ndarray, seen: np.ndarray) -> None:
    """One pass for what takes NumPy four, which are slow down the columns of a narrow table."""
    for i in range(values.shape[0]):
        for j in range(values.shape[1]):
            x = values[i, j]
            low[j], high[j] = x if x < low[j] else low[j], x if x > high[j] else high[j]
            sums[j] += x if x == x else 0.0
            seen[j] += x == x
