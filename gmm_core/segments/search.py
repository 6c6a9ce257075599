"""From a table to its candidate segmentations and a recommendation."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from gmm_core.data.prepare.recipe import Choices, Recipe, Rows, learn_recipe
from gmm_core.data.table import Table
from gmm_core.data.wording import counted
from gmm_core.engine.chunks import Data
from gmm_core.engine.mixture import Mixture
from gmm_core.engine.structures import structure_code, structures_of
from gmm_core.errors import InputError
from gmm_core.notes import Note
from gmm_core.progress import Progress, part_of, silent
from gmm_core.segments.choose import advice
from gmm_core.segments.choose.candidates import candidate_table, fault_in_words
from gmm_core.segments.choose.partitions import Partition
from gmm_core.segments.choose.pool import COUNTS, TIERS, Candidate, Pool, Shape, default_shapes, distinct
from gmm_core.segments.choose.recommendation import Chooser
from gmm_core.segments.choose.sample import Population, population
from gmm_core.segments.choose.tiers import tier_centres, tiers
from gmm_core.segments.choose.validation import held_out_likelihood
from gmm_core.segments.model import SegmentModel, packed
from gmm_core.segments.wild import far_rows

if TYPE_CHECKING:
    import pandas as pd

MOST_SEGMENTS = 100
LISTED = range(1, 10)  # the counts that the table always has a line for
# Rows of the search: past a few thousand, more of them mostly show that no group is exactly a bell.
NARROW, NARROW_ROWS, WIDE_ROWS = 10, 4096, 2048
FINAL_ROWS, FINAL_STEPS = 16_384, 30  # a mean is then known to about a fiftieth of its segment's spread


@dataclass(frozen=True)
class Settings:
    """Empty, or None, leaves a setting to the search."""

    k: tuple[int, ...] = ()  # the numbers of segments that may be recommended
    structures: tuple[str, ...] = ()
    family: str | None = None
    seed: int = 0  # of the checks by resampling. The search itself gives one answer for one table
    all_candidates: bool = False  # the table gets every structure and count. The recommendation stays as it is

    def check(self) -> None:
        if not all(1 <= k <= MOST_SEGMENTS for k in self.k):
            raise InputError(f"The number of segments must be from 1 to {MOST_SEGMENTS}.")
        if self.seed < 0:
            raise InputError("The seed must be zero or more.")
        self.shapes(2)

    def shapes(self, d: int) -> list[Shape]:
        family = self.family or "gaussian"
        if not self.structures:
            return default_shapes(d, self.family)
        return distinct([Shape(structure_code(name, family), family) for name in self.structures], d)

    @property
    def cuts(self) -> bool:
        """Whether one cloud may be cut into tiers: not if the user has asked for a kind of model."""
        return not (self.structures or self.family)


@dataclass(frozen=True, eq=False)
class Search:
    """Every candidate that was tried on a table, and which to show."""

    recipe: Recipe
    rows: Rows
    settings: Settings
    wild: np.ndarray  # (n,): rows that were kept out of the fit. They still get a segment
    population: Population
    chooser: Chooser
    recommended: Partition
    pool: Pool  # the chooser's, with the further fits that the settings ask for
    log_jacobian: float  # turns a log-likelihood of the sample into the file's units
    passed_over: Partition | None = None  # what it would recommend, did it not carry on an earlier model's segments

    @cached_property
    def table(self) -> "pd.DataFrame":
        """The candidates, with the sample's log-likelihoods and criteria in the file's units."""
        return candidate_table(self.pool, self._listed, _names(self.recipe), self.log_jacobian)

    @cached_property
    def _listed(self) -> set[Candidate]:
        asked = {Candidate(k, c.shape) for c in self.pool.fits for k in self.settings.k or LISTED}
        if not self.settings.k:
            return asked | set(self.pool.fits)
        return asked | ({self.recommended.candidate} & set(self.pool.fits))

    @cached_property
    def lowest_bic(self) -> Partition:
        """Of the table's candidates."""
        bics = {c: bic for c, bic in self.pool.sound.items() if c in self._listed}
        return self.chooser.as_fitted(min(bics, key=bics.__getitem__), self.pool) if bics else self.recommended

    @property
    def asked(self) -> bool:
        """Whether the settings leave no choice of the number of segments."""
        return len(self.settings.k) == 1

    @property
    def headline(self) -> str:
        return advice.headline(self.chooser, self.recommended, self.asked)

    @property
    def reason(self) -> str:
        said = advice.reason(self.chooser, self.recommended, None if self.asked else self.lowest_bic)
        if self.passed_over:
            said += " They carry on those of the earlier fit, as these rows give no reason to divide them anew."
            if self.passed_over.k != self.recommended.k:
                said += f" A search from scratch would recommend {self.passed_over.k}."
        return said

    @property
    def alternatives(self) -> tuple[tuple[Partition, str], ...]:
        ks = self.settings.k or (1, MOST_SEGMENTS)
        return advice.alternatives(self.chooser, self.recommended, range(min(ks), max(ks) + 1))

    @property
    def outside(self) -> bool:
        """Whether the data's groups are more or fewer than the range that the user gave."""
        within = self.passed_over or self.recommended
        return self.chooser.has_groups and not self.asked and self.chooser.recommended.k != within.k

    @property
    def warnings(self) -> tuple[Note, ...]:
        found = {}
        if self.outside:
            found["range"] = f"Without your range, the recommendation is {self.chooser.recommended.k} segments."
        if self.recommended.k == COUNTS[-1] and not self.settings.k:
            found["edge"] = f"{COUNTS[-1]} is the most segments that are tried. More might fit better."
        if wild := int(self.wild.sum()):
            found["wild"] = f"{counted(wild, 'row')} far from all the others did not shape the result."
        if empty := int((~self.rows.usable).sum()):
            found["empty"] = f"{counted(empty, 'row')} had no value in any feature, and so got no segment."
        return tuple(Note(kind, text, warns=True) for kind, text in found.items())

    def best_with(self, k: int, shape: str | None = None) -> Partition:
        """The best partition into k segments. With the name of a shape that has a sound fit, just that fit."""
        self.population.check_parts(k)
        if fitted := [c for c in self.pool.sound if (c.k, c.shape.name) == (k, shape)]:
            return self.chooser.as_fitted(fitted[0], self.pool)
        return self.recommended if self.recommended.k == k else self.chooser.with_k(k)

    def model(self, partition: Partition) -> SegmentModel:
        """The partition, fitted again on more rows if there are any."""
        mixture = self.pool.whole(partition.candidate.shape, self._refitted(partition))
        return SegmentModel.numbered(self.recipe, mixture, partition.segment_of, self.chooser.evidence(partition))

    def _refitted(self, partition: Partition) -> Mixture:
        shape, start = partition.candidate.shape, partition.mixture
        everyone = self.population
        if shape == TIERS:  # k-means needs no ties spread, and is steadier without
            centres = tier_centres(self.pool.sample, partition.labels, partition.k) if self.passed_over else None
            drawn = everyone.rows(FINAL_ROWS)
            rows = everyone.data.take(drawn, np.ones(len(drawn)))
            cut = tiers(rows, partition.k, self.pool.seed, centres)
            return cut if len(np.unique(cut.score(rows).responsibilities.argmax(1))) == partition.k else start
        rows = everyone.draw(FINAL_ROWS) if everyone.size > self.pool.sample.n else self.pool.sample
        rows = self.pool.factors.scores(rows) if shape.factored else rows
        fit = self.pool.searcher(shape).run(start, rows, FINAL_STEPS, tol=1e-6)
        return start if fit.broke else fit.mixture

    def cross_validated(self, progress: Progress = silent) -> "pd.DataFrame":
        """Each sound candidate's log-likelihood on rows that it did not see, on the scale of the table's."""
        import pandas as pd

        totals = held_out_likelihood(
            self.pool, [c for c in self.pool.sound if c in self._listed], self.settings.seed, progress
        )
        lines = [(c.k, c.shape.name, total + self.log_jacobian) for c, total in totals.items()]
        return pd.DataFrame(lines, columns=["n_components", "shape", "cv_log_likelihood"])


