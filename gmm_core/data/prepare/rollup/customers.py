"""The customers' table: the sums of all pieces of a log, and the columns that follow from them."""

import hashlib
from collections import Counter
from dataclasses import replace
from datetime import date
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gmm_core.data.cells import Cells, holds_dates, holds_numbers, truth
from gmm_core.data.levels import number_levels, text_levels
from gmm_core.data.parts.source import Piece, Source
from gmm_core.data.phrases import spoken
from gmm_core.data.prepare.rollup.days import day_number, last_day, moments
from gmm_core.data.prepare.rollup.guess import event_noun, may_be_money
from gmm_core.data.prepare.rollup.plan import RollUp
from gmm_core.data.prepare.rollup.receipt import receipt, stray_note
from gmm_core.data.prepare.rollup.shelves import shelved
from gmm_core.data.prepare.rollup.sums import NEVER, Sums, merged, summed
from gmm_core.data.read.currencies import MIXED
from gmm_core.data.read.layout.header import unique_names
from gmm_core.data.table import Column, Table
from gmm_core.data.wording import counted, quoted
from gmm_core.errors import InputError
from gmm_core.progress import Progress, silent

DECIMALS = 6  # drops what floating point adds to a sum of prices
SHARE_DECIMALS = 4

# A fit would take the straight lines on which the first two put such customers for groups.
_LEFT_OUT = {
    "usual_order": "it follows from money and frequency",
    "tenure_days": "it equals recency for everyone with one order",
    "returned_share": "returns already count in money",
}


def roll_up(source: Source, plan: RollUp, as_of: str | date | None = None, progress: Progress = silent) -> Table:
    """One row for each customer, in the order of their identifiers. Only the customers need to fit in memory."""
    log, day = source.table, day_number(as_of, plan.numbered_days)
    plan = _fitted_to(log, plan, day)
    customers, lines, days = _totals(source, plan, day, progress)
    strays = []
    if day is None:
        day = last_day(days) if days else NEVER
        if days and day < max(days):
            customers, lines, _ = _totals(source, plan, day, progress)
            strays = [stray_note(plan, day, max(days))]
    if not lines["used"]:
        until = f" and is dated {as_of} or earlier" if lines["late"] else ""
        raise InputError(f"No line of the log has a value in '{plan.per}'{until}.")
    derived, titles = _derived(plan, customers, day), _titles(plan, log)
    names = unique_names([*derived, plan.per, *plan.carried])[0][len(derived) :]
    columns = [_column(names[0], "id", "one row for each", customers["who"])]
    for name, values in derived.items():
        column = _column(
            name, "measure", "worked out from the log", pa.chunked_array([pa.array(values, from_pandas=True)])
        )
        if name == "monetary" and (currency := max(log[factor].priced_by for factor in plan.amount)):
            column = replace(column, left_out=MIXED, priced_by=currency)
        columns.append(replace(column, left_out=_LEFT_OUT.get(name, column.left_out), question=titles[name]))
    for j, name in enumerate(plan.carried):
        column = _column(names[j + 1], log[name].role, "the latest value in the log", customers[f"value {j}"])
        columns.append(replace(column, left_out="it says who a customer is, and not how they buy"))
    digest = hashlib.sha256(repr((log.digest, plan, day)).encode()).hexdigest()
    notes = (*source.notes, *strays, *receipt(plan, lines, customers, day))
    return Table(log.name, digest, len(customers), tuple(columns), notes, log.decided, log.sheets)


def _totals(
    source: Source, plan: RollUp, as_of: int | None, progress: Progress
) -> tuple[pa.Table, Counter[str], Counter[int]]:
    """The customers' sums, and the log's lines counted by kind and by day."""
    pieces = source.each(partial(_summed, plan, as_of), progress, "Summing up the log", (*plan.needed, *plan.carried))
    finished = []
    for batch in shelved(pieces, source.n_rows):
        finished.append(_finished(batch))
        lines, days = Counter[str](), Counter[int]()
        for sums in batch:  # every batch has these figures for the whole log
            lines.update(sums.lines)
            days.update(sums.days)
        batch.clear()
    return _in_order(pa.concat_tables(finished)), lines, days


