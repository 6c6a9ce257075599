"""Fitting the detector to a series, and calibrating it on rows that came after those that it was fitted on."""

from dataclasses import replace

import numpy as np

from gmm_core.anomalies.context.levels import SHIFT_ROWS
from gmm_core.anomalies.score.calibration import MOST_WILD, calibrate
from gmm_core.anomalies.score.cells import GROUPS, NEW, Cells
from gmm_core.anomalies.score.fitting import FEWEST_ROWS, Fitted, fit_detector
from gmm_core.anomalies.score.members import IN_CONTEXT
from gmm_core.progress import Progress, part_of

CUTS = (0.5, 0.75, 1.0)  # of the rows. Each stretch is scored by a detector that was fitted on the rows before it
LEAST_SPREADS = (0.5, 0.1)  # of a residual and of its running mean, in units of the noise: half those of pure noise
MARGIN = SHIFT_ROWS / 2  # rows added to the count beyond a threshold: high scores come in runs about this long


def fit_forward(
    cells: Cells,
    levels: tuple[int, ...],
    weights: np.ndarray,
    times: np.ndarray,
    known_good: bool,
    seed: int,
    progress: Progress,
) -> Fitted:
    """As `fit_detector`, for the residuals and running means of rows at `times` (n,)."""
    weights, least = weights * cells.usable, np.repeat(LEAST_SPREADS, cells.values.shape[1] // 2)
    order, places = np.argsort(times, kind="stable"), np.empty(len(weights))
    places[order] = (np.cumsum(weights[order] > 0) - 0.5).clip(0) / max(np.count_nonzero(weights), 1)

    def fit_until(cut: float, progress: Progress) -> Fitted:
        # Neighbouring rows resemble each other, so they are held out together.
        own = weights * (places < cut)
        groups = np.where(own > 0, places / cut * GROUPS, NEW).astype(np.int8)
        return fit_detector(replace(cells, groups=groups), levels, own, known_good, seed, progress, IN_CONTEXT, least)

    fitted = fit_until(1.0, part_of(progress, 0, 0.4))
    if np.count_nonzero(fitted.ordinary) * CUTS[0] < 3 * FEWEST_ROWS:
        return fitted
    scores = fitted.scores.copy()
    for start, end in zip(CUTS, CUTS[1:], strict=False):
        later = (places >= start) & (places < end)
        scores[later] = fit_until(start, part_of(progress, start, end)).scores[later]
    rows = fitted.ordinary.copy()
    # The rows that lead up to a wild one, and down from it, belong to the same incident.
    high = scores[order] > np.nanquantile(scores[weights > 0], 1 - MOST_WILD)
    runs = np.cumsum(~high)
    rows[order[high & np.isin(runs, runs[high & ((weights > 0) & ~rows)[order]])]] = False
    return replace(fitted, scores=scores, calibration=calibrate(scores[rows], weights[rows], MARGIN))
