"""Small generated examples on which the engine is run one EM step at a time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from gmm_core.data.examples import apples, elongated
from gmm_core.engine.chunks import Data
from gmm_core.engine.em import run_em
from gmm_core.engine.guard import Guard, default_guard
from gmm_core.engine.mixture import Mixture
from gmm_core.segments.agreement import matched_accuracy

COINS = ((0.65, 0.35), ((0.82,), (0.28,)))
ANSWERS = ((0.55, 0.45), ((0.85, 0.75, 0.70, 0.20, 0.15, 0.10), (0.20, 0.25, 0.30, 0.80, 0.75, 0.70)))


@dataclass(frozen=True)
class Run:
    """An EM run on `values` (n, d): the mixture and its log-likelihood at the start, then after each step."""

    values: np.ndarray
    mixtures: tuple[Mixture, ...]
    trace: np.ndarray

    def memberships(self, step: int) -> np.ndarray:
        """Each row's probabilities (n, K) under the mixture that `step` steps give."""
        return self.mixtures[step].score(Data(self.values)).responsibilities


def normals(shares: Sequence[float], means: ArrayLike, deviations: ArrayLike) -> Mixture:
    """Uncorrelated normal components, from one mean and standard deviation, or one row of them, for each."""
    k = len(shares)
    variances = np.asarray(deviations, float).reshape(k, -1) ** 2
    covariances = variances[:, :, None] * np.eye(variances.shape[1])
    return Mixture.of(np.asarray(shares, float), np.asarray(means, float).reshape(k, -1), covariances)


def step_through(values: np.ndarray, start: Mixture, steps: int, guard: Guard | None = None) -> Run:
    """Take plain EM steps from `start` and keep each. The run ends early if a component collapses."""
    data = Data(values)
    guard = guard or default_guard(data)
    fits = [run_em(data, start, guard, max_iter=steps, tol=0)]
    fits[:0] = [run_em(data, start, guard, max_iter=step, tol=0) for step in range(fits[0].n_iter)]
    return Run(values, tuple(fit.mixture for fit in fits), np.array([fit.log_likelihood for fit in fits]))


def draw(truth: Mixture, n: int, seed: int) -> np.ndarray:
    """`n` rows (n, d) from a mixture of uncorrelated normals, in exactly its shares."""
    rng = np.random.default_rng(seed)
    group = np.repeat(np.arange(truth.k), np.rint(n * truth.weights).astype(int))
    return rng.normal(truth.means[group], deviations(truth)[group])


def deviations(mixture: Mixture) -> np.ndarray:
    """The components' standard deviations (K, d)."""
    return np.sqrt(mixture.variances)


SIMULATOR = normals((0.4, 0.6), (0, 4), (1.0, 1.5))
APPLES = normals((0.6, 0.4), (250, 320), (20, 25))
DIAGONAL = normals((0.5, 0.5), ((-1.8, -1.2), (2.2, 1.8)), ((0.55, 0.45), (0.6, 0.5)))


def simulator_run(first: float, second: float, steps: int = 30, seed: int = 0) -> Run:
    """EM on 200 draws from `SIMULATOR`, from two starting means."""
    return step_through(draw(SIMULATOR, 200, seed), normals((0.5, 0.5), (first, second), (1.5, 1.5)), steps)


def apples_run() -> Run:
    """Fifty steps on the apples, from a start that is bad on purpose."""
    return step_through(apples()[0].reshape(-1, 1), normals((0.5, 0.5), (200, 400), (50, 50)), 50)


def diagonal_run() -> Run:
    """EM on two round groups, from a start between them."""
    start = normals((0.5, 0.5), ((-1.5, 1.5), (1.5, -0.5)), np.ones((2, 2)))
    return step_through(draw(DIAGONAL, 300, 0), start, 8)


def elongated_run() -> Run:
    """EM on three long groups, from round starts."""
    start = normals((1 / 3,) * 3, ((1, -0.5), (-1, 3), (4, -5)), np.full((3, 2), 1.5))
    return step_through(elongated()[0], start, 8)


def chances(mixture: Mixture, point: Sequence[float]) -> np.ndarray:
    """The probability (K,) that each component gave one point."""
    return mixture.score(Data(np.array([point], float))).responsibilities[0]


@dataclass(frozen=True)
class Ending:
    """Where EM ended from one start, and the share of rows that it put in their true group."""

    mixture: Mixture
    trace: np.ndarray
    memberships: np.ndarray
    accuracy: float


def many_starts(count: int = 12) -> tuple[np.ndarray, list[Ending]]:
    """The elongated groups, and EM's endings from `count` starts on random rows, the best first."""
    values, truth = elongated()
    data, rng, endings = Data(values), np.random.default_rng(0), []
    for _ in range(count):
        start = normals((1 / 3,) * 3, rng.choice(values, 3, replace=False), np.tile(values.std(axis=0), (3, 1)))
        fit = run_em(data, start, default_guard(data), max_iter=80, tol=0)
        shares = fit.mixture.score(data).responsibilities
        endings.append(Ending(fit.mixture, fit.trace, shares, matched_accuracy(truth, shares.argmax(axis=1))))
    return values, sorted(endings, key=lambda ending: -ending.trace[-1])


@dataclass(frozen=True)
class YesNoFit:
    """Two groups' shares (2,) and chances of a yes (2, questions), the likelier to say yes at first leading."""

    shares: np.ndarray
    chances: np.ndarray
    log_likelihood: float


def yes_no_fits(shares: Sequence[float], chances: Sequence, rows: int = 2000, starts: int = 5) -> list[YesNoFit]:
    """EM's endings from several random starts, on yes/no answers drawn from two groups."""
    rng, truth = np.random.default_rng(0), np.asarray(chances)
    questions = truth.shape[1]
    codes = (rng.random((rows, questions)) < truth[rng.choice(2, rows, p=shares)]).astype(np.int32)
    data, fits = Data(np.empty((rows, 0)), codes, (2,) * questions), []
    for _ in range(starts):
        share, yes = rng.uniform(0.2, 0.8), rng.uniform(0.1, 0.9, truth.shape)
        both = np.stack([1 - yes, yes], axis=2).reshape(2, -1)
        weights = np.array([share, 1 - share])
        start = Mixture.of(weights, np.empty((2, 0)), np.empty((2, 0, 1)), probabilities=both, levels=data.levels)
        fit = run_em(data, start, default_guard(data), max_iter=300, tol=0)
        order = np.argsort(-fit.mixture.probabilities[:, 1])
        fits.append(YesNoFit(fit.mixture.weights[order], fit.mixture.probabilities[order, 1::2], fit.log_likelihood))
    return fits


def overall(shares: ArrayLike, chances: ArrayLike) -> float:
    """The rate of yes over both groups and all questions."""
    return float(np.mean(np.asarray(shares) @ np.asarray(chances)))
