"""One contract for every family and structure."""

import numpy as np
import pytest
from scipy.linalg import null_space
from scipy.special import logsumexp
from scipy.stats import multivariate_normal, multivariate_t

from gmm_core.engine.chunks import Data
from gmm_core.engine.em import run_em
from gmm_core.engine.factors import leading_factors
from gmm_core.engine.guard import Guard
from gmm_core.engine.search.starts import Starts
from gmm_core.engine.structures import FAMILIES, structures_of

LEVELS = (2, 4)
MODELS = [(family, code) for family in FAMILIES for code in structures_of(family)]


@pytest.fixture(params=["complete", "mixed with gaps"], scope="module")
def data(request):
    rng = np.random.default_rng(0)
    group = rng.integers(0, 3, 400)
    shapes = rng.normal(size=(3, 4, 4)) * 0.4 + np.eye(4)
    values = np.einsum("iab,ib->ia", shapes[group], rng.standard_t(6, (400, 4))) + 3 * np.eye(4)[group]
    if request.param == "complete":
        return Data(values)
    codes = np.c_[rng.random(400) < 0.2 + 0.3 * group, rng.binomial(3, 0.2 + 0.3 * group)].astype(np.int32)
    values[rng.random(values.shape) < 0.15] = np.nan
    codes[rng.random(codes.shape) < 0.1] = -1
    return Data(values, codes, LEVELS)


@pytest.fixture(params=MODELS, ids="-".join)
def start(request, data):
    family, code = request.param
    return Starts(data, family).clustered(3, code, np.random.default_rng(1))


@pytest.mark.parametrize("tol", [0, 1e-9], ids=["plain", "with leaps"])
def test_the_objective_never_falls(data, start, tol):
    trace = run_em(data, start, Guard(), max_iter=60, tol=tol).trace[1:]
    assert np.diff(trace).min() > -1e-8
    assert trace[-1] > trace[0]


def test_parts_give_the_same_fit_as_the_whole(data, start, monkeypatch):
    whole = run_em(data, start, Guard(), max_iter=8, tol=1e-9)
    monkeypatch.setattr(Data, "chunks", lambda self: [slice(0, 1), slice(1, 3), slice(3, len(self.blocks))])
    parts = run_em(data, start, Guard(), max_iter=8, tol=1e-9)
    np.testing.assert_allclose(parts.mixture.table, whole.mixture.table, rtol=1e-6, atol=1e-8)
    assert parts.icl == pytest.approx(whole.icl)


def test_a_weight_of_two_is_the_row_twice(data, start):
    counts = np.random.default_rng(2).integers(0, 3, data.n)
    weighted = run_em(data.reweighted(counts), start, Guard(), max_iter=8, tol=0)
    repeated = run_em(data.take(np.arange(data.n).repeat(counts)), start, Guard(), max_iter=8, tol=0)
    np.testing.assert_allclose(weighted.mixture.table, repeated.mixture.table, rtol=1e-7, atol=1e-9)
    assert weighted.bic == pytest.approx(repeated.bic)


def plain_joint(mixture, values, codes):
    seen, joint = ~np.isnan(values), np.log(mixture.weights)
    for k in range(mixture.k):
        mean, spread = mixture.means[k, seen], mixture.covariances[k][np.ix_(seen, seen)]
        if seen.any() and mixture.dof is not None:
            joint[k] += multivariate_t(mean, spread, mixture.dof[k]).logpdf(values[seen])
        elif seen.any():
            joint[k] += multivariate_normal(mean, spread).logpdf(values[seen])
        for j, code in enumerate(codes):
            joint[k] += np.log(mixture.probabilities[k, sum(LEVELS[:j]) + code]) if code >= 0 else 0
    return joint


def test_densities_and_filled_gaps_follow_the_plain_formulas(data, start):
    fit = run_em(data, start, Guard(), max_iter=5, tol=0)
    mixture = fit.mixture
    (density, shares), filled = mixture.score(data), mixture.filled(data)
    assert density.sum() == pytest.approx(fit.log_likelihood)
    for i in range(0, data.n, 23):
        x, joint = data.values[i], plain_joint(mixture, data.values[i], data.codes[i])
        assert density[i] == pytest.approx(logsumexp(joint), abs=1e-10)
        np.testing.assert_allclose(shares[i], np.exp(joint - logsumexp(joint)), atol=1e-11)
        seen = ~np.isnan(x)
        means = [
            m + S[:, seen] @ np.linalg.solve(S[np.ix_(seen, seen)], x[seen] - m[seen])
            for m, S in zip(mixture.means, mixture.covariances, strict=True)
        ]
        np.testing.assert_allclose(filled[i], shares[i] @ means, atol=1e-9)


@pytest.mark.parametrize("code", ["EEE", "VVV"])
def test_a_mixture_of_factors_is_a_plain_mixture_of_all_the_columns(data, code):
    factors = leading_factors(data.values, 2)
    scores = factors.scores(data)
    own = run_em(scores, Starts(scores, "gaussian").clustered(3, code, np.random.default_rng(1)), Guard()).mixture
    lifted = factors.lifted(own)
    density, inner = lifted.log_density(data), own.log_density(scores)
    outside = null_space(factors.axes.T)
    for i in range(0, data.n, 23):
        x = data.values[i]
        assert density[i] == pytest.approx(logsumexp(plain_joint(lifted, x, data.codes[i])), abs=1e-9)
        if not np.isnan(x).any():
            noise = multivariate_normal(np.zeros(2), factors.noise).logpdf(
                (x - factors.centre) / factors.scale @ outside
            )
            assert density[i] == pytest.approx(inner[i] + noise - np.log(factors.scale).sum(), abs=1e-9)


def test_the_constraint_holds_and_no_stricter_one(data, start):
    S = run_em(data, start, Guard(), max_iter=20).mixture.covariances
    volumes = np.linalg.det(S) ** 0.25
    shapes = np.linalg.eigvalsh(S / volumes[:, None, None])
    upright = np.allclose(S, S * np.eye(4))
    if upright:
        shapes = S.diagonal(0, 1, 2) / volumes[:, None]
    volume = "E" if np.allclose(volumes, volumes[0]) else "V"
    shape = "I" if np.allclose(shapes, 1) else "E" if np.allclose(shapes, shapes[0]) else "V"
    orientation = "I" if upright else "E" if np.allclose(S[0] @ S, S @ S[0]) else "V"
    assert volume + shape + orientation == start.structure


@pytest.mark.parametrize("family", ["gaussian", "student"])
def test_the_fit_is_a_local_maximum(data, family):
    start = Starts(data, family).clustered(3, "VVV", np.random.default_rng(1))
    fit, rng = run_em(data, start, Guard(), tol=1e-13, max_iter=20_000), np.random.default_rng(3)
    for _ in range(10):
        step = rng.normal(size=(3, 4, 5)) * 1e-4
        for sign in -1, 1:
            near = fit.mixture.with_table(fit.mixture.table.copy())
            near.means[:] += sign * step[..., 0]
            near.spreads[:] += sign * (step[..., 1:] + step[..., 1:].transpose(0, 2, 1))
            assert near.log_density(data).sum() < fit.log_likelihood
