"""Each segment's share of a column's total, such as revenue."""

from dataclasses import dataclass

import numpy as np

from gmm_core.data.phrases import spoken
from gmm_core.data.read.roles import name_words
from gmm_core.data.table import Column, Table
from gmm_core.errors import InputError
from gmm_core.segments.describe.profiles import Groups, title

# Values cannot tell whether their sum means anything, so the guess goes by the name. The earlier word wins.
_SUMS = ("monetary", "revenue", "sales", "turnover", "spend", "spent", "spending", "purchases", "charges", "profit")
_SUMS_TOO = ("amount", "ltv", "clv", "umsatz")
_NO_SUMS = {"avg", "average", "mean", "median", "max", "min", "last", "per", "rate", "ratio", "score", "index", "share"}
_NO_SUMS |= {"pct", "percent", "frequency", "num", "number", "count", "growth", "change", "margin", "days", "rank"}


@dataclass(frozen=True)
class Total:
    name: str
    words: str  # for a sentence: "spend" in "27% of all spend"
    overall: float
    shares: np.ndarray  # (K,), negative for a segment that loses


def total_by_segment(table: Table, groups: Groups, name: str | None) -> Total | None:
    """The shares of the named column, or of the likeliest if `name` is None. A missing cell adds nothing."""
    column = _likeliest(table) if name is None else table[name] if name else None
    if column is None:
        return None
    sums = groups.totals(np.nan_to_num(column.as_numbers()))
    if not sums.sum() > 0:
        if name:
            raise InputError(
                f"The values of '{column.name}' add up to no positive total, so there are no shares of it."
            )
        return None
    words = spoken([title(column)])[title(column)]
    return Total(column.name, words.removeprefix("total "), float(sums.sum()), sums / sums.sum())


def _likeliest(table: Table) -> Column | None:
    ranks = {}
    for column in table.with_role("measure"):
        words = name_words(column.name)
        places = [place for place, word in enumerate(_SUMS + _SUMS_TOO) if word in words]
        if places and not column.priced_by and _NO_SUMS.isdisjoint(words):
            ranks[column] = (places[0], "total" not in words, len(words))
    return min(ranks, key=ranks.__getitem__, default=None)
