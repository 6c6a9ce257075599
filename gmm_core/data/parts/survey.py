"""One pass over the parts of a large table, which counts the rows and draws the sample that decides the roles."""

import hashlib
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from gmm_core.data.cells import Cells, Grid, stacked, take
from gmm_core.data.numbers import Evidence
from gmm_core.data.options import ReadOptions
from gmm_core.data.parts.cutting import Part, cut_file, list_files, naming
from gmm_core.data.parts.runners import Runner
from gmm_core.data.read.drafts import OVERRULING_SHARE, look_at_all, usual_mark, with_numbers
from gmm_core.data.read.layout.header import unique_names
from gmm_core.data.read.layout.totals import may_have_subtotals, total_rows
from gmm_core.data.read.tables import interpret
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
    marks: dict[str, Evidence]  # of the columns that have a point or a comma in their numbers
    offset: int = 0  # where they start in the sample


@dataclass(frozen=True, eq=False)
class Survey:
    sample: Table
    parts: list[Surveyed]
    notes: tuple[Note, ...]


def survey(path: Path, options: ReadOptions, runner: Runner, progress: Progress) -> Survey:
    """Read every part once. A part that is damaged or has other columns is named."""
    if options.set_aside or options.put_back:
        raise InputError("Single lines can be set aside or put back only in a file that is read whole.")
    files, others = list_files(path)
    cuts = runner.map(partial(cut_file, options), files, lambda done: progress(0.2 * done, "Finding the parts"))
    parts = [part for cut in cuts for part in cut]
    if not parts:
        raise InputError(f"'{path}' has no rows of data.")
    wanted = max(2000, min(SAMPLE_ROWS, SAMPLE_CELLS // parts[0].width))
    draw = partial(_draw, options, wanted / sum(part.rows for part in parts))
    surveyed, grids, offset = [], [], 0
    for one, grid in runner.overlapped(
        draw, list(enumerate(parts)), lambda done: progress(0.2 + 0.8 * done, "Reading")
    ):
        surveyed.append(replace(one, offset=offset))
        grids.append(grid)
        offset += len(one.sampled)
    digest = hashlib.sha256(repr((parts, options)).encode()).hexdigest()
    on_marks = [] if options.decimal else _with_one_decimal_mark(surveyed, grids)
    merged = _merged(grids, [part.path for part in parts])
    told = replace(options, decimal=".") if on_marks else options
    sample = interpret(merged, path.absolute().name, digest, told, guess_rows=False)
    # An infinity is refused when its own part is prepared, where the message can name the file.
    sample = replace(sample, columns=tuple(replace(column, infinite=0) for column in sample.columns), lines=None)
    rows = sum(one.rows for one in surveyed)
    read = f"Read {counted(rows, 'row')} of {counted(len(files), 'file')} in {counted(len(parts), 'part')}."
    notes = [Note("parts", read), *on_marks]
    if others:
        notes.append(Note("parts", f"Left out {counted(len(others), 'other file')}: {quoted(p.name for p in others)}."))
    notes += _part_notes(grids, parts)
    if sample.n_rows < rows:
        text = f"The roles, and any counts of cells below, come from {sample.n_rows:,} rows drawn from all parts."
        notes.append(Note("sample", text))
    return Survey(sample, surveyed, (*notes, *sample.notes))


def _draw(options: ReadOptions, rate: float, numbered: tuple[int, Part]) -> tuple[Surveyed, Grid]:
    number, part = numbered
    rng, told = np.random.default_rng(number), options.with_remembered()
    rows, sampled, pieces, notes, marks = 0, [], [], [], {}
    with naming(part.path):
        for grid in part.grids(options):
            n = len(grid.cells[0])
            kept, notes = np.arange(n), list(grid.notes)
            if n and "header_line" in grid.decided:
                drafts = look_at_all(unique_names(grid.names)[0], grid.cells, told)
                marks = {draft.name: draft.evidence for draft in drafts if draft.evidence != Evidence()}
                is_first, is_last = not part.start, part.end in (0, part.path.stat().st_size)
                if not told.keep_all_rows and (is_first or is_last or may_have_subtotals(drafts)):
                    drafts = with_numbers(drafts, grid.decided.get("separator"), told)[0]
                    totals = total_rows(drafts, whole=is_first and is_last)[0]
                    part, kept = replace(part, totals=tuple(totals.tolist())), np.delete(kept, totals)
                    if len(totals):
                        notes.append(Note("rows", f"Set aside {counted(len(totals), 'total row')}."))
            chosen = np.flatnonzero(np.repeat(rng.random(len(kept) // _RUN + 1) < rate, _RUN)[: len(kept)])
            pieces.append([take(cells, kept[chosen]) for cells in grid.cells])
            sampled.append(rows + chosen)
            rows += len(kept)
    cells = [stacked(column) for column in zip(*pieces, strict=True)]
    return Surveyed(part, rows, np.concatenate(sampled), marks), replace(grid, cells=cells, notes=notes)


def _with_one_decimal_mark(surveyed: list[Surveyed], grids: list[Grid]) -> list[Note]:
    """Where the files differ in their decimal marks, give each part its own, and respell the samples with points."""
    shown = defaultdict[Path, Counter[str]](Counter)
    for one in surveyed:
        shown[one.part.path].update(e.proven for e in one.marks.values() if e.share >= OVERRULING_SHARE)
    proven = {path: marks.most_common(1)[0][0] for path, marks in shown.items() if marks}
    separators = {one.part.path: grid.decided.get("separator") for one, grid in zip(surveyed, grids, strict=True)}
    by_separator = defaultdict[object, set[str]](set)
    for path, mark in proven.items():
        by_separator[separators[path]].add(mark)

    def marks_of(one: Surveyed) -> set[str]:
        """What its file proves, or else the files with its separator, or else what it would be taken for alone."""
        path = one.part.path
        usual = usual_mark(separators[path], one.marks.values())
        return {proven[path]} if path in proven else by_separator[separators[path]] or {usual}

    if len({mark for one in surveyed if one.marks for mark in marks_of(one)}) < 2:
        return []
    commas = []
    for i, (one, grid) in enumerate(zip(surveyed, grids, strict=True)):
        marks = marks_of(one)
        if one.marks and (len(marks) > 1 or len(shown[one.part.path]) > 1):
            raise InputError(
                f"The parts differ in their decimal marks, and '{one.part.path}' does not show which is its own. "
                "Save all parts with the same mark."
            )
        surveyed[i] = replace(one, part=replace(one.part, decimal=min(marks)))
        if marks == {","}:
            commas.append(one.part.path.name)
            cells = [_swapped(cells) if name in one.marks else cells for name, cells in named_cells(grid).items()]
            grids[i] = replace(grid, cells=cells)
    text = f"The parts differ in their decimal marks: read commas in {quoted(dict.fromkeys(commas))}, and else points."
    return [Note("numbers", text, True)]


def _swapped(text: Cells) -> Cells:
    marks = str.maketrans(",.", ".,")
    return pa.chunked_array([[cell and cell.translate(marks) for cell in text.to_pylist()]], pa.string())


def named_cells(grid: Grid) -> dict[str, Cells]:
    return dict(zip(unique_names(grid.names)[0], grid.cells, strict=True))


def _merged(grids: list[Grid], paths: list[Path]) -> Grid:
    """The grids one below the other, matched by the columns' names."""
    named = [named_cells(grid) for grid in grids]
    usual = Counter(frozenset(cells) for cells in named).most_common(1)[0][0]
    for cells, path in zip(named, paths, strict=True):
        if cells.keys() != usual:
            lacks, adds = sorted(usual - cells.keys()), sorted(cells.keys() - usual)
            faults = [f"{verb} {quoted(names)}" for verb, names in (("lacks", lacks), ("adds", adds)) if names]
            raise InputError(
                f"The columns of '{path}' differ from those of the other parts: it {' and '.join(faults)}."
            )
    columns = {name: stacked([cells[name] for cells in named]) for name in named[0]}
    given = dict(zip(named[0], grids[0].names, strict=True))
    kept = [name for name, cells in columns.items() if given[name] or cells.null_count < len(cells)]
    return Grid(
        kept,
        [columns[name] for name in kept],
        decided=grids[0].decided,
        questions=grids[0].questions,
        header=grids[0].header,
        missing=grids[0].missing,
        aliases=grids[0].aliases,
    )


def _part_notes(grids: list[Grid], parts: list[Part], most: int = 8) -> list[Note]:
    """What was decided or set aside in the parts, with the files that each line holds for."""
    files: dict[Note, list[str]] = {}
    for grid, part in zip(grids, parts, strict=True):
        for note in grid.notes:
            files.setdefault(note, []).append(part.path.name)
    notes = [replace(note, text=f"{note} (In {quoted(dict.fromkeys(names), 2)}.)") for note, names in files.items()]
    notes.sort(key=lambda note: not note.warns)
    if notes[most:]:
        notes[most:] = [Note("parts", f"And {counted(len(notes) - most, 'more note')} on single parts.")]
    return notes
