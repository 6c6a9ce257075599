"""Where a table starts among title, comment, code and unit rows, and what its columns are called."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise

from gmm_core.data.options import Reading
from gmm_core.data.read.layout.rows import HEAD_ROWS, Body, Row, kind_of
from gmm_core.data.wording import counted, quoted
from gmm_core.errors import InputError
from gmm_core.notes import Note

_MORE_HEADER_ROWS = 4
_NEAR_THE_TOP = 10  # rows; further down, a header must be wider than all above it
_NO_SUBQUESTION = ("response", "open-ended response")  # what stands under a question that has no parts
_CODE = re.compile(r"[A-Za-z_]{1,4}[-_]?\d[\w.-]*")
_UNIT = re.compile(
    r"[(\[].*[)\]]|.*[%°$€£¥/²³µμ].{0,6}|[kmcn]?([gmlsvawjn]|wh|hz|pa|bar|mol|nm)|(deg ?)?[cfk]|deg|pp[mb]|rpm|psi|db"
    r"|lbs?|ft|in|h|min|sec|(hour|day|year|month|unit|second|minute|dollar|euro|yr)s?|usd|eur|gbp|jpy|count|percent"
    r"|int(eger)?\d*|float\d*|double|str(ing)?|text|numeric|continuous|discrete|円|人|千円|歳",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Header:
    line: int  # 0 if there is none
    names: list[str]  # as typed: some may be empty or repeated
    first_data_line: int | None  # None if no row follows
    notes: list[Note] = field(default_factory=list)
    questions: dict[str, str] = field(default_factory=dict)  # by name
    digests: tuple[str, ...] = ()  # of the row of names, and then of the others
    aliases: dict[str, tuple[str, ...]] = field(default_factory=dict)  # by name: what each row alone would call it


def find_header(rows: list[Row], line: int | None, reading: Reading | None = None) -> Header:
    """The header among the first rows. `line` is the user's choice, with 0 for none. A model may know it."""
    if not rows:
        raise InputError("The file is empty.")
    if line == 0:
        return _header(rows, None, next((i for i, row in enumerate(rows) if not row.is_comment), 0))
    if line is not None:
        chosen = next((i for i, row in enumerate(rows) if row.line == line), None)
        if chosen is None:
            raise InputError(f"Line {line} cannot be the header: it is empty, or not among the first {HEAD_ROWS} rows.")
        return _header(rows, chosen, chosen + 1)
    body = Body(rows)
    top = _first_data_row(rows, body)
    known = reading.header if reading else ()
    found = next((i for i, row in enumerate(rows) if row.digest == known[0]), None) if known else None
    chosen, start = _guess(rows, body, top) if found is None else (found, found)
    if chosen is None:
        return _header(rows, None, start)
    start = chosen + 1
    while start < len(rows) and (rows[start].digest in known[1:] or _continues_header(rows, chosen, start, top, body)):
        start += 1
    above = rows[chosen - 1] if chosen else None
    if above and not (_heads(above, rows[chosen], body) if found is None else above.digest in known):
        above = None
    return _header(rows, chosen, start, above)


def _heads(above: Row, names: Row, body: Body) -> bool:
    """Whether the row above the names is a part of the header, and no title."""
    return 1 < above.filled <= max(names.extent, body.extent) and (
        body.is_names(above) or (bool(above.cells[0]) > bool(names.cells[0]) and names.follows(above))
    )


def _guess(rows: list[Row], body: Body, top: int | None) -> tuple[int | None, int]:
    """The row of names, or else None and the first row of data. `top` is the first with numbers or dates in place."""
    if len(rows) > 2 and _is_import_codes(rows[2]):
        return 0, 3
    if top is None:  # no column holds any
        first = next((i for i, row in enumerate(rows) if row.extent >= body.extent and not row.is_comment), 0)
        return (None if body.recurs(rows[first]) else first), first
    above = [i for i in range(top) if body.is_names(rows[i]) and not rows[i].is_comment]
    named = any(rows[i].filled >= 0.8 * rows[top].filled - 1 for i in above)
    if (not named and _names_that_are_numbers(rows[top], rows[top + 1 :])) or (not above and body.fits(rows[top])[1]):
        return top, top
    if above:
        return max(above, key=lambda i: _merit(rows, i, top, body)), top
    full = [i for i in range(top) if rows[i].extent >= body.extent and not rows[i].is_comment]
    if top and not full and rows[top - 1].filled > 1 and rows[top].follows(rows[top - 1]):
        full = [] if rows[top - 1].is_comment else [top - 1]  # too short, as when decimal commas lack their quotes
    if full and not body.recurs(rows[full[0]]) and any(kind_of(cell) == "word" for cell in rows[full[0]].cells):
        return full[0], top
    comments = [(i, Row(0, _uncommented(rows[i]) or [""])) for i in range(top) if rows[i].is_comment]
    fitting = [(not _is_units(row), i) for i, row in comments[-3:] if row.extent == body.extent and body.is_names(row)]
    return (max(fitting)[1] if fitting else None), (full[0] if full else top)


