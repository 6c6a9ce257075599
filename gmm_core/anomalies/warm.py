"""Compiling the detector's own kernels ahead of the first fit."""

import numpy as np

from gmm_core.anomalies.context.levels import follow
from gmm_core.anomalies.score.cells import column_order
from gmm_core.anomalies.score.misfit import Factors
from gmm_core.anomalies.score.scales import by_rank, learn_scale
from gmm_core.engine.chunks import Data


def warm_up_detector() -> None:
    """Compile the kernels, or load them from disk, by running each on a few numbers."""
    values = np.arange(4.0)
    by_rank((learn_scale(values),), values[:, None])
    column_order(values[:, None])
    Factors(np.zeros(2), np.ones(2), np.ones((2, 1))).worst(Data(values.reshape(2, 2)))
    follow(values, values, np.zeros(4, int), 0.0, np.ones(1), np.zeros((1, 3)))
