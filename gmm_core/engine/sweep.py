"""Fitting every number of components with every structure."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from gmm_core.engine import moves
from gmm_core.engine.chunks import Data
from gmm_core.engine.em import TOL, Fit
from gmm_core.engine.mixture import Mixture
from gmm_core.engine.search import RACE_TOL, Searcher, merit
from gmm_core.engine.structures import STRUCTURES, covariance_parameters, equivalent, fewest_rows, is_diagonal
from gmm_core.engine.threads import each
from gmm_core.errors import InputError
from gmm_core.progress import Progress, part_of, silent

LEADS = ("VVV", "VVI", "EEE")  # searched thoroughly; the other structures start from their optima
MOST_TILTED_COLUMNS = 200
CHEAP = 2e7  # rows x cost, up to which a pass over the rows is not worth saving


class Candidate(NamedTuple):
    k: int
    structure: str


Fits = dict[Candidate, Fit]


@dataclass(frozen=True, eq=False)
class Sweep:
    """Each candidate's fit on all rows, or the reason why it was not tried."""

    searcher: Searcher
    fits: Fits
    skipped: dict[Candidate, str]

    @property
    def sound(self) -> Fits:
        return {candidate: fit for candidate, fit in self.fits.items() if fit.fault is None}

    @property
    def lowest_bic(self) -> Candidate:
        """Among the sound fits; of structures that coincide, the simplest."""
        if not (order := _leaders(self.fits)):
            raise InputError(
                "Every model that was tried collapsed or needs more rows. Try fewer groups or simpler shapes."
            )
        return order[0]

    def settled(self, candidate: Candidate) -> Fit:
        """The candidate's fit, carried to convergence if it was stopped once it could not win. Largest first."""
        fit = self.fits[candidate]
        if not fit.converged:
            fit = self.searcher.run(fit.mixture, self.searcher.data, tol=TOL, patience=2)
        return (fit if fit.fault is None else self.fits[candidate]).largest_first()


def run_sweep(
    searcher: Searcher,
    ks: Sequence[int],
    structures: Sequence[str],
    progress: Progress = silent,
    on_fits: Callable[[Fits], None] | None = None,
) -> Sweep:
    """Search upward in K on the sample, look back down, then carry every fit to all rows. on_fits sees each stage."""
    d, ks = searcher.data.d, sorted(set(ks))
    asked = [Candidate(k, code) for k in ks for code in STRUCTURES if code in structures]
    skipped = {c: reason for c in asked if (reason := _impossible(c, d, searcher.rows))}
    # With one component or one column several structures are the same model. The freest is fitted for them all.
    twins = {(c.k, equivalent(c.structure, c.k, d)): c for c in asked if c not in skipped}
    searching = part_of(progress, 0.0, 0.6 if searcher.larger else 0.9)
    fits: Fits = {}
    for i, k in enumerate(ks):

        def report(i: int = i, k: int = k) -> None:
            searching((i / len(ks)) ** 1.5, f"Trying {k} group{'s' * (k > 1)}")

        fits |= _search(searcher, [c for c in twins.values() if c.k == k], fits, report)
        if on_fits:
            on_fits(dict(fits))
    _look_back(searcher, fits)
    stages, before = searcher.larger or [searcher.sample], searcher.sample
    for i, rows in enumerate(stages):
        start = 0.6 if searcher.larger else 0.9
        stage = part_of(progress, start + (1 - start) * i / len(stages), start + (1 - start) * (i + 1) / len(stages))
        fits, before = _carry(searcher, fits, before, rows, stage), rows

    every: Fits = {}
    for c in asked:
        if c not in skipped:
            fit = fits[twins[c.k, equivalent(c.structure, c.k, d)]]
            every[c] = replace(fit, mixture=replace(fit.mixture, structure=c.structure))
    return Sweep(searcher, every, skipped)


def _impossible(candidate: Candidate, d: int, rows: int) -> str:
    k, code = candidate
    needed = k * math.ceil(fewest_rows(code, d))
    if not is_diagonal(code) and d > 1:
        if d > MOST_TILTED_COLUMNS:
            return f"Tilted shapes are tried for up to {MOST_TILTED_COLUMNS} columns."
        # Each set of axes that is estimated needs more rows than columns.
        needed = max(needed, (k if code[2] == "V" else 1) * d + k)
    needed = max(needed, k + (d > 0))
    return f"It needs at least {needed} rows." if rows < needed else ""


