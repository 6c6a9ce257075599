"""A table at a glance: each column's role, distribution, gaps and use."""

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from gmm_core.data.cells import as_text, is_text, spread_rows, take
from gmm_core.data.phrases import number, percent
from gmm_core.data.prepare.recipe import Choices, Recipe
from gmm_core.data.table import Column, Table

BARS = 16


def column_summaries(table: Table) -> pd.DataFrame:
    """One row a column, in the file's order. Distributions come from a sample; ranges and shares from every row."""
    doubted = {doubt.column for doubt in table.doubts}
    rows = spread_rows(table.n_rows, 5000)
    return pd.DataFrame(
        {
            "Column": column.name,
            "Role": column.role,
            "Distribution": _bars(column, rows),
            "Values": _values(column),
            "Missing": percent(column.missing / table.n_rows) if column.missing else "",
            "Why": column.left_out or column.reason,
            "Question": column.question,
            "Doubtful": column.name in doubted,
        }
        for column in table.columns
    )


def column_uses(table: Table, choices: Choices, recipe: Recipe | None) -> list[str]:
    """What the fit does with each column."""
    uses = {column.name: "describes" for column in table.with_role("category")}
    if recipe:
        uses |= dict.fromkeys(recipe.features, "✓ fitted")
        uses |= {measure.name: "✓ fitted, log" for measure in recipe.measures if measure.logged}
    uses |= choices.special
    return [uses.get(name, "–") for name in table.names]


def row_texts(table: Table, rows: np.ndarray, most: int = 80) -> list[str]:
    """The first cells of some rows, as they were typed."""
    columns = [as_text(take(column.cells, rows)).to_pylist() for column in table.columns[:12]]
    return [" ".join(filter(None, cells))[:most] for cells in zip(*columns, strict=True)]


def unusual_words(table: Table, most: int = 4) -> list[str]:
    """Names, and then cells, that are not plain ASCII and so show whether the encoding is right."""
    words = [name for name in table.names if not name.isascii()]
    for column in table.columns:
        if len(words) < most and is_text(column.cells) and not column.bare:
            words += pc.unique(column.cells.filter(pc.invert(pc.string_is_ascii(column.cells)))[:1000])[:2].to_pylist()
    return words[:most]


def _bars(column: Column, rows: np.ndarray) -> list[int]:
    rows = rows[~column.absent[rows]]
    if not len(rows):
        return []
    if column.role == "category" and column.codes is not None:
        return sorted(np.bincount(column.codes[rows]).tolist(), reverse=True)[:BARS]
    if column.dates is not None:
        values = column.dates[rows].astype("int64").astype(float)
    elif column.role == "measure" and column.numbers is not None:
        values = column.numbers[rows]
    else:
        return []
    low, high = np.quantile(values, [0.005, 0.995], method="nearest")
    places = (np.clip(values, low, high) / 2 - low / 2) / (high / 2 - low / 2 or 1)
    return np.histogram(places, min(BARS, len(np.unique(places))), (0, 1))[0].tolist()


def _values(column: Column) -> str:
    if column.absent.all():
        return ""
    if column.dates is not None:
        return " to ".join(np.datetime_as_string([np.nanmin(column.dates), np.nanmax(column.dates)], "D"))
    if column.role == "measure" and column.numbers is not None:
        low, high = np.nanmin(column.numbers), np.nanmax(column.numbers)
        return f"{number(low, high - low)} to {number(high, high - low)}"
    if column.codes is not None:
        commonest = np.argsort(-np.bincount(column.codes + 1)[1:], kind="stable")
        return ", ".join(column.levels[index][:30] for index in commonest[:4]) + (", …" if len(commonest) > 4 else "")
    first = np.flatnonzero(~column.absent)[:2]
    return ", ".join(str(cell)[:30] for cell in column.take(first).shown()) + ", …"
