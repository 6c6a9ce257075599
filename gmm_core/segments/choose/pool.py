"""The candidates: a few unlike shapes of component, each fitted with more components for as long as that pays."""

import copy
import math
from collections.abc import Callable, Container, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gmm_core.engine import moves
from gmm_core.engine.chunks import Data
from gmm_core.engine.em import Fit
from gmm_core.engine.factors import Factors, leading_factors
from gmm_core.engine.guard import Guard
from gmm_core.engine.mixture import Mixture
from gmm_core.engine.search.searcher import THREAD_WORK, Searcher
from gmm_core.engine.search.sweep import shortfall
from gmm_core.engine.structures import equivalent, structures_of
from gmm_core.engine.threads import each
from gmm_core.progress import Progress, silent

FACTORS = 8
MOST_TILTED = 14  # columns. On wider tables, tilted shapes are fitted to the factors
MOST_FACTORED = 500  # columns. A model file could not hold the covariances of more
COUNTS = (*range(1, 13), 14, 17, 20, 24, 29, 35, 42, 50, 60)  # of components. Spare ones are joined again
PATIENCE = 2  # counts in a row that may fail to lower a shape's BIC before it is stopped
USUAL = 8  # counts up to this are all judged
SPLITS = 4  # of the largest components, each split in turn for a start with one more among many
CURVES = 3  # columns. Only in so few do the rows trace rings and ribbons, which take many plain components to follow
CONTENDING = 0.7  # of the best gain. A shape with less gets fewer starts, and stops when the best one does
TOL = 2e-4  # of the log-likelihood a row: under one unit of BIC on a sample
ROWS_EACH = 8  # on average. Components of fewer rows are narrow by chance, and BIC takes that for a gain
RIDGE = 1e-5  # of a column's variance, so that rows exactly on a line are a group like any other


class Shape(NamedTuple):
    structure: str
    family: str = "gaussian"
    factored: bool = False

    @property
    def name(self) -> str:
        """Such as "VVV", or "VVV-t" with heavy tails, or "VVV-f" within the factors."""
        if self == TIERS:
            return self.family
        return self.structure + ("-t" if self.family == "student" else "-f" if self.factored else "")


TIERS = Shape("EII", "k-means")  # cut, not fitted, and so never in a pool


class Candidate(NamedTuple):
    k: int  # components
    shape: Shape


def default_shapes(d: int, family: str | None = None) -> list[Shape]:
    """Shapes that err in different ways, so that it means something when they agree."""
    plain, heavy = family or "gaussian", family or "student"
    shapes = [Shape("EII" if "EII" in structures_of(plain) else "VII", plain), Shape("VVI", heavy)]
    if family is None:
        shapes.append(Shape("EEI"))
    if d <= MOST_TILTED or plain != "gaussian":
        shapes += [Shape("EEE", plain), Shape("VVV", heavy)]
    elif d <= MOST_FACTORED:
        shapes += [Shape("EEE", factored=True), Shape("VVV", factored=True)]
    return distinct(shapes, d)


def distinct(shapes: Sequence[Shape], d: int) -> list[Shape]:
    """With one measure or none, several shapes are the same model."""
    found: dict[tuple, Shape] = {}
    for shape in shapes:
        found.setdefault((equivalent(shape.structure, 2, d), d and shape[1:]), shape)
    return list(found.values())


def gain_shares(criteria: dict[Candidate, float], pick: Callable[[list[float]], float]) -> dict[Candidate, float]:
    """How far each fit has come, from 0 to 1, from the single component that `pick` takes to the lowest criterion."""
    start = pick([value for c, value in criteria.items() if c.k == 1] or [max(criteria.values())])
    lowest = min(criteria.values())
    return {c: max(start - value, 0.0) / (start - lowest or 1.0) for c, value in criteria.items()}


