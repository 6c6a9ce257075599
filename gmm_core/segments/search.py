"""From a table to its candidate segmentations and a recommendation."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from gmm_core.data.prepare.recipe import Choices, Recipe, Rows, learn_recipe, weight_unit
from gmm_core.data.table import Table
from gmm_core.data.wording import counted
from gmm_core.engine.em import Fit
from gmm_core.engine.search.candidates import candidate_table, explain
from gmm_core.engine.search.folds import held_out_likelihood
from gmm_core.engine.search.searcher import Searcher
from gmm_core.engine.search.sweep import Candidate, Fits, Sweep, run_sweep
from gmm_core.engine.structures import STRUCTURES, structure_code, structures_of
from gmm_core.errors import InputError
from gmm_core.progress import Progress, part_of, silent
from gmm_core.segments.choose import advice as words
from gmm_core.segments.choose.recommendation import Advice, recommend
from gmm_core.segments.model import SegmentModel, packed
from gmm_core.segments.wild import wild_rows

if TYPE_CHECKING:
    import pandas as pd

MOST_SEGMENTS = 100


@dataclass(frozen=True)
class Settings:
    k: tuple[int, ...] = tuple(range(1, 10))
    structures: tuple[str, ...] = tuple(STRUCTURES)
    family: str = "gaussian"
    seed: int = 0

    def codes(self) -> list[str]:
        """The structures asked for that the family has."""
        if not self.k or min(self.k) < 1 or max(self.k) > MOST_SEGMENTS:
            raise InputError(f"The number of segments must be from 1 to {MOST_SEGMENTS}.")
        if self.seed < 0:
            raise InputError("The seed must be zero or more.")
        codes = [code for code in structures_of(self.family) if code in map(structure_code, self.structures)]
        if not codes:
            raise InputError(f"Choose at least one of the structures {', '.join(structures_of(self.family))}.")
        return codes


@dataclass(frozen=True, eq=False)
class Search:
    """Every candidate that was tried on a table, and which to show."""

    recipe: Recipe
    rows: Rows
    settings: Settings
    wild: np.ndarray  # (n,): rows that were kept out of the fit. They still get a segment
    sweep: Sweep
    advice: Advice
    log_jacobian: float  # turns a log-likelihood into the file's units
    _fits: dict[Candidate, Fit]  # the ones that have been settled so far

    @cached_property
    def table(self) -> "pd.DataFrame":
        """The candidates, with log-likelihoods and criteria in the file's units."""
        table = candidate_table(self.sweep.fits, self.sweep.skipped, _names(self.recipe), self.log_jacobian)
        reasons = table["reason"].tolist()
        for line, candidate in enumerate(zip(table["n_components"], table["covariance_type"], strict=True)):
            if objection := self.advice.objections.get(Candidate(*candidate)):
                reasons[line] = f"{words.objection(objection)} {reasons[line]}".strip()
        return table.assign(reason=reasons)

    @property
    def recommended(self) -> Candidate:
        return self.advice.candidate

    @property
    def lowest_bic(self) -> Candidate:
        return self.sweep.lowest_bic

    @property
    def headline(self) -> str:
        return words.headline(self.advice, self.settings.k)

    @property
    def reason(self) -> str:
        return words.reason(self.advice, self.sweep, self.settings.k)

    @property
    def alternatives(self) -> tuple[tuple[Candidate, str], ...]:
        return words.alternatives(self.advice, self.sweep)

    @property
    def at_edge(self) -> bool:
        """Whether the recommendation has as many segments as were tried, so that more might be better."""
        return len(self.settings.k) > 1 and self.recommended.k == max(self.settings.k)

    @property
    def warnings(self) -> tuple[str, ...]:
        found = []
        if self.at_edge:
            found.append(f"{self.recommended.k} is the most segments that were tried. More might fit better.")
        if wild := int(self.wild.sum()):
            found.append(
                f"{counted(wild, 'row')} far from all the others did not shape the segments, but still got one. "
                "The anomalies show why they stand out."
            )
        if empty := int((~self.rows.usable).sum()):
            found.append(f"{counted(empty, 'row')} had no value in any feature, and so got no segment.")
        if not self.sweep.fits[self.recommended].mixture.identifiable and self.recommended.k > 1:
            found.append(
                "The model has more parameters than these columns can identify: quite different segments would fit "
                "equally well. Add columns, or use fewer segments."
            )
        if objection := self.advice.objections.get(self.recommended):
            found.append(f"Take this segmentation with care. {words.objection(objection)}")
        return tuple(found)

    def best_with(self, k: int) -> Candidate:
        if k not in self.advice.by_k:
            raise InputError(f"No sound model with {counted(k, 'segment')} was found. Try fewer.")
        return self.advice.by_k[k]

    def fit(self, candidate: Candidate) -> Fit:
        """The candidate's converged fit, largest segment first."""
        candidate = Candidate(*candidate)
        if candidate not in self.sweep.fits:
            raise InputError(f"That model was not fitted. {self.sweep.skipped.get(candidate, '')}")
        if candidate not in self._fits:
            self._fits[candidate] = self.sweep.settled(candidate)
        return self._fits[candidate]

    def model(self, candidate: Candidate) -> SegmentModel:
        """The candidate as a model whose segments are in order of the rows that they get."""
        mixture = self.fit(candidate).mixture
        labels = mixture.score(self.sweep.searcher.data).responsibilities.argmax(1)
        weights = self.rows.usable * (1.0 if self.rows.weights is None else self.rows.weights)
        order = np.argsort(-np.bincount(labels, weights, mixture.k), kind="stable")
        return SegmentModel.numbered(self.recipe, mixture.with_table(mixture.table[order]))

    def cross_validated(self, progress: Progress = silent) -> "pd.DataFrame":
        """Each sound candidate's log-likelihood on rows that it did not see, on the scale of the table's."""
        import pandas as pd

        totals = held_out_likelihood(self.sweep, progress)
        lines = [(*candidate, total + self.log_jacobian) for candidate, total in totals.items()]
        return pd.DataFrame(lines, columns=["n_components", "covariance_type", "cv_log_likelihood"])


