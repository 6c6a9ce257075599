"""Factor covariances for wide tables: components that differ only within the rows' leading principal axes.

The model is that of Baek, McLachlan and Flack (2010) with probabilistic PCA for the loadings (Tipping and Bishop 1999).
What lies outside the axes is the same round noise for every component, so EM runs on the scores alone.
"""

from dataclasses import dataclass

import numpy as np

from gmm_core.engine.chunks import Data
from gmm_core.engine.mixture import Mixture

FILLING_ROUNDS = 4  # each shrinks the error by about the share of cells that are missing


@dataclass(frozen=True, eq=False)
class Factors:
    centre: np.ndarray  # (d,)
    axes: np.ndarray  # (d, q), orthonormal
    variances: np.ndarray  # (q,) along them
    noise: float  # the variance in every other direction

    @property
    def n_parameters(self) -> int:
        """Of the axes, the centre outside them, and the noise."""
        d, q = self.axes.shape
        return (q + 1) * (d - q) + 1

    def filled(self, values: np.ndarray) -> np.ndarray:
        """Values (n, d) with each missing cell at about its mean given the rest of the row."""
        missing = np.isnan(values)
        if not missing.any():
            return values
        centred, back = np.where(missing, 0.0, values - self.centre), (self.axes * (1 - self.noise / self.variances)).T
        for _ in range(FILLING_ROUNDS):
            np.copyto(centred, centred @ self.axes @ back, where=missing)
        return centred + self.centre

    def scores(self, data: Data) -> Data:
        return Data((self.filled(data.values) - self.centre) @ self.axes, data.codes, data.levels, data.weights)

    def lifted(self, mixture: Mixture) -> Mixture:
        """A normal mixture of the scores as the same model of all the columns."""
        axes = self.axes
        covariances = axes @ mixture.covariances @ axes.T + self.noise * (np.eye(len(axes)) - axes @ axes.T)
        means, covariances = self.centre + mixture.means @ axes.T, (covariances + covariances.mT) / 2
        chances = mixture.probabilities
        return Mixture.of(
            mixture.weights, means, covariances, mixture.structure, probabilities=chances, levels=mixture.levels
        )


def leading_factors(values: np.ndarray, count: int) -> Factors:
    """Up to `count` axes, and fewer than the columns, of values (n, d) on a common scale with NaN for missing."""
    missing, d = np.isnan(values), values.shape[1]
    centre = np.nansum(values, 0) / np.maximum((~missing).sum(0), 1)
    count, centred = min(count, d - 1), np.where(missing, 0.0, values - centre)
    for _ in range(2 if missing.any() else 1):
        variances, axes = np.linalg.eigh(centred.T @ centred / len(values))
        variances = np.maximum(variances[::-1], 1e-9)
        axes = axes[:, ::-1][:, :count]
        axes = axes * np.copysign(1.0, (axes**3).sum(0))  # a sign that the order of columns does not sway
        found = Factors(centre, axes, variances[:count], float(variances[count:].mean()))
        centred = found.filled(values) - centre
    return found
