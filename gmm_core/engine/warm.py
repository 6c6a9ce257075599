"""Compiling the kernels ahead of the first fit."""

import numpy as np

from gmm_core.engine.chunks import Data
from gmm_core.engine.search.searcher import Searcher


def warm_up() -> None:
    """Compile the kernels, or load them from disk, by making a tiny fit."""
    data = Data(np.random.default_rng(0).normal(size=(40, 2)))
    Searcher(data).best_fit(2, "VVV").mixture.score(data)
