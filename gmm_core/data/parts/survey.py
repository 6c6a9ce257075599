"""One pass over the parts of a large table, which counts the rows and draws the sample that decides the roles."""

import hashlib
from collections import Counter
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from gmm_core.data.cells import Cells, Grid, as_text, take
from gmm_core.data.options import ReadOptions
from gmm_core.data.parts.cutting import Part, cut_file, list_files, naming
from gmm_core.data.parts.runners import Runner
from gmm_core.data.read.aside import total_rows
from gmm_core.data.read.header import unique_names
from gmm_core.data.read.tables import as_notes, draft_columns, interpret
from gmm_core.data.table import Table
from gmm_core.data.wording import counted, quoted
from gmm_core.errors import InputError
from gmm_core.notes import Note
from gmm_core.progress import Progress

SAMPLE_ROWS = 200_000
SAMPLE_CELLS = 4_000_000
_RUN = 20  # rows are drawn in short runs, in which row numbers and clocks still show as such


@dataclass(frozen=True, eq=False)
class Surveyed:
    """A part, and which of its rows are in the sample."""

    part: Part
    rows: int
    sampled: np.ndarray  # rising row numbers within the part
    offset: int = 0  # where they start in the sample


@dataclass(frozen=True, eq=False)
class Survey:
    sample: Table
    parts: list[Surveyed]
    notes: tuple[Note, ...]


def survey(path: Path, options: ReadOptions, runner: Runner, progress: Progress) -> Survey:
    """Read every part once. A part that is damaged or has other columns is named."""
    files, others = list_files(path)
    cuts = runner.map(partial(cut_file, options), files, lambda done: progress(0.2 * done, "Finding the parts"))
    parts = [part for cut in cuts for part in cut]
    if not parts:
        raise InputError(f"'{path}' has no rows of data.")
    wanted = max(2000, min(SAMPLE_ROWS, SAMPLE_CELLS // parts[0].width))
    draw = partial(_draw, options, wanted / sum(part.rows for part in parts))
    surveyed, grids, offset = [], [], 0
    for one, grid in runner.map(draw, list(enumerate(parts)), lambda done: progress(0.2 + 0.8 * done, "Reading")):
        surveyed.append(replace(one, offset=offset))
        grids.append(grid)
        offset += len(one.sampled)
    digest = hashlib.sha256(repr((parts, options)).encode()).hexdigest()
    merged = _merged(grids, [part.path for part in parts])
    sample = interpret(merged, path.absolute().name, digest, replace(options, keep_all_rows=True))
    # An infinity is refused when its own part is prepared, where the message can name the file.
    sample = replace(sample, columns=tuple(replace(column, infinite=0) for column in sample.columns))
    rows = sum(one.rows for one in surveyed)
    notes = [f"Read {counted(rows, 'row')} of {counted(len(files), 'file')} in {counted(len(parts), 'part')}."]
    if others:
        notes.append(f"Left out {counted(len(others), 'other file')}: {quoted(p.name for p in others)}.")
    notes += _part_notes(grids, parts)
    if sample.n_rows < rows:
        notes.append(
            f"The roles, and any counts of cells below, come from {sample.n_rows:,} rows drawn from all parts."
        )
    return Survey(sample, surveyed, (*as_notes(*notes), *sample.notes))


def _draw(options: ReadOptions, rate: float, numbered: tuple[int, Part]) -> tuple[Surveyed, Grid]:
    number, part = numbered
    rng = np.random.default_rng(number)
    rows, sampled, pieces, notes = 0, [], [], []
    with naming(part.path):
        for grid in part.grids(options):
            n = len(grid.cells[0])
            kept, notes = np.arange(n), list(grid.notes)
            if part.layout and n and not options.keep_all_rows:
                totals = total_rows(draft_columns(grid, grid.names, options)[0], whole=False)
                part, kept = replace(part, totals=tuple(totals.tolist())), np.delete(kept, totals)
                notes += [f"Set aside {counted(len(totals), 'total row')}."] * bool(len(totals))
            chosen = np.flatnonzero(np.repeat(rng.random(len(kept) // _RUN + 1) < rate, _RUN)[: len(kept)])
            pieces.append([take(cells, kept[chosen]) for cells in grid.cells])
            sampled.append(rows + chosen)
            rows += len(kept)
    cells = [_joined(column) for column in zip(*pieces, strict=True)]
    return Surveyed(part, rows, np.concatenate(sampled)), replace(grid, cells=cells, notes=notes)


def named_cells(grid: Grid) -> dict[str, Cells]:
    return dict(zip(unique_names(grid.names)[0], grid.cells, strict=True))


def _merged(grids: list[Grid], paths: list[Path]) -> Grid:
    """The grids one below the other, matched by the columns' names."""
    named = [named_cells(grid) for grid in grids]
    usual = Counter(frozenset(cells) for cells in named).most_common(1)[0][0]
    for cells, path in zip(named, paths, strict=True):
        if cells.keys() != usual:
            lacks, adds = sorted(usual - cells.keys()), sorted(cells.keys() - usual)
            faults = [f"lacks {quoted(lacks)}"] * bool(lacks) + [f"adds {quoted(adds)}"] * bool(adds)
            raise InputError(
                f"The columns of '{path}' differ from those of the other parts: it {' and '.join(faults)}."
            )
    columns = {name: _joined([cells[name] for cells in named]) for name in named[0]}
    given = dict(zip(named[0], grids[0].names, strict=True))
    kept = [name for name, cells in columns.items() if given[name] or cells.null_count < len(cells)]
    return Grid(kept, [columns[name] for name in kept], decided=grids[0].decided)


def _joined(pieces: "list[Cells] | tuple[Cells, ...]") -> Cells:
    kinds = {cells.type for cells in pieces if cells.null_count < len(cells)} or {pieces[0].type}
    if len(kinds) > 1 and all(pa.types.is_integer(kind) or pa.types.is_floating(kind) for kind in kinds):
        kinds = {pa.float64()}
    kind = kinds.pop() if len(kinds) == 1 else pa.string()

    def converted(cells: Cells) -> pa.Array:
        if cells.null_count == len(cells):
            return pa.nulls(len(cells), kind)
        return (as_text(cells) if kind == pa.string() else cells.cast(kind, safe=False)).combine_chunks()

    return pa.chunked_array([pa.concat_arrays([converted(cells) for cells in pieces])])


def _part_notes(grids: list[Grid], parts: list[Part], most: int = 8) -> list[str]:
    """What was decided or set aside in the parts, with the files that each line holds for."""
    files: dict[str, list[str]] = {}
    for grid, part in zip(grids, parts, strict=True):
        for note in grid.notes:
            if not part.first_line or not part.layout or note not in part.layout.notes:
                files.setdefault(note, []).append(part.path.name)
    lines = [f"{note} (In {quoted(dict.fromkeys(names), 2)}.)" for note, names in files.items()]
    lines.sort(key=lambda line: not line.startswith("Ambiguous:"))
    return lines[:most] + [f"And {counted(len(lines) - most, 'more note')} on single parts."] * (len(lines) > most)
