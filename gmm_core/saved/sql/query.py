"""The whole query: each distinct row's keys, their densities, their segment, and the join back to the table."""

import textwrap
from collections.abc import Iterable

from gmm_core import __version__
from gmm_core.data.prepare.rollup import RollUp
from gmm_core.data.wording import quoted
from gmm_core.data.write.export import added_names
from gmm_core.errors import InputError
from gmm_core.saved.scoring import SavedModel
from gmm_core.saved.sql.cells import Cells, cells_of
from gmm_core.saved.sql.densities import Step, density_steps
from gmm_core.saved.sql.dialect import Dialect, columns, lookup, rounded, total
from gmm_core.saved.sql.log import CUSTOMERS, roll_up_steps
from gmm_core.segments.membership import DECIMALS
from gmm_core.segments.model import SegmentModel

MOST_OPTIONAL = 20  # correlated measures that may be missing. The query's length and time grow as the cube of this
MOST_COLUMNS = 1600  # in any step: PostgreSQL's limit, and the lowest
LEAST_LOG = -300  # PostgreSQL refuses an EXP that underflows


def select(saved: SavedModel, table: str, dialect: str, from_log: bool, as_of: str | None) -> str:
    """A SELECT of the table's columns and each row's segment, after comments on what it expects."""
    model, sql = saved.model, Dialect(dialect)
    if not isinstance(model, SegmentModel):
        raise InputError("SQL is for a model of segments, and this one finds anomalies. Apply it with gmm score.")
    source, cells, first = sql.table(table), cells_of(model.recipe, saved.reading, sql), {}
    log = saved.provenance.roll_up if saved.provenance else None
    if from_log and log:
        source, first = CUSTOMERS, roll_up_steps(log, model.recipe.features, saved.reading, source, as_of, sql)
    elif from_log or as_of:
        raise InputError("--from-log is for a model that was fitted with --per, and --as-of goes with it.")
    optional = _optional(saved, model)
    required = [j for j in range(model.mixture.d) if j not in optional]
    by_component = [_prepared(cells), *density_steps(model.mixture, optional, sql)]
    if len(cells.keys) + sum(map(len, by_component)) > MOST_COLUMNS:
        raise InputError(f"The query would need more than {MOST_COLUMNS:,} columns. Fit on fewer, or use gmm score.")

    known = [*(f"{key} IS NOT NULL" for key in cells.keys), f"({total(cells.present, 'OR')})"]
    components = " UNION ALL ".join(f"SELECT {k} AS component" for k in range(1, model.mixture.k + 1))
    where = total([*known, *(cells.seen[j] for j in required)], "AND")
    parts = [f"SELECT DISTINCT{columns(cells.keys)}\nFROM {source} AS t"]

    def add(step: Step, kept: str = "*", rest: str = "") -> None:
        parts.append(f"SELECT {kept},{columns(step)}\nFROM gmm_{len(parts)}{rest}")

    add(by_component[0], rest=f"\nCROSS JOIN ({components}) AS components\nWHERE {where}{sql.fence}")
    for step in by_component[1:]:
        add(step, rest=sql.fence)
    # No fence from here on: behind them SQLite expects so few rows that it would join without an index.
    keys = ", ".join(cells.keys)
    logs = {f"log_p_{k}": f"MAX(CASE WHEN component = {k} THEN log_p END)" for k in range(1, model.mixture.k + 1)}
    add(logs, keys, f"\nGROUP BY {keys}")
    for step in _choice(model, list(logs), sql):
        add(step)

    named = first | {f"gmm_{i}": part for i, part in enumerate(parts, 1)}
    steps = ", ".join(f"{name} AS (\n{part}\n)" for name, part in named.items())
    joined = total((f"\n  s.{key} = {expression}" for key, expression in cells.keys.items()), "AND")
    last = f"SELECT t.*,{columns(_results(model, sql))}\nFROM {source} AS t\nLEFT JOIN gmm_{len(parts)} AS s ON{joined}"
    return f"{_comments(model, required, log, from_log)}\nWITH {steps}\n{last}\n"


def _optional(saved: SavedModel, model: SegmentModel) -> list[int]:
    """The measures that a row may lack: all, or else those with spikes and those most often missing."""
    recipe, spiked = model.recipe, {measure.name for measure in model.recipe.measures if measure.spikes}
    if model.mixture.width == 1:
        return list(range(model.mixture.d))
    missing = {name: column.shares[-1] for name, column in zip(recipe.features, saved.baseline.columns, strict=True)}
    order = sorted(range(model.mixture.d), key=lambda j: (recipe.numeric[j] not in spiked, -missing[recipe.numeric[j]]))
    return sorted(order[: max(MOST_OPTIONAL, len(spiked))])


def _prepared(cells: Cells) -> Step:
    step = {f"code_{j}": code for j, code in enumerate(cells.codes, 1)}
    for j, (value, seen) in enumerate(zip(cells.values, cells.seen, strict=True), 1):
        step[f"x_{j}"] = f"CASE WHEN {seen} THEN {value} ELSE 0 END"
        step[f"seen_{j}"] = f"CASE WHEN {seen} THEN 1 ELSE 0 END"
    return step


def _choice(model: SegmentModel, logs: list[str], sql: Dialect) -> list[Step]:
    """From the components' log densities to `segment`, and the odds of the likeliest one and of all."""
    terms = [f"EXP({sql.greatest([f'{log} - peak', str(LEAST_LOG)])})" for log in logs]
    odds = {
        f"odds_{number}": total(term for term, owner in zip(terms, model.segment_of, strict=True) if owner == j)
        for j, number in enumerate(model.numbers)
    }
    whens = " ".join(f"WHEN odds_{number} THEN {number}" for number in model.numbers)
    best = {"best": sql.greatest(list(odds)), "all_odds": total(odds)}
    return [{"peak": sql.greatest(logs)}, odds, best, {"segment": f"CASE best {whens} END"}]


def _results(model: SegmentModel, sql: Dialect) -> Step:
    results = {
        "segment": "s.segment",
        "segment_name": lookup("s.segment", dict(zip(model.numbers, map(sql.string, model.names), strict=True))),
        "segment_probability": rounded("s.best / s.all_odds", DECIMALS),
    }
    names = added_names(model.recipe.features, results)
    return {names[name]: expression for name, expression in results.items()}


def _comments(model: SegmentModel, required: Iterable[int], log: RollUp | None, from_log: bool) -> str:
    needed = log.needed if log and from_log else model.recipe.features
    lines = [
        f"Each row's {model.noun}, as gmm score gives it. Written by gmm {__version__}.",
        f"The table needs the columns {quoted(needed, 30)}, with numbers stored as numbers.",
    ]
    if log and from_log:
        lines.append(f"It is a log, and the result has one row for each '{log.per}'.")
    elif log:
        lines.append(f"It has one row for each '{log.per}', as --out writes them. For the log itself, use --from-log.")
    if names := [model.recipe.numeric[j] for j in required]:
        lines.append(f"A row gets NULL if it lacks any of {quoted(names, 30)}.")
    shown = ("".join(c if c.isprintable() else " " for c in line) for line in lines)
    return "\n".join(f"-- {part}" for line in shown for part in textwrap.wrap(line, 110))
