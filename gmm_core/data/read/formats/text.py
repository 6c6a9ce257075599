"""Bytes to UTF-8 text, and the mark that separates its cells."""

import codecs
import csv
import io
import re
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import filterfalse, islice
from operator import itemgetter

import chardet
import numpy as np
import pyarrow as pa

from gmm_core.data.options import ENCODINGS, MAX_ROW_BYTES, SEPARATORS, ReadOptions, check_width
from gmm_core.data.read.layout.rows import HEAD_ROWS, Row, kind_of
from gmm_core.errors import InputError

HEAD_BYTES = 2**21
STRETCH_BYTES = 2**16  # so many stay in the processor's cache
NO_TABLE = "The file is no table: {}. Use CSV, TSV, Excel, Parquet, JSON Lines, SPSS, Stata or SAS."
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*[\r\n]', re.IGNORECASE)
_LINE = re.compile(r"[^\r\n]+(?:\r\n?|\n)?|\r\n?|\n")
_MARKUP = re.compile(r"\s*<(\?xml|!doctype|html|table)", re.IGNORECASE)
# Digits mislead the detector, and so do a lone sign such as £ and a unit such as °C or m³.
_NO_CLUE = re.compile(rb"[\xb0\xb5]?[@-\x7f]*(m[\xb2\xb3])?|.")
_ROWS_JUDGED = 100
_SPACE_MERIT = 0.5  # blanks stand inside cells too, so any other mark that fits goes first
_WHOLE_LINES = 6  # inside one pair of quotes are rows, if each has a row's cells, even without a number to show it

csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_BYTES))


def encoding_of(content: bytes, options: ReadOptions) -> str:
    """The user's, or else what the words that are not ASCII look like. A model's code page beats a guessed one."""
    if options.encoding:
        return options.encoding
    encoding = chardet.detect(
        content[:2000] if b"\0" in content[:2000] else _unusual_words(content),  # UTF-16 has no words of single bytes
        include_encodings=(*ENCODINGS, "utf-16-le", "utf-16-be"),
        empty_input_encoding="utf-8" if content.isascii() else "cp1252",
        compat_names=False,
    )["encoding"]
    if encoding is None:
        raise InputError(NO_TABLE.format("it holds binary data"))
    earlier = options.reading.encoding if options.reading else None
    return earlier if earlier and not encoding.startswith("utf") else encoding


def _unusual_words(content: bytes) -> bytes:
    file = io.BytesIO(content)
    stretches = filterfalse(bytes.isascii, iter(lambda: file.read(STRETCH_BYTES) + file.readline(), b""))
    lines = b"".join(islice((line for part in stretches for line in io.BytesIO(part) if not line.isascii()), 1000))
    return b" ".join(word for word in dict.fromkeys(re.split(rb"[\0-?]+", lines)) if not _NO_CLUE.fullmatch(word))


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


def count_of(text: bytes | memoryview, byte: bytes) -> int:
    """As `text.count(byte)`, but several times faster on a large text."""
    data = np.frombuffer(text, np.uint8)
    starts = range(0, len(data), STRETCH_BYTES)
    return sum(int(np.count_nonzero(data[i : i + STRETCH_BYTES] == ord(byte))) for i in starts)


def head_of(text: bytes) -> str:
    """The first whole lines. Refuses text that is plainly no table."""
    size = HEAD_BYTES if len(text) <= HEAD_BYTES or text.count(b"\n", 0, HEAD_BYTES) > 10 else MAX_ROW_BYTES
    head = text[:size].decode(errors="ignore")
    if _MARKUP.match(head):
        raise InputError(NO_TABLE.format("it holds HTML or XML markup"))
    if len(text) <= size:
        return head
    ends = [end.end() for end in islice(re.finditer(r"\r\n?|\n", head), 2)]
    if len(ends) < 2:
        check_width(max(head.count(mark, 0, *ends) for mark in ",;\t|"), "more than ")
        raise InputError(f"Line {len(ends) + 1} is over {MAX_ROW_BYTES >> 20} MB long, which is the limit for a row.")
    return head[: max(head.rfind("\n"), head.rfind("\r")) + 1]


def records(lines: Iterator[str], separator: str, line: int = 1) -> Iterator[tuple[int, list[str]]]:
    """Each row's line and cells. With a space as the separator, any run of blanks is one.

    A quote that would swallow the rows after it is taken as part of its cell.
    """
    if separator == " ":
        lines = (text.replace("\t", " ").strip(" \r\n") + "\n" for text in lines)
    taken, back = list[str](), deque[str]()

    def feed() -> Iterator[str]:
        while text := back.popleft() if back else next(lines, ""):
            taken.append(text)
            yield text

    reader = _reader(feed(), separator)
    try:
        while (cells := next(reader, None)) is not None:
            if (len(taken) > 1 or taken[0].count('"') % 2) and _has_stray_quote(taken, separator):
                back.extendleft(reversed(taken[1:]))
                del taken[1:]
                cells, reader = _literal_cells(taken[0], separator), _reader(feed(), separator)
            yield line, cells
            line += len(taken)
            taken.clear()
    except csv.Error:
        limit = MAX_ROW_BYTES >> 20
        raise InputError(f"Line {line:,} opens a quote that is not closed, or holds a cell over {limit} MB.") from None


