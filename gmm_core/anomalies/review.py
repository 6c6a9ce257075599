"""What the user's marks on a few flagged rows say about all of them.

The chance that a row is a real anomaly is taken to fall with the log of its rank, along a logistic curve. So the marks
need not be a random sample, and can be gathered near the threshold, where they teach most.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from gmm_core.anomalies.detection import Detection
from gmm_core.anomalies.thresholds import Rule, at_least
from gmm_core.data.levels import level_key
from gmm_core.data.table import Column
from gmm_core.data.wording import quoted
from gmm_core.errors import InputError

WORDS = {"real": True, "false": False}
FEWEST_MARKS = 5  # before they support a threshold
DEPTH = 3  # rows are offered down to this many times the flagged ones, or the deepest mark
DRAWS, MOST_BINS = 2000, 300
# The prior is weak: log odds of 0 ± 2.5 among the marks, and a slope of up to about 3 for each e-fold of the rank.
_ODDS, _SLOPES = (grid.ravel() for grid in np.meshgrid(np.linspace(-8, 8, 65), np.linspace(0, 6, 25)))
_PRIOR = -0.5 * ((_ODDS / 2.5) ** 2 + (_SLOPES / 1.5) ** 2)


@dataclass(frozen=True)
class Marks:
    """Rows, counted from 0, that the user found real or false. They hold only for a table of so many `rows`."""

    rows: int = 0
    real: tuple[int, ...] = ()
    false: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        marked = (*self.real, *self.false)
        if len(set(marked)) < len(marked) or not all(0 <= row < self.rows for row in marked):
            raise InputError(
                f"A row can be marked only once, and must be one of the table's, from 0 to {self.rows - 1}."
            )

    @classmethod
    def read(cls, column: Column) -> "Marks":
        """From a column that holds 'real', 'false' or nothing."""
        codes, levels = column.as_category()
        if odd := [level for level in levels if level_key(level) not in WORDS]:
            raise InputError(f"The marks in '{column.name}' must be 'real', 'false' or empty, not {quoted(odd, 3)}.")
        real = np.array([*(WORDS[level_key(level)] for level in levels), False])[codes]
        return cls(len(codes), *(tuple(np.flatnonzero(rows).tolist()) for rows in (real, ~real & (codes >= 0))))

    def of(self, rows: int) -> dict[int, bool]:
        """Whether each marked row of a table of so many rows is real."""
        return dict.fromkeys(self.false, False) | dict.fromkeys(self.real, True) if rows == self.rows else {}

    def with_marks(self, rows: int, marks: dict[int, bool | None]) -> "Marks":
        """With further marks on a table of so many rows. None takes one back."""
        merged = self.of(rows) | marks
        return Marks(rows, *(tuple(sorted(row for row in merged if merged[row] is real)) for real in (True, False)))


NO_MARKS = Marks()


@dataclass(frozen=True, eq=False)
class Review:
    """The marks at a threshold. An item is a row, or in a series an incident, for which its peak row stands."""

    detection: Detection
    threshold: float
    marks: Marks

    @cached_property
    def marked(self) -> dict[int, bool]:
        """The marked items. An incident is real if any of its rows was marked so."""
        items: dict[int, bool] = {}
        for row, real in self.marks.of(self.detection.table.n_rows).items():
            if not np.isnan(self.detection.scores[row]):
                item = int(self._peaks[row])
                items[item] = real or items.get(item, False)
        return items

    @cached_property
    def flagged(self) -> int:
        """How many items are flagged."""
        return int(at_least(self._scores[::-1], self.threshold))

    @cached_property
    def counts(self) -> tuple[int, int]:
        """The flagged items that are marked real, and those marked false."""
        marks = [real for item, real in self.marked.items() if self.detection.scores[item] >= self.threshold]
        return sum(marks), len(marks) - sum(marks)

    @cached_property
    def precision(self) -> tuple[float, float, float] | None:
        """The share of the flagged items that are real, between the ends of its 90% interval. Marked ones are known."""
        if not self.marked or not self.flagged:
            return None
        ranks = np.flatnonzero(~np.isin(self._items[: self.flagged], list(self.marked))) + 1
        bins = np.array_split(ranks, min(len(ranks), MOST_BINS)) if len(ranks) else []
        chances = self._chances(np.array([part.mean() for part in bins]))
        real = np.random.default_rng(0).binomial(np.array([len(part) for part in bins], int), chances).sum(1)
        shares = (self.counts[0] + real) / self.flagged
        return float(np.quantile(shares, 0.05)), float(shares.mean()), float(np.quantile(shares, 0.95))

    @cached_property
    def supported(self) -> tuple[float, int] | None:
        """The threshold down to which an item is more likely real than false, and the items that it flags.

        It goes no deeper than the marks do.
        """
        if len(self.marked) < FEWEST_MARKS:
            return None
        deepest = self._ranks(np.array(list(self.marked))).max()
        ranks = np.unique(np.geomspace(1, deepest, MOST_BINS).round().astype(int))
        count = int(ranks[self._chances(ranks).mean(0) >= 0.5].max(initial=0))
        return (float(self._scores[count - 1]) if count else float(self._scores[0] + 1)), count

    def to_review(self, count: int) -> np.ndarray:
        """The unmarked items near the threshold whose chance is least certain, kept apart from each other."""
        ranks = np.flatnonzero(~np.isin(self._items, list(self.marked))) + 1
        if len(ranks) > MOST_BINS:
            ranks = ranks[np.unique(np.geomspace(1, len(ranks), MOST_BINS).astype(int)) - 1]
        centres = np.log(np.maximum([self.flagged, self.supported[1] if self.supported else self.flagged], 1))
        gains = np.exp(-0.5 * (np.log(ranks)[:, None] - centres) ** 2).mean(1)
        if self.marked:
            gains *= self._chances(ranks).var(0)
        picks: list[int] = []
        for _ in range(min(count, len(ranks))):
            picks.append(int(gains.argmax()))
            gains *= np.minimum(np.abs(np.log(ranks / ranks[picks[-1]])) * count, 1)
        return self._items[ranks[picks] - 1]

    def marks_for(self, item: int, real: bool | None) -> dict[int, bool | None]:
        """The changes to the rows' marks that give an item this one, or none."""
        own = [row for row in self.marks.of(len(self._peaks)) if self._peaks[row] == item]
        return dict.fromkeys(own) | {item: real}

    def column(self) -> pa.Array:
        """Each row's mark for the export. A mark on an incident goes to all its flagged rows."""
        codes = np.full(self.detection.table.n_rows, -1)
        codes[list(self.marked)] = [not real for real in self.marked.values()]
        codes = codes[self._peaks]
        for row, real in self.marks.of(len(codes)).items():
            codes[row] = not real
        return pa.array(list(WORDS)).take(pa.array(codes, mask=codes < 0))

    def _chances(self, ranks: np.ndarray) -> np.ndarray:
        """(DRAWS, ranks): draws from the posterior of the chance of being real."""
        odds, slopes, centre = self._curves
        return 1 / (1 + np.exp(slopes[:, None] * (np.log(ranks) - centre) - odds[:, None]))

    @cached_property
    def _curves(self) -> tuple[np.ndarray, np.ndarray, float]:
        ranks, signs = self._ranks(np.array(list(self.marked))), np.where(list(self.marked.values()), 1, -1)
        centre, posterior = float(np.log(ranks).mean()), _PRIOR.copy()
        for rank, sign in zip(ranks, signs, strict=True):
            posterior -= np.logaddexp(0, sign * (_SLOPES * (np.log(rank) - centre) - _ODDS))
        shares = np.cumsum(np.exp(posterior - posterior.max()))
        draws = np.searchsorted(shares, (np.arange(DRAWS) + 0.5) / DRAWS * shares[-1])
        return _ODDS[draws], _SLOPES[draws], centre

    def _ranks(self, items: np.ndarray) -> np.ndarray:
        return np.maximum(at_least(self._scores[::-1], self.detection.scores[items]), 1)

    @cached_property
    def _peaks(self) -> np.ndarray:
        """(n,): the item of each row."""
        return self.detection.peaks(self.threshold)

    @cached_property
    def _items(self) -> np.ndarray:
        """The flagged items and those that come next, strangest first."""
        ranking, scores = self.detection.ranking, self.detection.scores
        deepest = ranking.count(min([self.threshold, *scores[list(self.marked)]]))
        lower = ranking.threshold(Rule("top", DEPTH * max(deepest, FEWEST_MARKS)))
        rows = ranking.order[: ranking.count(lower)]
        peaks = np.where(scores[rows] >= self.threshold, self._peaks[rows], self.detection.peaks(lower)[rows])
        return rows[peaks == rows]

    @property
    def _scores(self) -> np.ndarray:
        return self.detection.scores[self._items]
