"""What lies between the groups of a fit: a gap in the rows, a clean cut, or a blur."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from gmm_core.engine.chunks import Data
from gmm_core.engine.em import Fit

APART, CLEAN, BLURRED = 0.003, 0.075, 0.15  # overlaps. Any cut through the middle of one bell gives more than CLEAN
DIP, GAP, DEEP = 0.92, 0.8, 0.3  # the density between two groups, as a share of the lower peak
TIGHT = 30.0  # times less variance in every column
ROWS_A_COLUMN = 8  # with fewer, some direction shows a gap between any two sets of rows
_POINTS = np.linspace(-0.25, 1.25, 31)  # from one mean (0) to the other (1)
_BINS = 250
_OFFSETS = (np.arange(_BINS) + 0.5) * 5 / _BINS - 2 - _POINTS[:, None]  # of the bins, from -2 to 3, from the points


class Borders(NamedTuple):
    islands: np.ndarray  # (K,): groups with the same number are joined by borders that have no gap
    blurred: bool  # whether some border is neither a gap nor a clean cut
    dips: bool  # whether the rows thin out at least a little at every border

    @property
    def cuts(self) -> int:
        """How many of the groups come from cutting an island."""
        return len(self.islands) - len(set(self.islands.tolist()))


def find_borders(fit: Fit, sample: Data, complete: bool) -> Borders:
    """Judge each pair of groups that share rows: by how many they share, and by whether the rows thin out between.

    Lumpy data has shallow valleys everywhere, so those count only if the fit is `complete`: more groups add little.
    """
    mixture, k = fit.mixture, fit.mixture.k
    shares = mixture.score(sample).responsibilities
    both = np.einsum("ia,ib->ab", shares * sample.weights[:, None], shares)
    sizes = both.sum(1) + 1e-300
    overlaps = both / np.minimum(sizes[:, None], sizes)
    cells_missing = np.isnan(sample.values).any()
    islands, blurred, dips = np.arange(k), False, True
    for a, b in sorted(combinations(range(k), 2), key=lambda pair: -overlaps[pair]):
        overlap = overlaps[a, b]
        if overlap < APART and (islands[a] == islands[b] or not cells_missing):
            continue
        if blurred and islands[a] == islands[b]:
            continue
        ratio, certainty = _valley(fit, sample, a, b, shares[:, a] + shares[:, b]) if mixture.d else (1.0, 0.0)
        gap = (ratio < DEEP or (complete and ratio < 0.5)) and certainty > 1.5
        gap |= complete and ratio < GAP and certainty > 3.5
        gap |= _tight(fit, a, b) or (complete and _crossed(fit, a, b)) if mixture.d else overlap < 0.02
        if gap and fit.guard.rows * (mixture.weights[a] + mixture.weights[b]) >= ROWS_A_COLUMN * mixture.d:
            continue
        blurred |= overlap > BLURRED or (overlap > CLEAN and not (complete and ratio < DIP))
        islands[islands == islands[b]] = islands[a]
        dips &= ratio <= DIP
    return Borders(islands, blurred, dips)


def _tight(fit: Fit, a: int, b: int) -> bool:
    """Whether the smaller group is a tight knot in the larger. The core of a heavy-tailed group is the larger."""
    mixture = fit.mixture
    small, large = sorted((a, b), key=lambda k: mixture.weights[k])
    return bool((TIGHT * mixture.variances[small] < mixture.variances[large]).all())


def _crossed(fit: Fit, a: int, b: int) -> bool:
    """Whether each group is far longer than the other in some direction, as the bars of a cross are."""
    if fit.mixture.d > 3:
        return False
    first, second = fit.mixture.spreads[[a, b]]
    ratios = first / second if fit.mixture.width == 1 else np.linalg.eigvals(np.linalg.solve(second, first)).real
    return bool(min(ratios.max(), 1 / ratios.min()) > TIGHT / 2)


def _valley(fit: Fit, sample: Data, a: int, b: int, belonging: np.ndarray) -> tuple[float, float]:
    """Along the direction that best parts two groups: the lowest density between them as a share of the lower peak,
    and that drop in standard errors."""
    mixture, own = fit.mixture, belonging > 0.01
    apart, spreads = mixture.means[b] - mixture.means[a], mixture.spreads[[a, b]]
    pooled = spreads.sum(0)
    direction = apart / pooled[:, 0] if mixture.width == 1 else np.linalg.solve(pooled, apart)
    if not own.any() or not direction @ apart > 0:
        return 1.0, 0.0
    direction /= direction @ apart
    variances = spreads[..., 0] @ direction**2 if mixture.width == 1 else spreads @ direction @ direction
    # A gap in a row puts it halfway, and rounding widens the window, so that neither makes a valley.
    places = 0.5 + np.einsum("ij,j", np.nan_to_num(sample.values[own] - mixture.means[a] - apart / 2), direction)
    window = np.sqrt(max(0.16 * variances.min(), 1.2 * (fit.guard.floor * direction**2).sum(), 0.04**2))
    bins = np.clip((places + 2) * _BINS / 5, 0, _BINS - 1).astype(np.intp)
    masses = (sample.weights * belonging)[own]
    near = np.exp(-0.5 * np.minimum((_OFFSETS / window) ** 2, 100))
    density, noise = near @ np.bincount(bins, masses, _BINS), near**2 @ np.bincount(bins, masses**2, _BINS)
    peaks = np.minimum(np.maximum.accumulate(density), np.maximum.accumulate(density[::-1])[::-1])
    low = np.where((_POINTS > 0) & (_POINTS < 1), density / peaks, 1.0).argmin()
    high = np.flatnonzero(density == peaks[low])[0]
    return density[low] / density[high], (density[high] - density[low]) / np.sqrt(noise[high] + noise[low])
