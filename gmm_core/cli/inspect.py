"""`gmm inspect`: how a file is read. It opens no project, which would load the engine."""

import shlex
from argparse import Namespace
from dataclasses import asdict
from typing import Any

import numpy as np

from gmm_core.cli.keywords import keywords_of
from gmm_core.cli.terminal import aligned, section
from gmm_core.data.options import ReadOptions, with_field_names
from gmm_core.data.parts.source import Piece, open_source
from gmm_core.data.table import Doubt
from gmm_core.data.wording import counted
from gmm_core.progress import Progress, part_of


def run(args: Namespace, progress: Progress) -> tuple[dict[str, Any], list[str]]:
    given = {name: tuple(value) if isinstance(value, list) else value for name, value in keywords_of(args).items()}
    given.pop("scheduler", None)
    options = ReadOptions(**with_field_names(given))
    with open_source(args.file, options, args.scheduler, part_of(progress, 0, 0.5)) as source:
        missing, sums = source.total(_missing_and_sums, part_of(progress, 0.5, 1), "Counting")
    columns, rows = [], [["Column", "Role", "Missing", "Mean", "Why"]]
    for column, gaps, total in zip(source.table.columns, missing, sums, strict=True):
        told = {"name": column.name, "role": column.role, "reason": column.reason, "missing": int(gaps)}
        told |= {key: text for key, text in (("question", column.question), ("left_out", column.left_out)) if text}
        mean = (
            {"mean": float(total / (source.n_rows - gaps))} if column.role == "measure" and gaps < source.n_rows else {}
        )
        columns.append(told | mean)
        why = f"{column.reason}; {column.left_out}" if column.left_out else column.reason
        rows.append([column.name, column.role, f"{gaps:,.0f}", f"{mean['mean']:,.7g}" if mean else "", why])
    table, notes = source.table, list(map(str, source.notes))
    doubts = [
        {"column": d.column or None, "text": d.note.text, "action": d.action, "option": _option(d)}
        for d in table.doubts
    ]
    summary = {"rows": source.n_rows, "notes": notes, **table.decided, "columns": columns, "doubts": doubts}
    summary |= {"sheets": list(table.sheets), "set_aside": [asdict(row) for row in table.aside]}
    asked = {doubt.note.text for doubt in table.doubts}
    return summary, [
        f"{table.name}: {counted(source.n_rows, 'row')}, {counted(len(columns), 'column')}",
        "",
        *aligned(rows, "<<>><"),
        *section("Questions", [f"{column.name}: {column.question}" for column in table.columns if column.question]),
        *section("How it was read", [note for note in notes if note not in asked]),
        *section("Rows set aside (see --put-back)", [f"Line {row.line}: {row.text[:80]}" for row in table.aside[:20]]),
        *section("To check", [f"{doubt['text']} {doubt['action']}: {doubt['option']}" for doubt in doubts]),
    ]


def _option(doubt: Doubt) -> str:
    """What to add to the command for a doubt's other choice."""
    if doubt.field == "day_first":
        return f"--date-order {'day-first' if doubt.value else 'month-first'}"
    flag, value = ("role", "=".join(doubt.value)) if doubt.field == "roles" else (doubt.field, str(doubt.value))
    return f"--{flag.replace('_', '-')}{'=' if value.startswith('-') else ' '}{shlex.quote(value)}"


def _missing_and_sums(piece: Piece) -> np.ndarray:
    columns = piece.table.columns
    sums = [np.nansum(column.as_numbers()) if column.role == "measure" else 0 for column in columns]
    return np.array([[column.missing for column in columns], sums], float)
