"""Whether the rows hold groups at all. The constants trade groups found against groups claimed in single clouds."""

from collections.abc import Callable

import numpy as np

from gmm_core.segments.choose.borders import Border
from gmm_core.segments.choose.partitions import Partition
from gmm_core.segments.choose.pool import Candidate, Pool, gain_shares

TRUSTED = 0.8  # of the best gain. Cruder fits find borders in any cloud that is bent
UNMIXED = 0.015  # a cut through a thin curve mixes more of the rows than this


def trusted(pool: Pool) -> set[Candidate]:
    """The fits that are better than any one component, and not much worse than the best.

    That may be by BIC or by AIC, since BIC marks down a whole shape for the correlations that it spends parameters on.
    """
    bics = pool.sound
    aics = {c: 2 * (pool.n_parameters(c) - pool.log_likelihood(c)) for c in bics}
    shares = [gain_shares(criteria, max) for criteria in (bics, aics)]
    single = min((bics[c] for c in bics if c.k == 1), default=np.inf)
    return {c for c in bics if bics[c] < single and max(share[c] for share in shares) >= TRUSTED}


def shows_groups(partition: Partition, mixing: Callable[[Partition], float]) -> bool:
    """Whether the segments have valleys between them, or are clear bells, or have dips and hardly touch."""
    if partition.weakest == Border.VALLEY or partition.clear_bells:
        return True
    return partition.weakest == Border.DIP and mixing(partition) <= UNMIXED
