import numpy as np
import pandas as pd
import pytest
from sklearn import cluster, mixture
from sklearn.base import clone

from gmm_core import (
    BayesianGaussianMixture,
    BernoulliMixture,
    GaussianMixture,
    InputError,
    KMeans,
    StudentMixture,
    matched_accuracy,
    sweep,
)

TYPES = ["full", "tied", "diag", "spherical"]


@pytest.fixture(scope="module")
def X():
    rng = np.random.default_rng(0)
    centres = np.array([[0, 0, 0], [5, 1, 0], [0, 5, 3]])[rng.choice(3, 900, p=[0.5, 0.3, 0.2])]
    return rng.normal(size=(900, 3)) @ [[1, 0.4, 0], [0, 1, 0.3], [0, 0, 0.6]] + centres


def dense(peer):
    S, (k, d) = peer.covariances_, peer.means_.shape
    if peer.covariance_type in ("diag", "spherical"):
        return S.reshape(k, -1, 1) * np.eye(d)
    return np.broadcast_to(S, (k, d, d))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("kind", TYPES)
def test_the_same_start_gives_what_scikit_learn_gives(X, kind):
    shared = {"covariance_type": kind, "max_iter": 25, "tol": 0, "reg_covar": 1e-3}
    shared |= {"weights_init": [0.2, 0.3, 0.5], "means_init": X[:3]}
    unit = np.tile(np.eye(3), (3, 1, 1))
    precisions = {"full": unit, "tied": unit[0], "diag": np.ones((3, 3)), "spherical": np.ones(3)}[kind]
    ours = GaussianMixture(3, covariances_init=unit, **shared).fit(X)
    peer = mixture.GaussianMixture(3, precisions_init=precisions, **shared).fit(X)
    np.testing.assert_allclose(ours.means_, peer.means_, atol=1e-9)
    np.testing.assert_allclose(ours.covariances_, dense(peer), atol=1e-9)
    np.testing.assert_allclose(ours.predict_proba(X), peer.predict_proba(X), atol=1e-9)
    assert (ours.bic(X), ours.aic(X), ours.score(X)) == pytest.approx((peer.bic(X), peer.aic(X), peer.score(X)))
    assert ours.n_iter_ == 25


def test_kmeans_from_the_same_start_gives_what_scikit_learn_gives(X):
    ours = KMeans(4, means_init=X[:4], tol=0).fit(X)
    peer = cluster.KMeans(4, init=X[:4], n_init=1, tol=0).fit(X)
    np.testing.assert_allclose(ours.cluster_centers_, peer.cluster_centers_, atol=1e-10)
    assert (ours.labels_ == peer.labels_).all()
    assert ours.inertia_ == pytest.approx(peer.inertia_) == -ours.score(X)


def test_kmeans_restarts_match_scikit_learns(X):
    assert KMeans(6).fit(X).inertia_ < 1.01 * cluster.KMeans(6, n_init=10, random_state=0).fit(X).inertia_


@pytest.mark.parametrize("kind", ["full", "diag", "spherical"])
def test_variational_bayes_agrees_with_scikit_learn(X, kind):
    ours = BayesianGaussianMixture(3, covariance_type=kind, tol=1e-12).fit(X)
    options = {"weight_concentration_prior_type": "dirichlet_distribution", "tol": 1e-10, "max_iter": 2000}
    peer = mixture.BayesianGaussianMixture(n_components=3, covariance_type=kind, random_state=0, **options).fit(X)
    order = np.argsort(-peer.weights_)
    np.testing.assert_allclose(ours.weights_, peer.weights_[order], atol=1e-4)
    np.testing.assert_allclose(ours.means_, peer.means_[order], atol=1e-3)
    np.testing.assert_allclose(ours.covariances_, dense(peer)[order], atol=1e-3)


@pytest.mark.parametrize("kind", ["full", "tied"])
def test_variational_bayes_empties_spare_components(X, kind):
    assert (BayesianGaussianMixture(8, covariance_type=kind).fit(X).weights_ > 0.002).sum() == 3


def test_student_finds_the_degrees_of_freedom():
    rng = np.random.default_rng(0)
    heavy = rng.normal(size=(6000, 2)) / np.sqrt(rng.chisquare(3, (6000, 1)) / 3)
    model = StudentMixture(2).fit(np.r_[heavy, rng.normal(15, 1, (3000, 2))])
    assert model.degrees_of_freedom_[0] == pytest.approx(3, abs=0.3)
    assert model.degrees_of_freedom_[1] > 20
    np.testing.assert_allclose(model.covariances_[0], np.eye(2), atol=0.08)


