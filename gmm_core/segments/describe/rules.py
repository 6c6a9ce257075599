"""A short rule that picks out each segment, learned on some rows and tested on the others."""

import math
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np

from gmm_core.data.phrases import precise
from gmm_core.data.table import Table
from gmm_core.segments.describe.profiles import Groups, few_levels, ratio, title

MOST_ROWS = 20_000
MOST_CONDITIONS = 3
MOST_LISTED = 3
HELD_OUT = 3  # every third row of each segment
CUTS = 96
WORTHWHILE = 0.015  # the gain in F1 that pays for a further condition
SECOND_END = 0.005  # and for the second end of a range
MOSTLY = 0.5  # a rule that is right less often, or finds less of its segment, would mislead


@dataclass(frozen=True)
class Rule:
    """Conditions that all hold, and how they did on held-out rows."""

    conditions: tuple[str, ...]
    precision: float  # of the rows that meet the rule, the share in the segment
    recall: float  # of the segment's rows, the share that meet the rule
    tested: int  # held-out rows that meet the rule

    def __str__(self) -> str:
        """A condition with several parts is closed by a semicolon, so that 'a or b and c' reads one way only."""
        parted = any(", " in condition or " or " in condition for condition in self.conditions)
        return ("; and " if parted else " and ").join(self.conditions)


@dataclass(frozen=True)
class _Binned:
    """A column cut into bins. Bin 0 holds the missing cells, which meet no condition."""

    name: str
    bins: np.ndarray
    size: int
    cuts: np.ndarray | None
    levels: tuple[str, ...] = ()
    ordered: bool = True  # a condition is then a range of bins
    floor: float = np.nan  # a measure's lowest value


def rules(table: Table, groups: Groups, measures: list[str], categories: list[str]) -> tuple[Rule | None, ...]:
    """For each segment, the few conditions with the best F1 score, or None if they are mostly wrong."""
    rows, drawn = groups.sample(MOST_ROWS)
    order = np.lexsort((np.random.default_rng(0).random(len(rows)), drawn.segment))
    held = np.arange(len(rows)) % HELD_OUT == HELD_OUT - 1
    order, n = np.r_[order[~held], order[held]], int(np.sum(~held))
    rows, segment, weights = rows[order], drawn.segment[order], drawn.weights[order]
    columns = [_cut(title(table[name]), table[name].as_numbers()[rows], n) for name in measures]
    for column, codes, levels, ordered in few_levels(table, categories, rows):
        columns.append(_Binned(title(column), codes + 1, len(levels) + 1, None, levels, ordered))

    found: list[Rule | None] = []
    for j in range(groups.k):
        inside = weights * (segment == j)
        chosen = _learn(columns, inside[:n], weights[:n])
        meets = _meets(columns, chosen, len(rows))[n:]
        precision, recall = ratio(inside[n:] @ meets, np.array([weights[n:] @ meets, inside[n:].sum()]))
        conditions = tuple(_said(columns[i], allowed) for i, allowed in chosen.items())
        sound = chosen and precision > MOSTLY and recall > MOSTLY
        found.append(Rule(conditions, precision, recall, int(meets.sum())) if sound else None)
    return tuple(found)


def _cut(name: str, values: np.ndarray, n: int) -> _Binned:
    """Cut at round numbers between the first `n` values, at quantiles and more closely in the tails."""
    seen = np.sort(values[:n][~np.isnan(values[:n])])
    places = (1 - np.cos(np.linspace(0, np.pi, CUTS))) / 2 * (len(seen) - 1)
    marks = np.unique(seen[places.astype(int)]) if len(seen) else seen
    cuts = np.array([_round_between(low, high) for low, high in pairwise(marks.tolist())])
    bins = np.where(np.isnan(values), 0, np.searchsorted(cuts, values) + 1)
    return _Binned(name, bins, len(cuts) + 2, cuts, floor=seen[0] if len(seen) else np.nan)


