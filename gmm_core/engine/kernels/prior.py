"""Variational Bayes: a conjugate prior on top of the same statistics (Bishop 2006, section 10.2).

The prior is one line of a table: SHARE is the Dirichlet concentration, PULL the rows' worth of belief in the mean,
DOF the Wishart degrees of freedom, LIKELIHOOD the log-determinant of its scale, then its mean, its scale, and each
level's Dirichlet concentration.
"""

import math

import numpy as np

from gmm_core.engine.jit import inner
from gmm_core.engine.kernels.algebra import digamma
from gmm_core.engine.kernels.layout import DOF, EQUAL, IDENTITY, LIKELIHOOD, MEAN, PULL, SHARE


@inner
def add_prior(table: np.ndarray, prior: np.ndarray, code: tuple[int, int, int], d: int, width: int) -> None:
    """Turn moments into the posterior's: SHARE becomes the Wishart degrees of freedom that the component brings."""
    part = 1.0 / table.shape[0] if code[0] == EQUAL else 1.0
    for k in range(table.shape[0]):
        rows = table[k, SHARE]
        belief, dof = prior[PULL] + rows, part * prior[DOF] + rows
        for a in range(d):
            for b in range(width):
                j, other = MEAN + d + a * width + b, MEAN + (b if width > 1 else a)
                apart = (table[k, MEAN + a] - prior[MEAN + a]) * (table[k, other] - prior[other])
                table[k, j] = (part * prior[j] + rows * (table[k, j] + apart * prior[PULL] / belief)) / dof
        for j in range(MEAN, MEAN + d):
            table[k, j] = (prior[PULL] * prior[j] + rows * table[k, j]) / belief
        for j in range(MEAN + d + d * width, table.shape[1]):
            table[k, j] += prior[j]
        table[k, SHARE] = dof


@inner
def expected_terms(
    moments: np.ndarray,
    parameters: np.ndarray,
    terms: np.ndarray,
    prior: np.ndarray,
    code: tuple[int, int, int],
    d: int,
    width: int,
    borders: np.ndarray,
) -> float:
    """Replace logs by their posterior expectations, and set the shares. Returns the divergence from the prior."""
    components, spread, rows, divergence = moments.shape[0], MEAN + d, 0.0, 0.0
    for k in range(components):
        rows += moments[k, SHARE]
    concentration = rows + components * prior[SHARE]
    divergence += math.lgamma(concentration) - math.lgamma(components * prior[SHARE])
    # The precision is one Wishart matrix, d independent gammas, or one gamma with d times the degrees of freedom.
    size = 1 if code[2] == IDENTITY else d
    pooled = max(d, 1) if code[1] == IDENTITY else 1
    for k in range(components):
        own, belief = moments[k, SHARE] + prior[SHARE], moments[k, SHARE] + prior[PULL]
        log_share = digamma(own) - digamma(concentration)
        divergence += math.lgamma(prior[SHARE]) - math.lgamma(own) + moments[k, SHARE] * log_share

        dof = prior[DOF] + (rows if code[0] == EQUAL else moments[k, SHARE])
        log_det = 2.0 * (math.log(parameters[k, SHARE]) - terms[k, SHARE])
        wishart = 0.5 * prior[DOF] * (log_det + d * math.log(dof) - prior[LIKELIHOOD]) - 0.5 * dof * d
        log_precision = d * math.log(2.0 / (pooled * dof)) - log_det
        for i in range(size):
            before, after = 0.5 * (pooled * prior[DOF] - i), 0.5 * (pooled * dof - i)
            log_precision += d / size * digamma(after)
            gammas = math.lgamma(before) - math.lgamma(after) + (after - before) * digamma(after)
            wishart += d / (size * pooled) * gammas
        distance = 0.0
        for a in range(d):
            z, first = 0.0, 0 if width > 1 else a
            for b in range(first, a + 1):
                factor = terms[k, spread + a * width + b - first]
                z += factor * (terms[k, MEAN + b] - prior[MEAN + b])
                for c in range(first, a + 1):
                    wishart += (
                        0.5 * factor * prior[spread + b * width + c - first] * terms[k, spread + a * width + c - first]
                    )
            distance += z * z
        divergence += wishart / (components if code[0] == EQUAL else 1)
        divergence += 0.5 * (d * (prior[PULL] / belief - 1.0 + math.log(belief / prior[PULL])) + prior[PULL] * distance)
        terms[k, SHARE] = log_share + 0.5 * (log_precision - d / belief)
        parameters[k, SHARE] = own / concentration

        for column in range(len(borders) - 1):
            before, after = 0.0, 0.0
            for j in range(borders[column], borders[column + 1]):
                before += prior[j]
                after += prior[j] + moments[k, j]
            divergence += math.lgamma(after) - math.lgamma(before)
            for j in range(borders[column], borders[column + 1]):
                terms[k, j] = digamma(prior[j] + moments[k, j]) - digamma(after)
                divergence += (
                    math.lgamma(prior[j]) - math.lgamma(prior[j] + moments[k, j]) + moments[k, j] * terms[k, j]
                )
    return divergence
