"""How well a segmentation comes back when the rows are drawn again (Hennig 2007)."""

from dataclasses import dataclass

import numpy as np

from gmm_core.engine.threads import each
from gmm_core.progress import Progress, silent
from gmm_core.segments.agreement import best_matching, contingency
from gmm_core.segments.model import SegmentModel
from gmm_core.segments.search import Search

REFITS = 40
GRADES = {"stable": 0.85, "fairly stable": 0.75, "doubtful": 0.6, "unstable": 0.0}  # the least mean overlap of each


@dataclass(frozen=True, eq=False)
class Stability:
    grade: str
    segment_grades: tuple[str, ...]
    jaccard: np.ndarray  # (K,): each segment's mean overlap with its match in a refit
    share_intervals: np.ndarray  # (K, 2), about 95%
    refits: int


def stability(search: Search, model: SegmentModel, progress: Progress = silent) -> Stability:
    """Refit on bootstrap draws. Fresh starts race the model itself, which alone would flatter it."""
    searcher, mixture, k = search.sweep.searcher, model.mixture, model.mixture.k
    sample, done = searcher.sample, [0]
    labels = mixture.score(sample).responsibilities.argmax(1)

    def refit(draw: int) -> tuple[np.ndarray, np.ndarray]:
        progress(done[0] / REFITS, f"Refit {min(done[0] + 1, REFITS)} of {REFITS}")
        rng = searcher.rng(0, 3, draw)
        weights = sample.weights * np.bincount(rng.integers(sample.n, size=sample.n), minlength=sample.n)
        fit = searcher.race([mixture, *searcher.fresh(k, mixture.structure, rng, 4)], sample.reweighted(weights))
        again = fit.mixture.score(sample).responsibilities.argmax(1)
        both = contingency(labels, again, (k, k), sample.weights)
        overlap = both / np.maximum(both.sum(0) + both.sum(1)[:, None] - both, 1e-300)
        own, match = best_matching(overlap)
        done[0] += 1
        return overlap[own, match], np.bincount(again, weights, k)[match] / weights.sum()

    overlaps, drawn = np.swapaxes(each(refit, range(REFITS)), 0, 1)
    data = searcher.data
    shares = np.bincount(mixture.score(data).responsibilities.argmax(1), data.weights, k) / data.weights.sum()
    # Sampling error shrinks from the sample to all rows. A segment that came back as something else stays in doubt.
    shrink = np.where(overlaps >= GRADES["fairly stable"], np.sqrt(sample.n / searcher.rows), 1.0)
    margin = 1.96 * np.sqrt((((drawn - np.median(drawn, 0)) * shrink) ** 2).mean(0))
    jaccard = overlaps.mean(0)
    intervals = np.clip(np.c_[shares - margin, shares + margin], 0.0, 1.0)
    overall = min(float(shares @ jaccard), float(jaccard.min()) + 0.1)  # never far above the weakest segment
    return Stability(_grade(overall), tuple(map(_grade, jaccard)), jaccard, intervals, REFITS)


def _grade(overlap: float) -> str:
    return next(grade for grade, least in GRADES.items() if overlap >= least)
