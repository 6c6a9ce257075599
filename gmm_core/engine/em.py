"""Running EM from a start."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from gmm_core.engine.chunks import Data
from gmm_core.engine.guard import Fault, Guard, find_fault
from gmm_core.engine.kernels import loop
from gmm_core.engine.kernels.layout import LIKELIHOOD, MEAN
from gmm_core.engine.kernels.update import find_terms
from gmm_core.engine.mixture import NO_BLOCKS, Mixture, statistics
from gmm_core.engine.moves import restarted
from gmm_core.engine.priors import default_prior
from gmm_core.engine.structures import FAMILIES, fewest_rows
from gmm_core.errors import InputError
from gmm_core.progress import Progress, silent

TOL, MAX_ITER = 1e-8, 2000
RESTARTS = 3


@dataclass(frozen=True, eq=False)
class Fit:
    """Where a run ended. Lower criteria are better."""

    mixture: Mixture
    log_likelihood: float
    trace: np.ndarray  # the objective at the start and after each step: the log-likelihood, or its Bayesian bound
    converged: bool
    weight: float  # of all the rows
    doubt: float  # minus the sum of each row's largest log responsibility
    guard: Guard
    broke: bool = False  # whether the run was ended by a collapse
    estimated: bool = False  # whether the log-likelihood was scaled up from a sample
    restarts: tuple[int, ...] = ()  # the steps at which a component started afresh

    @cached_property
    def fault(self) -> Fault | None:
        rows = self.guard.rows or self.weight
        fault = find_fault(self.mixture, self.guard, rows)
        if fault is None and self.broke:
            k = int(self.mixture.weights.argmin())
            return Fault("collapsed", k, self.mixture.weights[k] * rows)
        return fault

    @property
    def status(self) -> str:
        return "ok" if self.fault is None else self.fault.status

    @property
    def n_iter(self) -> int:
        return len(self.trace) - 1

    @property
    def bic(self) -> float:
        return self.mixture.n_parameters * math.log(self.weight) - 2 * self.log_likelihood

    @property
    def aic(self) -> float:
        return 2 * self.mixture.n_parameters - 2 * self.log_likelihood

    @property
    def icl(self) -> float:
        return self.bic + 2 * self.doubt

    def largest_first(self) -> "Fit":
        return replace(self, mixture=self.mixture.largest_first())


def run_em(
    data: Data,
    start: Mixture,
    guard: Guard,
    *,
    max_iter: int = MAX_ITER,
    tol: float = TOL,
    patience: int = 2,
    give_up: bool = False,
    prior: np.ndarray | None = None,
    progress: Progress = silent,
) -> Fit:
    """Run until `patience` cycles in a row gain less than `tol` a row; with tol=0, exactly max_iter plain steps.

    With `give_up`, the run ends as soon as a component collapses. A Bayesian mixture takes a `prior`, by default one
    made from the start's overall mean and covariance.
    """
    if start.family == "bayesian":
        prior = default_prior(start, guard) if prior is None else prior
        max_iter += 1  # the bound exists only once a first step has made a posterior
    run = partial(_run, data, guard=guard, tol=tol, patience=patience, prior=prior, progress=progress)
    traces: list[np.ndarray] = []
    for left in range(RESTARTS if guard.restart and not give_up and start.k > 1 else 0, -1, -1):
        fit = run(start, max_iter=max_iter, give_up=give_up or left > 0)
        traces.append(fit.trace)
        max_iter -= len(fit.trace)
        if not left or max_iter < 0 or not fit.broke or fit.fault is None:
            break
        start = restarted(fit.mixture, fit.fault.component)
    if len(traces) > 1:
        fit = replace(
            fit, trace=np.concatenate(traces), restarts=tuple(np.cumsum([len(t) for t in traces[:-1]]).tolist())
        )
    if start.family == "bayesian":
        fit = replace(fit, log_likelihood=fit.mixture.statistics(data)[0, LIKELIHOOD], trace=fit.trace[1:])
    return fit


def _run(
    data: Data,
    start: Mixture,
    *,
    guard: Guard,
    max_iter: int,
    tol: float,
    patience: int,
    give_up: bool,
    prior: np.ndarray | None,
    progress: Progress,
) -> Fit:
    k, d, width = start.k, start.d, start.width
    tables, limits = np.empty((loop.TABLES, *start.table.shape)), np.empty((2, d))
    tables[loop.PARAMETERS] = start.table
    limits[0] = guard.floor
    limits[1] = guard.ridge + 1e-6 * guard.floor  # keeps determinants, which some structures divide by, above zero
    if find_terms(tables[loop.PARAMETERS], width, limits[0], tables[loop.TERMS], np.empty((width + 1, d))) < 0:
        raise InputError("A starting covariance matrix is not positive definite.")

    rows = guard.rows or data.weights.sum()
    watch = give_up and k > 1 and prior is None
    floored = k * np.count_nonzero(guard.exempt(start.structure)) if watch else k * d
    least_share = fewest_rows(start.structure, d) / rows if watch else 0.0
    code = map("IEV".index, start.structure if width > 1 else start.structure[:2] + "I")
    settings = (width, FAMILIES.index(start.family), *code, max_iter, patience, floored)
    counters = (0, loop.RUNNING, -1, loop.ARRIVED, 0)
    reals = (tol, least_share, 4.0, -math.inf, -math.inf, 0.0 if prior is None else math.inf, 0.0, 0.0)
    run = np.array(settings + counters + reals, loop.RUN)[()]
    borders = np.cumsum((MEAN + d + d * width, *start.levels))
    trace = np.empty(max_iter + 1)
    state = (run, tables, _axes(start), limits, borders, np.empty(0) if prior is None else prior, trace)

    if len(data.chunks()) == 1:
        loop.iterate(data.blocks, data.tags, *state)
    while run["outcome"] == loop.RUNNING:
        progress(1 - 0.9 ** (run["steps"] + 1), f"Fitting all rows, step {run['steps'] + 2}")
        tables[loop.STATS] = statistics(tables[loop.TERMS], width, start.family == "student", data)
        loop.iterate(NO_BLOCKS, NO_BLOCKS, *state)
    outcome = run["outcome"]
    return Fit(
        start.with_table(tables[loop.KEPT].copy()),
        float(run["objective"]),
        trace[: run["steps"] + 1].copy(),
        bool(outcome == loop.CONVERGED),
        float(run["rows"]),
        float(run["doubt"]),
        guard,
        broke=bool(outcome >= loop.STARVED),
    )


def _axes(start: Mixture) -> np.ndarray:
    """The axes that the structure's rotations begin from, twice."""
    orientation = start.structure[2]
    if start.width == 1 or orientation == "I" or start.structure in ("EEE", "VVV"):
        return np.empty((2, start.k, 0))
    spreads = start.spreads
    if orientation == "E":
        spreads = (start.weights[:, None, None] * spreads).sum(0, keepdims=True)
    axes = np.empty((2, start.k, start.d**2))
    axes[:] = np.linalg.eigh(spreads)[1].transpose(0, 2, 1).reshape(len(spreads), -1)
    return axes
