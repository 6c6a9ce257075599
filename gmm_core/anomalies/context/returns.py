"""Amounts that go either way. A return is as large as what it takes back, so it is judged by its size."""

import numpy as np

from gmm_core.anomalies.watch.fences import RARE
from gmm_core.data.prepare.measure import Measure

PRIOR_ROWS = 3  # with the signs of the whole, so that a thin level's one return does not set its usual sign

Mirrors = tuple[tuple[int, float], ...]  # the place of each such measure, and its zero in the model's units


def find_mirrors(measures: tuple[Measure, ...], values: np.ndarray, codes: np.ndarray) -> tuple[Mirrors, np.ndarray]:
    """The logged measures (n, d) in which rows commonly go against their level's sign, and the values turned to it."""
    mirrors, turned = [], values.copy()
    for j, measure in enumerate(measures):
        zero = float(measure.forward(0.0))
        signs = np.nan_to_num(np.sign(values[:, j] - zero))
        usual = np.bincount(codes + 1, signs)[codes + 1] + PRIOR_ROWS * signs.mean()
        if measure.logged and np.mean(signs * usual < 0) > RARE:
            mirrors.append((j, zero))
            turned[:, j] = zero + np.copysign(values[:, j] - zero, usual)
    return tuple(mirrors), turned


def mirrored(mirrors: Mirrors, values: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """Values (n, d) with those measures on the side of zero on which they are `expected` (n, d)."""
    turned = values.copy()
    for j, zero in mirrors:
        turned[:, j] = zero + np.copysign(values[:, j] - zero, expected[:, j] - zero)
    return turned