def _uncommented(row: Row) -> list[str]:
    """A comment's cells without its sign, or a word such as 'Columns:' after that."""
    cells = [re.sub(r"^[#/%]+ *", "", row.cells[0]), *row.cells[1:]]
    while row.spaced and cells and (not cells[0] or cells[0].endswith(":")):
        del cells[0]
    return cells


def _continues_header(rows: list[Row], chosen: int, i: int, top: int | None, body: Body) -> bool:
    """Whether a row below the names holds units, questions, codes or a rule, and no data."""
    row, names = rows[i], rows[chosen]
    if any(_is_import_codes(other) for other in rows[i : chosen + 3]):
        return True
    if top is not None and i >= top:
        return False
    if top is not None and (_is_units(row) or row.is_comment or not "".join(row.cells).strip("-=:+ ")):
        return True
    if i > chosen + _MORE_HEADER_ROWS or i == len(rows) - 1:
        return False
    agree, differ = body.fits(row)
    gaps = sum(
        bool(cell) and not name
        for name, cell in zip(names.cells[1:] + [""] * len(row.cells), row.cells[1:], strict=False)
    )
    if i == chosen + 1 and gaps and not row.cells[0] and not agree and (top is not None or not body.recurs(row)):
        return True  # the parts of a question that spans several columns
    if ((body.is_names(row) and differ > 1) or (differ and not agree and not row.cells[0])) and not body.recurs(row):
        return True
    return not agree and body.foreign(row) + differ >= (2 if gaps or differ else 3) and 2 * row.filled >= body.extent


def _is_import_codes(row: Row) -> bool:
    return all(cell.startswith(('{"ImportId"', "{'ImportId'")) for cell in row.cells if cell)


def _first_data_row(rows: list[Row], body: Body) -> int | None:
    plain = [(i, row) for i, row in enumerate(rows[:60]) if not row.is_comment]
    names = [i for i, row in plain if (i <= _NEAR_THE_TOP or row.extent > plain[0][1].extent) and body.is_names(row)]

    def heads_a_table(j: int, i: int) -> bool:
        """Whether row j is the header although row i above it has numbers, as in "Interval,10" or a row of years."""
        row, earlier = rows[j], [other for other in rows[: i + 1] if not other.is_comment]
        widest = max(other.extent for other in earlier)
        if row.extent != widest or j > _NEAR_THE_TOP or _is_units(row) or len(set(row.cells)) < row.filled:
            return row.extent > widest
        agree, differ = body.fits(row)
        is_new = all(other.cells != row.cells for other in earlier) and not body.recurs(row)
        return is_new and not agree and (differ > 2 or names[0] == j)

    for i, row in enumerate(rows):
        agree, differ = body.fits(row)
        if agree and agree >= differ and not row.is_comment and not any(j > i and heads_a_table(j, i) for j in names):
            return i
    return None


def _merit(rows: list[Row], i: int, top: int, body: Body) -> tuple[float, ...]:
    """Higher for the row above the data that best names its columns."""
    row = rows[i]
    cells = [cell for cell in row.cells if cell]
    over_numbers = [cell for cell, kind in zip(row.cells, body.kinds, strict=False) if kind == "number"]
    under_names = i > 0 and rows[i - 1].filled >= max(row.filled, body.extent - 1) and body.is_names(rows[i - 1])
    below = [text for cell, text in zip(row.cells, rows[i + 1].cells, strict=False) if _CODE.fullmatch(cell)]
    over_questions = 2 * sum(text.endswith("?") or len(text.split()) > 3 for text in below) > len(below)
    return (
        not (under_names and _is_units(row)) and not body.recurs(row),
        min(row.filled + (not row.cells[0]), body.extent),  # the first column may be an index without a name
        all(lower.follows(upper) and body.is_wide(lower) for upper, lower in pairwise(rows[i:top])),  # no gap or title
        2 * sum(_CODE.fullmatch(cell) is not None for cell in over_numbers) <= len(over_numbers) or over_questions,
        not any(kind_of(cell) in ("number", "date") or cell.endswith(":") for cell in cells),
        len(set(cells)) / len(cells),
        i if body.extent <= 2 else -i,  # a title easily fills a narrow table; in a wide one, descriptions come second
    )


def _is_units(row: Row) -> bool:
    cells = [cell for cell in row.cells if kind_of(cell)]
    units = sum(len(cell) <= 12 and _UNIT.fullmatch(cell) is not None for cell in cells)
    return 2 * units > len(cells)


