"""The teaching examples, against figures that were worked out independently."""

import numpy as np
import pytest

from gmm_core import GaussianMixture, KMeans, matched_accuracy, sweep
from gmm_core.data.examples import apples, elongated
from gmm_core.engine.chunks import Data
from gmm_core.engine.mixture import Mixture

APPLES = apples()[0].reshape(-1, 1)
BAD_START = {"weights_init": [0.5, 0.5], "means_init": [[200], [400]], "covariances_init": np.full((2, 1, 1), 2500)}


@pytest.mark.parametrize(
    ("steps", "share", "means", "deviations", "likelihood"),
    [
        (0, 0.500, (200.0, 400.0), (50.0, 50.0), -3106.2),
        (1, 0.678, (255.6, 323.5), (26.8, 24.9), -2529.1),
        (2, 0.668, (254.1, 324.5), (25.0, 22.8), -2523.3),
        (5, 0.646, (251.8, 324.2), (22.6, 21.5), -2519.4),
        (10, 0.623, (250.3, 322.3), (21.4, 22.4), -2518.1),
        (50, 0.587, (248.3, 318.9), (19.9, 24.5), -2517.4),
    ],
)
def test_apples_step_by_step(steps, share, means, deviations, likelihood):
    model = GaussianMixture(2, max_iter=steps, tol=0, **BAD_START).fit(APPLES)
    assert model.weights_[0] == pytest.approx(share, abs=6e-4)
    assert model.means_.ravel() == pytest.approx(means, abs=0.06)
    assert np.sqrt(model.covariances_.ravel()) == pytest.approx(deviations, abs=0.06)
    assert model.log_likelihood_trace_[steps] == pytest.approx(likelihood, abs=0.06)


def test_an_apples_chance_of_being_the_lighter_variety():
    model = GaussianMixture(2, max_iter=50, tol=0, **BAD_START).fit(APPLES)
    chances = model.predict_proba([240, 280, 290, 300, 340])[:, 0]
    assert chances == pytest.approx([0.997, 0.635, 0.281, 0.075, 0.0], abs=6e-4)


def test_a_narrowing_component_lifts_the_likelihood_without_end():
    def likelihood(deviation):
        variances = np.array([20, 25, deviation]).reshape(3, 1, 1) ** 2
        return Mixture.of([0.594, 0.396, 0.01], [[250], [320], APPLES[0]], variances).log_density(Data(APPLES)).sum()

    assert list(map(likelihood, (10, 1, 1e-3, 1e-6))) == pytest.approx([-2518.7, -2519.3, -2517.6, -2510.7], abs=0.06)
    assert likelihood(1e-9) - likelihood(1e-6) == pytest.approx(np.log(1000), abs=0.01)


@pytest.mark.parametrize("seed", range(10))
def test_elongated_groups_defeat_kmeans_but_not_the_mixture(seed):
    X, group = elongated()
    model = GaussianMixture(3, random_state=seed).fit(X)
    assert matched_accuracy(group, model.predict(X)) == pytest.approx(0.992, abs=6e-4)
    assert model.weights_ == pytest.approx([1 / 3] * 3, abs=0.01)
    assert matched_accuracy(group, KMeans(3, random_state=seed).fit_predict(X)) == pytest.approx(0.59, abs=0.01)


def test_the_elongated_groups_table():
    result = sweep(elongated()[0], range(1, 7), ["full"])
    figures = result.table[["log_likelihood", "n_parameters", "bic", "aic"]].to_numpy()
    expected = [[-4579.7, 5, 9193.3, 9169.3], [-3856.5, 11, 7787.8, 7734.9], [-3419.7, 17, 6955.0, 6873.4]]
    np.testing.assert_allclose(figures[:3], expected, atol=0.11)
    assert (np.diff(figures[:, 0]) > 0).all()
    assert result.best.n_components == result.recommended.n_components == 3


def test_the_diagonal_mixture():
    variances = np.array([[0.55, 0.45], [0.6, 0.5]])[..., None] ** 2
    mixture = Mixture.of([0.5, 0.5], [[-1.8, -1.2], [2.2, 1.8]], variances, "VVI")
    assert mixture.n_parameters == 9
    assert mixture.score(Data(np.array([[0.11, 0.23]]))).responsibilities.min() > 0.3


def test_the_moments_of_a_mixture():
    mixture = Mixture.of([0.6, 0.4], [[0], [5]], [[[1]], [[2]]])
    assert (mixture.mean.item(), mixture.covariance.item()) == pytest.approx((2, 7.4))
