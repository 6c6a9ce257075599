"""How well a segmentation comes back when the whole search is run again on redrawn rows (after Hennig 2007)."""

from dataclasses import dataclass

import numpy as np

from gmm_core.engine.threads import each
from gmm_core.errors import InputError
from gmm_core.progress import Progress, silent
from gmm_core.segments.agreement import best_matching, contingency
from gmm_core.segments.choose.pool import Pool
from gmm_core.segments.choose.recommendation import Chooser
from gmm_core.segments.result import Segmentation

FEWEST_REFITS, REFITS = 4, 10
WHOLE = 0.95  # overlap. Distinct segments that all have it in each of the first refits need no further ones
DRAWN = 0.75  # of the rows, without repeats: those would pass for tight groups
GRADES = {"stable": 0.85, "fairly stable": 0.75, "doubtful": 0.6, "unstable": 0.0}  # the least mean overlap of each
ABOVE_WEAKEST = 0.1  # the most by which the whole can be graded above its weakest segment
T_QUANTILES = {FEWEST_REFITS: 2.78, REFITS: 2.23}  # 97.5%, with as many degrees of freedom as there are refits


@dataclass(frozen=True, eq=False)
class Stability:
    grade: str
    segment_grades: tuple[str, ...]
    jaccard: np.ndarray  # (K,): each segment's mean overlap with its match in a refit
    share_intervals: np.ndarray  # (K, 2), about 95%
    counts: tuple[int, ...]  # the number of segments in each refit

    @property
    def refits(self) -> int:
        return len(self.counts)


def stability(chosen: Segmentation, progress: Progress = silent) -> Stability:
    """If the search chose the number of segments, each refit chooses it anew."""
    search, model = chosen.search, chosen.model
    everyone, sample, k, done = search.population, search.pool.sample, model.k, list[int]()
    size = max(min(sample.n, int(DRAWN * everyone.size)), 1)
    labels = model.by_segment(model.mixture.score(sample).responsibilities).argmax(1)

    def watched(*_: object) -> None:
        progress(len(done) / REFITS, f"Search {min(len(done) + 1, REFITS)} of up to {REFITS}")

    def refit(draw: int) -> tuple[int, np.ndarray, np.ndarray]:
        pool = Pool(everyone.draw(size, np.random.default_rng([search.settings.seed, draw])), search.pool.shapes, draw)
        pool.climb(watched)
        done.append(draw)
        overlaps, shares = np.zeros((2, k))
        if not pool.sound:
            return 0, overlaps, shares
        try:
            chooser, ks = Chooser(pool, search.settings.cuts), search.settings.k if chosen.automatic else (k,)
            found = chooser.within(ks) if ks else chooser.recommended
        except InputError:  # the rows that are left bear no such model
            return 0, overlaps, shares
        rows = pool.factors.scores(sample) if found.candidate.shape.factored else sample
        again = found.likeliest(found.mixture.score(rows).responsibilities)
        both = contingency(labels, again, (k, found.k), None)
        overlap = both / np.maximum(both.sum(0) + both.sum(1)[:, None] - both, 1)
        own, match = best_matching(overlap)
        overlaps[own], shares[own] = overlap[own, match], both.sum(0)[match] / sample.n
        return found.k, overlaps, shares

    refits = each(refit, range(FEWEST_REFITS))
    if model.evidence != "distinct" or not all(count == k and overlap.min() >= WHOLE for count, overlap, _ in refits):
        refits += each(refit, range(FEWEST_REFITS, REFITS))
    counts, overlaps, drawn = map(np.array, zip(*refits, strict=True))
    weights = chosen.counts[1, 1:]
    shares = weights / weights.sum()
    # The error of the draws in which a segment came back is scaled to that of all the rows. The rest sway the grade.
    back = overlaps >= np.minimum(GRADES["fairly stable"], np.median(overlaps, 0))
    errors = (drawn - np.bincount(labels, minlength=k) / sample.n) ** 2
    borders = np.average(errors, 0, back) * min(size / max(everyone.size - size, 1), 1.0)
    margin = np.sqrt(T_QUANTILES[len(refits)] ** 2 * borders + 1.96**2 * shares * (1 - shares) / everyone.size)
    jaccard = overlaps.mean(0)
    intervals = np.clip(np.c_[shares - margin, shares + margin], 0.0, 1.0)
    overall = min(float(shares @ jaccard), float(jaccard.min()) + ABOVE_WEAKEST)
    return Stability(_grade(overall), tuple(map(_grade, jaccard)), jaccard, intervals, tuple(counts.tolist()))


def _grade(overlap: float) -> str:
    return next(grade for grade, least in GRADES.items() if overlap >= least)
