"""A mixture's parameters, and what can be computed from them."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gmm_core.engine.chunks import Data, aligned
from gmm_core.engine.kernels.collect import collect
from gmm_core.engine.kernels.layout import BLOCK, DOF, MEAN, SHARE
from gmm_core.engine.kernels.update import LEAST_PROBABILITY, find_terms
from gmm_core.engine.structures import covariance_parameters, is_diagonal
from gmm_core.engine.threads import each
from gmm_core.errors import InputError

START_DOF = 10.0
NO_BLOCKS = np.empty((0, 0, 0))


def statistics(terms: np.ndarray, width: int, student: bool, data: Data) -> np.ndarray:
    """The sufficient statistics of the data: its chunks', added in order."""

    def of_chunk(part: slice) -> np.ndarray:
        stats = np.zeros(terms.shape)
        collect(*data.chunk(part), terms, data.d, width, student, stats, NO_BLOCKS)
        return stats

    chunks, stats = data.chunks(), np.zeros(terms.shape)
    batch = max(2**22 // terms.size, 8)  # bounds the memory that waits to be added
    for start in range(0, len(chunks), batch):
        stats = sum(each(of_chunk, chunks[start : start + batch]), stats)
    return stats


class Scores(NamedTuple):
    log_density: np.ndarray  # (n,), of each row's observed cells
    responsibilities: np.ndarray  # (n, K)


@dataclass(frozen=True, eq=False)
class Mixture:
    """K components over d measures and some categories. Build one with `Mixture.of`."""

    family: str
    structure: str
    d: int
    levels: tuple[int, ...]
    table: np.ndarray  # one line for each component, as kernels.layout describes

    @classmethod
    def of(
        cls,
        weights: np.ndarray,
        means: np.ndarray,
        covariances: np.ndarray,
        structure: str = "VVV",
        family: str = "gaussian",
        dof: np.ndarray | None = None,
        probabilities: np.ndarray | None = None,
        levels: tuple[int, ...] = (),
    ) -> "Mixture":
        """From weights (K,), means (K, d), and covariances (K, d, d), or (K, d, 1) for variances alone."""
        k, d = np.shape(means)
        spreads = np.asarray(covariances, float)
        table = np.zeros((k, MEAN + d + spreads[0].size + sum(levels)))
        table[:, SHARE] = weights
        table[:, DOF] = 0.0 if family != "student" else START_DOF if dof is None else dof
        table[:, MEAN : MEAN + d] = means
        table[:, MEAN + d : MEAN + d + spreads[0].size] = spreads.reshape(k, -1)
        if probabilities is not None and levels:
            table[:, -sum(levels) :] = np.maximum(probabilities, LEAST_PROBABILITY)
        return cls(family, structure, d, tuple(levels), table)

    @property
    def k(self) -> int:
        return len(self.table)

    @property
    def width(self) -> int:
        return (self.table.shape[1] - MEAN - self.d - sum(self.levels)) // self.d if self.d else 1

    @property
    def weights(self) -> np.ndarray:
        return self.table[:, SHARE]

    @property
    def means(self) -> np.ndarray:
        return self.table[:, MEAN : MEAN + self.d]

    @property
    def spreads(self) -> np.ndarray:
        """The covariances as stored: (K, d, d), or (K, d, 1) for variances alone."""
        width = self.width
        return self.table[:, MEAN + self.d : MEAN + self.d * (1 + width)].reshape(self.k, self.d, width)

    @property
    def variances(self) -> np.ndarray:
        """(K, d)."""
        return self.spreads[..., 0] if self.width == 1 else self.spreads.diagonal(0, 1, 2)

    @property
    def covariances(self) -> np.ndarray:
        """(K, d, d). For Student-t components these are the scale matrices."""
        return self.spreads * np.eye(self.d) if self.width == 1 else self.spreads

    @property
    def dof(self) -> np.ndarray | None:
        return self.table[:, DOF] if self.family == "student" else None

    @property
    def probabilities(self) -> np.ndarray:
        """(K, all levels of all categories)."""
        return self.table[:, self.table.shape[1] - sum(self.levels) :]

    @property
    def n_parameters(self) -> int:
        own = self.d + sum(self.levels) - len(self.levels) + (self.family == "student" and self.d > 0)
        return self.k * (own + 1) - 1 + covariance_parameters(self.structure, self.k, self.d)

    @property
    def identifiable(self) -> bool:
        """False when categories alone have fewer free cells in their cross-table than the model has parameters."""
        return self.d > 0 or self.n_parameters < math.prod(self.levels)

    @property
    def mean(self) -> np.ndarray:
        """The mean of the whole mixture, (d,)."""
        return self.weights @ self.means

    @property
    def covariance(self) -> np.ndarray:
        """The covariance of the whole mixture, (d, d). It is not finite with two degrees of freedom or fewer."""
        apart, weights = self.means - self.mean, self.weights
        if self.dof is not None:
            weights = weights * np.divide(self.dof, self.dof - 2, out=np.full(self.k, np.inf), where=self.dof > 2)
        return np.tensordot(weights, self.covariances, 1) + (self.weights * apart.T) @ apart

    def with_table(self, table: np.ndarray) -> "Mixture":
        return Mixture(self.family, self.structure, self.d, self.levels, table)

    def largest_first(self) -> "Mixture":
        return self.with_table(self.table[np.argsort(-self.weights.round(9), kind="stable")])

    def restructured(self, structure: str) -> "Mixture":
        """The same components as a start for another structure."""
        table = self.table
        if self.d > 1 and is_diagonal(structure) != (self.width == 1):
            spreads = self.variances if self.width > 1 else self.covariances.reshape(self.k, -1)
            table = np.hstack([table[:, : MEAN + self.d], spreads, self.probabilities])
        return Mixture(self.family, structure, self.d, self.levels, table)

    @cached_property
    def terms(self) -> np.ndarray:
        """The table that the E-step takes."""
        terms, width = np.empty(self.table.shape), self.width
        if find_terms(self.table.copy(), width, np.zeros(self.d), terms, np.empty((width + 1, self.d))) < 0:
            raise InputError("A covariance matrix is not positive definite.")
        return terms

    def statistics(self, data: Data) -> np.ndarray:
        return statistics(self.terms, self.width, self.family == "student", data)

    def _evaluate(self, data: Data, lines: int) -> np.ndarray:
        if (data.d, data.levels) != (self.d, self.levels):
            raise InputError(
                f"The model has {self.d + len(self.levels)} columns, the data {data.d + len(data.levels)}."
            )
        terms, out = self.terms, aligned(len(data.blocks), lines, BLOCK)
        shape = (self.d, self.width, self.family == "student")
        each(lambda part: collect(*data.chunk(part), terms, *shape, np.zeros((1, MEAN)), out[part]), data.chunks())
        return data.unpacked(out)

    def log_density(self, data: Data) -> np.ndarray:
        """(n,), over each row's observed cells."""
        return self._evaluate(data, 1)[:, 0]

    def score(self, data: Data) -> Scores:
        scored = self._evaluate(data, 1 + self.k)
        return Scores(scored[:, 0], scored[:, 1:])

    def filled(self, data: Data) -> np.ndarray:
        """The measures (n, d), with each gap's mean given the rest of its row."""
        return self._evaluate(data, 1 + self.k + self.d)[:, 1 + self.k :]

    def sample(self, n: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Random rows: measures (n, d), category codes (n, c), and the component of each."""
        labels = rng.choice(self.k, n, p=self.weights / self.weights.sum())
        values, codes = rng.normal(size=(n, self.d)), np.empty((n, len(self.levels)), np.int32)
        if self.dof is not None:
            values *= np.sqrt(self.dof[labels] / rng.chisquare(self.dof[labels]))[:, None]
        borders = np.cumsum((0, *self.levels))
        for k, spread in enumerate(self.spreads):
            own = labels == k
            noise = values[own] * np.sqrt(spread.T) if self.width == 1 else values[own] @ np.linalg.cholesky(spread).T
            values[own] = noise + self.means[k]
            for j, count in enumerate(self.levels):
                chances = self.probabilities[k, borders[j] : borders[j + 1]]
                codes[own, j] = rng.choice(count, own.sum(), p=chances / chances.sum())
        return values, codes, labels
