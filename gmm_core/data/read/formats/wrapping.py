"""Quotes that a spreadsheet adds to delimited text: around whole rows, or as formulas that keep a cell as typed."""

import csv
import re
from collections import Counter
from dataclasses import dataclass

from gmm_core.data.read.layout.rows import kind_of
from gmm_core.notes import Note

_JUDGED_BYTES = 2**16
_EVEN_SHARE = 0.9  # of the quoted lines must split into as many cells as a usual line
_CELL_ENDS = rb"(?![^,;\t|\r\n])"
_FORMULA = re.compile(rb'=(?<![^,;\t|\r\n]=)(?="[^"\r\n]*"' + _CELL_ENDS + b")")  # the sign in ="007"
_QUOTED_FORMULA = re.compile(rb'"="(?<![^,;\t|\r\n]"=")("[^"\r\n]*")""' + _CELL_ENDS)  # "=""007"""
_QUOTED_LINE = re.compile(rb'"(?<![^\r\n]")((?:[^"\r\n]|"")++)"(?![^\r\n])')


@dataclass(frozen=True)
class Wrapping:
    rows: bool = False  # as when a file is opened into one column and saved again
    formulas: bool = False

    @classmethod
    def of(cls, text: bytes) -> "Wrapping":
        head = text[:_JUDGED_BYTES]
        rows = _has_quoted_rows(head)
        head = cls(rows).undone(head)
        return cls(rows, bool(_FORMULA.search(head) or _QUOTED_FORMULA.search(head)))

    def undone(self, text: bytes) -> bytes:
        """The same lines as plain delimited text."""
        if self.rows:
            text = _QUOTED_LINE.sub(_inside, text)
        if self.formulas:
            text = _QUOTED_FORMULA.sub(lambda found: found[1], _FORMULA.sub(b"", text))
        return text

    @property
    def notes(self) -> list[Note]:
        said = {"Took off the quotes around whole rows.": self.rows, 'Read cells such as ="12" as 12.': self.formulas}
        return [Note("format", text) for text, applies in said.items() if applies]


def _inside(quoted: re.Match[bytes]) -> bytes:
    return quoted[1].replace(b'""', b'"')


def _has_quoted_rows(head: bytes) -> bool:
    """Whether lines in one pair of quotes are rows, and neither titles nor the cells of a single column.

    A spreadsheet quotes every such row, or else just those that have quotes of their own.
    """
    quoted = [_inside(found).decode(errors="ignore") for found in _QUOTED_LINE.finditer(head)]
    if not quoted or 2 * sum(kind_of(line) != "word" for line in quoted) > len(quoted):
        return False
    lines = [line.decode(errors="ignore") for line in _QUOTED_LINE.sub(_inside, head).splitlines() if line.strip()]
    if 2 * len(quoted) <= len(lines):
        quoted = [line for line in quoted if '"' in line]
    for mark in ",;\t|":
        widths = {line: len(next(csv.reader([line], delimiter=mark))) for line in (*lines, *quoted)}
        ((usual, _),) = Counter(widths[line] for line in lines).most_common(1) or [(0, 0)]
        is_table = usual > 2 or (usual == 2 and widths[lines[0]] == 2)  # a name over "Smith, Ann" is one column
        if quoted and is_table and sum(widths[line] == usual for line in quoted) >= _EVEN_SHARE * len(quoted):
            return True
    return False
