"""Making the scores of rows with gaps comparable with those of complete rows.

A density over fewer cells has another level and another spread. Both are measured by blanking cells of held-out rows.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gmm_core.engine.chunks import Data
from gmm_core.engine.mixture import Mixture

PATTERNS, ROWS_A_PATTERN = 256, 8
TAIL = (0.97, 0.98, 0.985, 0.99)


@dataclass(frozen=True, eq=False)
class GapCorrection:
    """What the missing cells would have added to each member's score, and how much they would have spread it."""

    outline: Mixture  # one Gaussian, which knows the columns that repeat one another's information
    offsets: np.ndarray  # (d + c + 3, members): the weights of `gap_terms`
    stretch: float  # the spread grows as `shortfall` to this power

    def corrected(self, excess: np.ndarray, missing: np.ndarray) -> np.ndarray:
        """Members' scores less their typical ones (n, members), as if the `missing` cells (n, d + c) were there."""
        levelled = excess + np.einsum("ij,jm->im", gap_terms(self.outline, missing), self.offsets)
        return levelled * shortfall(missing) ** self.stretch


def shortfall(missing: np.ndarray) -> np.ndarray:
    """All cells over the observed ones, (n, 1). Both count one more, as the score of very few cells is skewed."""
    cells = missing.shape[1] + 1
    return cells / (cells - missing.sum(1, keepdims=True))


def gap_terms(outline: Mixture, missing: np.ndarray) -> np.ndarray:
    """(n, d + c + 3), zero for a complete row: each gap, their number, its square, and the outline's lost height."""
    peaks = np.vstack([np.where(missing[:, : outline.d], np.nan, outline.means), outline.means])
    heights = outline.log_density(Data(peaks, np.full((len(peaks), len(outline.levels)), -1), outline.levels))
    count = missing.sum(1)
    return np.column_stack([missing, count, count**2 / missing.shape[1], heights[:-1] - heights[-1]])


def trial_blanks(missing: np.ndarray, groups: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Cells to blank in rows with these gaps (n, d + c): mostly few, sometimes many, and the rows' own patterns."""
    cells = missing.shape[1]
    counts = cells ** rng.random((PATTERNS, 1))
    patterns = rng.random((PATTERNS, cells)).argsort(1) < counts.astype(int)
    own = np.flatnonzero(missing.any(1))[: PATTERNS // 2]
    patterns[: len(own)] = missing[own]
    # Rows of a group are scored together, and quickest if they share their patterns.
    blanks = patterns[rng.permutation(PATTERNS)][groups.argsort(kind="stable").argsort() // ROWS_A_PATTERN]
    return blanks & ~(blanks | missing).all(1, keepdims=True)


def fit_offsets(terms: np.ndarray, losses: np.ndarray) -> np.ndarray:
    """Regress what blanking took from the scores (n, members) on the change in `gap_terms` (n, d + c + 3)."""
    # The penalty pulls the columns' own offsets towards the common one, which matters when there are many.
    penalty = np.r_[np.full(terms.shape[1] - 3, 2.0), np.full(3, 1e-3)]
    weighted = terms / np.maximum(terms[:, [-3]], 1)  # the error grows with the number of gaps
    solver = np.linalg.solve(weighted.T @ terms + np.diag(penalty), weighted.T)
    offsets = solver @ losses
    for _ in range(2):  # a wild row loses far more than the others, and is pulled in
        errors = losses - terms @ offsets
        reach = 3 * np.quantile(np.abs(errors), 0.8, axis=0)
        offsets = solver @ (losses - errors + errors.clip(-reach, reach))
    return offsets


def fit_stretch(scores_with: Callable[[float], np.ndarray]) -> float:
    """The stretch that gives blanked rows the tail of the whole ones. `scores_with(stretch)` has them as (2, n)."""
    low, high = 0.0, 1.0
    for _ in range(5):
        whole, blanked = np.quantile(scores_with((low + high) / 2), TAIL, axis=1).mean(0)
        low, high = ((low + high) / 2, high) if blanked < whole else (low, (low + high) / 2)
    return (low + high) / 2
