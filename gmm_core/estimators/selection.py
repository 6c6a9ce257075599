"""`sweep`: every number of components with every covariance structure, on the numbers as given."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from gmm_core.engine.chunks import Data
from gmm_core.engine.search.candidates import candidate_table
from gmm_core.engine.search.searcher import Searcher
from gmm_core.engine.search.sweep import Candidate, Sweep, run_sweep
from gmm_core.engine.structures import structure_code, structures_of
from gmm_core.estimators.inputs import as_matrix, as_seed, as_weights, check_count, check_fittable, column_names
from gmm_core.estimators.mixtures import GaussianMixture, fitted
from gmm_core.segments.choose.recommendation import recommend

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd


@dataclass(frozen=True, eq=False)
class SweepResult:
    """The candidates of a sweep. Lower criteria are better."""

    _sweep: Sweep
    _spellings: dict[str, str]
    _columns: "np.ndarray | None"

    @cached_property
    def table(self) -> "pd.DataFrame":
        """One line for each candidate."""
        d = self._sweep.searcher.data.d
        names = [f"column {j}" for j in range(d)] if self._columns is None else [repr(name) for name in self._columns]
        table = candidate_table(self._sweep.fits, self._sweep.skipped, names)
        return table.assign(covariance_type=table["covariance_type"].map(self._spellings))

    @cached_property
    def best(self) -> GaussianMixture:
        """The sound fit with the lowest BIC."""
        return self._estimator(self._sweep.lowest_bic)

    @cached_property
    def recommended(self) -> GaussianMixture:
        """The fit to show as segments."""
        return self._estimator(recommend(self._sweep).candidate)

    def _estimator(self, candidate: Candidate) -> GaussianMixture:
        return fitted(self._sweep.settled(candidate), self._columns, self._spellings[candidate.structure])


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