def _names(recipe: Recipe) -> list[str]:
    return [f"'{name}'" for name in recipe.numeric]


def search_segments(
    table: Table,
    choices: Choices,
    settings: Settings | None = None,
    progress: Progress = silent,
    on_table: Callable[["pd.DataFrame"], None] | None = None,
    recipe: Recipe | None = None,
) -> Search:
    """Prepare the table, fit the candidates, and recommend.

    `on_table` gets the candidates so far. `recipe` is that of the choices, if it is at hand.
    """
    settings = settings or Settings()
    settings.check()
    progress(0.0, "Preparing the columns")
    recipe = recipe or learn_recipe(table, choices)
    rows = recipe.apply(table)
    wild, rare = far_rows(rows.values)
    everyone = _population(recipe, rows, wild, rare)
    everyone.check_parts(min(settings.k, default=1))
    pool = Pool(everyone.draw(sample_size(everyone.data)), settings.shapes(everyone.data.d))
    log_jacobian = float(np.average(rows.log_jacobian, weights=everyone.data.weights)) * pool.sample.n

    def so_far() -> None:
        if on_table:
            on_table(candidate_table(pool, list(pool.fits), _names(recipe), log_jacobian, entropies=False))

    pool.climb(part_of(progress, 0.05, 0.8), so_far)
    if not pool.sound:
        reasons = [fault_in_words(fit.fault, _names(recipe)) for fit in pool.fits.values()]
        reason = reasons[0] if reasons else pool.shortfall(Candidate(1, pool.shapes[0]))
        raise InputError(f"No sound model was found. {reason} Try simpler shapes.")
    progress(0.8, "Choosing what to recommend")
    chooser = Chooser(pool, settings.cuts)
    recommended = chooser.within(settings.k) if settings.k else chooser.recommended
    listed = _completed(pool, settings, part_of(progress, 0.85, 1))
    return Search(recipe, rows, settings, wild, everyone, chooser, recommended, listed, log_jacobian)


