"""A measure's way from the file's units to the model's and back, and how that is learned."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from gmm_core.robust import robust_spread, weighted_quantile

_QUANTILES = 20_001
# A bell with a rounding step of a third of its deviation has this share on its commonest value. Past that, the ties
# shape the column more than the amounts do.
COARSE_SHARE, COARSE_ROWS = 0.13, 8
KNOTS = 24
FEW_NEGATIVE = 0.05  # such as refunds, among amounts


@dataclass(frozen=True)
class Measure:
    """(f(x) - centre) / scale, where f is x itself or log(1 + x / shift), mirrored for x below zero.

    With `knots`, that is then interpolated to their `scores`, and goes on with a slope of 1 past either end.
    """

    name: str
    centre: float
    scale: float
    step: float  # of rounding, in the file's units
    shift: float | None = None
    fill_codes: tuple[float, ...] = ()  # missing in any later file too, however few times they occur there
    spikes: tuple[
        float, ...
    ] = ()  # in models of format 1: values that are fitted as a category, apart from the amounts
    knots: tuple[float, ...] = ()  # rising, in the file's units: for ratings, counts and mostly-zero amounts
    scores: tuple[float, ...] = ()

    @property
    def logged(self) -> bool:
        return self.shift is not None

    def scaled(self, values: ArrayLike) -> np.ndarray:
        """The values in the model's units, but for the knots."""
        x = np.asarray(values, dtype=float)
        if self.shift is not None:
            x = np.copysign(np.log1p(np.abs(x) / self.shift), x)
        return (x - self.centre) / self.scale

    def forward(self, values: ArrayLike) -> np.ndarray:
        scaled = self.scaled(values)
        return _along(scaled, self.scaled(self.knots), np.array(self.scores)) if self.knots else scaled

    def backward(self, values: ArrayLike) -> np.ndarray:
        y = np.asarray(values, dtype=float)
        if self.knots:
            y = _along(y, np.array(self.scores), self.scaled(self.knots))
        y = y * self.scale + self.centre
        return y if self.shift is None else np.copysign(np.expm1(np.abs(y)), y) * self.shift

    def mean_of(self, centres: np.ndarray, spreads: np.ndarray) -> np.ndarray:
        """The means in the file's units of normal curves in the model's, by Gauss-Hermite quadrature."""
        nodes, weights = np.polynomial.hermite_e.hermegauss(9 if self.logged or self.knots else 1)
        values = self.backward(centres[:, None] + spreads[:, None] * nodes)
        if self.knots:  # a score below that of the zeros stands for a zero too
            values = np.clip(values, self.knots[0], self.knots[-1])
        return values @ weights / weights.sum()

    def log_slope(self, values: np.ndarray) -> np.ndarray | float:
        """The log of the derivative of `forward` at values in the file's units."""
        slope = -np.log(self.scale if self.shift is None else self.scale * (self.shift + np.abs(values)))
        if not self.knots:
            return slope
        stretches = np.log(np.diff(self.scores) / np.diff(self.scaled(self.knots)))
        return slope + stretches[np.searchsorted(self.knots[1:-1], values)]

    @property
    def model_step(self) -> float:
        """The rounding step in the model's units. A log makes it widest among low values, so it is taken there."""
        low = self.centre
        if self.logged:
            low = max(float(self.backward(-1.0)), -float(self.backward(1.0)), 0.0)
        return float(self.forward(low + self.step) - self.forward(low))

    @property
    def spike_width(self) -> float:
        return 1e-3 * self.step

    def spike_codes(self, values: np.ndarray) -> np.ndarray:
        """0 for an ordinary amount, from 1 on for each spike, and -1 for a missing cell."""
        codes = -np.isnan(values).astype(np.int32)
        for code, spike in enumerate(self.spikes, 1):
            codes[np.abs(values - spike) <= self.spike_width] = code
        return codes


def _along(values: np.ndarray, knots: np.ndarray, scores: np.ndarray) -> np.ndarray:
    return np.interp(values, knots, scores) + values - np.clip(values, knots[0], knots[-1])


