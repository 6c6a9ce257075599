"""The bootstrap likelihood-ratio test of K components against K + 1 (McLachlan 1987)."""

from dataclasses import dataclass

import numpy as np

from gmm_core.engine.chunks import Data
from gmm_core.engine.mixture import Mixture
from gmm_core.errors import InputError
from gmm_core.progress import Progress
from gmm_core.segments.choose.candidates import pieces
from gmm_core.segments.choose.pool import TIERS, Candidate, Pool, Shape

DRAWS = 99
LEVEL = 0.05


@dataclass(frozen=True)
class RatioTest:
    k: int  # components
    shape: str | None  # None for a model of categories
    statistic: float  # twice the gain in log-likelihood
    p_value: float
    draws: int = DRAWS

    @property
    def text(self) -> str:
        more, better = pieces(self.k + 1, bool(self.shape)), self.p_value <= LEVEL
        verdict = f"{more} {'fit' if better else 'do not fit'} better than {self.k} by more than chance"
        said = f"{verdict} (p = {self.p_value:.2f}, from {self.draws} simulated tables)."
        return f"{said} That alone shows no further group: a shape may just need more pieces." if better else said


def ratio_test(pool: Pool, candidate: Candidate, seed: int, progress: Progress) -> RatioTest:
    """For tiers, which are no fit, the shape is that of the lowest BIC."""
    k, shape = candidate
    if shape == TIERS:
        shape = min(pool.sound, key=pool.sound.__getitem__).shape
    rows, rng = pool.searcher(shape).data, np.random.default_rng(seed)
    plain = shape._replace(factored=False)  # the rows are the factors' scores already
    if not (found := _gain(rows, k, plain)):
        raise InputError(f"The table has too few rows to test {k} components against {k + 1}.")
    observed, fitted = found
    as_large = 0
    for draw in range(DRAWS):
        progress(draw / DRAWS, f"Simulated table {draw + 1} of {DRAWS}")
        values, codes, _ = fitted.sample(rows.n, rng)
        values[np.isnan(rows.values)], codes[rows.codes < 0] = np.nan, -1
        simulated = _gain(Data(values, codes, rows.levels), k, plain)
        as_large += simulated is None or simulated[0] >= observed
    return RatioTest(k, shape.name if rows.d else None, observed, (as_large + 1) / (DRAWS + 1))


def _gain(rows: Data, k: int, shape: Shape) -> tuple[float, Mixture] | None:
    """The statistic, and the fit with k components. Real and simulated rows get the same search."""
    pool, pair = Pool(rows, ()), [Candidate(k, shape), Candidate(k + 1, shape)]
    for candidate in pair:
        pool.fit([candidate])
    if len(pool.fits) < 2:
        return None
    fewer, more = (pool.fits[candidate] for candidate in pair)
    return 0.0 if more.fault else max(2 * (more.log_likelihood - fewer.log_likelihood), 0.0), fewer.mixture
