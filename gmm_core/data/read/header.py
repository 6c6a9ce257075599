"""Where a table starts among title, comment, code and unit rows, and what its columns are called."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, field
from statistics import median

from gmm_core.data.cells import NUMBER_MARKERS
from gmm_core.data.numbers import is_number
from gmm_core.data.read.dates import is_date
from gmm_core.data.wording import counted, quoted
from gmm_core.errors import InputError

HEAD_ROWS = 200
_COLUMNS_JUDGED = 60
_COMMENT = re.compile(r"(#|//|%) +\D|##|@(relation|attribute|data)\b", re.IGNORECASE)
_CODE = re.compile(r"[A-Za-z_]{1,4}[-_]?\d[\w.-]*")
_UNIT = re.compile(
    r"[(\[].*[)\]]|.*[%°$€£¥/²³µμ].{0,6}|[kmcn]?([gmlsvawjn]|wh|hz|pa|bar|mol|nm)|(deg ?)?[cfk]|deg|pp[mb]|rpm|psi|db"
    r"|lbs?|ft|in|h|min|sec|(hour|day|year|month|unit|second|minute|dollar|euro|yr)s?|usd|eur|gbp|jpy|count|percent"
    r"|int(eger)?\d*|float\d*|double|str(ing)?|text|numeric|continuous|discrete|円|人|千円|歳",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Row:
    """A row near the top that is not empty, with its trimmed cells."""

    line: int  # counted from 1
    cells: list[str]

    @property
    def extent(self) -> int:
        return next((j for j in range(len(self.cells), 0, -1) if self.cells[j - 1]), 0)

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")

    @property
    def is_comment(self) -> bool:
        return _COMMENT.match(self.cells[0]) is not None or (self.cells[0][:1] == "#" and self.extent == 1)


@dataclass(frozen=True)
class Header:
    line: int  # 0 if there is none
    names: list[str]  # as typed: some may be empty or repeated
    first_data_line: int | None  # None if no row follows
    notes: list[str] = field(default_factory=list)


def kind_of(cell: str) -> str:
    """'number', 'date', 'word', or nothing for a missing cell."""
    cell = cell if cell.isascii() else unicodedata.normalize("NFKC", cell)
    if cell.lower() in NUMBER_MARKERS:
        return ""
    if is_number(cell) or cell.lower().lstrip("+-") in ("inf", "infinity"):
        return "number"
    return "date" if is_date(cell) else "word"


class _Body:
    """What the data looks like, judged by the later rows of the head."""

    def __init__(self, rows: list[Row]) -> None:
        rows = [row for row in rows if not row.is_comment] or rows
        self.rows = rows[len(rows) // 2 :]
        self.extent = int(median(row.extent for row in self.rows))
        self.values = [
            Counter(row.cells[j] for row in self.rows if j < len(row.cells))
            for j in range(min(max(row.extent for row in self.rows), _COLUMNS_JUDGED))
        ]
        kinds = [Counter(filter(None, map(kind_of, values.elements()))).most_common(1) for values in self.values]
        self.kinds = [found[0][0] if found else "" for found in kinds]

    def fits(self, row: Row) -> tuple[int, int]:
        """How many of a row's cells agree with their column of numbers or dates, and how many do not."""
        pairs = [(kind_of(cell), kind) for cell, kind in zip(row.cells, self.kinds, strict=False) if kind != "word"]
        agree = [found == kind for found, kind in pairs if found and kind]
        return sum(agree), len(agree) - sum(agree)

    def recurs(self, row: Row) -> bool:
        """Whether most of a row's words are common values of their columns."""
        cells = zip(row.cells, self.values, self.kinds, strict=False)
        counts = [values[cell] for cell, values, kind in cells if cell and kind == "word"]
        copies = sum(other.cells == row.cells for other in self.rows)
        copies = copies if copies <= max(2, len(self.rows) / 10) else 0  # a header repeats too, but not so often
        return 2 * sum(count > copies for count in counts) > len(counts)

    def is_wide(self, row: Row) -> bool:
        return row.extent >= max(min(2, self.extent), 0.6 * self.extent)

    def is_names(self, row: Row) -> bool:
        agree, differ = self.fits(row)
        return self.is_wide(row) and differ > agree


def find_header(rows: list[Row], line: int | None) -> Header:
    """The header among the first rows. `line` is the user's choice, with 0 for none."""
    if not rows:
        raise InputError("The file is empty.")
    body = _Body(rows)
    if line == 0:
        return _header(rows, None, next((i for i, row in enumerate(rows) if not row.is_comment), 0))
    if line is not None:
        chosen = next((i for i, row in enumerate(rows) if row.line == line), None)
        if chosen is None:
            raise InputError(f"Line {line} cannot be the header: it is empty, or not among the first {HEAD_ROWS} rows.")
        return _header(rows, chosen, chosen + 1)
    top = _first_data_row(rows, body)
    if top is None:
        return _header_of_words(rows, body)
    above = [i for i in range(top) if body.is_names(rows[i])]
    named = any(rows[i].filled >= 0.8 * rows[top].filled - 1 and not rows[i].is_comment for i in above)
    if (not named and _names_that_are_numbers(rows[top], rows[top + 1 :])) or (not above and body.fits(rows[top])[1]):
        return _header(rows, top, top + 1)
    if not above:
        full = [i for i in range(top) if rows[i].extent >= body.extent and not rows[i].is_comment]
        if top and not full and rows[top - 1].filled > 1 and rows[top - 1].line + 1 == rows[top].line:
            full = [top - 1] * (not rows[top - 1].is_comment)  # too short, as when decimal commas lack their quotes
        if full and not body.recurs(rows[full[0]]) and any(kind_of(cell) == "word" for cell in rows[full[0]].cells):
            return _header(rows, full[0], full[0] + 1)
        return _header(rows, None, full[0] if full else top)
    best = max(above, key=lambda i: _merit(rows, i, top, body))
    start = best + 1
    while start < top and _describes_columns(rows[start], body):
        start += 1
    return _header(rows, best, start, [rows[i] for i in above if abs(i - best) == 1 and i < start])


