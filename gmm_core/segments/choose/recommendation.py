"""Which of a sweep's fits to show as segments.

The lowest BIC is the best description of the density, and with enough rows it cuts any shape that is not a bell into
more and more pieces. A segment has to be more: large enough, and either parted from the others by a gap or cut off
cleanly with a large gain in fit.
"""

import math
from dataclasses import dataclass

import numpy as np

from gmm_core.engine.chunks import Data
from gmm_core.engine.em import Fit
from gmm_core.engine.search.sweep import Candidate, Fits, Sweep
from gmm_core.segments.choose.borders import find_borders

LEAST_SHARE, LEAST_ROWS = 0.03, 5
RARE_ROWS = 20  # a group with less than the least share needs this many rows, and a gap all round
CUT_SHARE, CUT_LEAST = 0.1, 0.02  # a cut must bring this share of all that groups gain, and this log-likelihood a row
JUDGED, JUDGED_ROWS = 3, 20_000  # structures for each K, and the most rows that they are judged on


@dataclass(frozen=True)
class Advice:
    candidate: Candidate
    by_k: dict[int, Candidate]  # the one to show if the user asks for K segments
    objections: dict[Candidate, str]  # "small", "blurred", "slight" or "chance", for sound fits that were passed over
    has_cuts: bool  # whether some of the candidate's borders have no gap


def recommend(sweep: Sweep) -> Advice:
    """Score the best structure of each K, on BIC's scale, and take the lowest."""
    fits, searcher, most = sweep.sound, sweep.searcher, sweep.lowest_bic.k
    rare = min(LEAST_SHARE, RARE_ROWS / searcher.rows)
    objections = {c: "small" for c, fit in fits.items() if _small(fit, rare).any()}
    judged = next((data for data in searcher.larger if data.n <= JUDGED_ROWS), searcher.sample)
    base = fits[min(fits, key=lambda c: (c.k, fits[c].bic))]
    gain = base.bic - min(fit.icl for c, fit in fits.items() if c.k <= 9 or fit is base)
    cut_cost = max(CUT_SHARE * gain, 2 * CUT_LEAST * base.weight)

    scores, by_k, cut, parted = dict[Candidate, float](), {}, set(), []
    for k in sorted({c.k for c in fits}):
        ranked = sorted((c for c in fits if c.k == k), key=lambda c: (c in objections, fits[c].icl + fits[c].bic))
        by_k[k], complete = ranked[0], _levels_off(sweep.fits, k)
        for tried, c in enumerate([c for c in ranked[:JUDGED] if c not in objections]):
            fit, borders = fits[c], find_borders(fits[c], judged, complete)
            if borders.blurred or (borders.cuts and tried):  # a second choice of cuts would be picked for its luck
                objections[c] = "blurred"
                parted += [c] * bool(np.bincount(borders.islands, fit.mixture.weights).max() < 1 - LEAST_SHARE)
            elif (_small(fit, LEAST_SHARE) & (np.bincount(borders.islands)[borders.islands] > 1)).any():
                objections[c] = "small"
            else:
                by_k[k], scores[c] = c, fit.bic
                if borders.cuts and borders.dips and k == most <= 3:  # a few bells that overlap
                    scores[c] = (fit.bic + fit.icl) / 2
                elif borders.cuts:  # each cut costs a fifth more than the last
                    scores[c] = fit.icl + cut_cost * borders.cuts * (0.9 + 0.1 * borders.cuts)
                cut |= {c} if borders.cuts else set()
                break
    allowed = [c for c in by_k.values() if c.k <= most]
    chosen = min(allowed, key=lambda c: (scores.get(c, math.inf), objections.get(c) == "small", fits[c].icl))
    if chosen.k == 1 and parted and parted[0].k <= most:  # there is a gap somewhere, so "no groups" would be wrong
        chosen = by_k[parted[0].k] = parted[0]
    if 1 in by_k and chosen.k > 1 and not _beats_no_groups(sweep, fits[chosen], judged):
        objections[chosen], chosen = "chance", by_k[1]
    objections = {c: "slight" for c in cut if c.k > chosen.k} | objections
    return Advice(chosen, by_k, objections, chosen in cut)


def _beats_no_groups(sweep: Sweep, fit: Fit, rows: Data) -> bool:
    """Whether the fit is clearly better than one bell, and than columns that are each a bell or simply flat."""
    searcher = sweep.searcher
    upright = searcher.run(searcher.starts.clustered(1, "VVI", searcher.rng(1)), rows)
    upright = searcher.run(upright.mixture, searcher.data, max_iter=0)
    values = rows.values[rows.weights > 0]
    widths = (np.fmax.reduce(values) - np.fmin.reduce(values)) * (1 + 2 / len(values)) + 2 * np.sqrt(fit.guard.floor)
    flatter = np.maximum(np.log(math.tau * math.e * upright.mixture.variances[0] / widths**2), 0.0)
    lowest = min(
        upright.bic - fit.weight * np.isfinite(values).mean(0) @ flatter,
        *(f.bic for c, f in sweep.sound.items() if c.k == 1),
    )
    # BIC is too lenient when the parameters are many for the cells, by about AICc's correction.
    count, cells = fit.mixture.n_parameters, searcher.rows * (rows.d + len(rows.levels))
    return fit.bic + 2 * count * (count + 1) / max(cells - count - 1, 1) < lowest


def _small(fit: Fit, share: float) -> np.ndarray:
    return fit.mixture.weights < 0.98 * max(share, min(LEAST_ROWS / fit.guard.rows, 0.2))


def _levels_off(fits: Fits, k: int) -> bool:
    """Whether the K-th group gains far more than all later ones together, as it does when K bells are the truth."""

    def lowest(ks: range) -> float:
        return min((fit.bic for c, fit in fits.items() if c.k in ks and fit.fault is None), default=math.inf)

    top = max(c.k for c in fits)
    before, here, after = lowest(range(k)), lowest(range(k + 1)), lowest(range(top + 1))
    return (k < top or before == math.inf) and before - here >= 3 * (here - after)
