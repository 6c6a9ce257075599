"""Charts that are tables at heart: bars, shaded cells and a key. As HTML, their text wraps to fit any width.

Every function takes plain text and escapes it.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape
from typing import NamedTuple, NewType

import numpy as np

from gmm_core.present.blocks.styles import WRAPPED_HEAT

Html = NewType("Html", str)

LOW, LEVEL, HIGH = "#6C9BE0", "#F0F1F4", "#EE8A45"
_LETTER, _LABEL_COLUMN, _LONGEST_WORD = 8, 180, 14  # pixels, pixels, letters
_SHAPES = ("circle", "square", "triangle-up", "triangle-down", "triangle-right", "diamond", "cross")


class Head(NamedTuple):
    """A segment, or whatever else a line or a column stands for."""

    name: str
    paint: str = ""
    short: str = ""  # such as its number, which stands for it where there is no room for the name


@dataclass(frozen=True)
class Bars:
    """A value and its label for each line. Columns with the same `longest` share a scale."""

    title: str
    values: np.ndarray
    labels: Sequence[str]
    overall: float | None = None  # where to draw a dashed line
    subtitle: str = ""
    longest: float = 0.0


@dataclass(frozen=True)
class Line:
    """A line of a shaded table. Shades run from -1 to 1."""

    title: str
    labels: Sequence[str]
    shades: np.ndarray
    matched: Sequence[int] = ()  # the cells to outline


def mark(paint: str, shape: str = "circle") -> str:
    """A coloured symbol. A shape that has no name is drawn as a ring."""
    return f'<span class="mark {shape if shape in _SHAPES else "ring"}" style="color: {escape(paint)}"></span>'


def key(entries: Iterable[tuple[str, str, str]]) -> Html:
    """A legend of (label, colour, shape), or nothing if there are no entries."""
    items = "".join(f"<span>{mark(paint, shape)}{escape(label)}</span>" for label, paint, shape in entries)
    return Html(f'<div class="drawn"><div class=key>{items}</div></div>' if items else "")


def heading(text: str) -> Html:
    return Html(f'<div class="drawn heading">{escape(text)}</div>' if text else "")


def bar_table(lines: Sequence[Head], columns: Sequence[Bars]) -> Html:
    """A line for each segment, with a labelled bar in each column."""
    heads = "".join(f"<th scope=col>{escape(c.title)}<small>{escape(c.subtitle)}</small></th>" for c in columns)
    body = "".join(
        f"<tr><th scope=row>{escape(_numbered(line))}</th>{''.join(_bar(c, j, line.paint) for c in columns)}</tr>"
        for j, line in enumerate(lines)
    )
    return _drawn("bars", f"<table><thead><tr><th></th>{heads}</tr></thead><tbody>{body}</tbody></table>")


def _bar(column: Bars, j: int, paint: str) -> str:
    values = np.nan_to_num(column.values)
    low, high = min(values.min(), 0), max(values.max(), column.longest, 0)
    start, end, overall = (
        100 * (value - low) / (high - low or 1) for value in (min(values[j], 0), max(values[j], 0), column.overall or 0)
    )
    bar = f'<i style="left: {start:.1f}%; width: {end - start:.1f}%; background: {escape(paint)}"></i>'
    # A label stays clear of the dashed line.
    line = f'<u style="left: {overall:.1f}%"></u>' if column.overall is not None else ""
    label = f'<b style="left: {max(end, overall):.1f}%">{escape(column.labels[j])}</b>'
    room = max(map(len, column.labels)) + 2
    return f'<td><span class=track style="margin-right: {room}ch">{bar}{line}{label}</span></td>'


def shaded_table(heads: Sequence[Head], lines: Sequence[Line], ends: tuple[str, str] | None = None) -> Html:
    """Labelled cells, blue for a negative shade and orange for a positive one. `ends` names the two in a key."""
    cell = _LETTER * max(5, *(len(label) for line in lines for label in line.labels)) + 10
    word = min(max(len(word) for head in heads for word in [*head.name.split(), ""]), _LONGEST_WORD)
    room = _LABEL_COLUMN + len(heads) * (max(cell, _LETTER * word + 6) + 3)
    kind = f"heat-{room}-{cell}-{len(heads)}"
    top = "".join(
        f"<th scope=col{'' if head.short else ' class=plain'}>{mark(head.paint) if head.paint else ''}"
        f"{escape(_numbered(head))}</th>"
        for head in heads
    )
    body = "".join(f"<tr><th scope=row>{escape(line.title)}</th>{_cells(heads, line)}</tr>" for line in lines)
    shades = zip((ends[0], "Like all", ends[1]), (LOW, LEVEL, HIGH), ["square"] * 3, strict=True) if ends else ()
    style = f"<style>{WRAPPED_HEAT.format(kind=f'heat.{kind}', room=room, cell=cell, count=len(heads))}</style>"
    table = f"<table><thead><tr><th></th>{top}</tr></thead><tbody>{body}</tbody></table>"
    return Html(style + _drawn(f"heat {kind}", table) + key(shades))


def _cells(heads: Sequence[Head], line: Line) -> str:
    return "".join(
        f'<td{" class=matched" if j in line.matched else ""} style="background: {_shade(shade)}">'
        f"<small>{mark(head.paint) if head.paint else ''}{escape(head.short.strip('.') or head.name)}</small>"
        f"{escape(label)}</td>"
        for j, (head, label, shade) in enumerate(zip(heads, line.labels, np.nan_to_num(line.shades), strict=True))
    )


def _shade(shade: float) -> str:
    level, end = (np.array(list(bytes.fromhex(paint[1:]))) for paint in (LEVEL, HIGH if shade > 0 else LOW))
    return "#" + bytes(np.rint(level + (end - level) * min(abs(shade), 1)).astype(np.uint8)).hex()


def _numbered(head: Head) -> str:
    return f"{head.short}\N{NO-BREAK SPACE}{head.name}" if head.short else head.name


def _drawn(kind: str, table: str) -> Html:
    return Html(f'<div class="drawn {kind}">{table}</div>')
