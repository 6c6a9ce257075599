"""Rows that sum up the others. The proof is in the figures; a label only says where to look."""

import re
from dataclasses import dataclass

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
_STATISTIC = (
    r"(average|avg|mean|median|min(imum)?|max(imum)?|std\.? ?(dev)?|sd|count|overall|all( \w+)?|平均|全国|全体)[.:]?$"
)
SUMMARY = re.compile(f"{_TOTAL}|{_STATISTIC}")
_IS_TOTAL = re.compile(_TOTAL)
_FOOTER_ROWS = 8
_PRECISE = 0.02  # of a column's spread: a mean typed this finely is met by under 2% of ordinary rows


@dataclass(frozen=True)
class _Edge:
    """A row at either end of the table."""

    row: int
    label: str  # a summary's name, such as Total or Min, that the column does not hold elsewhere
    odd: bool  # some cell is unlike the rest of its column, as a label in any language would be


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
        if edges and (any(edge.label or edge.odd for edge in edges) or _tops(numbers, edges[0].row)):
            others = np.ones(n, bool)
            others[[*totals, *(edge.row for edge in (*edges, first, *footer) if edge.label or edge in edges)]] = False
            totals += _summaries(edges, numbers, others, whole, n - 1 - _FOOTER_ROWS < max(totals, default=-n))
    suspects = [edge.row for edge in footer if edge.label and edge.row not in totals]
    return np.unique(np.array(totals, int)), np.array(suspects, int)


def _edges(drafts: list[Draft], n: int) -> list[_Edge]:
    """The first row; then the last, and those above it as long as they stand out."""
    rows = np.r_[0, max(n - _FOOTER_ROWS, 3) : n]
    labels, odd = [""] * len(rows), [False] * len(rows)
    for draft in drafts:
        if draft.bare and not draft.cells.null_count:
            continue
        cells, sample = as_text(take(draft.cells, rows)).to_pylist(), draft.sample
        closed = draft.numbers is None and 5 * len(set(sample)) <= len(sample)
        coded = sum("1" in shape for shape in draft.shapes[::10]) >= 0.8 * len(draft.shapes[::10])
        full = draft.cells.null_count <= cells.count(None) <= len(cells) / 2 + 1
        for i, cell in enumerate((cell or "").strip() for cell in cells):
            if not cell:
                odd[i] |= full
            elif not cell[-1].isdigit() and sample.count(cell) <= 1 and kind_of(cell) == "word":
                labels[i] = labels[i] or (cell if SUMMARY.match(cell) else "")
                odd[i] |= closed or (coded and not any(map(str.isdigit, cell)))
    first, *footer = map(_Edge, rows.tolist(), labels, odd)
    plain = max((i for i, edge in enumerate(footer) if not edge.label and not edge.odd), default=-1)
    return [first, *footer[min(plain + 1, len(footer) - 1) :]]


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
        marked, is_total = bool(edge.label or edge.odd), bool(_IS_TOTAL.match(edge.label))
        matching = sum(_is_statistic(value, rest) for value, rest in given)
        means = sum(_is_typed_as(value, rest.mean()) and _slack(value) < _PRECISE * rest.std() for value, rest in given)
        tops = sum(abs(value) > np.abs(rest).max() for value, rest in given)
        exact = len(given) <= 2 and len(others) > 10 and any(_is_typed_as(value, rest.sum()) for value, rest in given)
        # An ordinary row is seldom the extreme of several columns, unless they have few values.
        extremes = max(
            sum(value == end(rest) and 2 * len(np.unique(rest)) > len(rest) for value, rest in given)
            for end in (np.min, np.max)
        )
        if (
            _adds_up(given, 1 if marked or exact else 2)
            or (marked and means >= (1 if edge.label else 2) and 2 * matching >= len(given))
            or ((edge.label or (edge.odd and extremes > 1 and edge.row)) and len(given) > 1 and matching == len(given))
            or (is_total and (not given or 4 * tops >= (2 if not whole else 3) * len(given)))
        ):
            proven.append(edge.row)
        elif edge.label or (marked and len(given) > 1 and 4 * matching >= 3 * len(given)):
            likely.append(edge.row)
    return proven + likely if proven or (beside and edges[0].row) else []


def _adds_up(given: list[tuple[float, np.ndarray]], least: int) -> bool:
    """Whether at least `least` of a row's numbers, and a third of them, are the sums of their columns."""
    given = [(value, x) for value, x in given if np.isfinite(value)]
    sums = 0
    for value, x in given:
        total, tops = np.nansum(x), abs(value) > np.fmax.reduce(np.abs(x), initial=0)
        # Debits and credits may add up to little, and then only a sum to the cent tells.
        sums += (
            abs(value - total) <= 1e-3 * abs(value)
            if tops
            else value % 1 != 0 and _is_typed_as(value, total) and value not in x
        )
    return bool(sums >= max(least, len(given) / 3))


def _slack(value: float) -> float:
    """Half a unit of the last digit."""
    return 0.5 * 10.0 ** -len(number_text(round(float(value), 6)).partition(".")[2])


def _is_typed_as(value: float, figure: float) -> bool:
    return bool(abs(value - figure) <= _slack(value) * (1 + 1e-6))


def _is_statistic(value: float, rest: np.ndarray) -> bool:
    rounded = (rest.sum(), rest.mean(), np.median(rest), rest.std(), rest.std(ddof=1))
    return value in (rest.min(), rest.max(), len(rest)) or any(_is_typed_as(value, figure) for figure in rounded)
