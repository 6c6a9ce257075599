"""The two scales on which the mixtures see the measures: by distance, and by rank."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from gmm_core.engine.chunks import aligned
from gmm_core.engine.jit import kernel
from gmm_core.engine.kernels.lanes import LANES, every, if_less, load, store, total
from gmm_core.robust import robust_spread

FURTHEST = 1e50  # squares of distances must stay finite
_NORMAL = NormalDist()
_KNOT_SHARES = np.array([_NORMAL.cdf(z) for z in np.linspace(-2.33, 2.33, 15)])
_STEPS = np.array([1.0, 3, 10, 30, 100, 1000])


@dataclass(frozen=True, eq=False)
class Scale:
    """One measure's median and spread, and the normal scores of a few of its quantiles and of steps beyond them."""

    centre: float
    spread: float
    knots: np.ndarray  # rising, in spreads from the centre
    normal_scores: np.ndarray

    @property
    def low(self) -> float:
        """The lowest quantile, which about 1% of the column lies below."""
        return self.centre + self.spread * float(self.knots[min(len(_STEPS), len(self.knots) - 1)])


def learn_scale(column: np.ndarray, least_spread: float = 0.0) -> Scale:
    """The scale of a column with NaN gaps. Wild cells set none of it."""
    ordered = np.sort(column[~np.isnan(column)])
    if not len(ordered):
        return Scale(0.0, 1.0, np.zeros(1), np.zeros(1))
    last = len(ordered) - 1
    centre, spread = robust_spread(ordered)
    low, high = ordered[last // 10], ordered[last - last // 10]
    spread = max(spread, least_spread) or abs(centre) or 1.0
    # A knot on one of the last few rows would tame that row, but not a new one like it.
    inset = min(4, last // 2)
    knots = np.unique(ordered[(_KNOT_SHARES * last).round().astype(int).clip(inset, last - inset)])
    ranks = (np.searchsorted(ordered, knots) + np.searchsorted(ordered, knots, "right")) / (2 * len(ordered))
    normal_scores = np.array([_NORMAL.inv_cdf(rank) for rank in ranks])
    # Further out, a step is as long as the column's own tail: a bounded column soon makes a cell extreme.
    down, up = np.maximum([low - knots[0], knots[-1] - high], 0.3 * spread)
    knots = np.r_[knots[0] - down * _STEPS[::-1], knots, knots[-1] + up * _STEPS]
    rises = 3 * np.arcsinh(_STEPS / 3)
    normal_scores = np.r_[normal_scores[0] - rises[::-1], normal_scores, normal_scores[-1] + rises]
    return Scale(centre, spread, (knots - centre) / spread, normal_scores)


def by_distance(scales: tuple[Scale, ...], values: np.ndarray) -> np.ndarray:
    """Measures (n, d) in spreads from the centre."""
    # Column by column in memory, which is how the kernels take them.
    lines = np.subtract(values.T, np.reshape([scale.centre for scale in scales], (-1, 1)), order="C")
    lines /= np.reshape([scale.spread for scale in scales], (-1, 1))
    return lines.clip(-FURTHEST, FURTHEST, out=lines).T


def by_rank(scales: tuple[Scale, ...], distances: np.ndarray) -> np.ndarray:
    """`by_distance` values bent so that each column is close to normal. Past the last knot they still grow, slowly."""
    n, d = distances.shape
    ranks = aligned(d, n + -n % LANES)
    ranks[:, :n], ranks[:, n:] = distances.T, 0.0
    for line, scale in zip(ranks, scales, strict=True):
        _bend(line, scale.knots, scale.normal_scores)
    return ranks[:, :n].T


@kernel
def _bend(values: np.ndarray, knots: np.ndarray, heights: np.ndarray) -> None:
    """Linear interpolation in place, as a sum of ramps: vector instructions do that far faster than a search."""
    slopes, beyond = np.empty(len(knots)), np.empty(LANES)
    for k in range(1, len(knots)):
        slopes[k] = (heights[k] - heights[k - 1]) / max(knots[k] - knots[k - 1], 1e-300)
    for i in range(0, len(values), LANES):
        x, height = load(values, (i,)), every(heights[0])
        for k in range(1, len(knots)):
            along = if_less(x, knots[k - 1], knots[k - 1], x)
            height += slopes[k] * (if_less(knots[k], along, knots[k], along) - knots[k - 1])
        excess = x - if_less(x, knots[0], knots[0], if_less(knots[-1], x, knots[-1], x))
        store(values, (i,), height + 0.0 * x)  # a gap stays one
        if total(if_less(0.0, excess * excess, 1.0, 0.0)) > 0:
            store(beyond, (0,), excess)
            for lane in range(LANES):
                values[i + lane] += math.asinh(beyond[lane])
