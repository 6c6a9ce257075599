"""Rows so far from the rest that they would bend a segment, and small groups that a sample would miss."""

import numpy as np

TAIL = 0.02  # of a column at either end, where its bulk ends
FENCE = 3.5  # spreads beyond the bulk
COMPANY = 20  # far rows that lie together are not wild
COMPANY_SHARE = 1e-4  # in a large table. That is as many of the rows that stand for a file read in parts
MOST_WILD = 0.1  # any more, and they are what the table is like
PROBED = 1000


def far_rows(values: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
    """Of scaled values (n, d): which rows are far out and alone, and the rows of each group that is far out."""
    far, groups = np.zeros(len(values), bool), []
    for column in values.T:
        seen = np.sort(column)[: np.count_nonzero(~np.isnan(column))]
        if len(seen) < COMPANY:
            continue
        cut = max(int(len(seen) * TAIL), min(len(seen) // 20, COMPANY // 2))
        reach = FENCE * max((seen[-1 - cut] - seen[cut]) / 4, 1.0)
        for sign, end in (-1, seen[cut]), (1, seen[-1 - cut]):
            if sign * (seen[-1 if sign > 0 else 0] - end) > reach:
                beyond = sign * (column - end) / reach
                far |= beyond > 1
                if _stands_apart(beyond):
                    groups.append(np.flatnonzero(beyond > 1))
    rows = np.flatnonzero(far)
    if len(rows) >= (company := max(COMPANY, COMPANY_SHARE * len(values))):
        far[rows] = _alone(np.nan_to_num(values[rows]), company)
    wild = far if far.mean() <= MOST_WILD else np.zeros(len(values), bool)
    return wild, [own for rows in groups if len(own := rows[~wild[rows]]) >= company]


def _stands_apart(beyond: np.ndarray) -> bool:
    """Whether the values past the fence, at 1, are a group. A tail is thicker just inside it, or else far flung."""
    outside = beyond[beyond > 1]
    low, middle, high = np.quantile(outside, [0.25, 0.5, 0.75])
    return bool(len(outside) > np.count_nonzero((beyond > 0.5) & (beyond <= 1)) and middle > 3 * (high - low))


def _alone(points: np.ndarray, company: float) -> np.ndarray:
    """Which of the far rows (m, d) have too few of the others within about two spreads a column."""
    probes = points[np.argsort(points.sum(1))[:: 1 + len(points) // PROBED]]
    needed = max(company * len(probes) / len(points), 0.1 * len(probes))
    near = []
    for part in np.array_split(points, 1 + len(points) // PROBED):
        distances = (part**2).sum(1)[:, None] + (probes**2).sum(1) - 2 * part @ probes.T
        near.append((distances < 4 * points.shape[1] + 8).sum(1))
    return np.concatenate(near) < needed
