"""A mixture's parameters, apart from how the engine packs them."""

from typing import Self

import numpy as np

from gmm_core.engine.mixture import Mixture
from gmm_core.engine.structures import FAMILIES, STRUCTURES
from gmm_core.saved.records.base import Counting, Record, are_shares, need


class MixtureRecord(Record):
    holds = Mixture

    family: str
    structure: str
    weights: np.ndarray  # (K,)
    means: np.ndarray  # (K, d)
    covariances: np.ndarray  # (K, d, d), or (K, d, 1) for variances alone
    dof: np.ndarray | None  # (K,)
    levels: tuple[Counting, ...]
    probabilities: np.ndarray  # (K, all levels)

    @classmethod
    def of(cls, m: Mixture) -> Self:
        return cls(m.family, m.structure, m.weights, m.means, m.spreads, m.dof, m.levels, m.probabilities)

    def restore(self) -> Mixture:
        shape = (self.covariances, self.structure, self.family, self.dof)
        return Mixture.of(self.weights, self.means, *shape, self.probabilities, self.levels)

    def __post_init__(self) -> None:
        """Checks everything, as the engine's kernels trust their input."""
        k, d, spreads, levels = self.weights.size, self.means.shape[-1], self.covariances, self.levels
        need(self.family in FAMILIES and self.structure in STRUCTURES, "the family or structure is unknown")
        need(are_shares(self.weights, k), "the weights should be shares that add up to 1")
        fits = self.means.shape == (k, d) and spreads.shape in ((k, d, d), (k, d, 1))
        need(fits and self.probabilities.shape == (k, sum(levels)), "the shapes of the arrays should agree")
        if self.family == "student":
            need(self.dof is not None and self.dof.shape == (k,) and self.dof.min() > 0, "dof should be positive")
        else:
            need(self.dof is None, "dof is for Student components only")
        for size, end in zip(levels, np.cumsum(levels), strict=True):
            need(are_shares(self.probabilities[:, end - size : end], k, size), "the probabilities should be shares")
        need(_positive_definite(spreads), "the covariances should be symmetric and positive definite")


def _positive_definite(spreads: np.ndarray) -> bool:
    if spreads.shape[2] <= 1:
        return bool((spreads > 0).all())
    try:
        np.linalg.cholesky(spreads)
    except np.linalg.LinAlgError:
        return False
    sizes = np.sqrt(spreads.diagonal(0, 1, 2))
    return bool((np.abs(spreads - spreads.mT) <= 1e-8 * sizes[:, :, None] * sizes[:, None]).all())
