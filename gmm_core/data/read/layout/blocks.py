"""Several tables in one file or sheet, told apart by a header of their own."""

import re
from dataclasses import dataclass

from gmm_core.data.options import ReadOptions
from gmm_core.data.read.layout.header import find_header
from gmm_core.data.read.layout.rows import Body, Row
from gmm_core.data.wording import counted, listed, quoted
from gmm_core.errors import InputError
from gmm_core.notes import Note

BLOCK_ROWS = 24  # judged at the start of each block
MOST_BLOCKS = 300
TINY = 5  # a table or sheet with this many times fewer cells than the largest is passed over
TABLE_SUFFIX = re.compile(r", table \d+( \(.*\))?$", re.IGNORECASE | re.DOTALL)
_FEWEST_ROWS = 3


@dataclass(frozen=True)
class Block:
    """Consecutive lines that start after an empty one, with a comment, or with words after figures."""

    line: int
    size: int  # in lines
    rows: list[Row]  # the first ones
    after_gap: bool  # an empty line stands before it


@dataclass
class _Found:
    line: int
    names: list[str]
    cells: int
    typed: bool  # it has a column of numbers or dates


@dataclass(frozen=True)
class Chosen:
    """The lines of one table, from `start` up to `end` or the last."""

    start: int = 1
    end: int | None = None
    label: str = ""
    labels: tuple[str, ...] = ()  # of all tables, if there are several
    notes: tuple[Note, ...] = ()


def choose_table(blocks: list[Block], options: ReadOptions, sheet: str = "") -> Chosen:
    """The table that the options name, or else the first that is not tiny beside the others."""
    tables = _tables(blocks) if blocks[1:] else []
    if len(tables) < 2:
        return _below_settings(tables[0], blocks) if tables and options.header_line is None else Chosen()
    short = [f"{sheet}, table {i}" if sheet else f"Table {i}" for i in range(1, len(tables) + 1)]
    labels = tuple(
        f"{start} ({listed((name[:30] for name in table.names if name), 3)})"
        for start, table in zip(short, tables, strict=True)
    )
    large = [i for i, table in enumerate(tables) if table.cells * TINY > max(other.cells for other in tables)]
    known = {how.name for how in options.reading.columns} if options.reading else set()
    if most := max(len(known.intersection(table.names)) for table in tables):  # a model's table, however small
        large = [i for i, table in enumerate(tables) if len(known.intersection(table.names)) == most]
    asked = options.sheet if options.sheet != sheet else None
    if asked is not None:
        place = next(
            (
                i
                for i, name in enumerate(short)
                if asked.partition(" (")[0].lower() in (name.lower(), str(i + 1)) or asked == labels[i]
            ),
            None,
        )
        if place is None:
            raise InputError(f"There is no table '{asked}'. The tables are {quoted(labels, 20)}.")
    elif options.header_line:
        place = max(i for i, table in enumerate(tables) if i == 0 or table.line <= options.header_line)
    else:
        place = large[0]
    others = quoted(label for label in labels if label != labels[place])
    holds = f"The {'sheet' if sheet else 'file'} holds {counted(len(tables), 'table')}"
    text = f"{holds}. Read '{short[place]}' alone, and not {others}."
    warns = asked is None and not options.header_line and len(large) > 1
    note = Note("tables", f"{text} Choose another as you would a sheet." if warns else text, warns)
    end = tables[place + 1].line if tables[place + 1 :] else None
    return Chosen(tables[place].line if place else 1, end, labels[place], labels, (note,))


def _below_settings(table: _Found, blocks: list[Block]) -> Chosen:
    """A lone table, without a short preamble that is as wide as it is and so could pass for its first rows."""
    above = [block for block in blocks if block.line < table.line]
    rows = [row for block in above for row in block.rows if not row.is_comment and row.extent >= len(table.names)]
    if len(rows) < 2 or not all(table.names) or any(set(row.cells) & set(table.names) for row in rows):
        return Chosen()
    lines, example = counted(sum(block.size for block in above), "line"), quoted([" ".join(rows[0].cells)])
    return Chosen(table.line, notes=(Note("header", f"Set aside {lines} above the table: {example}."),))


def _tables(blocks: list[Block]) -> list[_Found]:
    tables, titles = list[_Found](), list[Block]()
    for block in blocks:
        rows = [row for row in block.rows if not row.is_comment]
        if block.size <= _FEWEST_ROWS or len(rows) <= _FEWEST_ROWS:
            is_title = all(row.filled <= 1 for row in rows)
            titles = [*titles, block] if is_title else []
            if tables and not is_title:
                tables[-1].cells += block.size * len(tables[-1].names)
            continue
        body, header = Body(rows), find_header(block.rows, None)
        names, above = header.names, next((row for row in block.rows if row.line == header.line), None)
        before = [row for row in rows if row.line < header.line]
        titled = bool(titles) or (above is not None and above is not block.rows[0])
        if tables and any(row.filled > 2 and body.fits(row)[0] for row in before):  # a header amid the rows
            is_new = False
        elif above and sum(row.line >= (header.first_data_line or 2**62) for row in rows) >= _FEWEST_ROWS:
            is_new = _starts_table(above, body, tables[-1] if tables else None, titled, block)
        else:  # a first table may have no header
            is_new = not tables and body.extent > 2 and block.size >= 10
        if is_new:
            tables.append(_Found((titles or [block])[0].line, names or [""] * body.extent, 0, body.is_pure()))
        if tables:
            tables[-1].cells += block.size * body.extent
        titles = []
    return tables


def _starts_table(header: Row, body: Body, earlier: _Found | None, titled: bool, block: Block) -> bool:
    agree, differ = body.fits(header)
    typed = body.is_pure() and differ > agree
    if earlier is None:
        return typed or (body.extent > 2 and block.size >= 10)
    names, before = set(header.cells) - {""}, set(earlier.names) - {""}
    if names == before:  # a page break, unless it has a title of its own
        return (
            titled and block.after_gap and all(row.filled < len(names) for row in block.rows if row.line < header.line)
        )
    if body.recurs(header):
        return False
    wider = len(names) > 1 and body.extent > len(earlier.names)
    if not block.after_gap and not block.rows[0].is_comment:  # a row of words among the figures may be just that
        return typed and not agree and len(names) == body.extent and (differ > 1 or wider)
    only_words = earlier.typed and len(names) > 1 and set(body.kinds) == {"word"}
    return (
        bool(names & before)
        or wider
        or only_words
        or (typed and (differ > 1 or titled or body.extent != len(earlier.names)))
    )
