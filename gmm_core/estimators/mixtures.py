"""The scikit-learn-style classes. They fit the numbers as given; NaN is a missing cell."""

import math
import warnings
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from gmm_core.engine.chunks import Data
from gmm_core.engine.em import MAX_ITER, TOL, Fit, run_em
from gmm_core.engine.guard import Guard
from gmm_core.engine.kernels.layout import DOUBT, LIKELIHOOD
from gmm_core.engine.kmeans import kmeans, lloyd
from gmm_core.engine.mixture import Mixture
from gmm_core.engine.search.searcher import Searcher
from gmm_core.engine.structures import is_diagonal, structure_code
from gmm_core.errors import InputError
from gmm_core.estimators.base import Estimator
from gmm_core.estimators.inputs import as_matrix, as_seed, as_weights, check_count


@dataclass(eq=False)
class _Mixture(Estimator):
    n_components: int = 1
    _: KW_ONLY
    n_init: int = 8
    max_iter: int = MAX_ITER
    tol: float = TOL
    weights_init: Any = None
    means_init: Any = None
    random_state: Any = 0
    _kind: ClassVar[str] = "density_estimator"

    def _data(self, values: np.ndarray, weights: np.ndarray | None = None) -> Data:
        return Data(values, weights=weights)

    def _fit(self, data: Data) -> Fit:
        raise NotImplementedError

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        check_count("n_init", self.n_init)
        check_count("max_iter", self.max_iter, 0)
        if not self.tol >= 0:
            raise InputError(f"tol must be zero or more, not {self.tol!r}.")
        self._adopt(self._fit(self._data(*self._take(X, sample_weight, self.n_components))))
        if self.status_ not in ("ok", "emptied"):
            warnings.warn(
                f"The fit is not sound ({self.status_}). Try fewer components or a simpler shape.", stacklevel=2
            )
        if not self.mixture_.identifiable:
            warnings.warn("The model has more parameters than these columns can identify.", stacklevel=2)
        return self

    def _adopt(self, fit: Fit) -> Self:
        self.mixture_ = fit.mixture
        self.weights_, self.n_parameters_ = fit.mixture.weights.copy(), fit.mixture.n_parameters
        self.n_iter_, self.converged_, self.log_likelihood_trace_ = fit.n_iter, fit.converged, fit.trace
        self.status_, self.identifiable_ = fit.status, fit.mixture.identifiable
        return self

    def _given(self, name: str, *shape: int) -> np.ndarray | None:
        """One of the starting arrays, checked."""
        if getattr(self, name) is None:
            return None
        array = np.asarray(getattr(self, name), float)
        if array.shape != shape or not np.isfinite(array).all():
            raise InputError(f"{name} must hold finite numbers in the shape {shape}.")
        if name == "weights_init" and (array.min() <= 0 or abs(array.sum() - 1) > 1e-6):
            raise InputError("weights_init must be positive and add up to 1.")
        return array

    def score_samples(self, X: Any) -> np.ndarray:
        """Each row's log density, over its observed cells."""
        data = self._data(self._rows(X))
        return self.mixture_.log_density(data)

    def predict_proba(self, X: Any) -> np.ndarray:
        data = self._data(self._rows(X))
        return self.mixture_.score(data).responsibilities

    def predict(self, X: Any) -> np.ndarray:
        return self.predict_proba(X).argmax(1)

    def fit_predict(self, X: Any, y: Any = None, sample_weight: Any = None) -> np.ndarray:
        return self.fit(X, sample_weight=sample_weight).predict(X)

    def _on(self, X: Any, sample_weight: Any) -> Fit:
        """The fitted mixture, as judged on these rows."""
        values = self._rows(X)
        data = self._data(values, as_weights(sample_weight, len(values)))
        totals = self.mixture_.statistics(data)[0].tolist()
        return Fit(
            self.mixture_, totals[LIKELIHOOD], np.empty(0), True, float(data.weights.sum()), totals[DOUBT], Guard()
        )

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The mean log density of a row."""
        fit = self._on(X, sample_weight)
        return fit.log_likelihood / fit.weight

    def bic(self, X: Any, sample_weight: Any = None) -> float:
        return self._on(X, sample_weight).bic

    def aic(self, X: Any, sample_weight: Any = None) -> float:
        return self._on(X, sample_weight).aic

    def icl(self, X: Any, sample_weight: Any = None) -> float:
        """BIC plus a penalty for rows whose component is in doubt."""
        return self._on(X, sample_weight).icl

    def sample(self, n_samples: int = 1) -> tuple[np.ndarray, np.ndarray]:
        """Random rows, and the component that each came from."""
        rng = np.random.default_rng(as_seed(self.random_state))
        values, codes, labels = self.mixture_.sample(check_count("n_samples", n_samples), rng)
        return np.hstack([values, codes]), labels


@dataclass(eq=False, kw_only=True)
class GaussianMixture(_Mixture):
    """A mixture of normal distributions, fitted by EM. docs/library.md describes the arguments."""

    covariance_type: str = "full"
    reg_covar: float | None = None
    covariances_init: Any = None
    _family: ClassVar[str] = "gaussian"

    def _searcher(self, data: Data, guard: Guard | None, **options: Any) -> Searcher:
        return Searcher(data, self._family, as_seed(self.random_state), guard, **options)

    def _fit(self, data: Data) -> Fit:
        k, d, code = self.n_components, data.d, structure_code(self.covariance_type, self._family)
        if self.reg_covar is not None and not 0 <= self.reg_covar < math.inf:
            raise InputError(f"reg_covar must be None, or zero or more, not {self.reg_covar!r}.")
        guard = None if self.reg_covar is None else Guard(ridge=self.reg_covar, restart=bool(self.reg_covar))
        weights, means = self._given("weights_init", k), self._given("means_init", k, d)
        covariances = self._given("covariances_init", k, d, d)
        if weights is None and means is None and covariances is None:
            searcher = self._searcher(data, guard)
            return searcher.best_fit(k, code, self.n_init, self.max_iter, self.tol)

        if weights is None or means is None or covariances is None:
            rough = self._searcher(data, guard).starts.clustered(
                k, code, np.random.default_rng(as_seed(self.random_state))
            )
            weights = np.full(k, 1 / k) if weights is None else weights
            means = rough.means if means is None else means
            covariances = rough.covariances if covariances is None else covariances
        start = Mixture.of(weights, means, covariances, code, self._family)
        if is_diagonal(code) and not np.triu(covariances, 1).any():
            start = start.restructured(code)
        _ = start.terms  # refuses covariances that are not positive definite
        prior = None
        if guard is None or self._family == "bayesian":
            searcher = self._searcher(data, guard)
            guard, prior = searcher.guard, searcher.prior(start)
        guard = replace(guard, restart=guard.restart and self.tol > 0)
        return run_em(data, start, guard, max_iter=self.max_iter, tol=self.tol, prior=prior)

    @property
    def means_(self) -> np.ndarray:
        return self.mixture_.means

    @property
    def covariances_(self) -> np.ndarray:
        """(K, d, d), whatever the structure."""
        return self.mixture_.covariances

    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        """The mean (d,) and covariance (d, d) of the whole mixture."""
        return self.mixture_.mean, self.mixture_.covariance

    def impute(self, X: Any) -> np.ndarray:
        """X with each missing cell replaced by its mean given the rest of the row."""
        data = self._data(self._rows(X))
        return self.mixture_.filled(data)


class StudentMixture(GaussianMixture):
    """A mixture of Student-t distributions, for heavy tails. `covariances_` holds their scale matrices."""

    _family = "student"

    @property
    def degrees_of_freedom_(self) -> np.ndarray | None:
        return self.mixture_.dof


@dataclass(eq=False, kw_only=True)
class BayesianGaussianMixture(GaussianMixture):
    """A Gaussian mixture by variational Bayes, which empties the components that it does not need."""

    weight_concentration_prior: float | None = None
    _family = "bayesian"

    def _searcher(self, data: Data, guard: Guard | None, **options: Any) -> Searcher:
        if self.weight_concentration_prior is not None and not self.weight_concentration_prior > 0:
            raise InputError("weight_concentration_prior must be positive.")
        return super()._searcher(data, guard, concentration=self.weight_concentration_prior)


class BernoulliMixture(_Mixture):
    """A mixture for columns of 0 and 1. `means_` holds each component's probabilities of a 1."""

    def _data(self, values: np.ndarray, weights: np.ndarray | None = None) -> Data:
        ones, gaps = values == 1, np.isnan(values)
        if not (ones | gaps | (values == 0)).all():
            raise InputError("A Bernoulli mixture takes only 0, 1 and NaN.")
        return Data(values[:, :0], ones.view(np.int8) - gaps, (2,) * values.shape[1], weights)

    def _fit(self, data: Data) -> Fit:
        k, columns = self.n_components, len(data.levels)
        weights, means = self._given("weights_init", k), self._given("means_init", k, columns)
        if means is None:
            searcher = Searcher(data, seed=as_seed(self.random_state))
            return searcher.best_fit(k, "EII", self.n_init, self.max_iter, self.tol)
        if means.min() < 0 or means.max() > 1:
            raise InputError("means_init must hold probabilities.")
        weights, chances = (
            np.full(k, 1 / k) if weights is None else weights,
            np.dstack([1 - means, means]).reshape(k, -1),
        )
        start = Mixture.of(
            weights, np.empty((k, 0)), np.empty((k, 0, 1)), "EII", probabilities=chances, levels=data.levels
        )
        return run_em(data, start, Guard(), max_iter=self.max_iter, tol=self.tol)

    @property
    def means_(self) -> np.ndarray:
        return self.mixture_.probabilities[:, 1::2]


