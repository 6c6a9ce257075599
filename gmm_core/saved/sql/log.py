"""A log's roll-up as steps of a query, with the definitions of data/prepare/rollup."""

from collections.abc import Sequence

from gmm_core.data.options import Reading
from gmm_core.data.prepare.recipe import Category
from gmm_core.data.prepare.rollup import RollUp
from gmm_core.data.prepare.rollup.customers import DECIMALS, SHARE_DECIMALS
from gmm_core.data.prepare.rollup.days import STRAY_DAYS, STRAY_ONE_IN, day_number
from gmm_core.data.wording import quoted
from gmm_core.errors import InputError
from gmm_core.saved.sql.cells import column_and_text, level_code, markers, number_key
from gmm_core.saved.sql.dialect import Dialect, columns, rounded

CUSTOMERS = "gmm_customers"
_LAST_DAY = {
    "gmm_days": "SELECT line_day, SUM(COUNT(*)) OVER (ORDER BY line_day DESC) AS later, SUM(COUNT(*)) OVER () AS dated"
    "\nFROM gmm_lines\nWHERE line_day IS NOT NULL\nGROUP BY line_day",
    "gmm_end": f"SELECT MAX(line_day) AS end_day\nFROM gmm_days\nWHERE line_day <= {STRAY_DAYS} + "
    f"(SELECT MAX(line_day) FROM gmm_days WHERE later * {STRAY_ONE_IN} > dated)",
}


def roll_up_steps(
    plan: RollUp, features: Sequence[str], reading: Reading, log: str, as_of: str | None, sql: Dialect
) -> dict[str, str]:
    """By name, the steps that end in `CUSTOMERS`: a row for each, with the derived columns."""
    day = day_number(as_of, plan.numbered_days)
    if day is not None and not plan.date:
        raise InputError("The log has no dates, so there is no day to count from.")
    today = "(SELECT end_day FROM gmm_end)" if day is None else str(day)
    derived = _derived(plan, today)
    if others := [name for name in features if name not in derived]:
        raise InputError(
            f"The query cannot work out {quoted(others)} from the log. Fit without that, or keep a table with one row "
            f"for each '{plan.per}' and leave out --from-log."
        )
    who, text = column_and_text(plan.per, sql)
    used = f"LOWER(who_text) NOT IN ({', '.join(map(sql.string, markers(plan.per, reading)))})"
    if plan.date:
        used += f" AND (line_day IS NULL OR line_day <= {today})"
    # Figures that leave out a line which the query cannot read would give a wrong segment.
    derived = {name: f"CASE WHEN COUNT(readable) = COUNT(*) THEN {figure} END" for name, figure in derived.items()}
    named = {sql.identifier(name): figure for name, figure in ({plan.per: "who"} | derived).items()}
    return {
        "gmm_lines": f"SELECT{columns({'who': who, 'who_text': text} | _line(plan, reading, sql))}\nFROM {log} AS t",
        **(_LAST_DAY if plan.date and day is None else {}),
        CUSTOMERS: f"SELECT{columns(named)}\nFROM gmm_lines\nWHERE {used}\nGROUP BY who",
    }


def _line(plan: RollUp, reading: Reading, sql: Dialect) -> dict[str, str]:
    fill_codes = {column.name: column.fill_codes for column in reading.columns}
    factors = (number_key(name, fill_codes.get(name, ()), reading, sql, missing="0") for name in plan.amount)
    line = {"amount": " * ".join(factors) or "1"}
    names = [f"NULLIF({column_and_text(name, sql)[1]}, '')" for name in (plan.order, plan.date) if name]
    if names:
        line["order_name"] = f"COALESCE({', '.join(names)}, '')"
    if plan.date and plan.numbered_days:
        line["line_day"] = number_key(plan.date, fill_codes.get(plan.date, ()), reading, sql, missing="NULL")
    elif plan.date:
        line["line_day"] = sql.day_number(column_and_text(plan.date, sql)[0])
    readable = f"{line['amount']} IS NOT NULL"
    if plan.date:
        text, blanks = column_and_text(plan.date, sql)[1], ", ".join(map(sql.string, markers(plan.date, reading)))
        readable += f" AND ({line['line_day']} IS NOT NULL OR LOWER(COALESCE({text}, '')) IN ({blanks}))"
    line["readable"] = f"CASE WHEN {readable} THEN 1 END"
    if plan.mix:
        line["mix"] = level_code(Category(plan.mix, plan.mix_levels), reading, sql)
    return line


def _derived(plan: RollUp, today: str) -> dict[str, str]:
    def of_purchases(figure: str, also: str = "") -> str:
        return f"CASE WHEN amount > 0{also} THEN {figure} END"

    days, bought = of_purchases("line_day"), f"SUM({of_purchases('amount')})"
    derived = {"recency_days": f"{today} - MAX({days})"} if plan.date else {}
    orders = f"DISTINCT {of_purchases('order_name')}" if plan.order or plan.date else of_purchases("1")
    derived["frequency"] = f"COUNT({orders})"
    if plan.amount:
        derived["monetary"] = rounded("SUM(amount)", DECIMALS)
        derived["returned_share"] = rounded(f"(1 - SUM(amount) / {bought})", SHARE_DECIMALS)
    if plan.date:
        derived["tenure_days"] = f"{today} - MIN({days})"
    for j, level in enumerate(plan.mix_levels):
        own = f"COALESCE(SUM({of_purchases('amount', f' AND mix = {j}')}), 0)"
        derived[f"share_{level}"] = rounded(f"{own} / {bought}", SHARE_DECIMALS)
    return derived
