"""Which of a sweep's fits to show as segments.

The lowest BIC is the best description of the density, and with enough rows it cuts any shape that is not a bell into
more and more pieces. A segment has to be more: large enough, and either parted from the others by a gap or cut off
cleanly with a large gain in fit.
"""

from dataclasses import dataclass

import numpy as np

from gmm_core.engine.borders import find_borders
from gmm_core.engine.em import Fit
from gmm_core.engine.sweep import Candidate, Sweep

LEAST_SHARE, LEAST_ROWS = 0.03, 5
RARE_ROWS = 20  # a group with less than the least share needs this many rows, and a gap all round
CUT_SHARE, CUT_LEAST = 0.1, 0.02  # a cut must bring this share of all that groups gain, and this log-likelihood a row
JUDGED = 3  # structures for each K


@dataclass(frozen=True)
class Advice:
    candidate: Candidate
    by_k: dict[int, Candidate]  # the one to show if the user asks for K segments
    objections: dict[Candidate, str]  # "small", "blurred" or "slight", for sound fits that were passed over


def recommend(sweep: Sweep) -> Advice:
    fits, rows = sweep.sound, sweep.searcher.rows
    objections = {c: "small" for c, fit in fits.items() if c.k > 1 and not _large(fit, rows, _rare(rows)).all()}
    base = fits[min(fits, key=lambda c: (c.k, fits[c].bic))]
    gain = base.bic - min(fit.icl for c, fit in fits.items() if c.k <= 9 or fit is base)
    cut_cost = max(CUT_SHARE * gain, 2 * CUT_LEAST * base.weight)

    scores: dict[Candidate, float] = {}
    by_k, cut = {}, set()
    for k in sorted({c.k for c in fits}):
        ranked = sorted((c for c in fits if c.k == k), key=lambda c: (c in objections, fits[c].icl + fits[c].bic))
        for c in ranked[: JUDGED if k > 1 else 1]:
            if c in objections or any(fits[c].bic >= score for other, score in scores.items() if other.k == k):
                continue
            borders = find_borders(fits[c], sweep.searcher.sample)
            if borders.blurred:
                objections[c] = "blurred"
            elif (~_large(fits[c], rows, LEAST_SHARE) & (np.bincount(borders.islands)[borders.islands] > 1)).any():
                objections[c] = "small"
            else:
                scores[c] = fits[c].icl + borders.cuts * cut_cost if borders.cuts else fits[c].bic
                cut |= {c} if borders.cuts else set()
        by_k[k] = min(ranked, key=lambda c: (scores.get(c, np.inf), objections.get(c) == "small"))
    chosen = min(by_k.values(), key=lambda c: (scores.get(c, np.inf), objections.get(c) == "small", fits[c].icl))
    objections |= {c: "slight" for c in cut if c.k > chosen.k}
    return Advice(chosen, by_k, objections)


def _rare(rows: int) -> float:
    return min(LEAST_SHARE, RARE_ROWS / rows)


def _large(fit: Fit, rows: int, share: float) -> np.ndarray:
    return fit.mixture.weights >= 0.98 * max(share, min(LEAST_ROWS / rows, 0.2))
