"""Amounts that go either way. A return is as large as what it takes back, so it is judged by its size."""

import numpy as np

from gmm_core.anomalies.watch.fences import RARE
from gmm_core.data.prepare.measure import Measure

PRIOR_ROWS = 3  # with the signs of the whole, so that a thin level's one return does not set its usual sign
TOGETHER = 0.9  # of a measure's rows of the other sign are returns, if it changes its sign with the amount

Mirrors = tuple[tuple[int, float], ...]  # the place of each such measure, and its zero in the model's units


def find_mirrors(
    measures: tuple[Measure, ...], values: np.ndarray, codes: np.ndarray
) -> tuple[Mirrors, np.ndarray, np.ndarray]:
    """The measures that commonly go against their level's sign, the values (n, d) turned to it, and the returns (n,).

    They are amounts, which are logged, and whatever changes its sign with those, such as the quantity.
    """
    zeros = np.array([measure.forward(0.0) for measure in measures])
    signs = np.nan_to_num(np.sign(values - zeros))
    usual = np.column_stack([np.bincount(codes + 1, own)[codes + 1] + PRIOR_ROWS * own.mean() for own in signs.T])
    against = signs * usual < 0
    common = against.mean(0) > RARE
    amounts = common & [measure.logged for measure in measures]
    returned = against[:, amounts].any(1)
    along = against[returned].sum(0) >= TOGETHER * against.sum(0)
    mirrors = tuple((int(j), float(zeros[j])) for j in np.flatnonzero(common & along))
    return mirrors, mirrored(mirrors, values, zeros + usual), returned


def mirrored(mirrors: Mirrors, values: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """Values (n, d) with those measures on the side of zero on which they are `expected` (n, d)."""
    turned = values.copy()
    for j, zero in mirrors:
        turned[:, j] = zero + np.copysign(values[:, j] - zero, expected[:, j] - zero)
    return turned
