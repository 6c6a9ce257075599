"""Which columns of a log play which part: what the user said, and guesses for the rest."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from gmm_core.data.prepare.rollup.days import moments
from gmm_core.data.prepare.rollup.guess import Lines
from gmm_core.data.table import Column, Table
from gmm_core.errors import InputError

MOST_MIX_LEVELS = 8  # more shares than this would outvote recency, frequency and money


@dataclass(frozen=True)
class PerChoices:
    """The user's say on a roll-up. None leaves a column to be guessed, and an empty value says that there is none."""

    per: str | None = None  # None if the table is no log
    amount: tuple[str, ...] | None = None
    as_of: str | None = None
    date: str | None = None
    order: str | None = None
    mix: str | None = None


@dataclass(frozen=True)
class RollUp:
    """Every decision of a roll-up but its day, so that a later log gives the same columns."""

    per: str
    date: str | None = None
    amount: tuple[str, ...] = ()  # multiplied together
    order: str | None = None  # without it, a customer's lines with the same date and time are one order
    mix: str | None = None
    mix_levels: tuple[str, ...] = ()
    carried: tuple[str, ...] = ()  # a customer's row takes the latest value of each
    numbered_days: bool = False  # `date` holds day numbers, such as 1 to 365

    @property
    def needed(self) -> tuple[str, ...]:
        """The columns that a log must have."""
        return tuple(dict.fromkeys(name for name in (self.per, self.date, *self.amount, self.order, self.mix) if name))

    def made(self, table: Table) -> bool:
        """Whether a table is not a log but its customers, as exported."""
        return "frequency" in table and not (self.needed[1:] and all(name in table for name in self.needed))


def plan_roll_up(log: Table, asked: PerChoices, keep: Iterable[str | None] = ()) -> RollUp:
    """Settle the columns. Those named in `keep`, such as the outcome, carry over even if they vary."""
    if not asked.per:
        raise InputError("--amount, --date, --order and --mix need --per, the column that names the customer.")
    lines, per = Lines(log), log[asked.per]
    if per.absent.all():
        raise InputError(f"Column '{per.name}' is empty, so it cannot say whose lines these are.")
    date = lines.date(per.name) if asked.date is None else _dated(log[asked.date]) if asked.date else None
    order = lines.order(per.name, date) if asked.order is None else log[asked.order].name if asked.order else None
    mix = log[asked.mix].name if asked.mix else None
    kept = {log[name].name for name in keep if name and name in log}
    own = lines.attributes(per.name, date)
    if asked.amount is None:
        amount = lines.amount({per.name, date, order, mix, *kept}, own)
    else:
        amount = tuple(_numeric(log[name]) for name in asked.amount)
    if len(amount) > 2:
        raise InputError("An amount is one column, or two: a quantity and a price.")
    used = {per.name, date, order, mix, *amount}
    carried = tuple(name for name in log.names if name != per.name and (name in kept or name in set(own) - used))
    numbered = bool(date and log[date].dates is None)
    return RollUp(per.name, date, amount, order, mix, _commonest(log[mix]) if mix else (), carried, numbered)


def _dated(column: Column) -> str:
    if moments(column) is None:
        raise InputError(f"Column '{column.name}' was not read as dates. Give it the role 'date', or choose another.")
    return column.name


def _numeric(column: Column) -> str:
    if column.role == "date" or np.isnan(column.as_numbers()).all():
        raise InputError(f"Column '{column.name}' holds no numbers, so it cannot be a line's amount.")
    return column.name


def _commonest(column: Column) -> tuple[str, ...]:
    codes, levels = column.as_category()
    counts = np.bincount(codes + 1, minlength=len(levels) + 1)[1:]
    if np.count_nonzero(counts) < 2:
        raise InputError(f"Column '{column.name}' does not vary, so there is no mix to work out.")
    return tuple(levels[i] for i in np.argsort(-counts, kind="stable")[:MOST_MIX_LEVELS] if counts[i])
