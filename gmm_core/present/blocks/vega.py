"""An Altair chart made ready for any width, on a page or in a report.

Vega cuts off a title or a legend that is too long, so both are taken out of the picture and set as text around it.
"""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import pandas as pd

from gmm_core.present.blocks import grids
from gmm_core.present.blocks.grids import Html

TITLE_LETTERS = 36  # in one line of an axis's title, which then fits a phone
REPORT_CONFIG = {
    # The renderer measures text in the first of these, and the others have its widths.
    "font": "Liberation Sans, Arial, Helvetica, sans-serif",
    "view": {"stroke": None},
    "axis": {"labelFontSize": 12, "titleFontSize": 12, "gridColor": "#e8eaef"},
    "legend": {"labelFontSize": 12},
    "aria": False,  # these labels would spell out each mark's row
}
_PARTS = ("layer", "hconcat", "vconcat", "concat")
_TWO_UNITS = re.compile("[\\U00010000-\\U0010ffff]")
# Measuring a label that holds one of these aborts the whole process.
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class Picture:
    spec: dict[str, Any]  # Vega-Lite, with its rows
    above: Html
    below: Html

    def svg(self, width: int) -> str:
        import vl_convert

        spec = {**self.spec, "config": _merged(self.spec["config"], REPORT_CONFIG)}
        if "mark" in spec or "layer" in spec:
            spec |= {"width": width, "autosize": {"type": "fit-x", "contains": "padding"}}
        spec = _without(_NOT_XML, spec)
        try:
            return vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])
        except ValueError:  # Vega shortens a long label in UTF-16, and fails if it cuts an emoji in half
            return vl_convert.vegalite_to_svg(_without(_TWO_UNITS, spec), allowed_base_urls=[])


def picture(chart: Any) -> Picture:
    """The chart without its title, and without the legends of those colour scales that list their values."""
    spec = _with_values(chart).to_dict(validate=False)
    title = spec.pop("title", "")
    title = title.get("text", "") if isinstance(title, dict) else title
    entries: dict[str, tuple[str, str, str]] = {}
    for encoding in _encodings(spec):
        entries |= {entry[0]: entry for entry in _lifted_legend(encoding)}
        for axis in (encoding[side] for side in "xy" if side in encoding):
            if isinstance(axis.get("title"), str) and len(axis["title"]) > TITLE_LETTERS:
                axis["title"] = _in_lines(axis["title"])
    spec["config"] = {"axis": {"titlePadding": 8, "labelPadding": 6, "labelSeparation": 4}}
    spec["padding"] = {"left": 4, "right": 8, "top": 6, "bottom": 4}
    return Picture(
        spec, grids.heading(title if isinstance(title, str) else " ".join(title)), grids.key(entries.values())
    )


def _in_lines(title: str) -> list[str]:
    """A long title in lines, which may also end after an underscore."""
    lines = textwrap.wrap(title.replace("_", "_ "), TITLE_LETTERS, max_lines=5, placeholder="…")
    return [line.replace("_ ", "_") for line in lines]


def _encodings(spec: dict[str, Any]) -> Iterator[dict[str, Any]]:
    yield spec.get("encoding", {})
    for part in (*(part for kind in _PARTS for part in spec.get(kind, ())), *filter(None, [spec.get("spec")])):
        yield from _encodings(part)


def _lifted_legend(encoding: dict[str, Any]) -> list[tuple[str, str, str]]:
    colour, shape = encoding.get("color", {}), encoding.get("shape", {})
    scale = colour.get("scale") or {}
    if colour.get("type") != "nominal" or colour.get("legend", True) is None or not {"domain", "range"} <= set(scale):
        return []
    colour["legend"], shapes = None, ["circle"]
    if shape.get("field") == colour["field"]:
        shape["legend"], shapes = None, shape["scale"]["range"]
    return list(zip(map(str, scale["domain"]), cycle(scale["range"]), cycle(shapes)))


def _with_values(chart: Any) -> Any:
    """A copy that holds its rows as plain values.

    Altair hands any data frame to a transformer that all threads share, and which Streamlit points at whichever
    visitor's page it is drawing.
    """
    import altair as alt

    copy = chart.copy(deep=False)
    if isinstance(chart.data, pd.DataFrame):
        copy.data = alt.to_values(chart.data)
    for parts in _PARTS:
        if isinstance(getattr(chart, parts, None), list):
            copy[parts] = [_with_values(part) for part in chart[parts]]
    if isinstance(getattr(chart, "spec", None), alt.SchemaBase):
        copy.spec = _with_values(chart.spec)
    return copy


def _merged(config: dict[str, Any], further: dict[str, Any]) -> dict[str, Any]:
    return config | {name: config[name] | value if name in config else value for name, value in further.items()}


def _without(characters: re.Pattern[str], spec: Any) -> Any:
    if isinstance(spec, dict):
        return {key: _without(characters, value) for key, value in spec.items()}
    if isinstance(spec, list):
        return [_without(characters, value) for value in spec]
    return characters.sub("\N{REPLACEMENT CHARACTER}", spec) if isinstance(spec, str) else spec
