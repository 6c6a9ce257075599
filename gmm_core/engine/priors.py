"""The prior of a Bayesian mixture."""

import numpy as np

from gmm_core.engine.guard import Guard
from gmm_core.engine.kernels.layout import DOF, LIKELIHOOD, PULL
from gmm_core.engine.mixture import Mixture


def make_prior(
    like: Mixture, mean: np.ndarray, covariance: np.ndarray, concentration: float | None = None
) -> np.ndarray:
    """A weak belief that components resemble the data as a whole, and (with concentration below 1) that few are needed.

    The defaults are scikit-learn's for a Dirichlet distribution. Returns the line that kernels.prior describes.
    """
    d = like.d
    if like.structure[2] == "I" and d:
        covariance = np.diag(covariance.diagonal()) if like.structure[1] != "I" else np.eye(d) * covariance.trace() / d
    spread = covariance if like.width > 1 else covariance.diagonal()[:, None]
    share = np.array([1 / like.k if concentration is None else concentration])
    half = np.full((1, sum(like.levels)), 0.5)
    line = Mixture.of(share, mean[None], spread[None], probabilities=half, levels=like.levels).table[0]
    line[[PULL, DOF, LIKELIHOOD]] = 1.0, max(d, 1), np.linalg.slogdet(covariance)[1]
    return line


def default_prior(start: Mixture, guard: Guard) -> np.ndarray:
    """The prior around the mixture's own overall mean and covariance, which EM keeps at the data's."""
    return make_prior(start, start.mean, start.covariance + np.eye(start.d) * (guard.floor + guard.ridge))
