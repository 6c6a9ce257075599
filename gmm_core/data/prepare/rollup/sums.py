"""A piece of a log summed up for each customer and each order, and such sums merged."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gmm_core.data.cells import as_text, blanked, truth
from gmm_core.data.levels import level_key, recoded
from gmm_core.data.prepare.rollup.plan import RollUp
from gmm_core.data.table import Column, Table

NEVER = np.iinfo(np.int32).min  # stands for no day, and is earlier than any
_MERGED_BY = {"first": "min", "last": "max"}  # all other figures add up


@dataclass(frozen=True)
class Sums:
    """Both tables have the customer in 'who'. Days count from 1970."""

    customers: pa.Table  # 'lines', 'net', 'bought', 'first', 'last', 'mix j', and 'value j' with its day 'when j'
    orders: pa.Table  # 'bought', and 'order' unless every line is one
    lines: Counter[str]  # how many there were of each kind that a note mentions
    last_day: int


def summed(plan: RollUp, as_of: int | None, log: Table) -> Sums:
    """Sum up the lines to the day `as_of`. A purchase is a line with a positive amount, or any if there are none."""
    moments = log[plan.date].dates if plan.date else None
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

    bought, purchase = np.maximum(amount, 0), amount > 0
    bought_on = pa.array(day, mask=~(purchase & dated))
    figures = {"lines": used.view(np.int8), "net": amount, "bought": bought, "first": bought_on, "last": bought_on}
    if plan.mix:
        level = _places(log[plan.mix], plan.mix_levels)
        figures |= {f"mix {j}": bought * (level == j) for j in range(len(plan.mix_levels))}
    for j, name in enumerate(plan.carried):
        figures |= {f"value {j}": _values(log[name]), f"when {j}": day}
    customers = merged_customers(_where(pa.table({"who": who, **figures}), used))

    orders = pa.table({"who": who, "bought": bought})
    if (order := _order_keys(log, plan, moments)) is not None:
        orders = orders.append_column("order", order)
    orders = merged_orders(_where(orders, used & purchase))
    customers, orders = (t.drop_columns("who").append_column("who", names.take(t["who"])) for t in (customers, orders))
    counts = Counter({kind: int(np.count_nonzero(rows)) for kind, rows in kinds.items()})
    return Sums(customers, orders, counts, int(day.max(initial=NEVER)))


def merged_customers(rows: pa.Table) -> pa.Table:
    """One row for each value of 'who', from lines or from earlier sums."""
    carried = [name.removeprefix("value ") for name in rows.column_names if name.startswith("value ")]
    how = {name: _MERGED_BY.get(name, "sum") for name in rows.column_names if not name.startswith(("wh", "value "))}
    for j in carried:  # the highest day, and on it the last row, among those that have a value
        place = rows[f"when {j}"].to_numpy() << 32 | np.arange(len(rows))
        rows = rows.append_column(f"latest {j}", pa.array(place, mask=truth(rows[f"value {j}"].is_null())))
        how[f"latest {j}"] = "max"
    merged = _grouped(rows, ["who"], how)
    for j in carried:
        latest = pc.bit_wise_and(merged[f"latest {j}"], 2**32 - 1)
        merged = merged.drop_columns(f"latest {j}").append_column(f"value {j}", rows[f"value {j}"].take(latest))
        merged = merged.append_column(f"when {j}", rows[f"when {j}"].take(latest).fill_null(NEVER))
    return merged


def merged_orders(rows: pa.Table) -> pa.Table:
    """One row for each order of each customer."""
    return _grouped(rows, ["who", "order"], {"bought": "sum"}) if "order" in rows.column_names else rows


def _grouped(rows: pa.Table, keys: list[str], how: dict[str, str]) -> pa.Table:
    # On one thread the sums are added in the same order every time.
    grouped = rows.group_by(keys, use_threads=False).aggregate(list(how.items()))
    return grouped.rename_columns({f"{name}_{way}": name for name, way in how.items()})


def _where(rows: pa.Table, mask: np.ndarray) -> pa.Table:
    return rows if mask.all() else rows.filter(mask)


def identities(column: Column) -> tuple[np.ndarray, pa.Array]:
    """Codes with -1 for no customer, and the identifiers. Case counts, except in e-mail addresses."""
    typed = pc.dictionary_encode(column.cells).combine_chunks()
    names = pc.utf8_trim_whitespace(as_text(typed.dictionary))
    if pc.any(pc.ends_with(names, ".0")).as_py():  # as a program writes whole numbers among missing ones
        names = pc.replace_substring_regex(names, r"^([0-9]+)\.0$", r"\1")
    tidy = pc.dictionary_encode(pc.if_else(pc.match_substring(names, "@"), pc.utf8_lower(names), names))
    codes = recoded(typed.indices.fill_null(-1).to_numpy(), tidy.indices.to_numpy())
    codes[column.absent] = -1
    return codes, tidy.dictionary


def _order_keys(log: Table, plan: RollUp, moments: np.ndarray | None) -> pa.Array | pa.ChunkedArray | None:
    """What tells one order of a customer from another. A line with no order number goes by its date and time."""
    times = None if moments is None else pa.array(moments.astype("datetime64[us]").view(np.int64))
    if not plan.order:
        return times
    column = log[plan.order]
    keys = pc.ascii_trim_whitespace(as_text(column.cells))
    return pc.if_else(column.absent, "" if times is None else times.cast(pa.string()), keys) if column.missing else keys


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
