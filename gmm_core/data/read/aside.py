"""Rows and columns that are not data: empty ones, repeated headers, comments, footnotes and totals."""

import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from gmm_core.data.cells import Cells, Grid, as_text, is_text, sample_of, take, truth
from gmm_core.data.read.columns import Draft
from gmm_core.data.read.header import kind_of
from gmm_core.data.wording import counted, quoted

_FOOTNOTE = re.compile(
    r"(sources?|notes?|quelle|footnotes?|end of)\b|[*#©※注`\x1a]|___|---|資料|出典|\(\d+ rows?", re.IGNORECASE
)
_SUM_WORDS = (
    "(grand |sub-?)?totals?|totale?|totaal|sum|summe|zwischensumme|(ins)?gesamt(summe|ergebnis)?|合計|総計|小計|総数|計"
)
_TOTAL = rf"(?i)^\s*(({_SUM_WORDS})([ :(].{{0,30}})?|.{{1,30}} total|average|mean|overall|all|平均|全国|全体)\s*$"
_EDGE = 4  # a total may have averages or other totals below it


def without_clutter(grid: Grid, keep_all_rows: bool, whole: bool = True) -> Grid:
    """The grid without empty rows and unnamed empty columns, nor, unless kept, rows that are only words about it."""
    n, notes = len(grid.cells[0]), list(grid.notes)
    used = [j for j, name in enumerate(grid.names) if name or len(_rows_where(grid.cells[j : j + 1], _is_blank)) < n]
    if whole and used and len(used) < len(grid.names):
        notes.append(f"Set aside {counted(len(grid.names) - len(used), 'empty column')} without a name.")
        grid = replace(grid, names=[grid.names[j] for j in used], cells=[grid.cells[j] for j in used])
    keep = np.ones(n, bool)

    def set_aside(rows: np.ndarray, noun: str, show: bool = False) -> None:
        if len(rows := rows[keep[rows]]):
            keep[rows] = False
            example = f": {quoted(' '.join(filter(None, _row(grid, i))) for i in rows[:2])}" if show else ""
            notes.append(f"Set aside {counted(len(rows), noun)}{example}.")

    if len(grid.cells) > 1 or "sheet" in grid.decided:
        set_aside(_rows_where(grid.cells, _is_blank), "empty row")
    if not keep_all_rows:
        set_aside(_repeated_headers(grid), "repeated header row")
        set_aside(_comments(grid), "comment line", show=True)
        set_aside(_footnotes(grid, np.flatnonzero(keep)), "footnote", show=True)
    return replace(grid, cells=grid.cells if keep.all() else [cells.filter(keep) for cells in grid.cells], notes=notes)


def _is_blank(cells: Cells, j: int) -> np.ndarray:
    return truth(pc.utf8_is_space(cells).fill_null(True) if is_text(cells) else cells.is_null())


def _rows_where(columns: list[Cells], holds: Callable[[Cells, int], np.ndarray]) -> np.ndarray:
    """The rows in which every cell passes a test. Each column is asked only about the rows still left."""
    rows = np.flatnonzero(holds(columns[0], 0))
    for j in range(1, len(columns)):
        rows = rows[holds(take(columns[j], rows), j)] if len(rows) else rows
    return rows


def _row(grid: Grid, i: int) -> list[str]:
    return [(as_text(cells[i : i + 1])[0].as_py() or "").strip() for cells in grid.cells]


def _repeated_headers(grid: Grid) -> np.ndarray:
    if not any(grid.names) or not all(map(is_text, grid.cells)):
        return np.array([], int)

    def is_name(cells: Cells, j: int) -> np.ndarray:
        if j == 0 and grid.names[0]:  # a quicker test, for the one column that is read whole
            return truth(pc.ends_with(pc.ascii_rtrim_whitespace(cells), grid.names[0]))
        return truth(pc.equal(pc.utf8_trim(cells, " \ufeff").fill_null(""), grid.names[j]))

    return _rows_where(grid.cells, is_name)


def _comments(grid: Grid) -> np.ndarray:
    if len(grid.cells) < 2 or not is_text(grid.cells[0]):
        return np.array([], int)
    rows = _rows_where(grid.cells, lambda cells, j: _is_blank(cells, j) if j else truth(pc.starts_with(cells, "#")))
    return rows[~truth(pc.match_substring_regex(take(grid.cells[0], rows), "^#[0-9]"))]