def _round_between(low: float, high: float) -> float:
    """The number with the fewest digits from `low` up to, but not including, `high`."""
    first = -math.ceil(math.log10(high - low))
    options = (round(middle, digits) for digits in range(first - 1, first + 2) for middle in (low / 2 + high / 2, low))
    return next((value for value in options if low <= value < high), low)


def _meets(columns: list[_Binned], chosen: dict[int, np.ndarray], n: int) -> np.ndarray:
    meets = np.ones(n, bool)
    for i, allowed in chosen.items():
        meets &= allowed[columns[i].bins[:n]]
    return meets


def _learn(columns: list[_Binned], inside: np.ndarray, weights: np.ndarray) -> dict[int, np.ndarray]:
    """Add the best condition, choose each in turn again given the rest, and stop when one more gains little."""
    target, n = inside.sum(), len(inside)

    def best(given: dict[int, np.ndarray]) -> tuple[float, int, np.ndarray]:
        rows = np.flatnonzero(_meets(columns, given, n))
        hits, everyone = inside[rows], weights[rows]
        options = (
            (i, *_condition(columns[i], rows, hits, everyone, target)) for i in range(len(columns)) if i not in given
        )
        i, score, allowed = max(options, key=lambda option: round(option[1], 9))
        return score, i, allowed

    chosen: dict[int, np.ndarray] = {}
    reached = 2 * target / (target + weights.sum()) if target else 1.0
    for _ in range(min(MOST_CONDITIONS, len(columns)) if target else 0):
        trial = dict(chosen)
        for _ in range(2 * len(chosen) + 1):
            if len(trial) > len(chosen):
                del trial[next(iter(trial))]
            score, i, trial[i] = best(trial)
        if score < reached + WORTHWHILE:
            break
        chosen, reached = trial, score
    return {i: chosen[i] for i in sorted(chosen) if not chosen[i][1:].all()}


@lru_cache
def _ranges(ends: int) -> tuple[np.ndarray, ...]:
    return np.triu_indices(ends, 1)


def _condition(
    column: _Binned, rows: np.ndarray, hits: np.ndarray, everyone: np.ndarray, target: float
) -> tuple[float, np.ndarray]:
    """The F1 score and the bins of the best range, or of the best few levels of a category without an order."""
    bins = column.bins[rows]
    hit, total = (np.bincount(bins, w, minlength=column.size)[1:] for w in (hits, everyone))
    order = np.arange(len(hit)) if column.ordered else np.argsort(-hit / (total + 1e-300), kind="stable")
    hit, total = np.r_[0, np.cumsum(hit[order])], np.r_[0, np.cumsum(total[order])]
    start, stop = _ranges(len(hit))
    scores = 2 * (hit[stop] - hit[start]) / (total[stop] - total[start] + target)
    if not column.ordered:
        scores[(start > 0) | (stop > MOST_LISTED) & (stop < len(order) - MOST_LISTED)] = -1
    else:
        scores -= SECOND_END * ((start > 0) & (stop < len(order)))
    i = int(scores.argmax())
    allowed = np.zeros(column.size, bool)
    allowed[order[start[i] : stop[i]] + 1] = True
    return float(scores[i]), allowed


def _said(column: _Binned, allowed: np.ndarray) -> str:
    if column.cuts is None:
        kept, left = ([v for v, ok in zip(column.levels, allowed[1:], strict=True) if ok == on] for on in (1, 0))
        if column.ordered and len(kept) > 2 and len(left) > 1:
            return f"{column.name} is from {kept[0]} to {kept[-1]}"
        if len(kept) <= len(left):
            return f"{column.name} is {' or '.join(kept)}"
        return f"{column.name} is not {' or '.join(left)}"
    first, last = np.flatnonzero(allowed[1:])[[0, -1]]
    if not last and column.cuts[0] == column.floor:
        return f"{column.name} is {precise(column.floor)}"
    span = np.ptp(column.cuts)
    ends = [f"over {precise(column.cuts[first - 1], span)}"] if first else []
    ends += [f"up to {precise(column.cuts[last], span)}"] if last < len(column.cuts) else []
    return f"{column.name} is {', '.join(ends)}"