def _names_that_are_numbers(row: Row, below: list[Row]) -> bool:
    """Whether a row counts up as years, question numbers or wavelengths do, and the rows below do not."""

    def pattern(cells: list[str]) -> str:
        values = [float(cell) for cell in cells if re.fullmatch(r"\d{1,9}(\.\d+)?", cell)]
        steps = {b - a for a, b in zip(values, values[1:], strict=False)}
        if not values or len(values) < sum(kind_of(cell) == "number" for cell in cells):
            return ""
        if steps and len(steps) <= 2 and steps <= {-1, 1, 5, 10} and all(1900 <= value <= 2100 for value in values):
            return "years"
        if steps <= {1} and values[0] in (0, 1):
            return "counting" if len(values) > 2 else "short"
        return "rising" if len(values) >= 8 and min(steps) > 0 else ""

    found = pattern(row.cells)
    if found == "short":  # the names that pandas gives one or two columns
        return row.cells[-1] == str(row.extent - 1 - (not row.cells[0])) and all(
            "." in cell for other in below[:5] for cell in other.cells[not row.cells[0] :] if cell
        )
    return bool(found and below) and 10 * sum(pattern(other.cells) == found for other in below[:30]) < len(below[:30])


def _header(rows: list[Row], chosen: int | None, start: int, above: Row | None = None) -> Header:
    """The header in row `chosen`, with the rows from there up to `start`, and perhaps one `above` it."""
    first_data_line = rows[start].line if start < len(rows) else None
    place = start if chosen is None else chosen
    notes = []
    for aside, where in ((rows[:place], "above the table"), (rows[place + 1 : start], "below the header")):
        if aside:
            example = quoted([" ".join(" ".join(aside[0].cells).split())])
            text = f"Set aside {counted(len(aside), 'line')} {where}, from line {aside[0].line}: {example}."
            notes.append(Note("header", text))
    if chosen is None:
        return Header(0, [], first_data_line, notes)
    row = rows[chosen]
    signed = re.match(r"#[^\W\d]", row.cells[0]) and (row.spaced or (chosen and rows[chosen - 1].is_comment))
    names = _uncommented(row) if row.is_comment or signed else list(row.cells)
    questions = [""] * len(names)
    below = rows[chosen + 1] if chosen + 1 < start else None
    if above and not above.is_comment and not _is_units(above):
        names, questions = _joined(above.cells, names, keep_lower=True)
    if below and not below.is_comment and not _is_units(below) and not _is_import_codes(below):
        names, questions = _joined(names, below.cells, keep_lower=False)
    asked = {name: " ".join(text.split()) for name, text in zip(names, questions, strict=True)}
    told = {
        name: text
        for name, text in asked.items()
        if kind_of(text) == "word" and _letters(text) not in ("", _letters(name))
    }
    parts = [other for other in (*rows[chosen:start], above) if other]
    alone = [unique_names((part.cells + [""] * len(names))[: len(names)])[0] for part in parts]
    aliases = {name: tuple(others) for name, *others in zip(names, *alone, strict=True) if name}
    return Header(row.line, names, first_data_line, notes, told, tuple(part.digest for part in parts), aliases)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text).lower()


def _joined(upper: list[str], lower: list[str], keep_lower: bool) -> tuple[list[str], list[str]]:
    """Names and questions from a header of two rows. A merged cell in the upper one spans the empty ones after it."""
    width = max(len(upper), len(lower))
    upper, lower = (row + [""] * (width - len(row)) for row in (upper, lower))
    groups = list(upper)
    for j in range(1, width):
        groups[j] = upper[j] or groups[j - 1]
    spans = [j for j in range(width) if lower[j] and not upper[j] and groups[j]]
    parts = ["" if cell.lower() in _NO_SUBQUESTION else cell for cell in lower]
    if spans and any(upper[j] and not parts[j] for j in range(width)):  # neither row names every column
        names = [f"{groups[j]} {parts[j]}".strip() if upper[j] or lower[j] else "" for j in range(width)]
        return names, [""] * width
    if spans and not keep_lower:
        keep_lower = all(lower[j] for j in range(1, max(spans)))
    own, other = (lower, groups if spans else upper) if keep_lower else (upper, lower)
    names = [name or cell for name, cell in zip(own, upper if keep_lower else lower, strict=True)]
    counts = Counter(names)
    pairs = zip(groups, lower, strict=True)
    apart = [
        " ".join(pair).strip() if name and counts[name] > 1 else name for name, pair in zip(names, pairs, strict=True)
    ]
    questions = ["" if text.lower() in _NO_SUBQUESTION else text for text in other]
    return (apart if len(set(apart)) > len(counts) else names), (questions if spans or not keep_lower else [""] * width)


def unique_names(names: list[str]) -> tuple[list[str], list[Note]]:
    """A name of its own for every column, and a note on those that were repeated."""
    taken, unique, renamed = set(names), dict[str, None](), []
    for j, name in enumerate(names):
        free, count = name or f"Column {j + 1}", 1
        while free in unique or (free != name and free in taken):
            count += 1
            free = f"{name or f'Column {j + 1}'} ({count})"
        unique[free] = None
        if name and free != name:
            renamed.append(free)
    text = f"Numbered {counted(len(renamed), 'repeated column name')}: {quoted(renamed)}."
    return list(unique), [Note("header", text)] if renamed else []
