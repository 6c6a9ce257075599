"""A piece of a log summed up for each customer and each order, and such sums merged."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gmm_core.data.cells import as_text, blanked, truth
from gmm_core.data.levels import level_key, recoded
from gmm_core.data.prepare.rollup import days
from gmm_core.data.prepare.rollup.plan import RollUp
from gmm_core.data.table import Column, Table

NEVER = np.iinfo(np.int32).min  # stands for no day, and is earlier than any
_MERGED_BY = {"first": np.fmin, "last": np.fmax}  # all other figures add up


@dataclass(frozen=True)
class Sums:
    """Days count from 1970."""

    customers: pa.Table  # 'who', 'lines', 'net', 'bought', 'first', 'last', 'mix j', and 'value j' with its 'when j'
    orders: pa.Table  # 'who' as a row of `customers`, 'bought', and 'order' unless each line is one. Not yet merged
    lines: Counter[str]  # how many there were of each kind that a note mentions
    days: Counter[int]  # how many lines each has

    def only(self, wanted: np.ndarray) -> "Sums":
        """The sums of the customers at which the mask holds."""
        if wanted.all():
            return self
        orders = self.orders.filter(wanted[self.orders["who"].to_numpy()])
        return replace(self, customers=self.customers.filter(wanted), orders=_renumbered(orders, wanted.cumsum() - 1))


def summed(plan: RollUp, as_of: int | None, log: Table) -> Sums:
    """Sum up the lines to the day `as_of`. A purchase is a line with a positive amount, or any if there are none."""
    moments = days.moments(log[plan.date]) if plan.date else None
    dated = np.zeros(log.n_rows, bool) if moments is None else ~np.isnat(moments)
    day = np.where(dated, 0 if moments is None else moments.astype("datetime64[D]").view(np.int64), NEVER)
    amount = np.ones(log.n_rows)
    for name in plan.amount:
        amount *= log[name].as_numbers()
    who, names = identities(log[plan.per])
    late = np.zeros(log.n_rows, bool) if as_of is None else day > as_of
    used, known = (who >= 0) & ~late, np.isfinite(amount)
    amount[~known] = 0
    kinds = {"used": used, "late": late, "nobody's": (who < 0) & ~late, "returns": used & (amount < 0)}
    kinds |= {"no amount": used & ~known, "no date": used & ~dated}

    who[late] = -1
    bought, purchase = np.maximum(amount, 0), amount > 0
    bought_on = np.where(purchase & dated, day, np.nan)
    figures: dict[str, Any] = {"lines": used, "net": amount, "bought": bought, "first": bought_on, "last": bought_on}
    if plan.mix:
        level = _places(log[plan.mix], plan.mix_levels)
        figures |= {f"mix {j}": bought * (level == j) for j in range(len(plan.mix_levels))}
    for j, name in enumerate(plan.carried):
        figures |= {f"value {j}": _values(log[name]), f"when {j}": day}
    orders = _runs(who, _order_keys(log, plan, moments), bought)
    counts = Counter({kind: int(np.count_nonzero(rows)) for kind, rows in kinds.items()})
    each_day = Counter(dict(zip(*(part.to_pylist() for part in pc.value_counts(day).flatten()), strict=True)))
    del each_day[NEVER]
    sums = Sums(_by_customer(who, names, figures), orders, counts, each_day)
    return sums.only(sums.customers["lines"].to_numpy() > 0)


def merged(pieces: Sequence[Sums]) -> tuple[pa.Table, pa.Table]:
    """The `customers` and the `orders` of several pieces, with one row for each."""
    rows = pa.concat_tables(piece.customers for piece in pieces)
    who = pc.dictionary_encode(rows["who"].combine_chunks())
    figures = {
        name: rows[name] if name.startswith("value ") else rows[name].to_numpy() for name in rows.column_names[1:]
    }
    places = np.split(who.indices.to_numpy(), np.cumsum([len(piece.customers) for piece in pieces[:-1]], dtype=int))
    orders = pa.concat_tables(_renumbered(piece.orders, own) for piece, own in zip(pieces, places, strict=True))
    return _by_customer(who.indices.to_numpy(), who.dictionary, figures), _merged_orders(orders)


def _renumbered(orders: pa.Table, places: np.ndarray) -> pa.Table:
    return orders.set_column(0, "who", pa.array(places[orders["who"].to_numpy()], pa.int32()))


def _merged_orders(rows: pa.Table) -> pa.Table:
    if "order" not in rows.column_names:
        return rows
    try:
        order = rows["order"].cast(pa.int64()).to_numpy()
    except pa.ArrowInvalid:
        order = pc.dictionary_encode(rows["order"]).combine_chunks().indices.to_numpy().astype(np.int64)
    # Most orders have one row by now. Sorting finds the others far sooner than grouping them all would.
    ordered = np.sort(order)
    again = truth(pc.is_in(pa.array(order), pa.array(ordered[1:][ordered[1:] == ordered[:-1]])))
    parted = rows.set_column(2, "order", pa.array(order)).filter(again)
    # On one thread the sums are added in the same order every time.
    joined = parted.group_by(["who", "order"], use_threads=False).aggregate([("bought", "sum")])
    joined = joined.rename_columns({"bought_sum": "bought"}).select(["who", "bought"])
    return pa.concat_tables([rows.select(["who", "bought"]).filter(~again), joined])


def _by_customer(who: np.ndarray, names: pa.Array, figures: dict[str, Any]) -> pa.Table:
    """The figures of lines, or of earlier sums, merged by `who`: a place in `names`, or -1 for a line to leave out."""
    found, slot, n = {"who": names}, who.astype(np.intp) + 1, len(names) + 1
    for name, values in figures.items():
        if name in _MERGED_BY:
            extreme = np.full(n, np.nan)
            _MERGED_BY[name].at(extreme, slot, values)
            found[name] = extreme[1:]
        elif name.startswith("value "):
            when, latest = name.replace("value", "when"), np.full(n, np.iinfo(np.int64).min)
            # The highest day, and on it the last row, among those that have a value.
            np.maximum.at(latest, slot * truth(values.is_valid()), figures[when] << 32 | np.arange(1, len(who) + 1))
            rows = (latest[1:] & 2**32 - 1) - 1
            found |= {name: values.take(pa.array(rows, mask=rows < 0)), when: latest[1:] >> 32}
        elif not name.startswith("when "):
            found[name] = np.bincount(slot, values, n)[1:]
    return pa.table(found)


def _runs(who: np.ndarray, order: Any, bought: np.ndarray) -> pa.Table:
    """The purchases, with the neighbouring lines of an order added up. Those that lie apart are merged later."""
    goes_on = np.zeros(len(who), bool)
    if order is not None:
        goes_on[1:] = (who[1:] == who[:-1]) & truth(pc.equal(order[1:], order[:-1]))
    starts = np.flatnonzero(~goes_on)
    values = np.add.reduceat(bought, starts)
    kept = (values > 0) & (who[starts] >= 0)
    runs = pa.table({"who": who[starts[kept]], "bought": values[kept]})
    return runs if order is None else runs.append_column("order", order.take(starts[kept]))


def identities(column: Column) -> tuple[np.ndarray, pa.Array]:
    """Codes with -1 for no customer, and the identifiers. Case counts, except in e-mail addresses."""
    typed = pc.dictionary_encode(column.cells).combine_chunks()
    names = typed.dictionary
    if pa.types.is_floating(names.type):
        with suppress(pa.ArrowInvalid):  # as text, a long one would get an exponent
            names = pc.if_else(pc.is_nan(names), 0, names).cast(pa.int64())
    names = pc.utf8_trim_whitespace(as_text(names))
    for ending in (".0", ",0"):  # as programs write whole numbers among missing ones
        if pc.any(pc.ends_with(names, ending)).as_py():
            names = pc.replace_substring_regex(names, r"^([0-9]+)[.,]0$", r"\1")
    if pc.any(addresses := pc.match_substring(names, "@")).as_py():
        names = pc.if_else(addresses, pc.utf8_lower(names), names)
    codes = np.where(_blank(column), -1, typed.indices.fill_null(-1).to_numpy())
    if names.equals(typed.dictionary):
        return codes, names
    tidy = pc.dictionary_encode(names)
    return recoded(codes, tidy.indices.to_numpy()), tidy.dictionary


def _blank(column: Column) -> np.ndarray:
    """Where an identifier is missing. A code with a letter is one, even in a column that was read as numbers."""
    return column.absent if column.unread is None else column.absent & ~column.unread


def _order_keys(log: Table, plan: RollUp, moments: np.ndarray | None) -> pa.Array | pa.ChunkedArray | None:
    """What tells one order of a customer from another. A line with no order number goes by its date and time."""
    times = None if moments is None else pa.array(moments.astype("datetime64[us]").view(np.int64))
    if not plan.order:
        return times
    column = log[plan.order]
    keys = pc.ascii_trim_whitespace(as_text(column.cells))
    return (
        pc.if_else(_blank(column), "" if times is None else times.cast(pa.string()), keys) if column.missing else keys
    )


def _places(column: Column, wanted: Sequence[str]) -> np.ndarray:
    codes, levels = column.as_category()
    place = {level_key(level): j for j, level in enumerate(wanted)}
    return recoded(codes, [place.get(level_key(level), -1) for level in levels])


def _values(column: Column) -> pa.Array | pa.ChunkedArray:
    """A column's values as they were understood, so that nothing is guessed a second time."""
    if column.role == "date":
        return pa.array(column.dates, from_pandas=True)
    if column.role in ("measure", "category") and column.numbers is not None:
        return pa.array(column.numbers, from_pandas=True)
    if column.role == "category":
        codes, levels = column.as_category()
        return pa.array(levels, pa.string()).take(pa.array(codes, mask=codes < 0))
    return blanked(as_text(column.cells), column.absent)
