"""Compiling the detector's own kernels ahead of the first fit."""

import numpy as np

from gmm_core.anomalies.context.levels import follow
from gmm_core.anomalies.score.scales import by_rank, learn_scale


def warm_up_detector() -> None:
    """Compile the kernels, or load them from disk, by running each on a few numbers."""
    values = np.arange(4.0)
    by_rank((learn_scale(values),), values[:, None])
    follow(values, values, np.zeros(4, int), 0.0, np.ones(1), np.zeros((1, 3)))
