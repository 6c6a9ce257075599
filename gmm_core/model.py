"""A segmentation that can be applied to any table: a recipe, a mixture, and names for its segments."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gmm_core.data.recipe import Recipe, Rows, measure_values
from gmm_core.data.table import Table
from gmm_core.engine.chunks import Data
from gmm_core.engine.mixture import Mixture


def packed(rows: Rows, weights: np.ndarray | None = None) -> Data:
    """Prepared rows for the engine, with these weights or their own. A row with no feature weighs nothing."""
    weights = rows.weights if weights is None else weights
    if not rows.usable.all():
        weights = rows.usable * (1.0 if weights is None else weights)
    return Data(rows.values, rows.codes, rows.levels, weights)


class Assignment(NamedTuple):
    segment: np.ndarray  # (n,) from 0, or -1 for a row with nothing to go on
    probabilities: np.ndarray  # (n, K), NaN for such a row
    log_density: np.ndarray  # (n,) of the row's observed cells, in the file's units


@dataclass(frozen=True, eq=False)
class SegmentModel:
    recipe: Recipe
    mixture: Mixture  # largest segment first
    names: tuple[str, ...]
    colours: tuple[int, ...]  # slots of the palette

    @classmethod
    def numbered(cls, recipe: Recipe, mixture: Mixture) -> "SegmentModel":
        return cls(recipe, mixture, tuple(f"Segment {i + 1}" for i in range(mixture.k)), tuple(range(mixture.k)))

    def assign(self, table: Table) -> Assignment:
        rows = self.recipe.apply(table)
        density, probabilities = self.mixture.score(packed(rows))
        segment, density = probabilities.argmax(1), density + rows.log_jacobian
        segment[~rows.usable], probabilities[~rows.usable], density[~rows.usable] = -1, np.nan, np.nan
        return Assignment(segment, probabilities, density)

    def filled(self, table: Table) -> dict[str, np.ndarray]:
        """Each measure in the file's units, its gaps filled with what the rest of the row leads one to expect."""
        rows = self.recipe.apply(table)
        data, result = packed(rows), {}
        amounts = self.mixture.filled(data)
        level = sum(len(category.levels) for category in self.recipe.categories)
        chances = self.mixture.score(data).responsibilities @ self.mixture.probabilities[:, level:]
        for j, measure in enumerate(self.recipe.measures):
            values, expected = measure_values(measure, table), measure.backward(amounts[:, j])
            if measure.spikes:
                own, chances = np.split(chances, [len(measure.spikes) + 1], axis=1)
                expected = own[:, 0] * expected + own[:, 1:] @ measure.spikes
            result[measure.name] = np.where(np.isnan(values) & rows.usable, expected, values)
        return result
