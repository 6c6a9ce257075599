"""Compiling the kernels ahead of the first fit."""

import numpy as np

from gmm_core.engine.chunks import Data
from gmm_core.engine.search import best_fit


def warm_up() -> None:
    """Compile the kernels, or load them from disk, by making a tiny fit."""
    data = Data(np.random.default_rng(0).normal(size=(40, 2)))
    best_fit(data, 2).mixture.score(data)
