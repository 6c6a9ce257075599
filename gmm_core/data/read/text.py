"""Bytes to UTF-8 text, and the mark that separates its cells."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

import chardet
import numpy as np
import pyarrow as pa

from gmm_core.data.options import ENCODINGS, SEPARATORS, check_width
from gmm_core.data.read.header import HEAD_ROWS, Row, kind_of
from gmm_core.errors import InputError

HEAD_BYTES = 2**21
LINE_END = re.compile(rb"\r\n?|\n")
NO_TABLE = "The file is no table: {}. Use CSV, TSV, an Excel workbook or Parquet."
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*[\r\n]', re.IGNORECASE)
_OTHER_FORMATS = re.compile(
    r'\s*(?:(?P<JSON>\{\s*"|\[\s*[\[{])|(?P<PDF>%PDF-)|(?P<markup><(?:\?xml|!doctype|html|table)))', re.I
)


def detect_encoding(content: bytes) -> str:
    """Judged on the lines that are not ASCII, because rows of digits mislead the detector."""
    lines, start = bytearray(), len(content) if content.isascii() and b"\0" not in content else 0
    while start < len(content) and len(lines) < 20_000:
        end = found.end() if (found := LINE_END.search(content, start + 2**14)) else len(content)
        block, start = content[start : min(end, start + 2**20)], end
        if not block.isascii() or b"\0" in block:
            lines += b"".join(line for line in block.splitlines(True) if not line.isascii() or b"\0" in line)
    wanted = (*ENCODINGS, "utf-16-le", "utf-16-be")
    encoding = chardet.detect(lines, include_encodings=wanted, compat_names=False)["encoding"]
    if encoding is None:
        raise InputError(NO_TABLE.format("it holds binary data, such as a picture or an archive"))
    return encoding


def as_utf8(content: bytes, encoding: str, first_line: int = 1) -> bytes:
    """The content as UTF-8, without a byte-order mark."""
    try:
        if codecs.lookup(encoding).name in ("utf-8", "utf-8-sig"):
            content = content.removeprefix(codecs.BOM_UTF8)
            with suppress(pa.ArrowInvalid):  # checks the bytes without making a string of them
                bounds = pa.py_buffer(np.array([0, len(content)], np.int64))
                pa.Array.from_buffers(pa.large_string(), 1, [None, bounds, pa.py_buffer(content)]).validate(full=True)
                return content
        return content.decode(encoding).removeprefix("\ufeff").encode()
    except LookupError:
        raise InputError(f"'{encoding}' is no known encoding. Usual ones are {', '.join(ENCODINGS)}.") from None
    except UnicodeError as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + first_line
        raise InputError(f"Line {line:,} is not {encoding} text. Choose the file's encoding.") from None


def head_of(text: bytes) -> str:
    """The first whole lines. Refuses text that is plainly no table."""
    head = text[:HEAD_BYTES].decode(errors="ignore")
    if other := _OTHER_FORMATS.match(head):
        raise InputError(NO_TABLE.format(f"it holds {other.lastgroup}"))
    if len(text) <= HEAD_BYTES:
        return head
    end = max(head.rfind("\n"), head.rfind("\r"))
    if end < 0:
        check_width(max(head.count(mark) for mark in ",;\t|"), "more than ")
        raise InputError(NO_TABLE.format("its first line is over 2 MB long"))
    return head[: end + 1]


def records(lines: Iterator[str], separator: str, strict: bool = False) -> "csv.Reader":  # type: ignore[name-defined]
    """The standard library's reader. With a space as the separator, any run of blanks is one."""
    if separator == " ":
        lines = (line.replace("\t", " ").strip(" \r\n") + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def head_rows(head: str, separator: str) -> list[Row]:
    """The first rows that are not empty. Comment lines hardly count towards their number."""
    lines, rows, room = io.StringIO(head, newline=""), [], float(HEAD_ROWS)
    line = first = 2 if _SEPARATOR_LINE.match(head) and next(lines) else 1
    reader = records(lines, separator)
    with suppress(csv.Error):  # a quote that never closes is reported when the whole file is read
        while room > 0 and (cells := next(reader, None)) is not None:
            if any(trimmed := [cell.strip() for cell in cells]):
                rows.append(Row(line, trimmed))
                room -= 0.1 if rows[-1].is_comment else 1
            line = first + reader.line_num
    return rows


def detect_separator(head: str) -> str:
    """The mark that gives rows of one length with the cleanest cells."""
    if declared := _SEPARATOR_LINE.match(head):
        return declared[1]
    merits = {mark: _merit(head_rows(head, mark), mark) for mark in SEPARATORS if mark in head}
    if "\t" in merits and _are_aligned_numbers(head):
        return " "
    best = max(merits, key=lambda mark: merits[mark], default=",")
    return best if merits.get(best, 0) > 0 else next((mark for mark in "\t|;," if not _splits(head, mark)), ",")


def _are_aligned_numbers(head: str) -> bool:
    """Whether tabs only line columns up: they are doubled here and there, or mixed with runs of spaces."""
    by_tab, by_blanks = head_rows(head, "\t")[1:], head_rows(head, " ")[1:]
    if len({len(row.cells) for row in by_blanks}) != 1:
        return False
    if len({row.extent for row in by_tab}) > 1:
        return all(kind_of(cell) == "number" for row in by_blanks[:20] for cell in row.cells)
    return all(re.search(r"\d  +-?\d", "\t".join(row.cells)) for row in by_tab[:20])


def _splits(head: str, mark: str) -> bool:
    return any(len(row.cells) > 1 for row in head_rows(head, mark))


def _merit(rows: list[Row], mark: str) -> float:
    rows = [row for row in rows if not row.is_comment] or rows
    if not rows:
        return 0
    late = rows[len(rows) // 2 :]
    width = Counter(len(row.cells) for row in late).most_common(1)[0][0]
    if width < 2:
        return 0
    if mark == "," and len(rows[0].cells) == 1 and _is_one_column(rows):
        return 0
    even = sum(len(row.cells) == width for row in rows) / len(rows)
    cells = [cell for row in late[:30] for cell in row.cells[:50]]
    if mark == " ":
        numbers = sum(kind_of(cell) != "word" for cell in cells) / len(cells)
        lone = all(kind_of(" ".join(row.cells)) != "word" for row in late[:30]) and len(rows[0].cells) != width
        return 0.5 if even > 0.8 and numbers > 0.5 and not lone and not re.search("[;|]", "".join(cells)) else 0
    others = re.compile(f"[{''.join(other for other in ',;|' + chr(9) if other != mark)}]")
    clean = sum(not others.search(cell) or kind_of(cell) != "word" for cell in cells) / len(cells)
    # Commas also stand inside numbers and names, so they lose a tie.
    return even + clean - 0.01 * (mark == ",")


def _is_one_column(rows: list[Row]) -> bool:
    """Whether the commas below a header of one cell are all inside numbers."""
    start = next(i for i, row in enumerate(rows) if len(row.cells) > 1)
    return all(kind_of(",".join(row.cells)) in ("number", "") for row in rows[start:])
