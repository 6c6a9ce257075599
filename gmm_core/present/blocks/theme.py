"""Colours and titles that every chart shares."""

from collections.abc import Sequence
from typing import Any

import altair as alt

from gmm_core.data.phrases import may_be_years

# Okabe and Ito's colours but for black and yellow, then the mid tones farthest from them for colour-blind viewers.
PALETTE = (
    "#1F78C1", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00",
    "#D41444", "#BCBC68", "#4450C8", "#A42098", "#446838", "#2CC8D4",
)  # fmt: skip
SHAPES = ("circle", "square", "triangle-up", "diamond", "triangle-down", "cross", "triangle-right")
ACCENT = PALETTE[0]
ALERT = "#E0452B"
MUTED = "#8A94A0"

# Vega looks titles up in JavaScript objects, and fetches a tooltip entry called "image".
_RESERVED = {
    "image", "title", "constructor", "hasOwnProperty", "isPrototypeOf", "propertyIsEnumerable", "toLocaleString",
    "toString", "valueOf",
}  # fmt: skip


def colour(slot: int) -> str:
    """The colour of a palette slot."""
    return PALETTE[slot % len(PALETTE)]


def safe_title(text: object) -> str:
    """A user's text, made harmless as a chart's title, tooltip or label."""
    title = " ".join(str(text).split()).replace("\\", "\N{REVERSE SOLIDUS OPERATOR}")
    return f"{title}\N{ZERO WIDTH SPACE}" if title in _RESERVED or title.startswith("__") else title


def segment_scale(names: Sequence[str], colours: Sequence[int]) -> alt.Scale:
    """The colour scale for a field that holds `safe_title(name)`."""
    return alt.Scale(domain=[safe_title(name) for name in names], range=[colour(slot) for slot in colours])


def legend(title: str | None = None, columns: int = 3) -> alt.Legend:
    """A legend under the chart. For a scale that lists its domain and range, `vega.picture` sets it as text instead."""
    return alt.Legend(title=title, orient="bottom", columns=columns, labelLimit=320, symbolOpacity=1, symbolSize=90)


def number_format(low: float, high: float, usual: str) -> Any:
    """The format for values in this range, which has no thousands mark if they may be years."""
    return "~f" if may_be_years(low, high) else usual or alt.Undefined  # Vega reads an empty one as 2.4e+2
