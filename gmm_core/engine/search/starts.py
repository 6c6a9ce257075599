"""Starting points made from the rows."""

from functools import cached_property

import numpy as np

from gmm_core.engine import moves
from gmm_core.engine.chunks import Data
from gmm_core.engine.kmeans import indicators, lloyd, seeded
from gmm_core.engine.mixture import Mixture
from gmm_core.engine.sampling import Summary, summarise
from gmm_core.engine.structures import is_diagonal

PROBES = 64


class Starts:
    """Makes starts from a sample of rows. Making it costs a few passes over them; each start costs little."""

    def __init__(self, sample: Data, family: str = "gaussian", summary: Summary | None = None) -> None:
        self.sample, self.family = sample, family
        self.summary = summary or summarise(sample)
        self._flags = indicators(sample) - self.summary.frequencies

    @cached_property
    def _scaled(self) -> Data:
        return Data(np.hstack([self.summary.scaled, self._flags]), weights=self.sample.weights)

    @cached_property
    def _factor(self) -> np.ndarray:
        return np.linalg.cholesky(self.summary.correlation + 1e-6 * np.eye(self.sample.d))

    @cached_property
    def _whitened(self) -> Data:
        white = np.einsum("ij,aj->ia", self.summary.scaled, np.linalg.inv(self._factor))
        return Data(np.hstack([white, self._flags]), weights=self.sample.weights)

    def clustered(
        self, k: int, structure: str, rng: np.random.Generator, whitened: bool = False, steps: int = 4
    ) -> Mixture:
        """From k-means on scaled columns, or on whitened ones, where long parallel groups are round."""
        summary, d = self.summary, self.sample.d
        whitened = whitened and d > 1 and not is_diagonal(structure)
        points = self._whitened if whitened else self._scaled
        found = lloyd(points, seeded(points, k, rng), steps if d else 0)
        shares = (found.sizes + 1e-9 * found.sizes.sum()) / found.sizes.sum()
        centres = found.centres[:, :d]
        within = max(1.0 - float(shares @ (centres**2).sum(1)) / max(d, 1), 1e-4)
        if whitened:
            factor = summary.scale[:, None] * self._factor
            offsets, spread = centres @ factor.T, factor @ factor.T
        else:
            offsets, variances = centres * summary.scale, summary.scale**2
            spread = variances[:, None] if is_diagonal(structure) or not d else np.diag(variances)
        chances = summary.frequencies + 0.5 * found.centres[:, d:]
        spreads = np.broadcast_to(within * spread, (k, *spread.shape))
        return Mixture.of(
            shares, summary.centre + offsets, spreads, structure, self.family, None, chances, self.sample.levels
        )

    def on_strays(self, mixture: Mixture, rng: np.random.Generator) -> Mixture:
        """Add a component among the rows that fit worst."""
        density, shares = mixture.score(self.sample)
        worst = np.argsort(density)[: max(self.sample.n // 50, 5)]
        row = worst[[int(len(worst) * rng.random() ** 2)]]
        return moves.with_components(mixture, shares[row].argmax(1), self.sample.values[row], 0.5, 0.01)

    def on_a_crowd(self, mixture: Mixture, rng: np.random.Generator) -> Mixture:
        """Add a narrow component where rows lie thicker than the mixture expects: the probe that draws the most."""
        rows = ((rng.random() + np.arange(PROBES)) * self.sample.n / PROBES).astype(int)
        parents = mixture.score(self.sample.take(rows)).responsibilities.argmax(1)
        narrowing, share = 0.004 ** (1 / max(mixture.d, 2)), 0.2 / PROBES
        probes = moves.with_components(mixture, parents, self.sample.values[rows], narrowing, share)
        drawn = probes.statistics(self.sample)[mixture.k :, 0]
        best = drawn.argmax(0, keepdims=True)
        return moves.with_components(mixture, parents[best], self.sample.values[rows[best]], narrowing, 0.03)
