"""Two tests of rows laid out along a line: is there a valley, and do two bells fit better than any one cloud?

Both take many histograms at once, one a line.
"""

import math
from functools import cache

import numpy as np

BINS = 48
SHALLOW = 0.85  # a valley counts only by how far it falls below this share of the peaks, however many rows there are
_WIDTHS = np.array([1, 2, 3, 5, 8, 12, 18, 27])  # of the windows, in bins

REACH = 3.2  # standard deviations either way that the bins of `two_bells` cover
LEAST_APART = 2.3  # deviations between two bells. Nearer ones add up to what is just a skewed or a flat cloud


def valley(counts: np.ndarray, between: np.ndarray) -> np.ndarray:
    """By how many standard errors the deepest valley lies below the peaks on both sides: (m,).

    counts is (m, BINS), and the middle of a valley lies within `between` (m, 2), in bins. Windows of several widths
    are compared on the square-root scale, where Poisson counts have a known spread (Anscombe 1948).
    """
    starts = np.arange(BINS)
    stops = starts + _WIDTHS[:, None]
    totals = np.pad(counts.cumsum(1), ((0, 0), (1, 0)))
    sums = totals[:, np.minimum(stops, BINS)] - totals[:, None, :BINS]
    heights = (np.sqrt((sums + 0.375) / _WIDTHS[:, None]) * (stops <= BINS)).astype(np.float32)  # (m, widths, starts)
    ending, beginning = np.zeros((2, *heights.shape[:2], BINS + 1), np.float32)  # the peak up to a place, and from it
    beginning[..., :BINS] = np.maximum.accumulate(heights[..., ::-1], 2)[..., ::-1]
    rising = np.maximum.accumulate(heights, 2)
    for i, width in enumerate(_WIDTHS):
        ending[:, i, width:] = rising[:, i, : BINS + 1 - width]
    width, start = np.nonzero((stops < BINS) & (starts % np.maximum(_WIDTHS // 3, 1)[:, None] == 0))
    errors = (np.sqrt(1 / _WIDTHS[:, None] + 1 / _WIDTHS[width]) / 2).astype(np.float32)
    low = heights[:, None, width, start]
    left, right = (
        ((SHALLOW**0.5 * peaks - low) / errors).max(1)
        for peaks in (ending[..., start], beginning[..., stops[width, start]])
    )
    middles = start + _WIDTHS[width] / 2
    return (np.minimum(left, right) * ((middles > between[:, :1]) & (middles < between[:, 1:]))).max(1)


def two_bells(counts: np.ndarray) -> np.ndarray:
    """The log Bayes factor (m,) of two bells against one cloud, from counts (m, BINS) of standardised places."""

    def evidence(shapes: np.ndarray) -> np.ndarray:
        fits = counts.astype(np.float32) @ shapes
        best = fits.max(1)
        return best + np.log(np.exp(np.maximum(fits - best[:, None], -30)).mean(1))

    bells, clouds = _shapes()
    return evidence(bells) - evidence(clouds)


@cache
def _shapes() -> tuple[np.ndarray, np.ndarray]:
    """The log probability of each bin (BINS, shapes) under pairs of bells, and under single clouds.

    The clouds run from heavy-tailed to flat and from even to one-sided: two-piece exponential power curves, and
    sinh-arcsinh curves (Jones and Pewsey 2009). All shapes have mean 0 and variance 1.
    """
    edges = np.linspace(-REACH, REACH, BINS + 1)[1:-1]
    shares = np.r_[0.05, 0.08, np.linspace(0.11, 0.89, 21), 0.92, 0.95]
    distances = np.r_[np.linspace(LEAST_APART, 4, 13), 4.3, 4.7, 5.2, 5.8, 6.5, 8]
    share, apart, wider = (a.reshape(-1, 1) for a in np.meshgrid(shares, distances, np.exp(np.linspace(-0.6, 0.6, 7))))
    apart = apart * np.sqrt((wider**2 + wider**-2) / 2)
    x = (1 - share) * apart + edges * np.sqrt(share * wider**2 + (1 - share) * (wider**-2 + share * apart**2))
    bells = share * _normal_cdf(x / wider) + (1 - share) * _normal_cdf((x - apart) * wider)

    x = np.linspace(-12, 12, 601)
    powers = [0.8, 1, 1.2, 1.4, 1.6, 1.8, 2, 2.2, 2.5, 2.8, 3.2, 3.7, 4.5, 6, 9, 20]
    lean, power = (a.reshape(-1, 1) for a in np.meshgrid(np.linspace(-0.96, 0.96, 33), powers))
    sides = np.where(x + 3 * lean > 0, 1 + lean, 1 - lean) * np.where(power < 1.3, 1.2, 2)
    tails, skew = (a.reshape(-1, 1) for a in np.meshgrid([0.6, 0.7, 0.8, 0.9, 1, 1.15], np.linspace(-1, 1, 21)))
    bent = np.arcsinh(1.5 * x) * tails - skew
    curves = np.vstack(
        [
            np.exp(-np.minimum(np.abs((x + 3 * lean) / sides) ** power, 50)),
            np.exp(-np.minimum(np.sinh(bent) ** 2 / 2, 50)) * np.cosh(bent) / np.hypot(1, 1.5 * x),
        ]
    )
    curves /= curves.sum(1, keepdims=True)
    means = curves @ x
    places = means[:, None] + np.sqrt(curves @ x**2 - means**2)[:, None] * edges
    clouds = np.array(
        [np.interp(at, x, below) for at, below in zip(places, curves.cumsum(1) - curves / 2, strict=True)]
    )

    def logs(below: np.ndarray) -> np.ndarray:  # one row in 200 may lie anywhere
        return np.log(0.995 * np.diff(below, prepend=0, append=1) + 0.005 / BINS).T.astype(np.float32)

    return logs(bells), logs(clouds)


def _normal_cdf(x: np.ndarray) -> np.ndarray:
    """SciPy has this too, but takes longer to import than a small table takes to search."""
    return np.fromiter(map(math.erfc, (x / -math.sqrt(2)).ravel().tolist()), float).reshape(x.shape) / 2