def _search(searcher: Searcher, candidates: list[Candidate], earlier: Fits, report: Callable[[], None]) -> Fits:
    """The fits for one K: the leads from many starts, the rest from theirs, and all again from the best."""
    if not candidates:
        return {}
    k, d = candidates[0].k, searcher.data.d
    leads = [c for c in candidates if c.structure in LEADS] or candidates[-1:]
    fits: Fits = {}

    def fit(candidate: Candidate) -> Fit:
        report()
        code, lead = candidate.structure, candidate in leads
        rng = searcher.rng(k, list(STRUCTURES).index(code))
        starts = searcher.fresh(k, code, rng, (4 if candidate == leads[-1] else 2) if lead else 1)
        if k > 1:
            parent = earlier.get(Candidate(k - 1, code))
            if parent is not None and not parent.broke:
                starts += searcher.grown(parent.mixture, rng, 2 if lead else 1, candidate == leads[-1])
            starts += [fits[c].mixture.restructured(code) for c in leads if c in fits and not fits[c].broke]
        return searcher.race(starts)

    def borrow(candidate: Candidate) -> Fit:
        report()
        return searcher.race([fits[best].mixture.restructured(candidate.structure)], holder=fits[candidate])

    for group in leads[::-1], [c for c in reversed(candidates) if c not in leads]:
        fits |= dict(zip(group, each(fit, group), strict=True))
    best = min(fits, key=lambda c: (fits[c].fault is not None, fits[c].bic))
    if k > 1 and fits[best].fault is None:
        size = {c: covariance_parameters(c.structure, k, d) for c in candidates}
        rivals = [
            c for c in candidates if c != best and (best not in leads or c in leads) and size[c] >= size[best] / 2
        ]
        fits |= dict(zip(rivals, each(borrow, rivals), strict=True))
    return fits


def _leaders(fits: Fits) -> list[Candidate]:
    return sorted((c for c in fits if fits[c].fault is None), key=lambda c: fits[c].bic)


def _look_back(searcher: Searcher, fits: Fits) -> None:
    """Try each K again from the fit above it, and shake the few best."""

    def descend(code: str) -> None:
        for k in sorted((c.k for c in fits if c.structure == code and c.k > 1), reverse=True):
            above, own = fits.get(Candidate(k + 1, code)), Candidate(k, code)
            if above is not None and not above.broke:
                fits[own] = searcher.race([moves.merged(above.mixture, k)], holder=fits[own])

    def shake(c: Candidate) -> None:
        if c.k > 1:
            fits[c] = searcher.race(searcher.shaken(fits[c].mixture, searcher.rng(c.k)), holder=fits[c])

    each(descend, list(dict.fromkeys(c.structure for c in fits)))
    each(shake, _leaders(fits)[: 2 + len(fits) // 40])


def _carry(searcher: Searcher, fits: Fits, before: Data, rows: Data, progress: Progress) -> Fits:
    """Move the fits from one set of rows to a larger, giving each as many steps as its chance of winning deserves."""
    costly, done = rows.n * rows.cost > CHEAP, []

    def step(fit: Fit, **options: float) -> Fit:
        progress(len(done) / (2 * len(fits)), "Refining on all rows" if rows is searcher.data else "Refining")
        done.append(None)
        return searcher.run(fit.mixture, rows, **options)  # type: ignore[arg-type]

    if rows is not before:
        first = each(lambda fit: step(fit, max_iter=0 if costly or fit.broke else 3), list(fits.values()))
        fits = {c: replace(new, broke=new.broke or fits[c].broke) for c, new in zip(fits, first, strict=True)}
    fits = dict(fits)
    if not (order := _leaders(fits)):
        return fits
    tight = TOL if rows is searcher.data or not searcher.larger else 10 * TOL
    fits[order[0]] = step(fits[order[0]], tol=tight, patience=2)
    lowest = fits[_leaders(fits)[0]].bic if _leaders(fits) else math.inf

    def refine(fit: Fit) -> Fit:
        behind = (fit.bic - lowest) * min(rows.n / searcher.rows, 1.0)
        # Parameters from m rows fall short on n rows by about n / m in BIC each.
        hopeless = behind > 2 * fit.mixture.n_parameters * rows.n / before.n + 100
        tol = max(tight, 0.005 * behind / rows.n)
        if hopeless or (rows is before and tol >= RACE_TOL):
            return replace(fit, converged=False)
        fit = step(fit, tol=tol, patience=2 if tol == tight else 1)
        return fit if tol == tight else replace(fit, converged=False)

    fits |= dict(zip(order[1:], each(refine, [fits[c] for c in order[1:]]), strict=True))
    if rows is not before and not costly:
        _grow_the_best(searcher, fits, rows)
    while (order := _leaders(fits)) and not fits[order[0]].converged and order[0] not in done:
        done.append(order[0])  # type: ignore[arg-type]
        fits[order[0]] = searcher.run(fits[order[0]].mixture, rows, tol=tight, patience=2)
    return fits


def _grow_the_best(searcher: Searcher, fits: Fits, rows: Data) -> None:
    """More rows can show a split that the sample could not."""
    while order := _leaders(fits):
        best = order[0]
        above = Candidate(best.k + 1, best.structure)
        if above not in fits:
            return
        starts: list[Mixture] = searcher.grown(fits[best].mixture, searcher.rng(above.k), 3, False)
        fit = searcher.race(starts, rows, holder=fits[above])
        if merit(fit) <= merit(fits[above]):
            return
        fits[above] = replace(fit, converged=False)
        if fit.bic >= fits[best].bic:
            return