class Pool:
    """The fits to one sample. Their criteria are comparable, whether they were fitted to the factors or not."""

    def __init__(self, sample: Data, shapes: Sequence[Shape], seed: int = 0) -> None:
        self.sample, self.shapes, self.seed = sample, tuple(shapes), seed
        self.fits: dict[Candidate, Fit] = {}
        self._searchers: dict[tuple, Searcher] = {}
        self._outside: float | None = None

    def copy(self) -> "Pool":
        """A pool to which more can be fitted without changing this one."""
        other = copy.copy(self)
        other.fits = dict(self.fits)
        return other

    @cached_property
    def factors(self) -> Factors:
        return leading_factors(self.sample.values, FACTORS)

    def searcher(self, shape: Shape) -> Searcher:
        if shape[1:] not in self._searchers:
            rows = self.factors.scores(self.sample) if shape.factored else self.sample
            kin = next((one for (_, factored), one in self._searchers.items() if factored == shape.factored), None)
            guard = Guard(ridge=RIDGE, restart=True)
            self._searchers[shape[1:]] = (
                kin.of(shape.family) if kin else Searcher(rows, shape.family, self.seed, guard, tol=TOL)
            )
        return self._searchers[shape[1:]]

    def whole(self, shape: Shape, mixture: Mixture) -> Mixture:
        """A mixture of this shape as a model of all the columns."""
        return self.factors.lifted(mixture) if shape.factored else mixture

    def n_parameters(self, candidate: Candidate) -> int:
        own = self.fits[candidate].mixture.n_parameters
        return own + self.factors.n_parameters if candidate.shape.factored else own

    def log_likelihood(self, candidate: Candidate) -> float:
        fit = self.fits[candidate]
        if not candidate.shape.factored:
            return fit.log_likelihood
        if self._outside is None:  # what the columns add to the scores is the same for every fit
            self._outside = float(self.factors.lifted(fit.mixture).log_density(self.sample).sum()) - fit.log_likelihood
        return fit.log_likelihood + self._outside

    def bic(self, candidate: Candidate) -> float:
        return self.n_parameters(candidate) * math.log(self.sample.n) - 2 * self.log_likelihood(candidate)

    @property
    def sound(self) -> dict[Candidate, float]:
        """The BIC of each fit without a fault."""
        return {c: self.bic(c) for c, fit in list(self.fits.items()) if fit.fault is None}

    def lowest(self) -> dict[Shape, Candidate]:
        """Each shape's sound fit with the lowest BIC."""
        bics = self.sound
        return {c.shape: c for c in sorted(bics, key=lambda c: -bics[c])}

    def shortfall(self, candidate: Candidate) -> str:
        """Why the sample cannot bear a candidate, or nothing."""
        searcher = self.searcher(candidate.shape)
        return shortfall(candidate.k, candidate.shape.structure, searcher.data.d, searcher.rows)

    def climb(self, progress: Progress = silent, on_fits: Callable[[], None] | None = None) -> None:
        """Add components to every shape in step, then search harder at the best count of those that contend."""
        going, trailing = list(self.shapes), set[Shape]()
        for i, k in enumerate(COUNTS):
            if k > max(self.sample.n / ROWS_EACH, 2):
                break
            progress(1 - 0.8**i, f"Trying {k} component{'s' if k > 1 else ''}")
            self.fit([Candidate(k, shape) for shape in going], trailing)
            if not (bics := self.sound):
                return
            if on_fits:
                on_fits()
            if k <= PATIENCE:
                continue
            lowest, gains = self.lowest(), gain_shares(bics, min)
            trailing = {shape for shape, c in lowest.items() if gains[c] < CONTENDING}
            leader = min(bics, key=bics.__getitem__)
            if k >= USUAL and leader.k <= COUNTS[i - 2 * PATIENCE] and self.sample.d > CURVES:
                break  # the other shapes would only cut its groups into ever more pieces
            enough = leader.k <= COUNTS[i - PATIENCE]
            rising = [c.shape for c in map(lowest.get, going) if c and c.k > COUNTS[i - PATIENCE]]
            if not (going := [shape for shape in rising if not (enough and shape in trailing)]):
                break
        progress(0.9, "Looking for better fits")
        each(self._improve, [c for shape, c in self.lowest().items() if shape not in trailing], self.threaded)
        self.fits = dict(sorted(self.fits.items(), key=lambda item: (item[0].k, self.shapes.index(item[0].shape))))

    def fit(self, candidates: Sequence[Candidate], trailing: Container[Shape] = ()) -> None:
        """Fit those that are possible and new. They must be of different shapes, since each starts from its own."""
        new = [c for c in candidates if c not in self.fits and not self.shortfall(c)][::-1]  # the slowest first
        fits = each(lambda c: self._fitted(c, c.k <= USUAL and c.shape not in trailing), new, self.threaded)
        self.fits |= dict(zip(new[::-1], fits[::-1], strict=True))

    @property
    def threaded(self) -> bool:
        return self.sample.n * self.sample.cost > THREAD_WORK / 4

    def _fitted(self, candidate: Candidate, thorough: bool) -> Fit:
        (k, shape), searcher = candidate, self.searcher(candidate.shape)
        rng = searcher.rng(k)
        starts = searcher.fresh(k, shape.structure, rng, 3 if thorough else 1)
        below = [c for c in self.fits if c.shape == shape and c.k < k <= 2 * c.k and not self.fits[c].broke]
        if below:
            parent = self.fits[max(below)].mixture
            if parent.k == k - 1:
                starts += searcher.grown(parent, rng, 2 if thorough else 1, False)
            else:
                axes = moves.principal_axes(parent, searcher.summary.scale)[0]
                widest = np.argsort(-parent.weights * (axes**2).sum(1), kind="stable")[: k - parent.k]
                starts.append(moves.split(parent, widest, axes[widest], rng))
        return searcher.race(starts)

    def _improve(self, best: Candidate) -> None:
        """Shake the best fit, try the counts that were skipped beside it, and try each smaller fit again."""
        searcher = self.searcher(best.shape)
        self.fits[best] = searcher.improved(self.fits[best], searcher.rng(best.k, 1), 2)
        best = self._walked(self._walked(best, -1), 1)
        above = self.fits[best]
        for k in range(min(best.k - 1, USUAL), 1, -1):
            if (smaller := Candidate(k, best.shape)) in self.fits:
                above = self.fits[smaller] = searcher.race([moves.merged(above.mixture, k)], holder=self.fits[smaller])

    def _walked(self, best: Candidate, step: int) -> Candidate:
        """Take away a component, or add one, through the counts that the climb skips, while that lowers the BIC."""
        searcher, near = self.searcher(best.shape), best._replace(k=best.k + step)
        if near.k in COUNTS or not 0 < near.k < COUNTS[-1] or near in self.fits:
            return best
        mixture, rng = self.fits[best].mixture, searcher.rng(near.k)
        starts = [moves.merged(mixture, near.k)] if step < 0 else searcher.grown(mixture, rng, SPLITS, False)
        self.fits[near] = searcher.race(starts)
        return best if self.fits[near].fault or self.bic(near) > self.bic(best) else self._walked(near, step)