def _reader(lines: Iterator[str], separator: str, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _literal_cells(line: str, separator: str) -> list[str]:
    """A line's cells, where quotes count only if they enclose a whole one."""
    mark = re.escape(separator)
    found = re.findall(rf'{mark} *(?:"((?:[^"]|"")*+)"(?={mark}|$)|([^{mark}]*))', separator + line.rstrip("\r\n"))
    return [enclosed.replace('""', '"') or bare for enclosed, bare in found]


def _has_stray_quote(lines: list[str], separator: str) -> bool:
    """Whether the lines of one record are rows by themselves. Raises csv.Error if they are neither that nor one row."""
    rows = [_literal_cells(text, separator) for text in lines[:30] if text.strip()]
    if lines[0].startswith("#") and Row(0, rows[0], separator == " ").is_comment:
        return True
    typed = [{j for j, cell in enumerate(row) if kind_of(cell.strip()) in ("number", "date")} for row in rows]
    even = len(rows[0]) > 1 and all(len(row) == len(rows[0]) for row in rows)
    if rows[1:] and even and (len(rows) >= _WHOLE_LINES or set.intersection(*typed)):
        return True
    try:
        next(_reader(iter(lines), separator, strict=True))
    except csv.Error:
        if rows[1:] and len(rows[1]) != len(rows[0]):
            raise
        return True
    return False


def head_rows(head: str, separator: str, first: int = 1, most: int = HEAD_ROWS) -> list[Row]:
    """The first rows that are not empty, from line `first` on. Comment lines hardly count towards their number."""
    lines, rows, room = map(itemgetter(0), _LINE.finditer(head)), [], float(most)
    if _SEPARATOR_LINE.match(head) and next(lines):
        first += 1
    with suppress(InputError):  # a quote that never closes is reported when the whole file is read
        for line, cells in records(lines, separator, first):
            if any(trimmed := list(map(str.strip, cells))):
                rows.append(Row(line, trimmed, separator == " "))
                if (room := room - (0.1 if rows[-1].is_comment else 1)) <= 0:
                    break
    return rows


def detect_separator(head: str) -> str:
    """The mark that gives rows of one length with the cleanest cells."""
    if declared := _SEPARATOR_LINE.match(head):
        return declared[1]
    merits = dict[str, float]()
    for mark in SEPARATORS:
        if mark in head and (mark != " " or max(merits.values(), default=0) < _SPACE_MERIT):
            merits[mark] = _merit(head_rows(head, mark, most=_ROWS_JUDGED), mark)
    if "\t" in merits and _are_aligned_numbers(head):
        return " "
    best = max(merits, key=lambda mark: merits[mark], default=",")
    return best if merits.get(best, 0) > 0 else next((mark for mark in "\t|;," if not _splits(head, mark)), ",")


def check_not_prose(rows: list[Row], separator: str) -> None:
    """Refuse sentences: lines of several words that differ, with no column of numbers and no even split."""
    lines = [separator.join(row.cells) for row in rows if not row.is_comment]
    widths = Counter(len(row.cells) for row in rows if not row.is_comment)
    if not lines or any(width > 1 and count >= 0.7 * len(lines) for width, count in widths.items()):
        return
    sentences = {text for text in lines if sum(word.isalpha() for word in text.split()) >= 4}
    typed = sum(kind_of(cell) in ("number", "date") for row in rows for cell in row.cells)
    if 2 * len(sentences) > len(lines) > 2 * typed:
        raise InputError(NO_TABLE.format("it holds sentences, and no columns"))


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
        return (
            _SPACE_MERIT if even > 0.8 and numbers > 0.5 and not lone and not re.search("[;|]", "".join(cells)) else 0
        )
    others = re.compile(f"[{''.join(other for other in ',;|' + chr(9) if other != mark)}]")
    clean = sum(not others.search(cell) or kind_of(cell) != "word" for cell in cells) / len(cells)
    # Commas also stand inside numbers and names, so they lose a tie.
    return even + clean - 0.01 * (mark == ",")


def _is_one_column(rows: list[Row]) -> bool:
    """Whether the commas below a header of one cell are all inside numbers."""
    start = next(i for i, row in enumerate(rows) if len(row.cells) > 1)
    return all(kind_of(",".join(row.cells)) in ("number", "") for row in rows[start:])
