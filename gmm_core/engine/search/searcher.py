"""Looking for the best optimum: starts of several kinds race on a sample, and the winner goes on with all rows."""

import copy
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gmm_core.engine import moves
from gmm_core.engine.chunks import Data
from gmm_core.engine.em import MAX_ITER, TOL, Fit, run_em
from gmm_core.engine.guard import Guard, guard_for
from gmm_core.engine.mixture import Mixture
from gmm_core.engine.priors import make_prior
from gmm_core.engine.sampling import canonical_order, summarise, thin
from gmm_core.engine.search.starts import Starts
from gmm_core.engine.structures import is_diagonal
from gmm_core.engine.threads import each
from gmm_core.errors import InputError

RACE_ROWS, MIDDLE_ROWS = 4096, 32_768
HEAT, FINAL = 6, 15  # steps in a race's first and second round
LLOYD_STEPS = (4, 4, 0, 0, 20, 20, 0, 20)  # of the starts in turn: settled ones win among touching groups
RACE_TOL = 2e-5
PACE = 0.005  # a run stops when a cycle gains less than this share of the BIC that it is behind
THREAD_WORK = 1e6  # rows x cost x components, below which handing runs to other threads costs more than it saves


def merit(fit: Fit) -> tuple[bool, float]:
    """Sorts fits of one model from worst to best. Any sound fit beats every faulty one."""
    return fit.fault is None or fit.mixture.family == "bayesian", fit.trace[-1]


