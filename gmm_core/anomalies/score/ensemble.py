"""The anomaly score: how much less likely than a typical row, on average over several mixtures that never saw it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gmm_core.anomalies.score.cells import GROUPS, NEW, Cells, are_dealt, strangers
from gmm_core.anomalies.score.gaps import GapCorrection
from gmm_core.anomalies.score.misfit import Misfit
from gmm_core.anomalies.score.scales import Scale, by_distance, by_rank
from gmm_core.engine.chunks import Data
from gmm_core.engine.mixture import Mixture
from gmm_core.engine.threads import each

BATCH_CELLS = 2**18

Views = list[Data]  # some rows by distance, and by rank


class Scores(NamedTuple):
    overall: np.ndarray  # (n,) the anomaly score
    detailed: np.ndarray  # (n,) by the detailed members alone, which is closer to a true log density


@dataclass(frozen=True, eq=False)
class Member:
    """One kind of mixture, fitted once for each fold on the rows outside that fold.

    Its score is minus the log density, less the `typical` one. Up to the `knee`, that counts only `slope` times.
    """

    mixtures: tuple[Mixture, ...]
    folds: tuple[int, ...]  # of each group of rows
    by_rank: bool
    detailed: bool  # it sees distances and nearly all rows, and so can say what was expected
    weight: float = 1.0
    slope: float = 1.0
    typical: float = 0.0
    knee: float = 0.0

    def strangers_to(self, group: int) -> tuple[Mixture, ...]:
        """The mixtures that saw no row of a group."""
        return strangers(self.mixtures, self.folds, group)


@dataclass(frozen=True, eq=False)
class Ensemble:
    """All the members, with what they share. A row scores at least what any of the `misfits` gives it."""

    scales: tuple[Scale, ...]
    members: tuple[Member, ...]
    gaps: GapCorrection
    misfits: tuple[Misfit, ...] = ()

    @property
    def levels(self) -> tuple[int, ...]:
        return self.gaps.outline.levels

    def score(self, cells: Cells) -> Scores:
        """About 0 for a typical row, higher for a less likely one, and NaN for a row with no cell."""
        scores = np.empty((2, len(cells)))

        def score_batch(rows: np.ndarray) -> None:
            batch = cells.take(rows)
            views, group, missing = self._views(batch), batch.groups[0], batch.missing
            excess = self._excess(views, group).T
            if missing.any():
                gappy = missing.any(1)
                excess[gappy] = self.gaps.corrected(excess[gappy], missing[gappy])
                excess[missing.all(1)] = np.nan
            own = np.array(self.combined(excess))
            for misfit in self.misfits:
                np.maximum(own, misfit.score(views[misfit.by_rank], group), out=own)
            scores[0, rows], scores[1, rows] = own

        each(score_batch, list(batches(cells)))
        return Scores(*scores)

    def excess(self, cells: Cells) -> np.ndarray:
        """Each member's minus log density less its typical one, (n, members), uncorrected for gaps."""
        return self._in_batches(cells, (len(self.members),), self._excess).T

    def worst(self, cells: Cells) -> np.ndarray:
        """Each misfit's `Worst`, (misfits, 2, n)."""

        def of_batch(views: Views, group: int) -> np.ndarray:
            return np.reshape([m.worst(views[m.by_rank], group) for m in self.misfits], (-1, 2, views[0].n))

        return self._in_batches(cells, (len(self.misfits), 2), of_batch)

    def combined(self, excess: np.ndarray) -> Scores:
        """The weighted mean of the members' scores (n, members)."""
        lines = list(zip(self.members, excess.T, strict=True))
        bent = [m.weight * (m.slope * line + (1 - m.slope) * np.maximum(line - m.knee, 0)) for m, line in lines]
        return Scores(np.sum(bent, axis=0), np.mean([line for m, line in lines if m.detailed], axis=0))

    def _views(self, batch: Cells) -> Views:
        distances = by_distance(self.scales, batch.values)
        return [Data(values, batch.codes, self.levels) for values in (distances, by_rank(self.scales, distances))]

    def _in_batches(self, cells: Cells, shape: tuple[int, ...], work: Callable[[Views, int], np.ndarray]) -> np.ndarray:
        found = np.empty((*shape, len(cells)))

        def do_batch(rows: np.ndarray) -> None:
            found[..., rows] = work(self._views(cells.take(rows)), cells.groups[rows[0]])

        each(do_batch, list(batches(cells)))
        return found

    def _excess(self, views: Views, group: int) -> np.ndarray:
        excess = np.zeros((len(self.members), views[0].n))
        for line, member in zip(excess, self.members, strict=True):
            mixtures = member.strangers_to(group)
            line -= sum(mixture.log_density(views[member.by_rank]) for mixture in mixtures) / len(mixtures)
            line -= member.typical
        return excess

    def check(self, d: int) -> None:
        """Raise ValueError unless the parts fit together and cover `d` measures."""
        if len(self.scales) != d or not any(member.detailed for member in self.members):
            raise ValueError("the detector does not match the columns")
        for scale in self.scales:
            shaped = scale.knots.ndim == 1 and scale.knots.size and scale.knots.shape == scale.normal_scores.shape
            if not shaped or scale.spread <= 0 or (np.diff(scale.knots) < 0).any():
                raise ValueError("a column's scale is wrong")
        for member in self.members:
            if not are_dealt(member.folds, len(member.mixtures)):
                raise ValueError("the folds do not match the mixtures")
        for misfit in self.misfits:
            dealt = are_dealt(misfit.folds, len(misfit.models))
            if not dealt or any(len(model.centre) != d for model in misfit.models):
                raise ValueError("the factor models do not match the folds or the columns")
        shape = (d + len(self.levels) + 3, len(self.members))
        if self.gaps.offsets.shape != shape or self.gaps.outline.k != 1 or not 0 <= self.gaps.stretch <= 1:
            raise ValueError("the correction for missing cells is wrong")


def batches(cells: Cells) -> Iterator[np.ndarray]:
    """The rows in runs of one group, small enough to stay in the cache."""
    size = max(BATCH_CELLS // (cells.values.shape[1] + cells.codes.shape[1] + 4), 512)
    for group in range(NEW, GROUPS):
        rows = np.flatnonzero(cells.groups == group)
        for start in range(0, len(rows), size):
            yield rows[start : start + size]
