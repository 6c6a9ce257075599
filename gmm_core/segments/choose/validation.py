"""Cross-validation of a pool."""

from collections.abc import Collection

import numpy as np

from gmm_core.progress import Progress
from gmm_core.segments.choose.pool import Candidate, Pool

FOLDS = 5


def held_out_likelihood(
    pool: Pool, candidates: Collection[Candidate], seed: int, progress: Progress
) -> dict[Candidate, float]:
    """Each candidate's log-likelihood over the sample, each row under a fit that did not see it."""
    rows, totals = pool.sample, dict.fromkeys(candidates, 0.0)
    folds, count = np.random.default_rng(seed).permutation(rows.n) % FOLDS, min(FOLDS, rows.n)
    ks = sorted({c.k for c in candidates})
    for fold in range(count):
        again, unseen = Pool(rows.take(np.flatnonzero(folds != fold)), ()), np.flatnonzero(folds == fold)
        for i, k in enumerate(ks):
            progress((fold + i / len(ks)) / count, f"Fold {fold + 1} of {count}")
            again.fit([c for c in candidates if c.k == k])
        held = rows.take(unseen)
        for c in candidates:
            fit = again.fits.get(c)
            totals[c] += again.whole(c.shape, fit.mixture).log_density(held).sum() if fit and not fit.broke else np.nan
    return totals
