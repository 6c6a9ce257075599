"""The M-step: statistics to moments, moments to parameters, and parameters to the terms of the log density."""

import math

import numpy as np

from gmm_core.engine.jit import inner, kernel
from gmm_core.engine.kernels.algebra import digamma, invert_factor
from gmm_core.engine.kernels.layout import DOF, MEAN, PULL, SHARE

FEWEST_DOF, MOST_DOF = 1.0, 200.0
LEAST_PROBABILITY = 1e-12  # of a level that a component has never seen, so that every row has a density
EMPTY = 1e-100


@inner
def find_moments(stats: np.ndarray, parameters: np.ndarray, d: int, width: int, student: bool, out: np.ndarray) -> None:
    """Each component's count, mean and covariance. One that holds no rows stays where it is."""
    spread, levels = MEAN + d, MEAN + d + d * width
    for k in range(stats.shape[0]):
        count = stats[k, SHARE]
        pull = stats[k, PULL] if student else count
        for j in range(stats.shape[1]):
            out[k, j] = parameters[k, j] if j < levels else stats[k, j]
        out[k, SHARE] = max(count, EMPTY)
        if student:
            out[k, DOF] = math.log(_solve_dof(-1.0 - stats[k, DOF] / count) if count > EMPTY else parameters[k, DOF])
        for a in range(d if count > EMPTY else 0):
            shift = stats[k, MEAN + a] / pull
            out[k, MEAN + a] += shift
            first = 0 if width > 1 else a
            for b in range(first, a + 1):
                j = spread + a * width + b - first
                out[k, j] = (stats[k, j] - shift * stats[k, MEAN + b]) / count
                if width > 1:
                    out[k, spread + b * d + a] = out[k, j]


@inner
def _solve_dof(target: float) -> float:
    """The dof at which log(dof / 2) - digamma(dof / 2), which is close to 1 / dof, equals the target."""
    if not target > 1.0 / MOST_DOF:
        return MOST_DOF
    half = 0.5 / target
    for _ in range(8):
        half *= (math.log(half) - digamma(half)) / target
    return min(max(2.0 * half, FEWEST_DOF), MOST_DOF)


@inner
def normalise(table: np.ndarray, d: int, width: int, student: bool, added: np.ndarray, borders: np.ndarray) -> None:
    """Turn counts into shares and probabilities, in place, and put `added` on the variances."""
    rows = 0.0
    for k in range(table.shape[0]):
        rows += table[k, SHARE]
    for k in range(table.shape[0]):
        table[k, SHARE] /= rows
        if student:
            table[k, DOF] = min(max(math.exp(table[k, DOF]), FEWEST_DOF), MOST_DOF)
        for j in range(d):
            table[k, MEAN + d + j * (d + 1 if width > 1 else 1)] += added[j]
        for column in range(len(borders) - 1):
            seen = 0.0
            for j in range(borders[column], borders[column + 1]):
                table[k, j] += EMPTY
                seen += table[k, j]
            for j in range(borders[column], borders[column + 1]):
                table[k, j] = max(table[k, j] / seen, LEAST_PROBABILITY)


@kernel
def find_terms(parameters: np.ndarray, width: int, floor: np.ndarray, terms: np.ndarray, work: np.ndarray) -> int:
    """Fill the terms, and raise variances in the parameters to the floor (d,). work is (width + 1, d).

    Returns the number of variances raised, or -1 if a covariance is not positive definite.
    """
    d, count = len(floor), 0
    spread, raised = MEAN + d, work[width]
    for k in range(parameters.shape[0]):
        for j in range(parameters.shape[1]):
            terms[k, j] = parameters[k, j] if j < spread + d * width else math.log(parameters[k, j])
        log_det = 0.0
        if width > 1:
            for a in range(d):
                for b in range(a + 1):
                    work[a, b] = parameters[k, spread + a * d + b]
            log_det = invert_factor(work, d, floor, raised)
            for a in range(d):
                for b in range(a + 1):
                    terms[k, spread + a * d + b] = work[a, b]
        for j in range(d):
            if width == 1:
                variance = parameters[k, spread + j]
                raised[j] = floor[j] - variance if variance < floor[j] else 0.0
                log_det += math.log(variance + raised[j])
                terms[k, spread + j] = 1.0 / math.sqrt(variance + raised[j])
            parameters[k, spread + j * (d + 1 if width > 1 else 1)] += raised[j]
            count += raised[j] > 0.0
        if not math.isfinite(log_det):
            return -1
        terms[k, SHARE] = math.log(parameters[k, SHARE]) - 0.5 * log_det
    return count