def _names(recipe: Recipe) -> list[str]:
    return [f"'{measure.name}'" for measure in recipe.measures]


def search_segments(
    table: Table,
    choices: Choices,
    settings: Settings | None = None,
    progress: Progress = silent,
    on_table: Callable[["pd.DataFrame"], None] | None = None,
) -> Search:
    """Prepare the table, sweep, and recommend. `on_table` gets the candidates so far, as estimated from a sample."""
    settings = settings or Settings()
    codes = settings.codes()
    progress(0.0, "Preparing the columns")
    recipe = learn_recipe(table, choices)
    rows = recipe.apply(table)
    if rows.weights is not None:
        rows = replace(rows, weights=rows.weights / weight_unit(rows.weights))
    wild = wild_rows(rows.values)
    data = packed(rows, ~wild * (1.0 if rows.weights is None else rows.weights))
    if (count := int(np.count_nonzero(data.weights))) <= min(settings.k):
        raise InputError(f"{counted(count, 'usable row')} cannot be split into {counted(min(settings.k), 'segment')}.")
    log_jacobian = float((data.weights * rows.log_jacobian).sum())

    def so_far(fits: Fits) -> None:
        if on_table and fits:
            on_table(candidate_table(fits, {}, _names(recipe), log_jacobian))

    searcher = Searcher(data, settings.family, settings.seed, steps=rows.steps)
    sweep = run_sweep(searcher, settings.k, codes, part_of(progress, 0.05, 0.95), so_far, every_k=True)
    if not sweep.sound:
        reasons = [explain(fit.fault, _names(recipe)) for fit in sweep.fits.values()] + list(sweep.skipped.values())
        raise InputError(f"No sound model was found. {reasons[0]} Try fewer segments or simpler shapes.")
    progress(0.95, "Choosing what to recommend")
    advice = recommend(sweep)
    settled = {advice.candidate: sweep.settled(advice.candidate)}
    return Search(
        recipe, rows, settings, wild, replace(sweep, fits=sweep.fits | settled), advice, log_jacobian, settled
    )
