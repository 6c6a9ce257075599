"""Summaries of a column that a few wild values cannot move."""

import numpy as np
from numpy.typing import ArrayLike

_BULK = 0.8  # the share of the values whose reach sets the scale
_TAME = 6.0  # times that reach: 7.7 standard deviations of a normal curve


def weighted_quantile(values: np.ndarray, shares: ArrayLike, weights: np.ndarray | None = None) -> np.ndarray:
    """The values (n,) below which these shares of the weight lie. Each is one of the values."""
    order = np.argsort(values, kind="stable")
    total = np.arange(1.0, len(values) + 1) if weights is None else np.cumsum(weights[order])
    return values[order[np.minimum(np.searchsorted(total, np.asarray(shares) * total[-1]), len(values) - 1)]]


def robust_spread(values: np.ndarray) -> tuple[float, float]:
    """The median of values (n,) without NaN, and the standard deviation of those that are not wild."""
    centre = float(np.median(values))
    distance = np.abs(values - centre)
    if not distance.any():
        return centre, 0.0
    reach = np.quantile(distance[distance > 0], _BULK, method="lower")
    tame = values[distance <= _TAME * reach]
    return centre, float(((tame - centre) / reach).std() * reach) or float(reach)
