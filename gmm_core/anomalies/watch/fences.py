"""Numbers and dates that lie far outside the rest of their column."""

from dataclasses import dataclass

import numpy as np

from gmm_core.anomalies.score.calibration import MOST_WILD
from gmm_core.data.phrases import precise
from gmm_core.data.table import Column, Table

TAIL_ROWS = 10  # whose mean excess is the scale of the tail
TAIL_SCALES = 10  # a gap this long has a chance of about 1 in 1,000 in an exponential tail
FEW_ROWS = 3
RARE, RARE_BESIDE_ONE_VALUE = 0.01, 0.002  # of the rows. A larger group is sound, unless it is stuck
WHOLE_REACH = 3  # so that a 1 among zeros is no finding
YEARS_REACH = 10  # so that next year's dates are none
_YEAR = np.timedelta64(31_556_952, "s")


@dataclass(frozen=True)
class Fence:
    """The sound values run from `low` to `high`. Those below `floor` or above `ceiling` are findings."""

    name: str
    low: float
    high: float
    floor: float
    ceiling: float
    dated: bool  # the numbers are years since 1970

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.name,)

    def excess(self, table: Table) -> np.ndarray:
        """(n,): 0 for a sound cell, and from 1 up for a finding."""
        values, excess = _numbers(table[self.name], self.dated), np.zeros(table.n_rows)
        for beyond, edge, limit in (
            (values < self.floor, self.low, self.floor),
            (values > self.ceiling, self.high, self.ceiling),
        ):
            excess[beyond] = np.abs(values[beyond] - edge) / (abs(limit - edge) or self.high - self.low or 1)
            excess[beyond] = np.maximum(excess[beyond], 1)
        return excess

    def words(self, table: Table) -> list[str]:
        values = _numbers(table[self.name], self.dated)
        low, high = self._said(self.low), self._said(self.high)
        others = f"other rows have {low}" if low == high else f"other rows run from {low} to {high}"
        return [f"{self.name} is {self._said(value)}; {others}" for value in values]

    def _said(self, value: float) -> str:
        if self.dated:
            return str((np.datetime64(0, "s") + value * _YEAR + np.timedelta64(1, "s")).astype("datetime64[D]"))
        return precise(float(f"{value:.8g}"), self.high - self.low)


def learn_fence(column: Column, rows: np.ndarray) -> Fence | None:
    """The fence around the values in some `rows`, which may repeat, or None if they are too few."""
    dated = column.dates is not None
    values = _numbers(column, dated)[rows]
    rising = np.sort(values[~np.isnan(values)])
    if len(rising) < 2 * TAIL_ROWS:
        return None
    least = YEARS_REACH if dated else 0 if (rising % 1).any() else WHOLE_REACH
    (high, up), (low, down) = _edge(rising[::-1], least), _edge(-rising, least)
    low, floor = -low, -low - down
    tenth, middle, ninth = rising[[len(rising) // 10, len(rising) // 2, -1 - len(rising) // 10]]
    negative = int(np.searchsorted(rising, 0))
    if not dated and ninth - middle > 1.5 * (middle - tenth) and negative <= RARE_BESIDE_ONE_VALUE * len(rising):
        # A long right tail over a floor at zero is an amount, and a negative amount is odd however small.
        low, floor = max(low, rising[negative]), max(floor, 0.0)
    return Fence(column.name, float(low), float(high), float(floor), float(high + up), dated)


def _edge(falling: np.ndarray, least: float) -> tuple[float, float]:
    """The highest sound value, and how far beyond it the fence stands.

    Values are cut off by a gap that is long for the tail below it, and that doubles the distance from the median.
    """
    n = len(falling)
    beyond = np.arange(int(MOST_WILD * n) + 1)
    edges, sides = falling[beyond], falling[beyond] - falling[n // 2]
    tails = np.lib.stride_tricks.sliding_window_view(falling[: len(beyond) + TAIL_ROWS], TAIL_ROWS + 1)
    scales = tails[:, :-1].mean(1) - tails[:, -1]
    reaches = np.maximum(np.maximum(TAIL_SCALES * scales, sides), least + 1e-6 * np.abs(edges))
    gaps = np.r_[np.inf, -np.diff(edges)]
    tailed = tails[:, -1] > falling[n // 2]  # or else the column is all but one value
    few = beyond <= np.maximum(np.where(tailed, RARE, RARE_BESIDE_ONE_VALUE) * n, FEW_ROWS)
    # Zero is not taken for stuck: it is the usual way to say "none".
    stuck = (
        (falling[beyond // 4] - falling[beyond - 1] < sides / 10) & (falling[beyond - 1] != 0) & (gaps > 2 * reaches)
    )
    cut = np.flatnonzero((gaps > reaches) & (few | stuck))[-1]
    return float(edges[cut]), float(reaches[cut])


def _numbers(column: Column, dated: bool) -> np.ndarray:
    if not dated:
        return column.as_numbers()
    return (
        np.full(len(column.absent), np.nan) if column.dates is None else (column.dates - np.datetime64(0, "s")) / _YEAR
    )
