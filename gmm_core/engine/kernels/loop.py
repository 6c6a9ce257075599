"""The EM loop as a state machine: hand it the statistics for its terms, and it moves to the next terms or stops.

Every third step leaps along the path of the last two (SQUAREM: Varadhan and Roland 2008). The leap is made in the
moments, so that the M-step after it keeps the structure. It is undone if the objective is still lower a step later.
"""

import math

import numpy as np

from gmm_core.engine.jit import inner, kernel
from gmm_core.engine.kernels.algebra import zeros
from gmm_core.engine.kernels.collect import collect
from gmm_core.engine.kernels.layout import BAYESIAN, DOF, DOUBT, LIKELIHOOD, MEAN, SHARE, STUDENT
from gmm_core.engine.kernels.prior import add_prior, expected_terms
from gmm_core.engine.kernels.shapes import constrain
from gmm_core.engine.kernels.update import EMPTY, find_moments, find_terms, normalise

# The tables of a run. KEPT holds the last parameters that were accepted; three moments in a row lie from PATH on.
PARAMETERS, TERMS, STATS, KEPT, LEAP, PATH = range(6)
TABLES = PATH + 3
RUNNING, CONVERGED, OUT_OF_STEPS, STARVED, COLLAPSED = range(5)
ARRIVED, BASE, MIDDLE, LEAPT, MENDED = range(5)  # where the parameters stand in a cycle

_WHOLE = "width family volume shape orientation max_iter patience floored raised outcome steps phase calm"
_REAL = "tol least_share reach objective cycle_start penalty doubt rows"
RUN = np.dtype([(name, np.int64) for name in _WHOLE.split()] + [(name, np.float64) for name in _REAL.split()])
"""Settings and counters. A run stops at a share below `least_share`, or with more than `floored` variances raised."""


@kernel
def iterate(
    rows: np.ndarray,
    tags: np.ndarray,
    run: np.record,
    tables: np.ndarray,
    axes: np.ndarray,
    guard: np.ndarray,
    borders: np.ndarray,
    prior: np.ndarray,
    trace: np.ndarray,
) -> None:
    """Step until the run stops. Without rows, take one step from the statistics that the caller has added up.

    axes is (2, K, d x d), now and before the leap. guard is (2, d): the floor and what is added to each variance.
    borders gives where each category's levels start in a line.
    """
    components, d, width = tables.shape[1], guard.shape[1], run.width
    code, student = (run.volume, run.shape, run.orientation), run.family == STUDENT
    parameters, terms, stats = tables[PARAMETERS], tables[TERMS], tables[STATS]
    work, small, nothing = zeros(4, components, d * width), zeros(1, width + 1, d)[0], zeros(0, 0, 0)
    no_floor = zeros(1, 1, d)[0, 0]
    while run.outcome == RUNNING:
        if rows.shape[0]:
            for k in range(components):
                for j in range(stats.shape[1]):
                    stats[k, j] = 0.0
            collect(rows, tags, borders, terms, d, width, student, stats, nothing)

        objective, source = stats[0, LIKELIHOOD] - run.penalty, PATH + 2
        fell = run.phase >= LEAPT and not objective >= run.objective
        undo = fell and (run.phase == MENDED or not math.isfinite(objective))
        if fell and not undo:  # a leap along a curved ridge lands beside it, and one step climbs back
            run.phase, source = MENDED, LEAP
            find_moments(stats, parameters, d, width, student, tables[LEAP])
        elif not undo:
            if run.phase == MENDED:
                run.phase = BASE
                _copy(tables[LEAP], tables[PATH])
            _accept(run, tables, objective, trace)
            if run.outcome != RUNNING:
                return
            source = PATH + (run.phase if run.phase != LEAPT else ARRIVED)
            find_moments(stats, parameters, d, width, student, tables[source])
            run.phase = MIDDLE if run.phase == BASE else LEAPT if run.phase == MIDDLE else BASE
            if run.phase == LEAPT:
                _copy(axes[0], axes[1])
                if run.tol > 0.0 and _leap(run, tables, d):
                    source = LEAP

        while True:
            if run.phase >= LEAPT and source != LEAP:
                run.phase = BASE
                run.reach = max(run.reach / 4.0, 2.0) if undo else run.reach
                _copy(tables[source], tables[PATH])
                _copy(axes[1], axes[0])
            _copy(tables[source], parameters)
            if run.family == BAYESIAN:
                add_prior(parameters, prior, code, d, width)
            normalise(parameters, d, width, student, guard[1], borders)
            raised = -1
            # A leap can overshoot into negative variances, which pooling would hide.
            if source != LEAP or find_terms(parameters, width, no_floor, terms, small) == 0:
                constrain(parameters, code, d, width, axes[0], work)
                raised = find_terms(parameters, width, guard[0], terms, small)
            if source != LEAP or 0 <= raised <= run.raised:
                break
            source, undo = PATH + 2, True
        if source != LEAP:
            run.raised = raised
        if raised < 0:
            run.outcome = COLLAPSED
        elif run.family == BAYESIAN:
            run.penalty = expected_terms(tables[source], parameters, terms, prior, code, d, width, borders)
        if not rows.shape[0]:
            return


