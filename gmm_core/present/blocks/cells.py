"""A table's cells as a reader wants them: years without a thousands mark, and days without a time."""

import numpy as np
import pandas as pd

from gmm_core.data.phrases import may_be_years
from gmm_core.data.table import Column


def cells(column: Column, rows: np.ndarray) -> list[str]:
    """The text of a column at `rows`, which is empty for a missing cell."""
    values = pd.Series(without_midnight(pd.DataFrame({0: column.take(rows).shown()}))[0])
    if values.dtype.kind != "f":
        return ["" if pd.isna(value) else str(value) for value in values]
    numbers = column.as_numbers()
    mark = "" if may_be_years(np.fmin.reduce(numbers), np.fmax.reduce(numbers)) else ","
    return ["" if np.isnan(value) else f"{value:{mark}.10g}" for value in values]


def without_midnight(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with plain days in each column of dates that has no times."""
    frame = frame.copy(deep=False)
    for j, (_, values) in enumerate(frame.items()):
        if values.dtype.kind == "M" and (values.dropna() == values.dropna().dt.normalize()).all():
            frame.isetitem(j, values.dt.date)
    return frame
