"""A segmentation that can be applied to any table: a recipe, a mixture, and names for its segments."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gmm_core.data.prepare.recipe import Recipe, Rows, measure_values
from gmm_core.data.table import Table
from gmm_core.data.wording import counted
from gmm_core.engine.chunks import Data
from gmm_core.engine.mixture import Mixture

UNTYPICAL = 6.0  # standard deviations in any column: by chance, one cell in 500 million of a normal curve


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
    untypical: np.ndarray  # (n,): the row is far from its segment, which is only the nearest

    def in_order(self, order: Sequence[int]) -> "Assignment":
        """With the segments at these places, in this order."""
        segment = np.append(np.argsort(order), -1)[self.segment]
        return self._replace(segment=segment, probabilities=self.probabilities[:, order])


@dataclass(frozen=True, eq=False)
class SegmentModel:
    """Segments are indexed from 0, in the order of their numbers: the largest first, unless numbers were inherited."""

    recipe: Recipe
    mixture: Mixture
    segment_of: tuple[int, ...]  # for each component
    evidence: str | None  # "distinct", "overlapping" or "none"; None if it was not judged
    numbers: tuple[int, ...]  # what users see. They rise from 1, and skip those of segments that have vanished
    names: tuple[str, ...]
    typed: tuple[bool, ...]  # whether the user chose the name
    colours: tuple[int, ...]  # slots of the palette

    @classmethod
    def numbered(
        cls, recipe: Recipe, mixture: Mixture, segment_of: tuple[int, ...] | None = None, evidence: str | None = None
    ) -> "SegmentModel":
        """With plain names. Without `segment_of`, each component is a segment."""
        segment_of = segment_of or tuple(range(mixture.k))
        k = max(segment_of) + 1
        numbers = tuple(range(1, k + 1))
        names = tuple(f"{_noun(evidence, k).capitalize()} {number}" for number in numbers)
        return cls(recipe, mixture, segment_of, evidence, numbers, names, (False,) * k, tuple(range(k)))

    @property
    def k(self) -> int:
        """The number of segments, which may be less than that of components."""
        return len(self.names)

    @property
    def noun(self) -> str:
        return _noun(self.evidence, self.k)

    def on_untypical(self, rows: int) -> str:
        return f"{counted(rows, 'row')} far from every {self.noun} got the nearest, and the mark 'untypical'."

    def in_order(self, order: Sequence[int]) -> "SegmentModel":
        """With the segments at these places, in this order. The components follow their segments."""
        places = np.array([list(order).index(j) for j in self.segment_of])
        components = np.argsort(places, kind="stable")
        return replace(
            self,
            mixture=self.mixture.with_table(self.mixture.table[components]),
            segment_of=tuple(places[components].tolist()),
            numbers=tuple(self.numbers[j] for j in order),
            names=tuple(self.names[j] for j in order),
            typed=tuple(self.typed[j] for j in order),
            colours=tuple(self.colours[j] for j in order),
        )

    def by_segment(self, values: np.ndarray) -> np.ndarray:
        """Values (..., components) added up for each segment."""
        return segment_sums(values, self.segment_of, self.k)

    def assign(self, table: Table) -> Assignment:
        rows = self.recipe.apply(table)
        density, probabilities = self.mixture.score(packed(rows))
        untypical = _far(self.mixture, rows.values, probabilities.argmax(1))
        probabilities = self.by_segment(probabilities)
        segment, density = probabilities.argmax(1), density + rows.log_jacobian
        segment[~rows.usable], probabilities[~rows.usable], density[~rows.usable] = -1, np.nan, np.nan
        return Assignment(segment, probabilities, density, untypical)

    def filled(self, table: Table) -> dict[str, np.ndarray]:
        """Each measure in the file's units, with its gaps filled by their means given the rest of the row."""
        rows, mixture = self.recipe.apply(table), self.mixture
        result = {measure.name: measure_values(measure, table).copy() for measure in self.recipe.measures}
        wanted = np.array([np.isnan(values) for values in result.values()], bool).reshape(-1, table.n_rows).T
        if not len(places := np.flatnonzero(wanted.any(1) & rows.usable)):
            return result
        data, wanted = Data(rows.values[places], rows.codes[places], rows.levels), wanted[places]
        means = np.zeros(wanted.shape)
        # A mean does not survive the way back through a log, so each component's whole bell is taken back.
        for k, shares in enumerate(mixture.score(data).responsibilities.T):
            one = mixture.with_table(mixture.table[[k]])
            centres, spreads = one.filled(data), np.sqrt(_gap_variances(one, np.isnan(data.values)))
            chances = one.probabilities[0, sum(len(category.levels) for category in self.recipe.unordered) :]
            for j, measure in enumerate(self.recipe.measures):
                gaps = wanted[:, j]
                mean = measure.mean_of(centres[gaps, j], spreads[gaps, j])
                if measure.spikes:
                    own, chances = np.split(chances, [len(measure.spikes) + 1])
                    mean = own[0] * mean + own[1:] @ measure.spikes
                means[gaps, j] += shares[gaps] * mean
        for values, gaps, mean in zip(result.values(), wanted.T, means.T, strict=True):
            values[places[gaps]] = mean[gaps]
        return result


def _far(mixture: Mixture, values: np.ndarray, component: np.ndarray) -> np.ndarray:
    variances = mixture.variances
    if mixture.dof is not None:  # tails with no finite variance count as those with three degrees of freedom
        variances = variances * (1 + 2 / np.maximum(mixture.dof[:, None] - 2, 1))
    far = np.zeros(len(values), bool)
    for column, means, reaches in zip(values.T, mixture.means.T, UNTYPICAL * np.sqrt(variances).T, strict=True):
        far |= np.abs(column - means[component]) > reaches[component]
    return far


def _noun(evidence: str | None, k: int) -> str:
    """Pieces cut from one cloud are tiers."""
    return "tier" if evidence == "none" and k > 1 else "segment"


def _gap_variances(component: Mixture, gaps: np.ndarray) -> np.ndarray:
    """The variance (n, d) of each gap given its row's observed cells: from the inverse of the gaps' precision."""
    variances = gaps * component.variances
    if component.width == 1:
        return variances
    precision, counts = np.linalg.inv(component.covariances[0]), gaps.sum(1)
    for count in np.unique(counts[counts > 0]):
        alike = np.flatnonzero(counts == count)
        for rows in np.array_split(alike, 1 + len(alike) * count**2 // 2**22):  # bounds the memory
            columns = gaps[rows].nonzero()[1].reshape(-1, count)
            blocks = np.linalg.inv(precision[columns[:, :, None], columns[:, None]])
            variances[rows[:, None], columns] = blocks.diagonal(0, 1, 2)
    return variances


def segment_sums(values: np.ndarray, segment_of: tuple[int, ...], k: int) -> np.ndarray:
    """Values (..., components) -> (..., k), given each component's segment."""
    return values if segment_of == tuple(range(k)) else values @ np.eye(k)[list(segment_of)]