@dataclass(eq=False)
class KMeans(Estimator):
    """k-means from k-means++ starts, or from `means_init`. Without those, clusters come largest first."""

    n_components: int = 8
    _: KW_ONLY
    n_init: int = 10
    max_iter: int = 300
    tol: float = 1e-6
    means_init: Any = None
    random_state: Any = 0
    _kind: ClassVar[str] = "clusterer"

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        values, weights = self._take(X, sample_weight, self.n_components)
        data, max_iter = Data(values, weights=weights), check_count("max_iter", self.max_iter)
        if self.means_init is None:
            seed, n_init = as_seed(self.random_state), check_count("n_init", self.n_init)
            found = kmeans(data, self.n_components, seed, n_init, max_iter, self.tol)
        elif np.shape(self.means_init) == (self.n_components, data.d):
            found = lloyd(data, as_matrix(self.means_init), max_iter, self.tol * float(np.nanvar(values, 0).mean()))
        else:
            raise InputError(f"means_init must have the shape {(self.n_components, data.d)}.")
        self.means_ = self.cluster_centers_ = found.centres
        self.weights_, self.labels_, self.inertia_ = found.sizes / found.sizes.sum(), found.labels, found.inertia
        self.n_iter_, self.converged_ = found.n_iter, found.n_iter < max_iter
        return self

    def predict(self, X: Any) -> np.ndarray:
        return lloyd(Data(self._rows(X)), self.means_, 0).labels

    def fit_predict(self, X: Any, y: Any = None, sample_weight: Any = None) -> np.ndarray:
        return self.fit(X, sample_weight=sample_weight).labels_

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Minus the sum of squared distances to the nearest centre."""
        values = self._rows(X)
        return -lloyd(Data(values, weights=as_weights(sample_weight, len(values))), self.means_, 0).inertia


def fitted(fit: Fit, columns: np.ndarray | None, covariance_type: str) -> GaussianMixture:
    """The estimator that holds a fit which was made elsewhere."""
    kind = {"gaussian": GaussianMixture, "student": StudentMixture, "bayesian": BayesianGaussianMixture}[
        fit.mixture.family
    ]
    estimator = kind(fit.mixture.k, covariance_type=covariance_type)
    estimator._remember(fit.mixture.d, columns)
    return estimator._adopt(fit)