@inner
def _accept(run: np.record, tables: np.ndarray, objective: float, trace: np.ndarray) -> None:
    """Record the step, and decide whether the run is over."""
    if not math.isfinite(objective) and run.steps >= 0:
        run.outcome = COLLAPSED
        return
    stats, rows, least = tables[STATS], 0.0, math.inf
    for k in range(stats.shape[0]):
        rows += stats[k, SHARE]
        least = min(least, stats[k, SHARE])
    run.steps += 1
    gain, enough = objective - run.objective, run.tol * rows
    trace[run.steps], run.objective, run.doubt, run.rows = objective, objective, stats[0, DOUBT], rows
    _copy(tables[PARAMETERS], tables[KEPT])
    # One step gains little on a slow stretch too, so it is whole cycles, leap included, that must gain little.
    if run.phase == BASE:
        run.calm = run.calm + 1 if objective - run.cycle_start < enough else 0
        run.cycle_start = objective
    if run.steps > 0 and least < run.least_share * rows:
        run.outcome = STARVED
    elif run.raised > run.floored:
        run.outcome = COLLAPSED
    elif run.tol > 0.0 and (run.calm >= run.patience or (run.phase == MIDDLE and abs(gain) < 1e-4 * enough)):
        run.outcome = CONVERGED
    elif run.steps >= run.max_iter:
        run.outcome = OUT_OF_STEPS


@inner
def _leap(run: np.record, tables: np.ndarray, d: int) -> bool:
    """Extrapolate the path into tables[LEAP]; False if there is nothing to gain. Lengths do not depend on units."""
    first, second, third, out = tables[PATH], tables[PATH + 1], tables[PATH + 2], tables[LEAP]
    spread, levels = MEAN + d, MEAN + d + d * run.width
    speed, bend = 0.0, 0.0
    for k in range(out.shape[0]):
        count, metric = third[k, SHARE], out[k]
        for j in range(out.shape[1]):
            metric[j] = 1.0 / (third[k, j] + 1e-6 * count) if j == SHARE or j >= levels else 0.0
        metric[DOF] = 0.02 * count
        for a in range(d):
            metric[MEAN + a] = 1.0 / (abs(third[k, spread + a * (d + 1 if run.width > 1 else 1)]) + EMPTY)
        for a in range(d):
            for b in range(run.width):
                metric[spread + a * run.width + b] = (
                    0.5 * count * metric[MEAN + a] * metric[MEAN + (b if run.width > 1 else a)]
                )
        for j in range(out.shape[1]):
            step = second[k, j] - first[k, j]
            turn = third[k, j] - second[k, j] - step
            weight = metric[j] * (count if MEAN <= j < spread else 1.0)
            speed += weight * step * step
            bend += weight * turn * turn
    length = math.sqrt(speed / bend)
    if not length > 1.0:
        return False
    if length >= run.reach:
        length = run.reach
        run.reach *= 4.0
    for k in range(out.shape[0]):
        for j in range(out.shape[1]):
            step = second[k, j] - first[k, j]
            out[k, j] = first[k, j] + length * (2.0 * step + length * (third[k, j] - second[k, j] - step))
            if j == SHARE or j >= levels:
                out[k, j] = max(out[k, j], 0.1 * third[k, j])
    return True


@inner
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for k in range(source.shape[0]):
        for j in range(source.shape[1]):
            target[k, j] = source[k, j]
