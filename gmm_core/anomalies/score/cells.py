"""The feature cells of some rows, which can be picked and blanked."""

from dataclasses import dataclass

import numpy as np

GROUPS = 12
NEW = -1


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
        n = len(values)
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
        return Cells(self.values[rows], self.codes[rows], self.groups[rows])

    def without(self, blanks: np.ndarray) -> "Cells":
        """The same rows with gaps where `blanks` (n, d + c) is true."""
        d = self.values.shape[1]
        return Cells(np.where(blanks[:, :d], np.nan, self.values), np.where(blanks[:, d:], -1, self.codes), self.groups)


def by_category(by_level: np.ndarray, levels: tuple[int, ...]) -> list[np.ndarray]:
    """An array whose last axis runs over all levels, in one block for each category."""
    return np.split(by_level, np.cumsum(levels, dtype=int), axis=-1)[:-1]


def column_order(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The columns of (n, d) in an order that owes nothing to the file's or to units, and each one's least and range."""
    low, high, mean = np.nan_to_num(np.fmin.reduce(values)), np.nan_to_num(np.fmax.reduce(values)), values.mean(0)
    for j in np.flatnonzero(np.isnan(mean)):
        mean[j] = np.fmax(values[:, j], low[j]).mean()
    span = np.where(high > low, high - low, 1.0)
    return np.argsort(np.round((mean - low) / span, 9), kind="stable"), low, span
