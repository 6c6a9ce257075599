"""Fitting every number of components with every structure."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from gmm_core.engine import moves
from gmm_core.engine.em import TOL, Fit
from gmm_core.engine.search.candidates import Candidate, Fits, fronts, leaders
from gmm_core.engine.search.refine import SETTLING_STEPS, Stage
from gmm_core.engine.search.searcher import THREAD_WORK, Searcher
from gmm_core.engine.structures import STRUCTURES, equivalent, fewest_rows, is_diagonal
from gmm_core.engine.threads import each
from gmm_core.errors import InputError

LEADS = ("VVV", "VVI", "EEE")  # searched thoroughly; the other structures start from their optima
MOST_TILTED_COLUMNS = 200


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
        if not (order := leaders(self.fits)):
            raise InputError(
                "Every model that was tried collapsed or needs more rows. Try fewer groups or simpler shapes."
            )
        return order[0]

    def settled(self, candidate: Candidate) -> Fit:
        """The candidate's fit, carried to convergence if it was stopped once it could not win. Largest first."""
        fit = self.fits[candidate]
        if not fit.converged:
            fit = self.searcher.run(fit.mixture, self.searcher.data, SETTLING_STEPS, TOL, patience=2)
        return (fit if fit.fault is None else self.fits[candidate]).largest_first()


def run_sweep(searcher: Searcher, ks: Sequence[int], structures: Sequence[str]) -> Sweep:
    """Search upward in K on the sample, look back down, then carry every fit to all rows."""
    d, ks = searcher.data.d, sorted(set(ks))
    asked = [Candidate(k, code) for k in ks for code in STRUCTURES if code in structures]
    skipped = {c: reason for c in asked if (reason := shortfall(*c, d, searcher.rows))}
    # With one component or one column several structures are the same model. The freest is fitted for them all.
    twins = {(c.k, equivalent(c.structure, c.k, d)): c for c in asked if c not in skipped}
    fits: Fits = {}
    for k in ks:
        fits |= _search(searcher, [c for c in twins.values() if c.k == k], fits)
    _look_back(searcher, fits)
    stages, before = searcher.larger or [searcher.sample], searcher.sample
    for rows in stages:
        fits, before = Stage(searcher, fits, before, rows).carried(), rows

    every: Fits = {}
    for c in asked:
        if c not in skipped:
            fit = fits[twins[c.k, equivalent(c.structure, c.k, d)]]
            every[c] = replace(fit, mixture=replace(fit.mixture, structure=c.structure))
    return Sweep(searcher, every, skipped)


def shortfall(k: int, code: str, d: int, rows: int) -> str:
    needed = k * math.ceil(fewest_rows(code, d))
    if not is_diagonal(code) and d > 1:
        if d > MOST_TILTED_COLUMNS:
            return f"Tilted shapes are tried for up to {MOST_TILTED_COLUMNS} columns."
        # Each set of axes that is estimated needs more rows than columns.
        needed = max(needed, (k if code[2] == "V" else 1) * d + k)
    needed = max(needed, k + (d > 0))
    return f"It needs at least {needed} rows." if rows < needed else ""


def _search(searcher: Searcher, candidates: list[Candidate], earlier: Fits) -> Fits:
    """The fits for one K: the leads from many starts, the rest from theirs, and all again from the best."""
    if not candidates:
        return {}
    k = candidates[0].k
    leads = [c for c in candidates if c.structure in LEADS] or candidates[-1:]
    # Where steps are costly, a structure that trailed at the last K only starts from the best lead of its kind, and
    # the leads get few starts once two more groups in a row have not paid.
    order, costly = leaders(earlier), _costly(searcher)
    spare = costly and bool(order) and k > order[0].k + 2
    promising = [c.structure for c in order if c.k == k - 1 and not spare][:3]
    fits: Fits = {}

    def fit(candidate: Candidate) -> Fit:
        code, freest = candidate.structure, candidate == leads[-1]
        rng = searcher.rng(k, list(STRUCTURES).index(code))
        kin = [c for c in leaders(fits) if c in leads and (c.structure == "VVI") == is_diagonal(code)]
        if kin and costly and code not in promising and candidate not in leads:
            return searcher.race([fits[kin[0]].mixture.restructured(code)], rival=_lowest(fits))
        starts = (
            searcher.fresh(k, code, rng, 4 if freest else 2) if (candidate in leads and not spare) or k == 1 else []
        )
        if k > 1:
            parent = earlier.get(Candidate(k - 1, code))
            if parent is not None and not parent.broke:
                starts += searcher.grown(parent.mixture, rng, 2 if freest else 1, freest and not spare)
            starts += [fits[c].mixture.restructured(code) for c in kin]
        starts += searcher.fresh(k, code, rng, 1) if len(starts) < 3 and k > 1 else []
        return searcher.race(starts, rival=_lowest(fits))

    def borrow(c: Candidate) -> Fit:
        return searcher.race([fits[best].mixture.restructured(c.structure)], holder=fits[c], rival=fits[best].bic)

    for group in leads[::-1], [c for c in reversed(candidates) if c not in leads]:
        fits |= dict(zip(group, each(fit, group), strict=True))
    if k > 1 and not spare and (order := leaders(fits)):
        best = order[0]
        rivals = [c for c in candidates if c != best and (c in leads or c in order[:4] or c not in order)]
        fits |= dict(zip(rivals, each(borrow, rivals), strict=True))
    return fits


def _costly(searcher: Searcher) -> bool:
    return searcher.sample.n * searcher.sample.cost > THREAD_WORK / 2


def _lowest(fits: Fits) -> float:
    return min((fit.bic for fit in fits.values() if fit.fault is None), default=math.inf)


def _look_back(searcher: Searcher, fits: Fits) -> None:
    """Try the best models again from the fit with one more component, and shake them."""
    order = leaders(fits)
    front = {k: c for k, c in fronts(fits).items() if k > 1}
    shaken = list(dict.fromkeys(order[: 2 + len(fits) // 40]))

    def descend(code: str) -> None:
        for k in sorted((c.k for c in fits if c.structure == code and c.k > 1), reverse=True):
            above, own = fits.get(Candidate(k + 1, code)), Candidate(k, code)
            if above is not None and not above.broke and not (_costly(searcher) and k > order[0].k + 1):
                rival = lowest.get(k, math.inf)
                fits[own] = searcher.race([moves.merged(above.mixture, k)], holder=fits[own], rival=rival)

    def shake(c: Candidate) -> None:
        rng = searcher.rng(c.k)
        fits[c] = searcher.improved(fits[c], rng, 1)

    lowest = {k: fits[c].bic for k, c in front.items()}
    each(descend, list(dict.fromkeys(c.structure for c in [*front.values(), *order[:6]])))
    each(shake, shaken)
