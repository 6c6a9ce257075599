"""Blocks of questions that are answered on one scale, and each segment's mean answer to them."""

from dataclasses import dataclass

import numpy as np

from gmm_core.segments.describe.profiles import CategoryProfile, MeasureProfile, Profile

FEWEST_QUESTIONS = 3
TOPS = (5, 6, 7, 9, 10)  # of the usual scales of whole numbers, which start at 0 or 1


@dataclass(frozen=True)
class RatingBlock:
    scale: tuple[str, ...]  # the answers, lowest first
    names: tuple[str, ...]  # of the columns
    titles: tuple[str, ...]
    means: np.ndarray  # (questions, K) as places on the scale, from 0


def rating_blocks(profile: Profile) -> list[RatingBlock]:
    """The columns that share a scale. One on which nobody gave some answer joins those with the full scale."""
    rated: list[tuple[tuple[str, ...], MeasureProfile | CategoryProfile]] = [
        (tuple(map(str, range(int(m.extremes[0]), int(m.extremes[1]) + 1))), m)
        for m in profile.measures
        if _is_rating(m)
    ]
    rated += [(c.levels, c) for c in profile.categories if c.ordered]
    members: dict[tuple[str, ...], list[MeasureProfile | CategoryProfile]] = {}
    longest_first = sorted(dict.fromkeys(scale for scale, _ in rated), key=len, reverse=True)
    for own, column in rated:
        members.setdefault(next(scale for scale in longest_first if _lies_on(own, scale)), []).append(column)
    return [
        RatingBlock(
            scale,
            tuple(c.name for c in columns),
            tuple(c.title for c in columns),
            np.array([_places(c, scale) for c in columns]),
        )
        for scale, columns in members.items()
        if len(columns) >= FEWEST_QUESTIONS
    ]


def _is_rating(measure: MeasureProfile) -> bool:
    """Counts pile up at zero, and ratings do not."""
    low, high = measure.extremes
    return measure.whole and 0 <= low <= 2 and high in TOPS and measure.overall > 1 - (low > 0)


def _lies_on(own: tuple[str, ...], scale: tuple[str, ...]) -> bool:
    """Numbers from 1 to 5 are not part of a scale from 1 to 10, so those must end alike."""
    return set(own) <= set(scale) and (own[-1] == scale[-1] or not own[-1].isdigit())


def _places(column: MeasureProfile | CategoryProfile, scale: tuple[str, ...]) -> np.ndarray:
    if isinstance(column, MeasureProfile):
        return np.interp(column.means, [float(answer) for answer in scale], np.arange(len(scale)))
    return column.shares @ [scale.index(level) for level in column.levels]