class Searcher:
    """The samples, guard and starts for one set of rows, shared by every model that is fitted to them."""

    def __init__(
        self,
        data: Data,
        family: str = "gaussian",
        seed: int | None = 0,
        guard: Guard | None = None,
        tol: float = RACE_TOL,
        concentration: float | None = None,
    ) -> None:
        self.data, self.family, self.concentration = data, family, concentration
        self.tol = tol  # of a race
        self.seed = np.random.SeedSequence(seed).entropy
        order = canonical_order(data)
        self.rows = int(np.count_nonzero(data.weights))
        self.sample = thin(data, order, RACE_ROWS)
        self.summary = summarise(self.sample)
        self.guard = guard_for(self.summary, self.rows)
        if guard is not None:
            self.guard = replace(self.guard, floor=guard.floor, ridge=guard.ridge, restart=guard.restart)
        self.starts = Starts(self.sample, family, self.summary)
        self.larger: list[Data] = []  # what a fit goes on with after the sample
        if len(order) > RACE_ROWS:
            interest = self._interest(order)
            self.sample = thin(data, order, RACE_ROWS, interest)
            self.starts = Starts(self.sample, family)
            if self.rows > 2 * MIDDLE_ROWS:
                self.larger.append(thin(data, order, MIDDLE_ROWS, np.sqrt(interest)))
        if self.rows > min(RACE_ROWS, len(order)):
            self.larger.append(data)

    def of(self, family: str) -> "Searcher":
        """A searcher for another family, which shares the work that was done on the rows."""
        other = copy.copy(self)
        other.family, other.starts = family, copy.copy(self.starts)
        other.starts.family = family
        return other

    def rng(self, *purpose: int) -> np.random.Generator:
        """A stream of its own for each purpose, so that the order in which threads run changes nothing."""
        return np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=purpose))

    def _interest(self, order: np.ndarray) -> np.ndarray:
        """More for rows that a rough fit finds unlikely, so that a rare group survives the sampling."""
        start = self.starts.clustered(4, "VVV" if self.data.d <= 30 else "VVI", np.random.default_rng(0))
        guard = Guard(ridge=1e-3 * self.summary.scale**2)
        rough = run_em(self.sample, replace(start, family="gaussian"), guard, max_iter=HEAT, tol=0).mixture
        density = rough.with_table(rough.table[rough.weights > 0.03]).log_density(self.data)[order]
        tails = np.array([0.001, 0.003, 0.01, 0.03])
        borders = np.quantile(density[:: 1 + len(order) // 50_000], tails)
        interest, unlikely = np.ones(len(order)), np.flatnonzero(density < borders[-1])
        boosts = np.minimum(0.07 / tails, len(order) / RACE_ROWS)
        interest[unlikely] = boosts[np.searchsorted(borders, density[unlikely])]
        return interest

    def prior(self, like: Mixture) -> np.ndarray | None:
        if like.family != "bayesian":
            return None
        scale = self.summary.scale
        covariance = (self.summary.correlation + 1e-9 * np.eye(like.d)) * np.outer(scale, scale)
        return make_prior(like, self.summary.centre, covariance, self.concentration)

    def run(
        self, start: Mixture, rows: Data | None = None, max_iter: int = MAX_ITER, tol: float = RACE_TOL, **options: Any
    ) -> Fit:
        """One run, by default a quick one on the sample that ends at the first collapse."""
        options = {"patience": 1, "give_up": True, "prior": self.prior(start), **options}
        rows = rows or self.sample
        fit = run_em(rows, start, self.guard, max_iter=max_iter, tol=tol, **options)
        if rows is self.data or not self.larger:
            return fit
        # Each parameter fits half a unit of a sample's noise, and its weights scale that up with the rest.
        stands_for = np.einsum("i,i", rows.weights, rows.weights) / fit.weight * (1 - rows.n / self.rows)
        return replace(fit, log_likelihood=fit.log_likelihood - 0.5 * start.n_parameters * float(stands_for))

    def race(
        self, starts: Sequence[Mixture], rows: Data | None = None, holder: Fit | None = None, rival: float = math.inf
    ) -> Fit:
        """The best of the starts and the holder: all take a few steps, the leaders more, and the first converges.

        A fit that is far behind `rival`, the BIC of some other model, is not worth as many steps.
        """
        rows = rows or self.sample
        threaded = rows.n * rows.cost * starts[0].k > THREAD_WORK

        def onward(fit: Fit, steps: int) -> Fit:
            tol = max(self.tol, PACE * (fit.bic - rival) / fit.weight)
            return fit if fit.converged or fit.broke else _joined(fit, self.run(fit.mixture, rows, steps, tol))

        def rank(fits: list[Fit]) -> list[Fit]:
            return sorted(fits, key=lambda fit: (fit.broke, -fit.trace[-1]))

        field = rank(each(lambda start: self.run(start, rows, HEAT), starts, threaded))
        if len(field) > 3:
            leaders = max(len(field) // 3, 2)
            field = rank(each(lambda fit: onward(fit, FINAL), field[:leaders], threaded)) + field[leaders:]
        best = holder
        for fit in field:
            pace = fit.trace[-1] - fit.trace[-min(4, len(fit.trace))]
            if best is not None and merit(best) > (True, fit.trace[-1] + 10 * pace):
                break
            fit = onward(fit, MAX_ITER)
            best = fit if best is None or merit(fit) > merit(best) else best
            if merit(fit)[0]:
                break
        assert best is not None
        return best

    def improved(self, best: Fit, rng: np.random.Generator, rounds: int) -> Fit:
        """Shake a fit until that gains nothing."""
        for _ in range(rounds if best.mixture.k > 1 else 0):
            before, best = best, self.race(self.shaken(best.mixture, rng), holder=best)
            if merit(best) <= (merit(before)[0], before.trace[-1] + 5e-4 * best.weight):
                break
        return best

    def fresh(self, k: int, structure: str, rng: np.random.Generator, count: int) -> list[Mixture]:
        """Starts from k-means++: on scaled rows, on whitened rows, and with too many groups that are then joined."""
        starts = []
        for i in range(count if k > 1 else 1):
            if i % 4 == 2 and self.rows >= 4 * k * (self.data.d + 2):
                many = self.starts.clustered(2 * k + i // 4, structure, rng, whitened=i % 8 == 6)
                starts.append(moves.merged(self.run(many, max_iter=HEAT, give_up=False).mixture, k))
            else:
                starts.append(self.starts.clustered(k, structure, rng, whitened=i % 2 == 1, steps=LLOYD_STEPS[i % 8]))
        return starts

    def grown(self, mixture: Mixture, rng: np.random.Generator, splits: int, thorough: bool) -> list[Mixture]:
        """Starts with one more component: the largest split the long and the short way, and more if thorough."""
        axes = moves.principal_axes(mixture, self.summary.scale)
        chosen = np.argsort(-mixture.weights * rng.uniform(0.5, 1.0, mixture.k))[:splits]
        ways = axes[: 2 if thorough and mixture.d > 1 else 1]
        starts = [moves.split(mixture, np.array([k]), axis[[k]], rng) for k in chosen for axis in ways]
        if thorough and mixture.d:
            starts.append(self.starts.on_strays(mixture, rng))
            if mixture.structure[0] == "V":
                starts += [moves.with_core(mixture, chosen[0]), self.starts.on_a_crowd(mixture, rng)]
        return starts

    def shaken(self, mixture: Mixture, rng: np.random.Generator) -> list[Mixture]:
        """Starts near an optimum: split every component and join the best pairs, or join one pair and grow again."""
        starts = self.grown(moves.merged(mixture, mixture.k - 1), rng, 2, True)
        axes = moves.principal_axes(mixture, self.summary.scale)[: 1 if is_diagonal(mixture.structure) else 2]
        for axis in axes if self.rows >= 4 * mixture.k * (mixture.d + 2) else ():
            doubled = self.run(
                moves.split(mixture, np.arange(mixture.k), axis, rng), max_iter=HEAT, give_up=False
            ).mixture
            starts.append(moves.merged(doubled, mixture.k))
            starts += moves.traded(mixture, doubled)
        return starts

    def _best_on_sample(self, k: int, structure: str, n_init: int) -> Fit:
        if k > self.rows:
            raise InputError(f"{k} components need at least {k} rows, but the data has {self.rows}.")
        rng = self.rng(k)
        best = self.race(self.fresh(k, structure, rng, n_init))
        if self.family == "bayesian":
            return self._pruned(best)
        return self.improved(best, rng, 2 + k if n_init > 1 else 0)

    def _pruned(self, best: Fit) -> Fit:
        """Empty components of a Bayesian fit for as long as that raises its bound; steps alone can take very long."""
        while (live := best.mixture.weights * self.rows >= 1.0).sum() > 1:
            table = best.mixture.table
            fewer = moves.merged(best.mixture.with_table(table[live]), live.sum() - 1)
            start = moves.with_components(fewer, np.zeros(len(table) - fewer.k, int), fewer.means[:1], 1.0, 1e-12)
            fit = self.run(start)
            if fit.trace[-1] <= best.trace[-1] or (fit.mixture.weights * self.rows >= 1.0).sum() >= live.sum():
                break
            best = fit
        return best

    def best_fit(self, k: int, structure: str, n_init: int = 8, max_iter: int = MAX_ITER, tol: float = TOL) -> Fit:
        """The best fit of one model on all rows, largest component first."""
        return self._settled(self._best_on_sample(k, structure, n_init), max_iter, tol).largest_first()

    def _settled(self, fit: Fit, max_iter: int, tol: float) -> Fit:
        """Carry a fit on the sample through to convergence on all rows."""
        for rows in self.larger[:-1]:
            fit = self.run(fit.mixture, rows, tol=1e-6, give_up=False)
        last = self.run(fit.mixture, self.data if self.larger else None, max_iter, tol, patience=2, give_up=False)
        return last if self.larger or fit.broke or fit.n_iter + last.n_iter > max_iter else _joined(fit, last)


def _joined(first: Fit, then: Fit) -> Fit:
    """The later fit, with a trace that goes back to the start of the first."""
    restarts = tuple(first.n_iter + step for step in then.restarts)
    return replace(then, trace=np.concatenate([first.trace[:-1], then.trace]), restarts=restarts)
