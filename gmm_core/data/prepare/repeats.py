"""Columns that repeat others: a copy, the same thing in other units, or an exact sum."""

from collections.abc import Iterator

import numpy as np

from gmm_core.data.cells import spread_rows

_CLOSE = 0.02  # a relation is checked on every row if it leaves less than this share of a column's spread
_SPARE_ROWS = 10  # with fewer rows to spare, any column is a sum of others


def repeated_columns(values: dict[str, np.ndarray], steps: dict[str, float]) -> dict[str, tuple[str, ...]]:
    """Each column to leave out, with those that give its value in every row to within rounding."""
    names = list(values)
    if len(names) < 2 or len(values[names[0]]) < _SPARE_ROWS:
        return {}
    rows = spread_rows(len(values[names[0]]), 2000)
    sample = np.column_stack([values[name][rows] for name in names])
    seen = ~np.isnan(sample)
    repeats: dict[str, tuple[str, ...]] = {}

    def check(group: list[int]) -> None:
        members = [names[j] for j in group]
        if repeats.keys().isdisjoint(members):
            slopes = _relation([values[name] for name in members], np.array([steps[name] for name in members]))
            if slopes is not None:
                spare = _spare(members, slopes, values)
                repeats[spare] = tuple(name for name in members if name != spare)

    unit = _unit_columns(np.where(seen, sample, np.nansum(sample, 0) / np.maximum(seen.sum(0), 1)))
    for pair in np.argwhere(np.triu(np.abs(unit.T @ unit), 1) > 1 - _CLOSE**2 / 2):
        check(pair.tolist())
    # Columns with many gaps would leave too few complete rows to find a sum among the others.
    left = np.flatnonzero([name not in repeats and seen[:, j].mean() > 0.5 for j, name in enumerate(names)])
    complete = sample[seen[:, left].all(1)][:, left]
    if len(complete) >= len(left) + _SPARE_ROWS:
        for group in _near_sums(_unit_columns(complete)):
            check(left[group].tolist())
    return repeats


def _unit_columns(matrix: np.ndarray) -> np.ndarray:
    centred = matrix - matrix.mean(0)
    lengths = np.linalg.norm(centred, axis=0)
    return centred / np.where(lengths > 0, lengths, 1)


def _near_sums(unit: np.ndarray) -> Iterator[list[int]]:
    """Groups of columns in which the last is nearly a weighted sum of the others, by Gram-Schmidt."""
    basis, kept = np.empty(unit.shape[::-1]), list[int]()
    for j in np.flatnonzero(unit.any(0)):
        rest = unit[:, j] - (basis[: len(kept)] @ unit[:, j]) @ basis[: len(kept)]
        length = np.linalg.norm(rest)
        if length < _CLOSE and len(kept) <= 200:
            slopes = np.linalg.lstsq(unit[:, kept], unit[:, j])[0]
            yield [i for i, slope in zip(kept, slopes, strict=True) if abs(slope) > max(length, 1e-8)] + [int(j)]
        if length > 1e-3:
            basis[len(kept)] = rest / length
            kept.append(int(j))


def _relation(columns: list[np.ndarray], steps: np.ndarray) -> np.ndarray | None:
    """The weights under which the columns add up to a constant in every complete row, if there are any."""
    matrix = np.column_stack(columns)
    matrix = matrix[~np.isnan(matrix).any(1)]
    if len(columns) < 2 or len(matrix) < len(columns) + _SPARE_ROWS - 2:
        return None
    noise = 1e-12 * np.abs(matrix).max(0)
    matrix -= matrix.mean(0)
    spreads = np.maximum(matrix.std(0), noise + 1e-300)
    slopes = np.append(np.linalg.lstsq(matrix[:, :-1] / spreads[:-1], matrix[:, -1])[0] / spreads[:-1], -1)
    slack = np.abs(slopes) @ (0.6 * np.minimum(steps, _CLOSE * spreads) + noise + 1e-7 * spreads)
    return slopes if np.abs(matrix @ slopes).max() <= slack else None


def _spare(members: list[str], slopes: np.ndarray, values: dict[str, np.ndarray]) -> str:
    """The total of a sum; of two copies, the one with more gaps or else the later; otherwise the last by name."""
    if len(members) == 2:
        return max(reversed(members), key=lambda name: np.isnan(values[name]).sum())
    alone = [side for side in (slopes > 0, slopes < 0) if side.sum() == 1]
    return members[int(alone[0].argmax())] if alone else max(members)
