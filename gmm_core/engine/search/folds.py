"""Cross-validation of a sweep."""

import numpy as np

from gmm_core.engine.kernels.layout import LIKELIHOOD
from gmm_core.engine.sampling import canonical_order, thin
from gmm_core.engine.search.searcher import Searcher
from gmm_core.engine.search.sweep import Candidate, Sweep, run_sweep
from gmm_core.progress import Progress, part_of

FOLDS, MOST_ROWS = 5, 20_000


def held_out_likelihood(sweep: Sweep, progress: Progress) -> dict[Candidate, float]:
    """Each sound candidate's log-likelihood on rows that neither its search nor its fit saw, scaled to all rows."""
    searcher, totals = sweep.searcher, dict.fromkeys(sweep.sound, 0.0)
    rows = thin(searcher.data, canonical_order(searcher.data), MOST_ROWS)
    folds, count = searcher.rng(0, 1).permutation(rows.n) % FOLDS, min(FOLDS, rows.n)
    ks, structures = [c.k for c in totals], [c.structure for c in totals]
    for fold in range(count):
        seen, unseen = rows.take(np.flatnonzero(folds != fold)), rows.take(np.flatnonzero(folds == fold))
        again = Searcher(seen, searcher.family, int(searcher.rng(0, 2).integers(2**31)), searcher.guard)
        fits = run_sweep(again, ks, structures, part_of(progress, fold / count, (fold + 1) / count)).fits
        for candidate in totals:
            totals[candidate] += (
                fits[candidate].mixture.statistics(unseen)[0, LIKELIHOOD] if candidate in fits else np.nan
            )
    return totals
