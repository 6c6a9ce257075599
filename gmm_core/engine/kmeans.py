"""k-means with k-means++ starts and restarts."""

import math
from dataclasses import dataclass

import numpy as np

from gmm_core.engine.chunks import Data
from gmm_core.engine.kernels import lloyd as kernels
from gmm_core.engine.kernels.layout import BLOCK
from gmm_core.engine.sampling import canonical_order, thin
from gmm_core.engine.threads import each

SAMPLE_ROWS = 32_768  # restarts compete on this many rows, and the winner goes on with all of them


@dataclass(frozen=True, eq=False)
class Clustering:
    centres: np.ndarray  # (K, d + all levels)
    sizes: np.ndarray  # (K,) weights
    inertia: float
    n_iter: int
    labels: np.ndarray  # (n,)


def indicators(data: Data) -> np.ndarray:
    """The categories as 0/1 columns, NaN where missing: (n, all levels)."""
    codes = data.codes.repeat(data.levels, axis=1) if data.levels else data.codes
    return np.where(codes < 0, np.nan, codes == np.concatenate([[], *map(np.arange, data.levels)]))


def as_points(data: Data) -> Data:
    """The rows with their categories as indicators, so that distances can be taken."""
    return Data(np.hstack([data.values, indicators(data)]), weights=data.weights) if data.levels else data


def seeded(points: Data, k: int, rng: np.random.Generator, middle: np.ndarray | float = 0.0) -> np.ndarray:
    """k-means++ centres (K, d), with `middle` in the gaps."""
    centres = np.zeros((k, points.d)) + middle
    kernels.seed(points.blocks, points.tags, rng.random((k, 2 + int(math.log(k)))), centres)
    return centres


def lloyd(points: Data, centres: np.ndarray, max_iter: int, tol: float = 0.0) -> Clustering:
    """Lloyd's steps from these centres; with max_iter=0, only the nearest centre of each row."""
    centres, sizes, out = (
        np.array(centres, float, order="C"),
        np.empty(len(centres)),
        np.empty((len(points.blocks), 2, BLOCK)),
    )
    inertia, steps = kernels.lloyd(points.blocks, points.tags, centres, max_iter, tol, sizes, out)
    return Clustering(centres, sizes, inertia, steps, points.unpacked(out[:, :1])[:, 0].astype(np.intp))


def kmeans(
    data: Data, k: int, seed: int | None = 0, n_init: int = 10, max_iter: int = 300, tol: float = 1e-6
) -> Clustering:
    """The best of n_init runs, largest cluster first. `tol` is relative to the columns' mean variance."""
    data = as_points(data)
    sample = thin(data, canonical_order(data), SAMPLE_ROWS)
    whole = lloyd(sample, np.zeros((1, data.d)), 1)
    tol *= whole.inertia / (whole.sizes[0] * data.d)
    streams = np.random.default_rng(seed).spawn(n_init)
    runs = each(lambda rng: lloyd(sample, seeded(sample, k, rng, whole.centres), max_iter, tol), streams)
    best = min(runs, key=lambda run: run.inertia)
    return lloyd(data, best.centres[np.argsort(-best.sizes, kind="stable")], max_iter, tol)
