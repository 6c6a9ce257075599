"""Rows that sum up the others. The proof is in the figures; a label only says where to look."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import compress

import numpy as np
import pyarrow.compute as pc

from gmm_core.data.cells import as_text, is_text, take, truth
from gmm_core.data.numbers import number_text
from gmm_core.data.read.drafts import Draft
from gmm_core.data.read.layout.rows import kind_of

_SUM_WORDS = (
    "(grand |sub-?)?totals?|totale?|totaal|sum|summe|zwischensumme|(ins)?gesamt(summe|ergebnis)?"
    "|razem|итого|всего|toplam|合計|合计|総計|总计|小計|小计|総数|計|합계"
)
_TOTAL = rf"(?i)^\s*(({_SUM_WORDS})([ :(].{{0,30}})?|.{{1,30}} total)\s*$"
_MEAN = r"(average|avg|mean|overall|all( \w+)?|平均|全国|全体)[.:]?$"
_OTHER_STATISTIC = re.compile(r"(median|min(imum)?|max(imum)?|std\.? ?(dev)?|sd|count)[.:]?$", re.IGNORECASE)
SUMMARY = re.compile(f"{_TOTAL}|{_MEAN}|{_OTHER_STATISTIC.pattern}")
_IS_TOTAL = re.compile(_TOTAL)
_BALANCE = re.compile(
    r"(?i)((opening|closing|beginning|starting|ending|previous|final) balance|balance [bc]/f"
    r"|(balance )?(brought|carried) forward|\W?\w*saldo|(ancien |nouveau )?solde)\b"
)
_FOOTER_ROWS = 8
_FEWEST_ADDENDS = 5  # with fewer, a small whole number is too easily their sum
# How seldom an ordinary row must meet the statistics that a row meets, if it is labelled as a summary and if it is not.
_CHANCE_LABELLED, _CHANCE_UNLABELLED = 1e-2, 1e-4

Given = list[tuple[float, np.ndarray]]
"""A row's numbers, each with the rest of its column."""


@dataclass
class _Edge:
    """A row at either end of the table."""

    row: int
    label: str = ""  # a summary's name, such as Total or Min, that the column does not hold elsewhere
    worded: bool = False  # a word stands among codes, dates or numbers, as a label in any language would
    odd: bool = False  # that, or a cell is the only empty one or the only one of its kind
    lacking: bool = False  # it has no cell in a column that is full but for the table's ends
    undated: bool = False  # and that is a column of dates or codes
    balance: bool = False  # it calls itself a statement's opening or closing balance

    @property
    def stands_out(self) -> bool:
        return bool(self.label) or self.odd or self.balance


def total_rows(drafts: list[Draft], whole: bool = True) -> tuple[np.ndarray, np.ndarray]:
    """The summary rows, and those that only say so. A piece of a file lacks the rows that its total adds up."""
    n = len(drafts[0].cells)
    numbers = [draft.numbers for draft in drafts if draft.numbers is not None]
    if n < 4 or not numbers:
        return np.array([], int), np.array([], int)
    first, *footer = _edges(drafts, n)
    totals, previous = [], -1
    for i in _labelled_rows(drafts, [first, *footer])[:10_000]:
        if i - previous > 2 and _adds_up([(x[i], x[previous + 1 : i]) for x in numbers], 1):
            totals.append(i)
        previous = i
    for edges in (*(footer[start:] for start in range(len(footer))), [first]):
        edges = [edge for edge in edges if edge.row not in totals]
        if edges and (any(edge.stands_out for edge in edges) or _tops(numbers, edges[0].row)):
            others = np.ones(n, bool)
            others[[*totals, *(edge.row for edge in (*edges, first, *footer) if edge.label or edge in edges)]] = False
            totals += _summaries(
                edges, numbers, others, whole, any(abs(edge.row - row) == 1 for edge in edges for row in totals)
            )
    totals += [edge.row for edge in (first, *footer) if _is_balance(edge, numbers)]
    suspects = [e.row for e in (first, *footer) if (e.balance or (e.label and e.row)) and e.row not in totals]
    return np.unique(np.array(totals, int)), np.array(suspects, int)


