"""Keeping components from collapsing, and recognising those that have."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gmm_core.engine.chunks import Data
from gmm_core.engine.mixture import Mixture
from gmm_core.engine.sampling import Summary, summary_of
from gmm_core.engine.structures import fewest_rows, is_diagonal

FLOOR = 1e-10  # of a column's variance: far below any healthy component
SPURIOUS = 0.01  # a handful of rows with less than this of the others' variance lie close by chance


@dataclass(frozen=True, eq=False)
class Guard:
    """What protects a run. The default is no protection."""

    floor: np.ndarray | float = 0.0  # (d,) the least variance of a column given those before it
    ridge: np.ndarray | float = 0.0  # (d,) added to each variance
    restart: bool = False  # whether a component with too few rows, or at the floor, starts afresh
    rows: int = 0  # that the data has; with 0, its total weight counts
    flat: np.ndarray | bool = False  # (d,) columns where the floor is no fault: constant ones
    dependent: np.ndarray | bool = False  # (d,) those, and the ones that follow from the columns before them

    def exempt(self, structure: str) -> np.ndarray | bool:
        return self.flat if is_diagonal(structure) else self.dependent


def guard_for(summary: Summary, rows: int) -> Guard:
    """A floor in proportion to each column's variance."""
    d = len(summary.scale)
    flat = summary.weights @ summary.scaled**2 <= 2 * FLOOR
    dependent = flat
    if 1 < d < len(summary.scaled):
        dependent = flat | (np.linalg.cholesky(summary.correlation + 1e-11 * np.eye(d)).diagonal() ** 2 <= 4 * FLOOR)
    return Guard(FLOOR * summary.scale**2, 0.0, True, rows, flat, dependent)


def default_guard(data: Data) -> Guard:
    return guard_for(summary_of(data), int(np.count_nonzero(data.weights)))


class Fault(NamedTuple):
    """What is wrong with a fit."""

    status: str  # "collapsed", "too few rows" or "emptied"
    component: int
    rows: float
    column: int | None = None


def find_fault(mixture: Mixture, guard: Guard, rows: float) -> Fault | None:
    """The first component that has too few of the rows, sits on the floor, or is both tiny and far too narrow."""
    counts, d = mixture.weights * rows, mixture.d
    k = int(counts.argmin())
    if mixture.family == "bayesian":
        return Fault("emptied", k, counts[k]) if counts[k] < 1.0 else None
    if counts[k] < fewest_rows(mixture.structure, d) and mixture.k > 1:
        return Fault("too few rows", k, counts[k])
    if d == 0:
        return None
    if mixture.dof is not None and mixture.k > 1:
        # Heavy tails can hold all the other rows of a component that shrinks onto one (Kent and Tyler 1991).
        room = counts * mixture.dof / (mixture.dof + d)
        if room.min() < 1:
            return Fault("too few rows", int(room.argmin()), counts[room.argmin()])
    try:
        factors = None if mixture.width == 1 else np.linalg.cholesky(mixture.spreads)
    except np.linalg.LinAlgError:
        return Fault("collapsed", k, counts[k])
    pivots = mixture.variances if factors is None else factors.diagonal(0, 1, 2) ** 2
    checked = np.logical_not(guard.exempt(mixture.structure))
    narrow = (pivots <= 1.001 * (guard.floor + guard.ridge)) & checked
    if counts[k] < 5 * (d + 2) and not narrow.any():
        if factors is not None and np.all(checked):
            pivots = 1 / (np.linalg.inv(factors) ** 2).sum(1)  # given all the other columns
        usual = np.exp(mixture.weights @ np.log(pivots))
        narrow = (pivots < SPURIOUS * usual) & checked & (counts < 5 * (d + 2))[:, None]
    if not narrow.any():
        return None
    k, column = np.argwhere(narrow)[0].tolist()
    return Fault("collapsed", k, counts[k], column)
