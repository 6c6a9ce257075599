"""Carrying a sweep's fits from the sample to all rows, with as many steps as each one's chance of winning deserves."""

import math
from dataclasses import replace

from gmm_core.engine.chunks import Data
from gmm_core.engine.em import TOL, Fit
from gmm_core.engine.search.candidates import Candidate, Fits, fronts, leaders
from gmm_core.engine.search.searcher import PACE, RACE_TOL, Searcher, merit
from gmm_core.engine.threads import each

CHEAP = 8e6  # rows x cost, up to which a pass over the rows is not worth saving
SETTLING_STEPS = 200  # a fit that still creeps after this many is on a plateau


class Stage:
    """The move from the rows that the fits were made on to a larger set. The two are the same for a small table."""

    def __init__(self, searcher: Searcher, fits: Fits, before: Data, rows: Data) -> None:
        self.searcher, self.fits, self.before, self.rows = searcher, dict(fits), before, rows
        self.cheap = rows.n * rows.cost <= CHEAP
        self.tight = TOL if rows is searcher.data or not searcher.larger else 100 * TOL

    def carried(self) -> Fits:
        if self.rows is not self.before:
            self._move()
        settled, refined = set[Candidate](), set[Candidate]()
        while (order := leaders(self.fits)) and (best := order[0]) not in settled:
            settled.add(best)
            self.fits[best] = self._step(self.fits[best])
            # If one more group does not pay on all rows, two more will not.
            rivals = [c for c in order if c not in settled | refined and (self.cheap or c.k <= best.k + 1)]
            refined.update(rivals)
            self.fits |= dict(zip(rivals, each(self._refine, rivals), strict=True))
            if self.cheap and self.rows is not self.before:
                self._grow(best)
        return self.fits

    def _step(self, fit: Fit, max_iter: int = SETTLING_STEPS, tol: float = 0.0) -> Fit:
        final = tol <= self.tight
        new = self.searcher.run(fit.mixture, self.rows, max_iter, max(tol, self.tight), patience=1 + final)
        return replace(new, broke=new.broke or fit.broke, converged=new.converged and final)

    def _behind(self, fit: Fit, lowest: float) -> float:
        """In BIC on these rows; infinite if that is more than parameters from the earlier rows can fall short by."""
        gap = (fit.bic - lowest) * min(self.rows.n / self.searcher.rows, 1.0)
        return gap if gap < 2 * fit.mixture.n_parameters * self.rows.n / self.before.n + 100 else math.inf

    def _move(self) -> None:
        """Evaluate on the new rows. Where that is costly, a fit that is far behind moves as the best of its K did."""
        old, front = self.fits, fronts(self.fits)
        lowest = min((old[c].bic for c in front.values()), default=math.inf)
        moved = [
            c
            for c, fit in old.items()
            if self.cheap or front.get(c.k, c) == c or (fit.fault is None and self._behind(fit, lowest) < math.inf)
        ]
        runs = each(lambda c: self._step(old[c], 3 if self.cheap and not old[c].broke else 0), moved)
        new = dict(zip(moved, runs, strict=True))
        for c, fit in old.items():
            if c not in new:
                like = front[c.k]
                likelihood = fit.log_likelihood + new[like].log_likelihood - old[like].log_likelihood
                new[c] = replace(
                    fit, log_likelihood=likelihood, weight=new[like].weight, converged=False, estimated=True
                )
        self.fits = {c: new[c] for c in old}

    def _refine(self, c: Candidate) -> Fit:
        fit = self.fits[c]
        tol = PACE * self._behind(fit, self.fits[leaders(self.fits)[0]].bic) / self.rows.n
        worthwhile = tol < (RACE_TOL if self.rows is self.before else math.inf)
        return self._step(fit, tol=tol) if worthwhile else replace(fit, converged=False)

    def _grow(self, best: Candidate) -> None:
        """More rows can show a split that the sample could not."""
        above = Candidate(best.k + 1, best.structure)
        if above in self.fits and not self.fits[above].estimated and self.fits[best].fault is None:
            starts = self.searcher.grown(self.fits[best].mixture, self.searcher.rng(above.k), 3, False)
            self._offer(above, self.searcher.race(starts, self.rows, holder=self.fits[above]))

    def _offer(self, c: Candidate, fit: Fit) -> None:
        sound, objective = merit(self.fits[c])
        if merit(fit) > (sound, -math.inf if self.fits[c].estimated else objective + 1e-3):
            self.fits[c] = replace(fit, converged=False)