def _edges(drafts: list[Draft], n: int) -> list[_Edge]:
    """The first row; then the last, and those above it as long as they stand out."""
    rows = np.r_[0, max(n - _FOOTER_ROWS, 3) : n]
    edges = list(map(_Edge, rows.tolist()))
    for draft in drafts:
        if draft.bare and not draft.cells.null_count:
            continue
        cells, sample = as_text(take(draft.cells, rows)).to_pylist(), draft.sample
        closed = draft.numbers is None and 5 * len(set(sample)) <= len(sample)
        coded = sum("1" in shape for shape in draft.shapes[::10]) >= 0.8 * len(draft.shapes[::10])
        full = draft.cells.null_count <= cells.count(None) <= len(cells) / 2 + 1
        for edge, cell in zip(edges, ((cell or "").strip() for cell in cells), strict=True):
            if not cell:
                edge.odd, edge.lacking = edge.odd or full, edge.lacking or full
                edge.undated |= full and coded and draft.numbers is None
            elif _BALANCE.match(cell) and sample.count(cell) <= 1:
                edge.balance = True
            elif not cell[-1].isdigit() and sample.count(cell) <= 1 and kind_of(cell) == "word":
                edge.label = edge.label or (cell if SUMMARY.match(cell) else "")
                edge.worded |= coded and not any(map(str.isdigit, cell))
                edge.odd |= closed or edge.worded
    first, *footer = edges
    plain = max((i for i, edge in enumerate(footer) if not edge.stands_out), default=-1)
    return [first, *footer[min(plain + 1, len(footer) - 1) :]]


def _is_balance(edge: _Edge, numbers: list[np.ndarray]) -> bool:
    """Whether a row only states a balance: it says so or repeats its neighbour's, and lacks what an entry has."""
    if not (edge.balance or (edge.undated and edge.row)):
        return False
    row, near = np.array([x[[edge.row, edge.row - 1 if edge.row else 1]] for x in numbers]).T
    given = np.isfinite(row)
    fewer = 0 < given.sum() < np.isfinite(near).sum()
    if edge.balance:
        return edge.lacking or (fewer and given.sum() == 1)
    # Only where values are too varied to repeat by chance, as an unfinished survey's answers would.
    repeats = [x[edge.row - 1] == x[edge.row] and np.sum(x == x[edge.row]) == 2 for x in compress(numbers, given)]
    return fewer and all(repeats) and bool((row[given] != row[given].round()).any())


def _labelled_rows(drafts: list[Draft], edges: list[_Edge]) -> list[int]:
    """Rows with a word such as 'Total'. A table with subtotals has one in its sample, or at its end."""
    n, labels, rows = len(drafts[0].cells), {edge.label for edge in edges} - {""}, set[int]()
    for draft in drafts:
        if (
            is_text(draft.cells)
            and not draft.bare
            and (any(map(_IS_TOTAL.match, labels)) or may_have_subtotals([draft]))
        ):
            found = np.flatnonzero(truth(pc.match_substring_regex(draft.cells, _TOTAL)))
            rows.update(found.tolist() if 3 * len(found) <= n + 2 else ())
    return sorted(rows)


def may_have_subtotals(drafts: list[Draft]) -> bool:
    return any(_IS_TOTAL.match(shape) for draft in drafts for shape in set(draft.shapes))


def _tops(numbers: list[np.ndarray], row: int) -> bool:
    """A quick test that spares the sums: some value is larger than any of its neighbours."""
    return any(abs(x[row]) > np.fmax.reduce(np.abs(x[1:-1][:1000]), initial=0) for x in numbers)


