"""A new file beside the fitted one."""

from collections.abc import Sequence

import numpy as np

from gmm_core.data.phrases import percent
from gmm_core.present.blocks.grids import Bars, Head, Html, bar_table
from gmm_core.present.blocks.theme import ACCENT
from gmm_core.saved.drift.columns import ColumnDrift


def then_and_now(lines: Sequence[Head], then: np.ndarray, now: np.ndarray) -> Html:
    """Two bars for each line, on one scale."""
    longest, columns = max(then.max(), now.max()), {"When fitted": then, "This file": now}
    return bar_table(lines, [Bars(title, own, [*map(percent, own)], longest=longest) for title, own in columns.items()])


def column_chart(column: ColumnDrift) -> Html:
    """The share of rows in each range or at each level of a column, then and now."""
    used = np.flatnonzero(column.fitted + column.now)
    return then_and_now([Head(column.bins[i], ACCENT) for i in used], column.fitted[used], column.now[used])
