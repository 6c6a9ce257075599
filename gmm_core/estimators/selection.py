"""`sweep`: every number of components with every covariance structure, on the numbers as given."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from gmm_core.data.prepare.measure import learn_measure
from gmm_core.engine.chunks import Data
from gmm_core.engine.search.searcher import Searcher
from gmm_core.engine.search.sweep import Candidate, Sweep, run_sweep
from gmm_core.engine.structures import STRUCTURES, structure_code, structures_of
from gmm_core.estimators.inputs import as_matrix, as_seed, as_weights, check_count, check_fittable, column_names
from gmm_core.estimators.mixtures import GaussianMixture, fitted
from gmm_core.segments.agreement import adjusted_rands
from gmm_core.segments.choose.candidates import fault_in_words
from gmm_core.segments.choose.pool import Pool, default_shapes
from gmm_core.segments.choose.recommendation import Chooser
from gmm_core.segments.choose.sample import population
from gmm_core.segments.search import sample_size
from gmm_core.segments.wild import far_rows

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = "n_components covariance_type log_likelihood n_parameters bic aic icl status reason converged"
_FAR_BEHIND = "It is far behind, so its figures come from a sample."
AS_ALIKE = 0.05  # in adjusted Rand index: fits this close to the best match with the segments are told apart by BIC


@dataclass(frozen=True, eq=False)
class SweepResult:
    """The candidates of a sweep. Lower criteria are better."""

    _sweep: Sweep
    _spellings: dict[str, str]
    _columns: np.ndarray | None

    @cached_property
    def table(self) -> "pd.DataFrame":
        """One line for each candidate."""
        import pandas as pd

        d, fits, skipped = self._sweep.searcher.data.d, self._sweep.fits, self._sweep.skipped
        names = [f"column {j}" for j in range(d)] if self._columns is None else [repr(name) for name in self._columns]
        lines: dict[Candidate, tuple] = {c: (*[math.nan] * 5, "not tried", why, False) for c, why in skipped.items()}
        for c, fit in fits.items():
            figures = (fit.log_likelihood, fit.mixture.n_parameters, fit.bic, fit.aic, fit.icl)
            reason = fault_in_words(fit.fault, names) or (_FAR_BEHIND if fit.estimated else "")
            lines[c] = (*figures, fit.status, reason, fit.converged)
        order = sorted(lines, key=lambda c: (c.k, list(STRUCTURES).index(c.structure)))
        return pd.DataFrame([(c.k, self._spellings[c.structure], *lines[c]) for c in order], columns=_COLUMNS.split())

    @cached_property
    def best(self) -> GaussianMixture:
        """The sound fit with the lowest BIC."""
        return self._estimator(self._sweep.lowest_bic)

    @cached_property
    def recommended(self) -> GaussianMixture:
        """The fit that is most like the segments that `fit_segments` would find: one component in one cloud."""
        fits, data = self._sweep.sound, self._sweep.searcher.data
        rows, labels = _segments(data)
        k = min({c.k for c in fits} or {self._sweep.lowest_bic.k}, key=lambda k: (abs(k - labels.max() - 1), k))
        own, sample = [c for c in fits if c.k == k], data.take(rows)
        alike = adjusted_rands([labels], [fits[c].mixture.score(sample).responsibilities.argmax(1) for c in own])[0]
        best = [c for c, index in zip(own, alike, strict=True) if index >= alike.max() - AS_ALIKE]
        return self._estimator(min(best, key=lambda c: fits[c].bic))

    def _estimator(self, candidate: Candidate) -> GaussianMixture:
        return fitted(self._sweep.settled(candidate), self._columns, self._spellings[candidate.structure])


def _segments(data: Data) -> tuple[np.ndarray, np.ndarray]:
    """Some of the rows, and their groups from 0."""
    learned = {j: learn_measure(str(j), data.values[:, j], data.weights, False, True) for j in range(data.d)}
    if not (measures := {j: measure for j, measure in learned.items() if measure}):
        return np.zeros(1, int), np.zeros(1, int)
    values = np.column_stack([measure.forward(data.values[:, j]) for j, measure in measures.items()])
    wild, rare = far_rows(values)
    steps, coarse = np.array([(measure.model_step, len(measure.knots)) for measure in measures.values()]).T
    scaled = Data(values, weights=1.0 * ~wild)
    everyone = population(scaled, data.weights, list(map(str, measures)), steps, coarse > 0, rare)
    rows = everyone.rows(sample_size(scaled))
    pool = Pool(everyone.spread(rows), default_shapes(scaled.d))
    pool.climb()
    chooser = Chooser(pool) if pool.sound else None
    return rows, chooser.recommended.labels if chooser and chooser.has_groups else np.zeros(len(rows), int)


def sweep(
    X: Any,
    n_components: Iterable[int] | int = range(1, 10),
    covariance_types: Iterable[str] | str | None = None,
    *,
    family: str = "gaussian",
    sample_weight: Any = None,
    random_state: Any = 0,
) -> SweepResult:
    """Fit each number of components with each covariance type, by default all that the family has."""
    counts = list(n_components) if isinstance(n_components, Iterable) else [n_components]
    ks = [check_count("n_components", k) for k in counts]
    names = [covariance_types] if isinstance(covariance_types, str) else covariance_types
    spellings = {structure_code(name, family): name for name in (structures_of(family) if names is None else names)}
    values = as_matrix(X)
    weights = as_weights(sample_weight, len(values))
    check_fittable(values, weights, min(ks, default=1))
    searcher = Searcher(Data(values, weights=weights), family, as_seed(random_state))
    return SweepResult(run_sweep(searcher, ks, list(spellings)), spellings, column_names(X))