def _footnotes(grid: Grid, rows: np.ndarray) -> np.ndarray:
    """The last rows, if they are nearly empty and the first of them is unlike the values above it."""
    width, found = len(grid.cells), len(rows)
    for place in range(len(rows) - 1, max(len(rows) - 40, 0), -1):
        filled = [(j, cell) for j, cell in enumerate(_row(grid, rows[place])) if cell]
        if len(filled) > (1 if width < 5 else 2) and not (_FOOTNOTE.match(filled[0][1]) and len(filled) < width):
            break
        if filled and _is_remark(filled[0][1], grid.cells[filled[0][0]][: rows[place]], width):
            found = place
    return rows[found:]


def _is_remark(cell: str, above: Cells, width: int) -> bool:
    values = sample_of(above, 200).to_pylist()
    if kind_of(cell) != "word" or cell in values or re.match(_TOTAL, cell):
        return False
    if _FOOTNOTE.match(cell) and not any(_FOOTNOTE.match(value) for value in values[: len(values) // 2]):
        return True
    words = sorted(len(value.split()) for value in values)
    typed = 2 * sum(kind_of(value) == "word" for value in values) < len(values)
    return (
        (typed and width > 1) or len(cell.split()) > 1 + words[len(words) * 9 // 10 if words else 0] if words else False
    )


def total_rows(drafts: list[Draft], whole: bool = True) -> np.ndarray:
    """Rows that add up the others, or say that they sum them up. In a piece of a file only the label tells."""
    n = len(drafts[0].cells)
    numbers = [draft.numbers for draft in drafts if draft.numbers is not None]
    if n < 4 or not numbers:
        return np.array([], int)
    labelled = _labelled_rows(drafts)
    totals, previous = [], -1
    for i in labelled[:10_000]:
        if i - previous > 2 and _adds_up([x[i] for x in numbers], [x[previous + 1 : i] for x in numbers], 1):
            totals.append(i)
        previous = i
    edges = [i for i in dict.fromkeys([*range(n - 1, max(n - 1 - _EDGE, 2), -1), 0]) if i not in totals]
    others = np.ones(n, bool)
    others[[*totals, *(i for i in edges if i in labelled)]] = False
    for i in edges:
        values = [x[i] for x in numbers]
        if i in labelled:
            lone = len(labelled) - len(totals) <= _EDGE + 1
            found = lone and (_sums_up(values, [x[others] for x in numbers]) or (not whole and i == n - 1))
        else:
            others[i] = False
            bare = all(d.cells[i].as_py() is None for d in drafts if d.numbers is None) and np.isnan(values).any()
            found = i in (0, n - 1) and n > 5 and _tops(values, numbers)
            found = found and _adds_up(values, [x[others] for x in numbers], 1 if bare else 2)
            others[i] = not found
        totals += [i] if found else []
    return np.sort(np.array(totals, int))


def _labelled_rows(drafts: list[Draft]) -> np.ndarray:
    """Rows with a word such as 'Total' in one of the first columns. A table with subtotals also ends in one."""
    n, columns = len(drafts[0].cells), [draft.cells for draft in drafts[:3] if is_text(draft.cells) and not draft.bare]
    ends = np.r_[0, max(n - _EDGE, 1) : n]
    rows = [np.array([], int)]
    for cells in columns:
        if n <= 20_000 or truth(pc.match_substring_regex(take(cells, ends), _TOTAL)).any():
            rows.append(np.flatnonzero(truth(pc.match_substring_regex(cells, _TOTAL))))
    return np.unique(np.concatenate([found for found in rows if 3 * len(found) <= n + 2]))


def _tops(values: list[float], columns: list[np.ndarray]) -> bool:
    """A quick test that spares the sums: some value is as large as any of its neighbours."""
    return any(
        abs(value) >= np.fmax.reduce(np.abs(x[:1000]), initial=0) for value, x in zip(values, columns, strict=True)
    )


def _adds_up(values: list[float], columns: list[np.ndarray], least: int) -> bool:
    """Whether at least `least` of a row's numbers, and a third of them, are the sums of their columns."""
    given = [(value, x) for value, x in zip(values, columns, strict=True) if np.isfinite(value)]
    sums = sum(
        abs(value - np.nansum(x)) <= 1e-3 * abs(value) and abs(value) > np.fmax.reduce(np.abs(x), initial=0)
        for value, x in given
    )
    return bool(sums >= max(least, len(given) / 3))


def _sums_up(values: list[float], columns: list[np.ndarray]) -> bool:
    """Whether most of a row's numbers are their columns' sums, top them as a sum would, or lie near their means."""
    given = [(value, x[np.isfinite(x)]) for value, x in zip(values, columns, strict=True) if np.isfinite(value)]
    fitting = [
        np.isclose(value, x.sum(), 1e-3) or abs(value) > np.abs(x).max() or abs(value - x.mean()) <= 0.5 * x.std()
        for value, x in given
        if len(x)
    ]
    return bool(4 * sum(fitting) >= 3 * len(fitting))