def test_six_answers_identify_two_groups_but_one_coin_toss_does_not():
    rng = np.random.default_rng(0)
    truth = np.array([[0.85, 0.75, 0.7, 0.2, 0.15, 0.1], [0.2, 0.25, 0.3, 0.8, 0.75, 0.7]])
    answers = (rng.random((10_000, 6)) < truth[(rng.random(10_000) > 0.55).astype(int)]).astype(float)
    answers[rng.random(answers.shape) < 0.05] = np.nan
    model = BernoulliMixture(2).fit(answers)
    np.testing.assert_allclose(model.means_, truth, atol=0.03)
    assert model.n_parameters_ == 13
    with pytest.warns(UserWarning, match="identify"):
        BernoulliMixture(2).fit(answers[:, :1])


@pytest.mark.parametrize("kind", [GaussianMixture, StudentMixture])
def test_samples_have_the_mixtures_moments(X, kind):
    model = kind(3).fit(X)
    drawn, labels = model.sample(200_000)
    mean, covariance = model.moments()
    np.testing.assert_allclose(drawn.mean(0), mean, atol=0.03)
    np.testing.assert_allclose(np.cov(drawn.T), covariance, atol=0.08)
    assert matched_accuracy(labels, model.predict(drawn)) > 0.97


def test_a_frames_columns_are_matched_by_name(X):
    frame = pd.DataFrame(X, columns=list("abc")).convert_dtypes()
    frame.loc[0, "a"] = pd.NA
    model = clone(GaussianMixture(2)).set_params(n_components=3).fit(frame)
    assert (model.predict(frame[list("cab")]) == model.predict(frame)).all()
    assert np.isfinite(model.impute(frame)).all()
    with pytest.raises(InputError, match="'b'"):
        model.predict(frame[list("ac")])


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda X: GaussianMixture(5).fit(X[:3]), "at least 5 rows"),
        (lambda X: KMeans(5).fit(X[:3]), "at least 5 rows"),
        (lambda X: GaussianMixture(0).fit(X), "whole number"),
        (lambda X: GaussianMixture().fit(X[:0]), "rows and columns"),
        (lambda X: GaussianMixture().fit(np.r_[X, [[0, np.inf, 0]]]), "infinite"),
        (lambda X: KMeans(2).fit(X * 1e-170), "too close to zero"),
        (lambda X: GaussianMixture().fit([["a", "b"]]), "numbers"),
        (lambda X: GaussianMixture().fit(X * [1, np.nan, 1]), "Column 1 has no values"),
        (lambda X: GaussianMixture().fit(X, sample_weight=-X[:, 0]), "negative"),
        (lambda X: GaussianMixture(covariance_type="round").fit(X), "Unknown covariance"),
        (lambda X: GaussianMixture(covariances_init=np.zeros((1, 3, 3))).fit(X), "positive definite"),
        (lambda X: GaussianMixture().predict(X), "not fitted"),
        (lambda X: GaussianMixture().fit(X).predict(X[:, :2]), "expecting 3"),
        (lambda X: BayesianGaussianMixture(covariance_type="VEV").fit(X), "Bayesian"),
        (lambda X: BernoulliMixture().fit(X), "0, 1"),
        (lambda X: sweep(X, family="poisson"), "Unknown family"),
    ],
)
def test_bad_input_names_its_cause(X, call, cause):
    with pytest.raises(InputError, match=cause):
        call(X)


@pytest.mark.filterwarnings("ignore:The fit is not sound")
@pytest.mark.parametrize("kind", [GaussianMixture, StudentMixture, BayesianGaussianMixture])
@pytest.mark.parametrize("case", ["constant column", "two distinct rows", "as many rows as components", "wild value"])
def test_degenerate_tables_still_give_finite_fits(X, kind, case):
    rows = {
        "constant column": X * [1, 0, 1],
        "two distinct rows": X[:2].repeat(20, axis=0),
        "as many rows as components": X[:3],
        "wild value": np.r_[X, [[1e12, 0, 0]]],
    }[case]
    model = kind(3).fit(rows)
    assert np.isfinite(model.score_samples(rows)).all()
    assert model.weights_.sum() == pytest.approx(1)
