"""Checks on every column, for the plain errors that a mixture of the measures would not see."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gmm_core.anomalies.watch.fences import Fence, learn_fence
from gmm_core.anomalies.watch.relations import Relation, learn_relations
from gmm_core.anomalies.watch.words import Vocabulary, learn_vocabulary
from gmm_core.data.cells import spread_rows
from gmm_core.data.read.roles import name_words, names_a_time
from gmm_core.data.table import Column, Table

__all__ = ["Fence", "Findings", "Relation", "Vocabulary", "Watch", "learn_watch"]

SAMPLE_ROWS = 3000  # in which relations are looked for
WIDEST = 200  # columns, among which they are
_PERIOD_WORDS = {"year", "yr", "quarter", "month", "week", "day", "period", "batch", "version", "file"}

Check = Fence | Vocabulary | Relation


class Findings(NamedTuple):
    """The gravest finding of each row."""

    excess: np.ndarray  # (n,): 0 for none, and else from 1 up
    checks: np.ndarray  # (n,): the place of the check that made it, or -1


@dataclass(frozen=True)
class Watch:
    fences: tuple[Fence, ...] = ()
    vocabularies: tuple[Vocabulary, ...] = ()
    relations: tuple[Relation, ...] = ()

    @property
    def checks(self) -> tuple[Check, ...]:
        return (*self.fences, *self.vocabularies, *self.relations)

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(check.name for check in self.checks))

    def findings(self, table: Table, expected: Mapping[str, np.ndarray]) -> Findings:
        """Run the checks whose columns the table has.

        A value may lie outside its fence where its context, in `expected` (n,), leads one to expect it there.
        """
        worst, checks = np.zeros(table.n_rows), np.full(table.n_rows, -1)
        for place, check in enumerate(self.checks):
            if not all(name in table for name in check.columns):
                continue
            excess = check.excess(table)
            if isinstance(check, Fence) and check.name in expected:
                values, usual = table[check.name].as_numbers(), expected[check.name]
                excess[np.abs(values - usual) < np.abs(values - values.clip(check.low, check.high)) / 2] = 0
            # A wild cell breaks its relations too, and it is the cell that should be named.
            graver = (excess > worst) & (checks < 0 if isinstance(check, Relation) else True)
            worst[graver], checks[graver] = excess[graver], place
        return Findings(worst, checks)


def learn_watch(table: Table, columns: Sequence[Column], times: np.ndarray) -> Watch:
    """The checks for these columns, learned from rows that occur so many `times` (n,)."""
    rows = np.arange(table.n_rows).repeat(times)
    fences, vocabularies = [], []
    for column in columns:
        numeric = column.numbers is not None and column.role in ("measure", "category", "constant")
        listed = column.role in ("category", "constant")
        if numeric or column.role == "date":
            vocabularies.append(learn_vocabulary(column, times, unread=True))
        if listed and _names_a_period(column.name):
            continue
        if numeric or column.role == "date":
            fences.append(learn_fence(column, rows))
        if listed:
            vocabularies.append(learn_vocabulary(column, times, unread=False))
    fenced = [fence for fence in fences if fence]
    related = [fence for fence in fenced if not fence.dated and fence.low < fence.high][:WIDEST]
    sample = np.flatnonzero(times)[spread_rows(int(np.count_nonzero(times)), SAMPLE_ROWS)]
    values = np.empty((len(sample), len(related)))
    for j, fence in enumerate(related):
        numbers = table[fence.name].as_numbers()[sample]
        values[:, j] = np.where((numbers < fence.floor) | (numbers > fence.ceiling), np.nan, numbers)
    relations = learn_relations([fence.name for fence in related], values)
    return Watch(tuple(fenced), tuple(filter(None, vocabularies)), tuple(relations))


def _names_a_period(name: str) -> bool:
    """Such a column has a new value in the next file, as it should."""
    return names_a_time(name) or not _PERIOD_WORDS.isdisjoint(name_words(name))
