"""Amounts beside a column that names their currencies. They are never converted."""

import re
from dataclasses import replace

import numpy as np

from gmm_core.data.cells import spread_rows
from gmm_core.data.numbers import currency_of
from gmm_core.data.options import ReadOptions
from gmm_core.data.read.drafts import Draft
from gmm_core.data.table import Column, Doubt
from gmm_core.data.wording import listed
from gmm_core.notes import Note

MIXED = "amounts in several currencies"
UNLIKE_TIMES = 3  # dollars, euros and pounds lie within this factor; yen, crowns and rupees do not
UNLIKE_ERRORS = 4  # standard errors, so that a few rows do not seem larger by chance
RARE_SHARE = 0.01  # fewer foreign rows make no segment, and are not worth the loss of a column
_CURRENCY_NAME = re.compile(r"(?i)currency|\bccy|währung|devise|moneda|moeda|valuta|валюта|币[别种]|通貨")


def with_currencies(
    columns: list[Column], drafts: list[Draft], options: ReadOptions
) -> tuple[list[Column], list[Note], list[Doubt]]:
    """Leave out the measures whose size depends on the currency, unless the user or a model has them as measures."""
    settled = {draft.name for draft in drafts if draft.known} | dict(options.roles).keys()
    unsettled = [column for column in columns if column.name not in settled]
    columns, notes, doubts = list(columns), list[Note](), list[Doubt]()
    for named in [column for column in columns if _lists_currencies(column) or _is_named_so(column)]:
        assert named.codes is not None
        several, before = f"'{named.name}' names several currencies ({listed(named.levels)})", len(doubts)
        for j, column in enumerate(columns):
            if column.role != "measure" or column.name in settled or column.left_out:
                continue
            if _depends_on(column.as_numbers(), named.codes):
                columns[j] = replace(column, left_out=MIXED, priced_by=named.name)
                text = f"Left '{column.name}' out of segments, as {several}. Convert the amounts to fit them."
                role = (column.name, "measure")
                doubts.append(Doubt(column.name, Note("currencies", text, True), "Fit it as it is", "roles", role))
        if len(doubts) == before and _lists_currencies(named) and any(c.role == "measure" for c in unsettled):
            text = f"{several}, and no amount is converted. Convert them first, or fit each currency by itself."
            notes.append(Note("currencies", text, True))
    return columns, notes, doubts


def _is_named_so(column: Column) -> bool:
    return len(column.levels) > 1 and _CURRENCY_NAME.search(column.name) is not None


def _lists_currencies(column: Column) -> bool:
    signs = {currency_of(level.upper()) for level in column.levels if len(level) <= 3} - {""}
    return len(signs) > 1 and 2 * len(signs) > len(column.levels)


def _depends_on(amounts: np.ndarray, currencies: np.ndarray) -> bool:
    """Whether amounts in some currency are of another order than those in the commonest."""
    rows = spread_rows(len(amounts), 20_000)
    rows = rows[(np.abs(amounts[rows]) > 0) & (currencies[rows] >= 0)]
    if len(rows) < 4:
        return False
    sizes, group = np.log(np.abs(amounts[rows])), np.unique(currencies[rows], return_inverse=True)[1]
    counts = np.bincount(group)
    means, main = np.bincount(group, sizes) / counts, counts.argmax()
    spread = np.sqrt(np.sum((sizes - means[group]) ** 2) / max(len(rows) - len(counts), 1))
    least = np.maximum(np.log(UNLIKE_TIMES), UNLIKE_ERRORS * spread * np.sqrt(1 / counts + 1 / counts[main]))
    return bool(counts[np.abs(means - means[main]) > least].sum() >= RARE_SHARE * len(rows))
