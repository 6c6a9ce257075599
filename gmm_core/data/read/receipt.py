"""The lines of the receipt that sum up decisions made in several columns."""

import re
from collections import Counter, defaultdict

import pyarrow.compute as pc

from gmm_core.data.cells import NUMBER_MARKERS, is_text
from gmm_core.data.numbers import number_text
from gmm_core.data.options import ReadOptions
from gmm_core.data.read.columns import Draft, markers
from gmm_core.data.read.header import kind_of
from gmm_core.data.table import Column
from gmm_core.data.wording import counted, listed, quoted


def number_notes(drafts: list[Draft], columns: list[Column], vouched: bool, separator: str | int | None) -> list[str]:
    """How the numbers were written. Unless the decimal mark is `vouched` for, names the columns that read two ways."""
    read = [d for d, c in zip(drafts, columns, strict=True) if c.numbers is not None and c.role not in ("id", "text")]
    notes = []
    if commas := [d.name for d in read if d.style.decimal == "," and (d.proven or d.doubt)]:
        notes.append(f"Read decimal commas in {quoted(commas)}.")
    if dressed := [d.name for d in read if d.style.unit or (not d.style.plain and _is_dressed(d))]:
        notes.append(f"Read numbers through their signs, units or thousands marks in {quoted(dressed)}.")
    # A point with three decimals needs no warning where commas or tabs part the cells: that is how programs write.
    unsure = [d for d in read if d.doubt and not vouched and ("," in d.doubt or separator == ";")]
    if unsure:
        mark = "point" if unsure[0].style.decimal == "." else "comma"
        notes.append(
            f"Ambiguous: '{unsure[0].doubt}' in {quoted(d.name for d in unsure)} could have a decimal mark or a "
            f"thousands mark. It was read with the {mark} as the decimal mark; set the other if that is wrong."
        )
    return notes


def _is_dressed(draft: Draft) -> bool:
    bare = re.compile(f"[-+]?[0-9{draft.style.decimal}]+([eE][-+]?[0-9]+)?")
    return any(kind_of(cell) == "number" and not bare.fullmatch(cell) for cell in draft.sample.to_pylist())


def missing_notes(drafts: list[Draft], columns: list[Column], options: ReadOptions) -> list[str]:
    """The markers and fill codes that count as missing, with counts."""
    words, known = Counter[str](), markers(NUMBER_MARKERS, options)
    filled = defaultdict[float, dict[str, int]](dict)
    for draft, column in zip(drafts, columns, strict=True):
        if is_text(column.cells) and column.missing > column.cells.null_count:
            for found in pc.value_counts(column.cells.filter(column.absent))[:100].to_pylist():
                word = (found["values"] or "").strip()
                if word and word.lower() in known and word not in map(number_text, column.fill_codes):
                    words[word] += found["counts"]
        for code in column.fill_codes:
            if draft.numbers is not None and (count := int((draft.numbers == code).sum())):
                filled[code][column.name] = count
    notes = [
        f"Set aside the fill code {number_text(code)} as missing, in {counted(sum(counts.values()), 'cell')} of "
        f"{quoted(counts)}."
        for code, counts in filled.items()
    ]
    if words:
        shown = (f"'{word}' ({counted(count, 'cell')})" for word, count in words.most_common())
        notes.append(f"Counted as missing: {listed(shown)}.")
    return notes
