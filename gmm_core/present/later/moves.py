"""Who moved where, as a flow chart and as a table. Both are HTML, so that they fit any width."""

import math
from html import escape

import numpy as np

from gmm_core.present.blocks import report
from gmm_core.present.blocks.grids import Head, Html, Line, key, shaded_table
from gmm_core.present.blocks.theme import MUTED
from gmm_core.present.segments.charts import heads
from gmm_core.saved.moves import Moves
from gmm_core.saved.succession import Succession

ON_FLOWS = "Each band is as wide as the number who took that way, and has the colour of where they were."
ON_TABLE = "Each line is where they were, and each column where they are now. Outlined cells are those who stayed."
ARRIVED, LEFT = Head("Arrived", MUTED), Head("Left", MUTED)
HEIGHT, GAP, LINE = 300, 12, 17  # pixels: of all bands together, between two bars, and of a line of text
LETTERS = 16  # that a line of a label holds at the least
THINNEST = 0.002  # of all. The table has the smaller flows
_ALONG = np.linspace(0, 1, 25)
_BEND = _ALONG**2 * (3 - 2 * _ALONG)

_STYLE = """<style>
.flow { display: grid; grid-template-columns: 27% 46% 27%; font-size: 13px; line-height: 17px; margin: 6px 0; }
.flow > div { position: relative; }
.flow > div > * { position: absolute; left: 0; right: 0; margin: 0; }
.flow > b { margin-bottom: 6px; }
.flow .then { text-align: right; padding-right: 8px; }
.flow .now { padding-left: 8px; }
.flow p { display: flex; flex-direction: column; justify-content: center; padding: inherit; font-size: inherit; }
.flow p small { font-size: inherit; opacity: 0.72; }
.flow i { top: 0; bottom: 0; opacity: 0.45; }
.flow > div > u { width: 10px; min-height: 1px; }
.flow > div > u.now { left: auto; padding: 0; }
.flow + .drawn { display: none; }
@container (max-width: 600px) {
  .flow { grid-template-columns: 64px 1fr 64px; }
  .flow p span span { display: none; }
  .flow + .drawn { display: block; }
}
</style>"""


def _sides(moves: Moves) -> tuple[list[Head], list[Head], np.ndarray]:
    """The earlier segments and the present ones, with those who arrived and left if there are any, and the counts."""
    counts, change = moves.counts, Succession(moves.earlier, moves.model)
    before, after = (
        _marked(heads(moves.earlier), moves.earlier.numbers, change.vanished, "vanished"),
        heads(moves.model),
    )
    after = _marked(after, moves.model.numbers, change.new, "new")
    before += [ARRIVED] if counts[-1].any() else []
    after += [LEFT] if counts[:, -1].any() else []
    return before, after, counts[: len(before), : len(after)]


def _marked(lines: list[Head], numbers: tuple[int, ...], those: dict[int, str], word: str) -> list[Head]:
    pairs = zip(lines, numbers, strict=True)
    return [line._replace(name=f"{line.name} ({word})") if number in those else line for line, number in pairs]


def flow_chart(moves: Moves) -> Html:
    """A Sankey diagram from the earlier segments to the present ones."""
    before, after, counts = _sides(moves)
    widths = HEIGHT * counts / max(counts.sum(), 1)
    starts, then, height = _column(before, counts.sum(1), widths.sum(1), "then")
    ends, now, other_height = _column(after, counts.sum(0), widths.sum(0), "now")
    bands = []
    for i, j in np.argwhere(counts > THINNEST * counts.sum()):
        start, end = starts[i] + widths[i, :j].sum(), ends[j] + widths[:i, j].sum()
        top = start + (end - start) * _BEND
        outline = zip(np.r_[_ALONG, _ALONG[::-1]], np.r_[top, top[::-1] + widths[i, j]], strict=True)
        points = ",".join(f"{x:.1%} {y:.1f}px" for x, y in outline)
        bands.append(f'<i style="background: {before[i].paint}; clip-path: polygon({points})"></i>')
    for side, lines, tops, sizes in (("", before, starts, widths.sum(1)), ("now", after, ends, widths.sum(0))):
        bands += [
            f'<u class="{side}" style="top: {top:.1f}px; height: {size:.1f}px; background: {line.paint}"></u>'
            for line, top, size in zip(lines, tops, sizes, strict=True)
        ]
    middle = f'<div aria-hidden=true style="height: {max(height, other_height):.0f}px">{"".join(bands)}</div>'
    names = {line.short: line for line in (*before, *after) if line.short}
    legend = key((f"{line.short} {line.name}", line.paint, "square") for line in names.values())
    titles = "<b class=then>Earlier</b><b></b><b class=now>Now</b>"
    return Html(f"{_STYLE}<div class=drawn><div class=flow>{titles}{then}{middle}{now}</div>{legend}</div>")


def _column(lines: list[Head], counts: np.ndarray, sizes: np.ndarray, side: str) -> tuple[np.ndarray, str, float]:
    """Where each bar starts, the labels, and the height of it all. Each bar is centred on room enough for its label."""
    rooms = np.maximum(sizes, [LINE * (1 + math.ceil((len(line.name) + 3) / LETTERS)) for line in lines])
    tops = np.cumsum(rooms + GAP) - rooms - GAP
    labels = []
    for line, count, top, room in zip(lines, counts, tops, rooms, strict=True):
        name = f"{line.short} <span>{escape(line.name)}</span>" if line.short else escape(line.name)
        place = f"top: {top:.0f}px; height: {room:.0f}px"
        labels.append(f'<p style="{place}"><span>{name}</span><small>{count:,}</small></p>')
    return tops + (rooms - sizes) / 2, f"<div class={side}>{''.join(labels)}</div>", float(tops[-1] + rooms[-1])


def move_table(moves: Moves) -> Html:
    """The count for each pair, shaded by its share of the line."""
    before, after, counts = _sides(moves)
    lines = [
        Line(
            f"{line.short} {line.name}".strip(),
            [f"{count:,}" for count in own],
            -own / max(own.sum(), 1),
            [j for j, other in enumerate(after) if line.short and other.short == line.short],
        )
        for line, own in zip(before, counts, strict=True)
    ]
    return shaded_table(after, lines)


def since_section(change: Succession, moves: Moves | None) -> Html:
    """The part of a report on what has changed since the earlier model."""
    blocks = [report.paragraph(str(change))]
    if moves:
        blocks += [report.paragraph(str(moves)), report.figure(flow_chart(moves), ON_FLOWS)]
        blocks.append(report.figure(move_table(moves), ON_TABLE))
    return report.section("Since the earlier fit", *blocks)
