"""A measure's way from the file's units to the model's and back, and how that is learned."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

_QUANTILES = 20_001
# A share of the rows, and a multiple of the neighbouring values' rows: at zero or an end, and anywhere else.
_SPIKE, _INNER_SPIKE = (0.08, 3), (0.12, 8)


@dataclass(frozen=True)
class Measure:
    """(f(x) - centre) / scale, where f is x itself or log(1 + x / shift), mirrored for x below zero."""

    name: str
    centre: float
    scale: float
    step: float  # of rounding, in the file's units
    shift: float | None = None
    fill_codes: tuple[float, ...] = ()  # missing in any later file too, however few times they occur there
    spikes: tuple[float, ...] = ()  # values that so many rows share that being at one is modelled apart from the amount

    @property
    def logged(self) -> bool:
        return self.shift is not None

    def forward(self, values: ArrayLike) -> np.ndarray:
        x = np.asarray(values, dtype=float)
        if self.shift is not None:
            x = np.copysign(np.log1p(np.abs(x) / self.shift), x)
        return (x - self.centre) / self.scale

    def backward(self, values: ArrayLike) -> np.ndarray:
        y = np.asarray(values, dtype=float) * self.scale + self.centre
        return y if self.shift is None else np.copysign(np.expm1(np.abs(y)), y) * self.shift

    def mean_of(self, centres: np.ndarray, spreads: np.ndarray) -> np.ndarray:
        """The means in the file's units of normal curves in the model's, by Gauss-Hermite quadrature."""
        nodes, weights = np.polynomial.hermite_e.hermegauss(9 if self.logged else 1)
        return self.backward(centres[:, None] + spreads[:, None] * nodes) @ weights / weights.sum()

    def log_slope(self, values: np.ndarray) -> np.ndarray | float:
        """The log of the derivative of `forward` at values in the file's units."""
        return -np.log(self.scale if self.shift is None else self.scale * (self.shift + np.abs(values)))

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


def learn_measure(
    name: str, values: np.ndarray, weights: np.ndarray | None, log: bool | None, find_spikes: bool = True
) -> Measure | None:
    """The transform for a column with NaN gaps, or None if it does not vary. `log` overrides the test for skew."""
    seen = ~np.isnan(values) if weights is None else ~np.isnan(values) & (weights > 0)
    ordered = np.sort(values[seen])
    if not len(ordered) or ordered[0] == ordered[-1]:
        return None
    typical = _quantiles(ordered, None if weights is None else weights[seen][np.argsort(values[seen])])
    spikes = _spikes(typical) if find_spikes and len(ordered) >= 50 else ()
    if spikes:
        ordered, typical = (part[~np.isin(part, spikes)] for part in (ordered, typical))
    amounts = -typical[::-1] if (typical > 0).mean() <= 0.01 < (typical < 0).mean() else typical  # such as debits
    positive = amounts[amounts > 0]
    measure = logged = Measure(name, 0.0, 1.0, _rounding_step(ordered), spikes=spikes)
    if len(positive):
        logged = replace(measure, shift=max(float(positive[len(positive) // 2]) / 4, measure.step))
    if log or (log is None and _is_skewed_amount(amounts, logged)):
        measure = logged
    if typical[0] == typical[-1]:
        typical = ordered
    centre, scale = _centre_and_scale(measure.forward(typical))
    return replace(measure, centre=centre, scale=scale)


def _spikes(ordered: np.ndarray) -> tuple[float, ...]:
    """Values such as zero, a ceiling or a filled-in mean, which hold many rows and far more than their neighbours."""
    values, counts = np.unique(ordered, return_counts=True)
    spikes = []
    for i in np.flatnonzero(counts >= max(_SPIKE[0] * len(ordered), 8)):
        share, times = _SPIKE if values[i] in (0, values[0], values[-1]) else _INNER_SPIKE
        neighbours = np.r_[counts[max(i - 2, 0) : i], counts[i + 1 : i + 3], 0]
        if counts[i] >= max(share * len(ordered), times * neighbours.max()):
            spikes.append(float(values[i]))
    return tuple(spikes) if len(values) - len(spikes) >= 3 else ()


def _quantiles(ordered: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    """Sorted values that stand for the column: few, of equal weight, and the same for any order of rows."""
    shares = (np.arange(_QUANTILES) + 0.5) / _QUANTILES
    if weights is None:
        return ordered if len(ordered) <= _QUANTILES else ordered[(shares * len(ordered)).astype(int)]
    total = np.cumsum(weights)
    return ordered[np.searchsorted(total, shares * total[-1])]


def _is_skewed_amount(ordered: np.ndarray, logged: Measure) -> bool:
    """Whether the values are amounts with a long right tail, not just a few wild rows, that the log evens out."""
    cut = max(1, len(ordered) // 100)
    body = ordered[cut:-cut]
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


def _centre_and_scale(values: np.ndarray) -> tuple[float, float]:
    """The median, and the standard deviation of the values that are not wild."""
    centre = float(np.median(values))
    distance = np.abs(values - centre)
    reach = np.quantile(distance[distance > 0], 0.8, method="lower")
    tame = values[distance <= 6 * reach]
    return centre, float(((tame - centre) / reach).std() * reach) or float(reach)


def _rounding_step(ordered: np.ndarray) -> float:
    """The usual gap between neighbouring values. Rare values, such as a filled-in mean, do not count."""
    starts = np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1]))
    counts = np.diff(starts, append=len(ordered))
    rows_by_count = np.cumsum(np.bincount(counts, weights=counts))
    common = starts[counts >= np.searchsorted(rows_by_count, 0.2 * len(ordered))]
    gaps = np.diff(ordered[common if len(common) > 2 else starts])
    return float(np.quantile(gaps, 0.25, method="lower"))