def _first_data_row(rows: list[Row], body: _Body) -> int | None:
    names = [i for i, row in enumerate(rows[:60]) if body.is_names(row) and not row.is_comment]

    def heads_a_table(j: int, i: int) -> bool:
        """Whether row j is the header although row i above it has numbers, as in "Interval,10" or a row of years."""
        row, earlier = rows[j], [other for other in rows[: i + 1] if not other.is_comment]
        widest = max(other.extent for other in earlier)
        if row.extent != widest or j > 10 or _is_units(row) or len(set(row.cells)) < row.filled:
            return row.extent > widest
        agree, differ = body.fits(row)
        is_new = all(other.cells != row.cells for other in earlier) and not body.recurs(row)
        return is_new and not agree and (differ > 2 or names[0] == j)

    for i, row in enumerate(rows):
        agree, differ = body.fits(row)
        if agree and agree >= differ and not row.is_comment and not any(j > i and heads_a_table(j, i) for j in names):
            return i
    return None


def _merit(rows: list[Row], i: int, top: int, body: _Body) -> tuple[float, ...]:
    """Higher for the row above the data that best names its columns."""
    row = rows[i]
    cells = [cell for cell in row.cells if cell]
    over_numbers = [cell for cell, kind in zip(row.cells, body.kinds, strict=False) if kind == "number"]
    under_names = i > 0 and rows[i - 1].filled >= max(row.filled, body.extent - 1) and body.is_names(rows[i - 1])
    return (
        not row.is_comment,
        not (under_names and _is_units(row)) and not body.recurs(row),
        min(row.filled + (not row.cells[0]), body.extent),  # the first column may be an index without a name
        rows[top - 1].line - row.line == top - 1 - i,  # no empty line parts it from the rows below
        sum(_CODE.fullmatch(cell) is not None for cell in over_numbers) <= len(over_numbers) / 2,
        not any(kind_of(cell) in ("number", "date") or cell.endswith(":") for cell in cells),
        len(set(cells)) / len(cells),
        i if body.extent <= 2 else -i,  # a title easily fills a narrow table; in a wide one, descriptions come second
    )


def _is_units(row: Row) -> bool:
    cells = [cell for cell in row.cells if kind_of(cell)]
    units = sum(len(cell) <= 12 and _UNIT.fullmatch(cell) is not None for cell in cells)
    return 2 * units > len(cells)


def _describes_columns(row: Row, body: _Body) -> bool:
    """Whether a row between the header and the first numbers holds units, codes or a rule, and no data."""
    if _is_units(row) or row.is_comment or not "".join(row.cells).strip("-=:+ "):
        return True
    return body.is_names(row) and body.fits(row)[1] > 1 and not body.recurs(row)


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


def _header_of_words(rows: list[Row], body: _Body) -> Header:
    """The header of a table in which no column holds numbers or dates."""
    full = (i for i, row in enumerate(rows) if row.extent >= body.extent and not row.is_comment)
    first = next(full, 0)
    return _header(rows, None, first) if body.recurs(rows[first]) else _header(rows, first, first + 1)


def _header(rows: list[Row], chosen: int | None, start: int, beside: list[Row] | None = None) -> Header:
    first_data_line = rows[start].line if start < len(rows) else None
    place = start if chosen is None else chosen
    notes = []
    for aside, where in ((rows[:place], "above the table"), (rows[place + 1 : start], "below the header")):
        if aside:
            example = quoted([" ".join(filter(None, aside[0].cells))])
            notes.append(f"Set aside {counted(len(aside), 'line')} {where}, from line {aside[0].line}: {example}.")
    if chosen is None:
        return Header(0, [], first_data_line, notes)
    names = list(rows[chosen].cells)
    names[0] = names[0].removeprefix("# ")
    for other in beside or []:
        if not _is_units(other) and not other.is_comment:
            names = _joined(names, other.cells, other.line < rows[chosen].line)
    return Header(rows[chosen].line, names, first_data_line, notes)


def _joined(names: list[str], other: list[str], is_above: bool) -> list[str]:
    """Names from a header of two rows. The other row fills gaps, and tells repeated names apart if it can."""
    other = (other + [""] * len(names))[: len(names)]
    names = [name or cell for name, cell in zip(names, other, strict=True)]
    counts = Counter(names)
    groups = [""] * len(other)
    for j, cell in enumerate(other):
        groups[j] = cell or groups[j - 1]  # a merged cell spans the empty ones after it
    pairs = zip(groups, names, strict=True) if is_above else zip(names, other, strict=True)
    joined = [
        " ".join(pair).strip() if name and counts[name] > 1 else name for name, pair in zip(names, pairs, strict=True)
    ]
    return joined if len(set(joined)) > len(counts) else names


def unique_names(names: list[str]) -> tuple[list[str], list[str]]:
    """A name of its own for every column, and a note on those that were repeated."""
    taken, unique, renamed = set(names), list[str](), []
    for j, name in enumerate(names):
        free, count = name or f"Column {j + 1}", 1
        while free in unique or (free != name and free in taken):
            count += 1
            free = f"{name or f'Column {j + 1}'} ({count})"
        unique.append(free)
        renamed += [free] if name and free != name else []
    return unique, [f"Numbered {counted(len(renamed), 'repeated column name')}: {quoted(renamed)}."] * bool(renamed)
