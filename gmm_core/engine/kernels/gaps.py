"""Missing measures, by exact EM.

With precision P and missing columns M, the gaps are normal with covariance V = inv(P[M, M]) around -V P[M, :] c, where
c is the row less the mean, with zeros in the gaps. The filled row has the Mahalanobis distance of the observed cells,
and their covariance has log-determinant log det(covariance) + log det P[M, M]. Rows are sorted by pattern, so each
small matrix serves a run of rows.
"""

import math

import numpy as np

from gmm_core.engine.jit import inner
from gmm_core.engine.kernels.algebra import invert_factor
from gmm_core.engine.kernels.lanes import LANES, every, if_equal, load, store
from gmm_core.engine.kernels.layout import BLOCK, MEAN, NOTHING, PATTERN, SHARE


@inner
def find_precisions(terms: np.ndarray, precision: np.ndarray) -> None:
    """Fill precision (K, d, d) from the inverse Cholesky factors; for width 1, with the log standard deviations."""
    components, d, width = precision.shape
    for k in range(components):
        for a in range(d):
            if width == 1:
                precision[k, a, 0] = -math.log(terms[k, MEAN + d + a])
                continue
            for b in range(a + 1):
                value = 0.0
                for j in range(a, d):
                    value += terms[k, MEAN + d + j * d + a] * terms[k, MEAN + d + j * d + b]
                precision[k, a, b] = precision[k, b, a] = value


@inner
def treat_gaps(
    rows: np.ndarray,
    block: int,
    tags: np.ndarray,
    precision: np.ndarray,
    centred: np.ndarray,
    logs: np.ndarray,
    stats: np.ndarray,
    filling: bool,
    columns: np.ndarray,
    small: np.ndarray,
    work: np.ndarray,
) -> None:
    """Before the densities (`filling`), put conditional means into centred (K, d, BLOCK) and correct logs (K, BLOCK).

    Afterwards, when logs holds weighted responsibilities, add the conditional covariances to the statistics.
    """
    components, d, _ = precision.shape
    factor, floor, raised = small[0], small[2, 0], small[2, 1]
    stop = 0
    while stop < BLOCK:
        start, pattern = stop, tags[PATTERN, stop]
        while stop < BLOCK and tags[PATTERN, stop] == pattern:
            stop += 1
        if pattern == 0.0:
            continue
        m = 0
        for j in range(d):
            if math.isnan(rows[block, j, start]):
                columns[m] = j
                m += 1
        for k in range(components):
            weight = 0.0
            for i in range(start, start if filling else stop):
                weight += logs[k, i]
            if not filling and weight <= NOTHING * stats[k, SHARE]:
                continue
            for a in range(m):
                for b in range(a + 1):
                    factor[a, b] = precision[k, columns[a], columns[b]]
            log_det = invert_factor(factor, m, floor, raised)
            for a in range(m):
                for b in range(a + 1):
                    value = 0.0
                    for j in range(a, m):
                        value += factor[j, a] * factor[j, b]
                    small[1, a, b] = small[1, b, a] = value
            if not filling:
                for a in range(m):
                    for b in range(a + 1):
                        stats[k, MEAN + d + columns[a] * d + columns[b]] += weight * small[1, a, b]
                continue
            for i in range(start - start % LANES, stop, LANES):
                patterns = load(tags, (PATTERN, i))
                for a in range(m):
                    pull = every(0.0)
                    for j in range(d):
                        pull += precision[k, columns[a], j] * load(centred, (k, j, i))
                    store(work, (a, 0), if_equal(patterns, pattern, pull, 0.0))
                for a in range(m):
                    fill = load(centred, (k, columns[a], i))
                    for b in range(m):
                        fill -= small[1, a, b] * load(work, (b, 0))
                    store(centred, (k, columns[a], i), fill)
                store(logs, (k, i), load(logs, (k, i)) - if_equal(patterns, pattern, 0.5 * log_det, 0.0))