def _summaries(
    edges: list[_Edge], numbers: list[np.ndarray], others: np.ndarray, whole: bool, beside: bool
) -> list[int]:
    """Those of some neighbouring rows that sum up the `others`. One that is proven speaks for the rest."""
    columns = [(x, rest) for x in numbers if len(rest := x[others & np.isfinite(x)]) > 1]
    proven, likely = [], []
    for edge in edges:
        given = [(x[edge.row], rest) for x, rest in columns if np.isfinite(x[edge.row])]
        is_total, chance = bool(_IS_TOTAL.match(edge.label)), _chance(given, edge) if edge.stands_out else 1
        tops = sum(abs(value) > np.abs(rest).max() for value, rest in given)
        exact = len(given) <= 2 and any(_is_typed_as(value, rest.sum()) and abs(value) > 100 for value, rest in given)
        if (
            _adds_up(given, 1 if edge.stands_out or exact else 2, 1 if is_total else _FEWEST_ADDENDS)
            or chance < (_CHANCE_LABELLED if edge.label else _CHANCE_UNLABELLED)
            or (is_total and 4 * tops >= (3 if whole else 2) * len(given))
        ):
            proven.append(edge.row)
        elif edge.label or chance < _CHANCE_LABELLED:
            likely.append(edge.row)
    return proven + likely if proven or (beside and edges[0].row) else []


def _adds_up(given: Given, least: int, addends: int = 1) -> bool:
    """Whether at least `least` of a row's numbers, and a third of them, are the sums of so many `addends` or more."""
    given = [(value, x) for value, x in given if np.isfinite(value)]
    sums = 0
    for value, x in given:
        total, sizes = np.nansum(x), np.abs(x)
        if np.count_nonzero(sizes > 0) < addends:
            continue
        if abs(value) > np.fmax.reduce(sizes):
            sums += abs(value - total) <= 1e-3 * abs(value)
        else:  # debits and credits may add up to little, and then only a sum to the cent tells
            sums += value % 1 != 0 and _is_typed_as(value, total) and value not in x
    return bool(sums >= max(least, len(given) / 3))


def _chance(given: Given, edge: _Edge) -> float:
    """How often an ordinary row would meet one kind of statistic in as many columns as this one does, if in half."""
    kinds: list[Callable[[np.ndarray], tuple[float, ...]]] = [lambda x: (x.sum(), x.mean())]
    # Not for any odd row: at the end of a log, counters that stood still are their own maxima.
    if _OTHER_STATISTIC.match(edge.label) or (edge.worded and edge.row and not edge.label):
        kinds += [lambda x: (x.min(),), lambda x: (x.max(),), lambda x: (np.median(x),), lambda x: (len(x),)]
        kinds += [lambda x: (x.std(), x.std(ddof=1))]
    chances = [1.0]
    for figures in kinds:
        met = [_chance_of(value, x) for value, x in given if any(_is_typed_as(value, figure) for figure in figures(x))]
        if met and 2 * len(met) >= len(given):
            chances.append(math.exp(min(0, math.log(math.comb(len(given), len(met))) + sum(map(math.log, met)))))
    return min(chances) * len(kinds)


def _chance_of(value: float, rest: np.ndarray) -> float:
    """The share of ordinary rows that are typed as this value: those that are, or else what the spread implies."""
    seen, spread = (np.count_nonzero(rest == value) - 1) / len(rest), np.subtract(*np.quantile(rest, [0.75, 0.25]))
    return float(min(1.0, max(seen, 2 * _slack(value) / spread if spread else 1.0, 1e-12)))


def _slack(value: float) -> float:
    """Half a unit of the last digit."""
    return 0.5 * 10.0 ** -len(number_text(round(float(value), 6)).partition(".")[2])


def _is_typed_as(value: float, figure: float) -> bool:
    return bool(abs(value - figure) <= _slack(value) * (1 + 1e-6))
