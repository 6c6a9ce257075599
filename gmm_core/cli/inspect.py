"""`gmm inspect`: how a file is read."""

from argparse import Namespace
from typing import Any

import numpy as np

from gmm_core.cli.keywords import keywords_of
from gmm_core.cli.terminal import aligned, section
from gmm_core.data.parts.source import Piece
from gmm_core.data.wording import counted
from gmm_core.progress import Progress, part_of
from gmm_core.project.opening import open_project


def run(args: Namespace, progress: Progress) -> tuple[dict[str, Any], list[str]]:
    with open_project(args.file, keywords_of(args)) as (project, _):
        source = project.get(project.read, part_of(progress, 0, 0.5))
        missing, sums = source.total(_missing_and_sums, part_of(progress, 0.5, 1), "Counting")
    columns, rows = [], [["Column", "Role", "Missing", "Mean", "Why"]]
    for column, gaps, total in zip(source.table.columns, missing, sums, strict=True):
        told = {"name": column.name, "role": column.role, "reason": column.reason, "missing": int(gaps)}
        mean = {"mean": float(total / (source.n_rows - gaps))} if column.role == "measure" else {}
        columns.append(told | mean)
        rows.append([column.name, column.role, f"{gaps:,.0f}", f"{mean['mean']:,.7g}" if mean else "", column.reason])
    notes = list(map(str, source.notes))
    summary = {"rows": source.n_rows, "notes": notes, **source.table.decided, "columns": columns}
    title = f"{source.table.name}: {counted(source.n_rows, 'row')}, {counted(len(columns), 'column')}"
    return summary, [title, "", *aligned(rows, "<<>><"), *section("How it was read", notes)]


def _missing_and_sums(piece: Piece) -> np.ndarray:
    columns = piece.table.columns
    sums = [np.nansum(column.as_numbers()) if column.role == "measure" else 0 for column in columns]
    return np.array([[column.missing for column in columns], sums], float)
