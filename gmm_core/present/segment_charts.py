"""Pictures of a segmentation: sizes, the outcome, and what sets each segment apart."""

import re
import textwrap
from collections.abc import Sequence
from typing import Any
from unicodedata import east_asian_width

import altair as alt
import numpy as np
import pandas as pd

from gmm_core.data.phrases import percent
from gmm_core.present.theme import MUTED, colour, safe_title
from gmm_core.segments.describe.profiles import Profile

MOST_LINES = 14
LOW, LEVEL, HIGH, INK = "#6C9BE0", "#F0F1F4", "#EE8A45", "#1F2430"
ON_MEASURES = "The median of each measure, in the file's units, shaded by how the segment ranks among all rows."
ON_CATEGORIES = "The share of each segment's rows with a value, for values that are clearly commoner in some segment."
TEXT = "currentColor"  # that of the page around the chart, light or dark
BREAK = "\N{INVISIBLE SEPARATOR}"


def bars(
    names: Sequence[str],
    colours: Sequence[int],
    values: np.ndarray,
    labels: Sequence[str],
    title: str,
    overall: float | None = None,
) -> alt.LayerChart:
    """A labelled bar for each segment, and a dashed line at the figure for all rows."""
    frame = pd.DataFrame(
        {
            "name": [wrapped(name, 30, 2, index) for index, name in enumerate(names)],
            "value": np.nan_to_num(values),
            "end": np.maximum(np.nan_to_num(values), 0),
            "label": labels,
            "paint": [colour(slot) for slot in colours],
        }
    )
    low, high = min(frame["value"].min(), 0), frame["end"].max()
    scale = alt.Scale(domain=[low, high + (0.18 * (high - low) or 1)], nice=False)
    base = alt.Chart(frame).encode(y=alt.Y("name:N", sort=None, title=None, axis=name_axis()))
    layers = [
        base.mark_bar(cornerRadiusEnd=3, size=22, tooltip=None).encode(
            x=alt.X("value:Q", scale=scale, axis=None), color=alt.Color("paint:N", scale=None)
        ),
        base.mark_text(align="left", dx=6, fontSize=14, fontWeight=600, color=TEXT, tooltip=None).encode(
            x=alt.X("end:Q", axis=None), text="label:N"
        ),
    ]
    if overall is not None:
        line = alt.Chart(pd.DataFrame({"value": [overall]})).mark_rule(strokeDash=[4, 3], color=MUTED, tooltip=None)
        layers.insert(0, line.encode(x=alt.X("value:Q", axis=None)))
    heading = alt.Title(safe_title(title), anchor="start", fontSize=14, limit=600)
    return alt.LayerChart(layer=layers, title=heading, height=alt.Step(38))


def measure_heat_map(profile: Profile, names: Sequence[str]) -> alt.LayerChart | None:
    """The typical value of the most telling measures in each segment, shaded by how it ranks among all rows."""
    lines = [
        (m.name, [*map(m.said, m.typical), m.said(m.overall)], 2.4 * (m.rank - 0.5))
        for m in profile.telling()[:MOST_LINES]
    ]
    return _heat_map(lines, names, "Lower", "Higher")


def category_heat_map(profile: Profile, names: Sequence[str]) -> alt.LayerChart | None:
    """The share of each segment at the levels that stand out, with each segment's strongest sure of a place."""
    ranked = sorted(
        (place, s.column, s.level) for j in range(len(names)) for place, s in enumerate(profile.standouts(j))
    )
    many = {category.name for category in profile.categories if len(category.levels) > 2}
    shown: list[tuple[str, str]] = []
    for place, column, level in ranked:
        new = (column, level) not in shown if place < 2 and column in many else column not in dict(shown)
        shown += [(column, level)] * (new and len(shown) < MOST_LINES)
    lines = [
        (
            f"{c.name}: {level}",
            [*map(percent, c.shares[:, i]), percent(c.overall[i])],
            2 * (c.shares[:, i] - c.overall[i]),
        )
        for c in profile.categories
        for i, level in enumerate(c.levels)
        if (c.name, level) in shown
    ]
    return _heat_map(lines, names, "Rarer", "Commoner")


def wrapped(text: str, width: int, most_lines: int, index: int) -> str:
    """An axis label in lines, broken at a comma if that will do.

    The index keeps labels apart that are cut to the same words, and is not drawn.
    """
    text = safe_title(text).replace(BREAK, "")
    width = round(width * len(text) / (len(text) + sum(east_asian_width(c) in "WF" for c in text) or 1)) or 1
    lines = re.split(r"(?<=,) ", text)
    if len(text) <= width or len(lines) > most_lines or max(map(len, lines)) > width:
        lines = textwrap.wrap(text, width, max_lines=most_lines, placeholder="…")
    return BREAK.join([str(index), *lines])


def name_axis(above: Sequence[str] = ()) -> alt.Axis:
    """The axis for labels from `wrapped`: beside the chart, or with the labels `above` it."""
    lines = f"slice(split(datum.label, '{BREAK}'), 1)"
    place: dict[str, Any] = {"labelPadding": 8, "labelOffset": alt.expr(f"-7 * (length({lines}) - 1)")}
    if above:
        tallest = max(label.count(BREAK) for label in above)
        place = {"labelPadding": 14 * tallest - 8, "orient": "top", "labelAngle": 0, "labelOverlap": False}
    font: dict[str, Any] = {"labelFontSize": 13, "labelLineHeight": 14, "labelColor": TEXT, "labelLimit": 0}
    return alt.Axis(labelExpr=lines, ticks=False, domain=False, maxExtent=400, **place | font)


def _heat_map(
    lines: list[tuple[str, list[str], np.ndarray]], names: Sequence[str], low: str, high: str
) -> alt.LayerChart | None:
    if not lines:
        return None
    heads = [wrapped(name, max(8, 96 // (len(names) + 1)), 7, j) for j, name in enumerate([*names, "All rows"])]
    frame = pd.DataFrame(
        [
            (wrapped(title, 34, 2, i), head, label, shade)
            for i, (title, labels, shades) in enumerate(lines)
            for head, label, shade in zip(heads, labels, [*np.nan_to_num(shades), 0.0], strict=True)
        ],
        columns=["line", "head", "label", "shade"],
    )
    base = alt.Chart(frame).encode(
        x=alt.X("head:N", sort=None, title=None, axis=name_axis(heads), scale=alt.Scale(paddingInner=0.03)),
        y=alt.Y("line:N", sort=None, title=None, axis=name_axis(), scale=alt.Scale(paddingInner=0.08)),
    )
    ends = f"datum.value < 0 ? '{low}' : datum.value > 0 ? '{high}' : 'Like all rows'"
    shade = alt.Color(
        "shade:Q",
        scale=alt.Scale(domain=[-1, 0, 1], range=[LOW, LEVEL, HIGH], clamp=True, interpolate="rgb"),
        legend=alt.Legend(title=None, orient="bottom", values=[-1, 0, 1], labelExpr=ends, gradientLength=260),
    )
    cells = base.mark_rect(cornerRadius=3, tooltip=None).encode(color=shade)
    text = base.mark_text(color=INK, fontSize=13, tooltip=None).encode(text="label:N")
    return alt.LayerChart(layer=[cells, text], height=alt.Step(32))
