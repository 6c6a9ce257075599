import numpy as np
import pytest

from gmm_core import GaussianMixture, matched_accuracy, sweep
from gmm_core.engine import threads
from gmm_core.engine.chunks import Data
from gmm_core.engine.em import run_em
from gmm_core.engine.guard import Guard
from gmm_core.engine.mixture import Mixture


def groups(seed, n, d=3, k=3, apart=4.0):
    rng = np.random.default_rng(seed)
    group = rng.choice(k, n, p=np.arange(k, 2 * k) / np.arange(k, 2 * k).sum())
    shapes = np.eye(d) + 0.3 * rng.normal(size=(k, d, d))
    return np.einsum("iab,ib->ia", shapes[group], rng.normal(size=(n, d))) + apart * np.eye(k, d)[group], group


@pytest.mark.parametrize("seed", range(3))
def test_a_tight_group_inside_a_broad_one(seed):
    rng = np.random.default_rng(seed)
    X = np.r_[rng.normal(size=(4000, 2)), rng.normal((-0.8, 0.6), 0.08, (160, 2))]
    np.testing.assert_allclose(GaussianMixture(2, random_state=seed).fit(X).means_[1], (-0.8, 0.6), atol=0.05)


@pytest.mark.parametrize("seed", range(3))
def test_long_parallel_groups(seed):
    rng, group = np.random.default_rng(seed), np.arange(600) % 3
    X = np.c_[rng.normal(0, 12, 600), rng.normal(0, 0.25, 600) + 2.5 * group] @ [[2, 1], [-1, 2]]
    assert matched_accuracy(group, GaussianMixture(3, random_state=seed).fit_predict(X)) > 0.99


@pytest.mark.parametrize("seed", range(3))
def test_a_rare_group_in_a_large_table(seed):
    X, _ = groups(seed, 150_000, d=4, k=2)
    X[:60] = np.random.default_rng(seed).normal((0, 0, 8, -8), 1, (60, 4))
    best = sweep(X, range(1, 5), ["full"], random_state=seed).best
    assert best.n_components == 3
    assert best.weights_[2] * len(X) == pytest.approx(60, abs=3)


def test_slow_convergence_is_carried_through():
    rng = np.random.default_rng(0)
    X = np.r_[rng.normal(0, 1, 42_000), rng.normal(1.8, 1, 18_000)]
    default, exhaustive = GaussianMixture(2).fit(X), GaussianMixture(2, tol=1e-14, max_iter=50_000).fit(X)
    assert default.converged_
    np.testing.assert_allclose(default.weights_, exhaustive.weights_, atol=0.005)
    assert sweep(X, range(1, 4), ["full"]).best.n_components == 2


@pytest.mark.parametrize("n", [600, 9000])
def test_units_and_the_order_of_rows_and_columns_change_nothing(n):
    X, _ = groups(1, n)
    rows = np.random.default_rng(0).permutation(n)
    Y = (X * [1e-5, 1, 1e7] + [0, 1e6, 0])[:, [2, 0, 1]]
    first, second = (sweep(Z, range(1, 6), ["full", "diag", "tied"]).best for Z in (X, Y[rows]))
    assert (first.predict(X) == second.predict(Y)).mean() > 0.999


def test_the_number_of_threads_changes_nothing(monkeypatch):
    X, _ = groups(2, 80_000, d=6)
    tables = []
    for count in 1, 4:
        monkeypatch.setattr(threads, "THREADS", count)
        tables.append(sweep(X, range(1, 5), ["VVV", "EVE", "VVI"]).table)
    assert tables[0].equals(tables[1])


def test_a_failure_on_a_thread_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        threads.each(lambda i: threads.each(lambda j: 1 / (i + j - 9), range(6)), range(6))


def test_a_collapsed_fit_is_marked_with_its_column_and_never_wins():
    X, _ = groups(3, 500, d=2, k=2, apart=7)
    X[:100, 1] = -3.0
    result = sweep(X, range(1, 6), ["full"])
    collapsed = result.table[result.table.status == "collapsed"]
    assert collapsed.reason.str.contains("column 1").any()
    assert collapsed.bic.min() < result.best.bic(X)
    assert np.linalg.eigvalsh(result.best.covariances_).min() > 1e-3


def test_unguarded_collapse_the_floor_and_the_restart():
    X = np.r_[np.random.default_rng(0).normal(size=200), 6.0][:, None]
    start = Mixture.of([0.99, 0.01], [[0.0], [6.0]], [[[1.0]], [[0.5]]])
    bare, floored, restarted = (
        run_em(Data(X), start, guard, max_iter=12, tol=0) for guard in (Guard(), Guard(floor=0.01), Guard(restart=True))
    )
    assert bare.status == floored.status != "ok"
    assert bare.broke and np.isfinite(bare.log_likelihood)
    assert floored.mixture.variances.min() == pytest.approx(0.01)
    assert restarted.restarts and restarted.mixture.weights.min() > 0.02


def test_the_guard_leaves_a_healthy_fit_alone():
    X = np.r_[groups(4, 300, k=1)[0], groups(5, 200, k=1)[0] * 0.01 + 50]
    model = GaussianMixture(2).fit(X)
    np.testing.assert_allclose(model.covariances_[1], np.cov(X[300:].T, bias=True), rtol=1e-7)


def test_more_columns_than_rows_gives_a_simple_structure():
    rng, group = np.random.default_rng(0), np.arange(30) % 2
    X = rng.normal(size=(30, 80)) + 2 * group[:, None]
    result = sweep(X, range(1, 4))
    assert result.best.covariance_type.endswith("I")
    assert matched_accuracy(group, result.best.predict(X)) == 1
    assert set(result.table.query("covariance_type == 'VVV'").status) == {"not tried"}


def test_far_groups_are_recommended_with_more_columns_than_rows():
    rng, group = np.random.default_rng(0), np.arange(30) % 2
    X = rng.normal(size=(30, 80)) + 2 * group[:, None]
    assert matched_accuracy(group, sweep(X, range(1, 4)).recommended.predict(X)) == 1


def test_a_candidate_that_was_stopped_early_is_close_to_its_settled_figure():
    X, _ = groups(6, 250_000, d=6)
    table = sweep(X, range(1, 5), ["full", "tied"]).table.set_index(["n_components", "covariance_type"])
    settled = GaussianMixture(3, covariance_type="tied").fit(X).bic(X)
    assert "from a sample" in table.reason[3, "tied"]
    assert abs(table.bic[3, "tied"] - settled) < 0.05 * (settled - table.bic.min())