def sample_size(data: Data) -> int:
    return NARROW_ROWS if data.d + len(data.levels) <= NARROW else WIDE_ROWS


def _population(recipe: Recipe, rows: Rows, wild: np.ndarray, rare: list[np.ndarray]) -> Population:
    weights = np.where(wild, 0.0, 1.0 if rows.weights is None else rows.weights)
    if rows.counts is not None:
        weights /= np.maximum(rows.counts, 1)
    if not (weights * rows.usable).any():
        raise InputError("No row has both a value in a feature and any weight.")
    return population(packed(rows, weights), rows.counts, recipe.numeric, rows.steps, recipe.coarse, rare)


def _completed(pool: Pool, settings: Settings, progress: Progress) -> Pool:
    """A copy with the fits that the settings ask for and that the climb had no need of."""
    pool, shapes = pool.copy(), list(pool.shapes)
    if settings.all_candidates:
        family, factored = settings.family or "gaussian", any(shape.factored for shape in shapes)
        others = [Shape(code, family, factored and code[2] != "I") for code in structures_of(family)]
        shapes = distinct(shapes + others, pool.sample.d)
    ks = settings.k or (LISTED if settings.all_candidates or settings.structures else ())
    if len(ks) > len(LISTED) and not settings.all_candidates:  # a wide range only limits the recommendation
        ks = ()
    for i, k in enumerate(ks):
        progress(i / len(ks), f"Completing the table: {counted(k, 'component')}")
        pool.fit([Candidate(k, shape) for shape in shapes])
    return pool
