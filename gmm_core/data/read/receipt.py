"""The lines of the receipt that sum up what was decided in the columns."""

import re
from collections import Counter, defaultdict

import numpy as np
import pyarrow.compute as pc

from gmm_core.data.cells import NUMBER_MARKERS, as_text, is_text, where
from gmm_core.data.numbers import CLOCK, SHORTENED, is_number, number_text
from gmm_core.data.options import ReadOptions
from gmm_core.data.read.columns import is_code
from gmm_core.data.read.drafts import Draft, markers, proven_marks
from gmm_core.data.table import Column, Doubt
from gmm_core.data.wording import counted, listed, quoted
from gmm_core.notes import Note

Pairs = list[tuple[Draft, Column]]


def decimal_doubts(pairs: Pairs, separator: object, options: ReadOptions) -> list[Doubt]:
    """Numbers that read two ways, unless the user, a model or the other columns settle the mark."""
    if options.decimal or len(proven_marks([draft for draft, _ in pairs])) == 1:
        return []
    # A point with three decimals needs no warning where commas or tabs part the cells: that is how programs write.
    unsure = [
        d
        for d in _amounts(pairs)
        if d.evidence.doubt and not (d.known and d.known.decimal) and d.evidence.likely != d.style.decimal
        if "," in d.evidence.doubt or separator == ";" or d.evidence.likely
    ]
    if not unsure:
        return []
    taken, other, mark = ("point", "comma", ",") if unsure[0].style.decimal == "." else ("comma", "point", ".")
    text = (
        f"Ambiguous: '{unsure[0].evidence.doubt}' in {quoted(d.name for d in unsure)} could have a decimal mark or a "
        f"thousands mark. It was read with the {taken} as the decimal mark; set the other if that is wrong."
    )
    return [Doubt(unsure[0].name, Note("ambiguous", text, True), f"Use the decimal {other}", "decimal", mark)]


def number_notes(pairs: Pairs) -> list[Note]:
    """How the numbers were written."""
    read, notes = _amounts(pairs), []
    if commas := [d.name for d in read if d.style.decimal == "," and (d.evidence.proven or d.evidence.doubt)]:
        notes.append(Note("numbers", f"Read decimal commas in {quoted(commas)}."))
    if lasting := [d.name for d in read if d.style.unit == CLOCK]:
        notes.append(Note("numbers", f"Read durations as days, so that 12:00:00 is 0.5, in {quoted(lasting)}."))
    if short := [d.name for d in read if d.style.unit == SHORTENED]:
        notes.append(Note("numbers", f"Read K, M and B as thousands, millions and billions in {quoted(short)}."))
    said = {*lasting, *short}
    if signed := [d.name for d in read if d.name not in said and (d.style.unit or (not d.bare and _has_signs(d)))]:
        notes.append(
            Note("numbers", f"Read numbers through their signs, units or thousands marks in {quoted(signed)}.")
        )
    return notes


def _amounts(pairs: Pairs) -> list[Draft]:
    return [draft for draft, column in pairs if column.numbers is not None and column.role not in ("id", "text")]


def _has_signs(draft: Draft) -> bool:
    bare = re.compile(f"[-+]?[01{draft.style.decimal}]+([eE][-+]?[01]+)?")
    return any(is_number(shape) and not bare.fullmatch(shape) for shape in set(draft.shapes))


def fill_code_doubts(pairs: Pairs, options: ReadOptions) -> tuple[list[Note], list[Doubt]]:
    """A note on each fill code, with the way back for those that were guessed."""
    filled, guessed = defaultdict[float, dict[str, int]](dict), set[float]()
    for draft, column in pairs:
        for code in column.fill_codes:
            if draft.numbers is not None and (count := int(is_code(draft.numbers, draft.cells, (code,)).sum())):
                filled[code][column.name] = count
                if not draft.known and number_text(code) not in options.markers(column.name)[0]:
                    guessed.add(code)
    notes, doubts = [], []
    for code, counts in filled.items():
        typed, cells = number_text(code), counted(sum(counts.values()), "cell")
        notes.append(Note("fill code", f"Set aside the fill code {typed} as missing, in {cells} of {quoted(counts)}."))
        if code in guessed:
            doubts.append(Doubt(next(iter(counts)), notes[-1], f"Keep {typed} as a value", "not_missing", typed))
    return notes, doubts


def marker_notes(columns: list[Column], options: ReadOptions) -> list[Note]:
    """The words that count as missing, with counts."""
    words = Counter[str]()
    for column in columns:
        if is_text(column.cells) and column.missing > column.cells.null_count:
            known = markers(NUMBER_MARKERS, options, column.name) - set(map(number_text, column.fill_codes))
            for found in pc.value_counts(where(column.cells, column.absent))[:100].to_pylist():
                if (word := (found["values"] or "").strip()) and word.lower() in known:
                    words[word] += found["counts"]
    shown = (f"'{word}' ({counted(count, 'cell')})" for word, count in words.most_common())
    return [Note("missing", f"Counted as missing: {listed(shown)}.")] if words else []


def column_notes(column: Column, options: ReadOptions) -> list[Note]:
    """What was set aside, merged or filled in within one column."""
    name, how, notes = column.name, column.reading, []
    if column.unread is not None:
        words = [word.strip() for word in pc.unique(as_text(column.cells.filter(column.unread)))[:3].to_pylist()]
        kind = "date" if column.role == "date" else "number"
        other = (
            " Some have another decimal mark or currency." if kind == "number" and any(map(is_number, words)) else ""
        )
        text = f"Set aside {counted(int(column.unread.sum()), 'cell')} of '{name}' with no {kind}, as missing"
        notes.append(Note("unread", f"{text}: {quoted(words)} (first in row {np.argmax(column.unread) + 1:,}).{other}"))
    if column.infinite:
        notes.append(Note("infinite", f"'{name}' holds {counted(column.infinite, 'infinite value')}."))
    if how and "NA" in how.levels and "NA" in column.levels and "na" not in options.markers(name)[1]:
        notes.append(Note("levels", f"Kept 'NA' in '{name}' as a value, as it is one of several short codes."))
    if column.codes is not None and column.numbers is None and not options.keep_spellings and is_text(column.cells):
        spellings = {cell.strip() for cell in pc.unique(where(column.cells, ~column.absent)).to_pylist() if cell}
        if not (how and how.empty_level) and (merged := len(spellings) - len(column.levels)):
            text = f"Merged {counted(merged, 'spelling')} in '{name}' that differed only in case or spaces."
            notes.append(Note("levels", text))
    return notes


def tick_notes(columns: list[Column]) -> list[Note]:
    ticks = [column.name for column in columns if column.reading and column.reading.empty_level]
    return [Note("levels", f"Took an empty cell for 'not ticked' in {quoted(ticks)}.")] if ticks else []
