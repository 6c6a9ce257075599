"""Factor covariances for wide tables: components that differ only in a few common factors.

The model is that of Baek, McLachlan and Flack (2010), with the loadings of one factor analysis of all the rows. What
the factors leave is the same noise for every component, so EM runs on the rows' factor scores alone.
"""

from dataclasses import dataclass

import numpy as np

from gmm_core.engine.chunks import Data
from gmm_core.engine.mixture import Mixture

FILLING_ROUNDS = 4  # each shrinks the error by about the share of cells that are missing

SCALING_ROUNDS = 6
LEAST_NOISE = 0.02  # of a column's variance. Any less, and two columns that nearly repeat each other take a factor


@dataclass(frozen=True, eq=False)
class Factors:
    """Principal axes of the columns, each measured in the spread of its own noise."""

    centre: np.ndarray  # (d,)
    scale: np.ndarray  # (d,)
    axes: np.ndarray  # (d, q), orthonormal
    variances: np.ndarray  # (q,) along them
    noise: float  # the variance in every other direction

    @property
    def n_parameters(self) -> int:
        """Of the axes, the centre outside them, and the noise."""
        d, q = self.axes.shape
        return (q + 1) * (d - q) + d

    def filled(self, values: np.ndarray) -> np.ndarray:
        """Values (n, d) with each missing cell at about its mean given the rest of the row."""
        missing = np.isnan(values)
        if not missing.any():
            return values
        scaled = np.where(missing, 0.0, (values - self.centre) / self.scale)
        back = (self.axes * (1 - self.noise / self.variances)).T
        for _ in range(FILLING_ROUNDS):
            np.copyto(scaled, scaled @ self.axes @ back, where=missing)
        return scaled * self.scale + self.centre

    def scores(self, data: Data) -> Data:
        scores = (self.filled(data.values) - self.centre) @ (self.axes / self.scale[:, None])
        return Data(scores, data.codes, data.levels, data.weights)

    def lifted(self, mixture: Mixture) -> Mixture:
        """A normal mixture of the scores as the same model of all the columns."""
        loadings = self.axes * self.scale[:, None]
        rest = self.noise * (np.diag(self.scale**2) - loadings @ loadings.T)
        means, covariances = (
            self.centre + mixture.means @ loadings.T,
            loadings @ mixture.covariances @ loadings.T + rest,
        )
        covariances, chances = (covariances + covariances.mT) / 2, mixture.probabilities
        return Mixture.of(
            mixture.weights, means, covariances, mixture.structure, probabilities=chances, levels=mixture.levels
        )


def leading_factors(values: np.ndarray, count: int) -> Factors:
    """Up to `count` factors, and fewer than the columns, of values (n, d) on a common scale with NaN for missing.

    The axes and the columns' noise are found in turn (Lawley and Maxwell 1971).
    """
    seen, d = ~np.isnan(values), values.shape[1]
    centre = np.nansum(values, 0) / np.maximum(seen.sum(0), 1)
    centred, count = np.where(seen, values - centre, 0.0), min(count, d - 1)
    pairs = len(values) if seen.all() else np.maximum(seen.T.astype(np.float32) @ seen.astype(np.float32), 1)
    covariance = centred.T @ centred / pairs + 1e-9 * np.eye(d)
    own = total = covariance.diagonal()
    for _ in range(SCALING_ROUNDS):
        scale = np.sqrt(own)
        variances, axes = np.linalg.eigh(covariance / np.outer(scale, scale))
        variances, axes = np.maximum(variances[::-1], 1e-3), axes[:, ::-1][:, :count]
        noise = float(variances[count:].mean())
        own = np.maximum(total - own * (axes**2 @ (variances[:count] - noise)), LEAST_NOISE * total)
    axes = axes * np.copysign(1.0, (axes**3).sum(0))  # a sign that the order of columns does not sway
    return Factors(centre, scale, axes, variances[:count], noise)
