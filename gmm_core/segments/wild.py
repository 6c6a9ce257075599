"""Rows so far from the rest that they would bend a segment, or get one of their own."""

import numpy as np

FENCE = 3.5  # spreads beyond the outer hundredth of a column
COMPANY = 20  # far rows that lie together are a rare group
PROBED = 1000


def wild_rows(values: np.ndarray) -> np.ndarray:
    """Which rows of scaled values (n, d) are far out in some column, and have too little company to be a group."""
    n, d = values.shape
    wild = np.zeros(n, bool)
    for column in values.T:
        seen = np.sort(column[~np.isnan(column)])
        if len(seen) >= 20:
            cut = max(len(seen) // 50, min(len(seen) // 20, COMPANY // 2))
            low, high = seen[cut], seen[-1 - cut]
            reach = FENCE * max((high - low) / 4, 1.0)
            wild |= (column < low - reach) | (column > high + reach)
    far = np.flatnonzero(wild)
    if len(far) >= COMPANY:
        points = np.nan_to_num(values[far])
        probes = points[np.argsort(points.sum(1))[:: 1 + len(far) // PROBED]]
        needed = max(COMPANY * len(probes) / len(far), 0.1 * len(probes))
        for start in range(0, len(far), PROBED):
            part = points[start : start + PROBED]
            distances = (part**2).sum(1)[:, None] + (probes**2).sum(1) - 2 * part @ probes.T
            wild[far[start : start + PROBED]] = (distances < 4 * d + 8).sum(1) < needed
    return wild if wild.mean() <= 0.1 else np.zeros(n, bool)
