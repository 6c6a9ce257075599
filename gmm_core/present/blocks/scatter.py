"""The rows as points, coloured by segment, with outlines and marked rows."""

from collections.abc import Sequence
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from gmm_core.present.blocks.theme import ALERT, MUTED, SHAPES, colour, legend, number_format, safe_title
from gmm_core.segments.describe.projection import Axis, RowMap

_RING = "M-1,0A1,1 0 1,0 1,0A1,1 0 1,0 -1,0ZM-.7,0A.7,.7 0 1,1 .7,0A.7,.7 0 1,1 -.7,0Z"


def scatter(
    layout: RowMap,
    labels: np.ndarray | None = None,
    names: Sequence[str] = (),
    colours: Sequence[int] = (),
    marked: np.ndarray | None = None,
    marked_name: str = "Marked",
    outlines: bool = True,
    height: int = 420,
    legend_columns: int = 3,
) -> alt.LayerChart:
    """Draw a map of the rows. `labels` (n,) from 0, or -1 for none, and `marked` (n,) cover the whole table."""
    segments = np.full(len(layout.rows), -1) if labels is None else labels[layout.rows]
    titles = [safe_title(name) for name in names]
    named = {side: axis for side, axis in (("x", layout.x), ("y", layout.y)) if axis.in_file_units}
    frame = pd.DataFrame(
        {
            "row": layout.rows + 1,
            "x": layout.x.positions,
            "y": layout.y.positions,
            **{f"true_{side}": axis.values for side, axis in named.items()},
            "group": np.array([*titles, "Not assigned" if titles else "Other rows"])[segments],
            "marked": False if marked is None else marked[layout.rows],
        }
    ).dropna()
    key = {title: (colour(slot), SHAPES[slot % len(SHAPES)]) for title, slot in zip(titles, colours, strict=True)}
    key |= {group: (MUTED, "circle") for group in frame["group"].unique() if group not in key}
    if frame["marked"].any():
        key[marked_name] = (ALERT if labels is None else MUTED, _RING)
    guide = legend(columns=legend_columns) if len(key) > 1 else None
    paint = alt.Scale(domain=list(key), range=[paint for paint, _ in key.values()])
    shapes = alt.Scale(domain=list(key), range=[shape for _, shape in key.values()])

    position: dict[str, Any] = {"x": alt.X("x:Q", **_axis_style(layout.x)), "y": alt.Y("y:Q", **_axis_style(layout.y))}
    tooltip = [alt.Tooltip("row:Q", title="Row", format="d"), alt.Tooltip("group:N", title="In")]
    tooltip += [
        alt.Tooltip(f"true_{side}:Q", title=safe_title(axis.title), format=_format(axis, ",.6~r"))
        for side, axis in named.items()
    ]
    style = {
        "color": alt.Color("group:N", scale=paint, legend=guide),
        "shape": alt.Shape("group:N", scale=shapes, legend=guide),
        "tooltip": tooltip,
    }
    size = 44 if len(frame) < 600 else 24
    layers = [alt.Chart(frame).mark_point(filled=True, size=size, opacity=0.65).encode(**position, **style)]
    if outlines and titles and layout.outlines:
        lines = pd.concat(
            pd.DataFrame({"x": line[:, 0], "y": line[:, 1], "order": np.arange(len(line)), "group": title})
            for line, title in zip(layout.outlines, titles, strict=True)
        )
        edge = alt.Stroke("group:N", scale=paint, legend=None)
        layers.append(
            alt.Chart(lines).mark_line(strokeWidth=2, clip=True).encode(**position, order="order:Q", stroke=edge)
        )
    if frame["marked"].any():
        rings = alt.Chart(frame[frame["marked"]].assign(group=marked_name))
        layers.append(rings.mark_point(filled=True, size=size * 4, opacity=0.95).encode(**position, **style))
    return alt.LayerChart(layer=layers, height=height)


def _axis_style(axis: Axis) -> dict[str, Any]:
    """The scale and ticks that frame an axis's values: on a log scale, zero allowed, if the model took their log."""
    values = axis.positions[np.isfinite(axis.values)]
    low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 1.0)
    title = safe_title(axis.title)
    if axis.logged and low >= 0 and high > low:
        bend = float(np.median(values[values > 0])) / 4
        margin = ((high + bend) / (low + bend)) ** 0.03
        domain = [(low + bend) / margin - bend, (high + bend) * margin - bend]
        ticks = alt.Axis(values=_log_ticks(low, high, bend), format=_format(axis, ",~r"), labelOverlap=True, grid=False)
        scale = alt.Scale(type="symlog", constant=bend, domain=domain, nice=False)
        return {"title": f"{title} (log scale)", "scale": scale, "axis": ticks}
    room = 0.06 * (high - low) or 0.5
    scale = alt.Scale(domain=[low - room, high + room], nice=False, zero=False)
    shown = axis.in_file_units
    ticks = alt.Axis(labels=shown, ticks=shown, grid=False, tickCount=7, format=_format(axis, ""))
    return {"title": title, "scale": scale, "axis": ticks}


def _format(axis: Axis, usual: str) -> str:
    return number_format(np.fmin.reduce(axis.values), np.fmax.reduce(axis.values), usual)


def _log_ticks(low: float, high: float, bend: float) -> list[float]:
    first = max(low, bend / 2)
    leading = (1, 2, 5) if high / first < 1000 else (1,)
    powers = range(int(np.floor(np.log10(first))), int(np.log10(high)) + 1)
    ticks = [digit * 10.0**power for power in powers for digit in leading]
    return [0.0] * (low < bend / 10) + [tick for tick in ticks if first <= tick <= high]