def _titles(plan: RollUp, log: Table) -> dict[str, str]:
    """The derived columns in words, which speak of orders and spending only if the amount may be money."""
    paid = bool(plan.amount) and any(may_be_money(log[name]) for name in plan.amount)
    event = "order" if paid else event_noun(plan.order)
    amount = "spend" if paid else " times ".join(spoken(plan.amount).values())
    shares = {v: f"Share spent on {v}" if paid else f"Share that is {plan.mix} {v}" for v in plan.mix_levels}
    return {
        "recency_days": f"Days since last {event}",
        "frequency": f"Number of {event}s",
        "monetary": f"Total {amount}",
        "usual_order": "Usual order value" if paid else f"Usual {amount}",
        "tenure_days": f"Days since first {event}",
        "returned_share": "Share returned",
    } | {f"share_{level}": share for level, share in shares.items()}


def _fitted_to(log: Table, plan: RollUp, as_of: int | None) -> RollUp:
    """Check the plan against a log, which may be a later one that lacks the outcome."""
    if lacking := [name for name in plan.needed if name not in log]:
        raise InputError(f"The log lacks {counted(len(lacking), 'column')} of the roll-up: {quoted(lacking)}.")
    if plan.date and (moments(log[plan.date]) is None or (log[plan.date].dates is None) != plan.numbered_days):
        days = "day numbers" if plan.numbered_days else "dates"
        raise InputError(f"Column '{plan.date}' should hold the {days} of the log, but holds none.")
    if as_of is not None and not plan.date:
        raise InputError("The log has no dates, so there is no day to count from.")
    return replace(plan, carried=tuple(name for name in plan.carried if name in log))


def _summed(plan: RollUp, as_of: int | None, piece: Piece) -> Sums:
    return summed(plan, as_of, piece.table)


def _finished(pieces: list[Sums]) -> pa.Table:
    """The sums of some customers, with the number of their orders and the median order."""
    customers, orders = merged(pieces)
    who = pd.Series(pd.Categorical.from_codes(orders["who"].to_numpy(), pd.RangeIndex(len(customers))))
    values = pd.Series(orders["bought"].to_numpy()).groupby(who, observed=False)
    return customers.append_column("orders", pa.array(values.size())).append_column("usual", pa.array(values.median()))


def _in_order(customers: pa.Table) -> pa.Table:
    """Sorted by identifier, with 9 before 10."""
    keys = pa.table({"length": pc.utf8_length(customers["who"]), "who": customers["who"]})
    return customers.take(pc.sort_indices(keys, [("length", "ascending"), ("who", "ascending")])).combine_chunks()


def _derived(plan: RollUp, customers: pa.Table, day: int) -> dict[str, np.ndarray]:
    def figure(name: str) -> np.ndarray:
        return customers[name].to_numpy().astype(float)

    bought = np.where(figure("bought") > 0, figure("bought"), np.nan)
    derived = {"recency_days": day - figure("last")} if plan.date else {}
    derived["frequency"] = figure("orders")
    if plan.amount:
        derived |= {"monetary": figure("net"), "usual_order": figure("usual")}
    if plan.date:
        derived["tenure_days"] = day - figure("first")
    if plan.amount:
        derived["returned_share"] = (1 - figure("net") / bought).round(SHARE_DECIMALS)
    for j, level in enumerate(plan.mix_levels):
        derived[f"share_{level}"] = (figure(f"mix {j}") / bought).round(SHARE_DECIMALS)
    return {name: values.round(DECIMALS) + 0.0 for name, values in derived.items()}


def _column(name: str, role: str, reason: str, values: Cells) -> Column:
    column = Column(name, role, reason, values, truth(values.is_null()))
    if holds_dates(values):
        return replace(column, dates=values.to_numpy())
    if holds_numbers(values):
        column = replace(column, numbers=values.to_numpy(), bare=True)
    if role == "category":
        codes, levels = (
            text_levels(values, merge=False)[:2] if column.numbers is None else number_levels(column.numbers)
        )
        column = replace(column, codes=codes, levels=levels)
    return column