def learn_measure(
    name: str, values: np.ndarray, weights: np.ndarray | None, log: bool | None, ranked: bool = False
) -> Measure | None:
    """The transform for a column with NaN gaps, or None if it does not vary. `log` overrides the test for skew.

    With `ranked`, a column in which many rows share one value is put on normal scores.
    """
    seen = ~np.isnan(values) if weights is None else ~np.isnan(values) & (weights > 0)
    ordered = np.sort(values[seen])
    if not len(ordered) or ordered[0] == ordered[-1]:
        return None
    shares = (np.arange(_QUANTILES) + 0.5) / _QUANTILES
    if weights is not None:
        typical = weighted_quantile(values[seen], shares, weights[seen])
    else:
        typical = ordered if len(ordered) <= _QUANTILES else ordered[(shares * len(ordered)).astype(int)]
    amounts = -typical[::-1] if (typical > 0).mean() <= 0.01 < (typical < 0).mean() else typical  # such as debits
    positive = amounts[amounts > 0]
    measure = logged = Measure(name, 0.0, 1.0, _rounding_step(ordered))
    if len(positive):
        logged = replace(measure, shift=max(float(positive[len(positive) // 2]) / 4, measure.step))
    if log or (log is None and _is_skewed_amount(amounts, logged)):
        measure = logged
    if typical[0] == typical[-1]:
        typical = ordered
    centre, scale = robust_spread(measure.forward(typical))
    measure = replace(measure, centre=centre, scale=scale)
    return _on_normal_scores(measure, typical, len(ordered)) if ranked else measure


def _on_normal_scores(measure: Measure, ordered: np.ndarray, rows: int) -> Measure:
    """With knots at each common value and at even steps of the score between them, if any value is common."""
    starts = np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1]))
    shares = np.diff(starts, append=len(ordered)) / len(ordered)
    if shares.max() < max(COARSE_SHARE, COARSE_ROWS / rows):
        return measure
    steps = [NormalDist().cdf(z) for z in np.linspace(-3, 3, KNOTS)]
    common = np.flatnonzero(shares >= 1 / KNOTS)
    picks = np.r_[0, len(shares) - 1, np.searchsorted(np.cumsum(shares), steps), common - 1, common, common + 1]
    picks = np.unique(np.clip(picks, 0, len(shares) - 1))
    picks = picks[np.append(True, np.diff(measure.scaled(ordered[starts[picks]])) > 0)]
    scores = normal_scores(shares, picks)
    return replace(measure, knots=tuple(ordered[starts[picks]].tolist()), scores=scores)


def normal_scores(shares: np.ndarray, picks: Iterable[int]) -> tuple[float, ...]:
    """Where some of a column's ordered values lie if a normal curve is cut into their shares: each slice's mean."""
    bell, borders = NormalDist(), np.clip(np.append(0, np.cumsum(shares)) / shares.sum(), 1e-15, 1 - 1e-15)

    def height(i: int) -> float:
        return bell.pdf(bell.inv_cdf(borders[i]))

    return tuple(float((height(i) - height(i + 1)) / (borders[i + 1] - borders[i])) for i in picks)


def _is_skewed_amount(ordered: np.ndarray, logged: Measure) -> bool:
    """Whether the values are amounts with a long right tail, not just a few wild rows, that the log evens out."""
    cut = max(1, len(ordered) // 100)
    body = ordered[max(cut, min(np.count_nonzero(ordered < 0), int(FEW_NEGATIVE * len(ordered)))) : -cut]
    if len(body) < 10 or body[0] < 0 or body[0] == body[-1]:
        return False
    skew = _skew(body)
    if skew <= 1 or abs(_skew(logged.forward(body))) >= 0.7 * skew:
        return False
    # A small group far to the right is skew too, but two bells fit it better as it stands.
    return _two_bells(logged.forward(body)) + np.mean(logged.log_slope(body)) > _two_bells(body)


def _two_bells(ordered: np.ndarray) -> float:
    """The mean log density, up to a constant, of two normal curves on either side of the best of a few cuts."""
    best = -np.inf
    for cut in np.linspace(0.05, 0.95, 10):
        sides = np.split(ordered, [max(int(cut * len(ordered)), 1)])
        shares = np.array([len(side) for side in sides]) / len(ordered)
        variances = np.array([side.var() for side in sides]) + 1e-3 * ordered.var()
        best = max(best, float(shares @ (np.log(shares) - 0.5 * np.log(variances))))
    return best


def _skew(values: np.ndarray) -> float:
    z = (values - values.mean()) / np.ptp(values)
    return float((z * z * z).mean() / (z * z).mean() ** 1.5)


def _rounding_step(ordered: np.ndarray) -> float:
    """The usual gap between neighbouring values. Rare values, such as a filled-in mean, do not count."""
    starts = np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1]))
    counts = np.diff(starts, append=len(ordered))
    rows_by_count = np.cumsum(np.bincount(counts, weights=counts))
    common = starts[counts >= np.searchsorted(rows_by_count, 0.2 * len(ordered))]
    gaps = np.diff(ordered[common if len(common) > 2 else starts])
    return float(np.quantile(gaps, 0.25, method="lower"))
