"""The frame of a report: one HTML file that needs no network, runs no script and prints well.

Every function takes plain text and escapes it, so a user's text never becomes markup.
"""

import base64
import re
from collections.abc import Iterable, Mapping
from datetime import date
from html import escape
from typing import TYPE_CHECKING, Any, NewType

import pandas as pd

from gmm_core import __version__

if TYPE_CHECKING:
    import altair as alt

Html = NewType("Html", str)

CHART_WIDTH = 760
CHART_STYLE = {
    "view": {"stroke": None, "continuousWidth": 300, "continuousHeight": 300},
    "axis": {"labelFontSize": 12, "titleFontSize": 12, "gridColor": "#e8eaef"},
    "legend": {"labelFontSize": 12},
}
POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
# Blocks take their text colour from around them, so the dashboard can show them too, in light and dark.
BLOCK_STYLE = """
.blocks { overflow-wrap: break-word; }
.blocks .quiet { opacity: 0.72; font-size: 0.87em; }
.blocks .wide { overflow-x: auto; margin: 12px 0; }
.blocks table { border-collapse: collapse; width: 100%; font-size: 0.9em; font-variant-numeric: tabular-nums; }
.blocks :is(th, td) { text-align: left; vertical-align: top; padding: 5px 14px 5px 0; border-bottom: 1px solid #8883; }
.blocks th { opacity: 0.72; font-weight: 600; vertical-align: bottom; }
.blocks .tiles { display: flex; flex-wrap: wrap; gap: 6px 26px; margin: 10px 0; }
.blocks .tile { min-width: 0; }
.blocks .tile b { display: block; font-size: 1.7em; line-height: 1.15; }
.blocks .card { border-top: 6px solid; padding-top: 10px; line-height: 1.3; overflow-wrap: anywhere; }
.blocks .card h3 { font-size: 1.15em; font-weight: 600; line-height: 1.25; min-height: 2.5em; margin: 0; padding: 0; }
.blocks .card .tiles { display: grid; grid-template-columns: max-content 1fr; column-gap: 18px; }
.blocks .card table { font-size: 0.87em; }
.blocks .card p { margin: 8px 0 0; }
.blocks .card :is(th, td) { padding: 4px 0; }
.blocks .card :is(th, td) + * { text-align: right; white-space: nowrap; padding-left: 8px; }
.blocks .card td:nth-child(2) { font-weight: 600; }
"""
STYLE = """
:root { color-scheme: light; }
* { box-sizing: border-box; print-color-adjust: exact; }
body { font: 15px/1.5 system-ui, sans-serif; color: #1f2430; max-width: 980px; margin: 0 auto; padding: 40px 28px; }
h1 { font-size: 2em; line-height: 1.2; margin: 0; }
h2 { font-size: 1.35em; margin: 36px 0 12px; padding-bottom: 6px; border-bottom: 1px solid #8885; break-after: avoid; }
.lead { font-size: 1.3em; line-height: 1.4; }
figcaption, dt, footer { color: #5b6272; font-size: 0.87em; }
figure { margin: 18px 0; }
figure img { max-width: 100%; }
figure, tr, dl, .card, .tile { break-inside: avoid; }
.cards { display: grid; grid-template-columns: repeat(auto-fit, minmax(18em, 1fr)); gap: 28px; }
.cards:has(> :nth-child(4):last-child) { grid-template-columns: 1fr 1fr; }
.cards:has(> :nth-child(4):last-child) .card h3 { min-height: 0; }
.cards > :only-child { max-width: 460px; }
ul { padding-left: 20px; }
dl { display: grid; grid-template-columns: max-content minmax(0, 1fr); gap: 4px 20px; align-items: baseline; }
dd { margin: 0; }
footer { margin-top: 24px; break-before: avoid; }
@page { margin: 15mm; }
@media print { body { padding: 0; font-size: 12px; } .blocks .wide { overflow: visible; } }
"""
_TWO_UNITS = re.compile("[\\U00010000-\\U0010ffff]")
# Measuring a label that holds one of these aborts the whole process.
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def paragraph(text: str, *, quiet: bool = False) -> Html:
    """A paragraph, or nothing if there is no text."""
    return Html(f"<p{' class=quiet' if quiet else ''}>{escape(text)}</p>" if text else "")


def bullets(texts: Iterable[str]) -> Html:
    """A list, or nothing if it is empty."""
    items = "".join(f"<li>{escape(text)}</li>" for text in texts)
    return Html(f"<ul>{items}</ul>" if items else "")


def tiles(figures: Iterable[tuple[str, str]]) -> Html:
    """A row of large figures, each given as (label, value)."""
    items = (f"<div class=tile><b>{escape(v)}</b><span class=quiet>{escape(k)}</span></div>" for k, v in figures)
    return Html(f"<div class=tiles>{''.join(items)}</div>")


def table(frame: pd.DataFrame) -> Html:
    """A small frame as it is, without its index, or nothing if it is empty. Format the numbers first."""
    if frame.empty:
        return Html("")
    head = "".join(f"<th>{_cell(name)}</th>" for name in frame.columns)
    rows = ("".join(f"<td>{_cell(cell)}</td>" for cell in row) for row in frame.itertuples(index=False))
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    return Html(f"<div class=wide><table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>")


def _cell(value: Any) -> str:
    """A long name in a narrow cell may break after an underscore."""
    return "" if pd.isna(value) else re.sub(r"\S{16,}", lambda word: word[0].replace("_", "_<wbr>"), escape(str(value)))


def figure(chart: "alt.TopLevelMixin", caption: str, described: str = "") -> Html:
    """A chart as a picture, so that the file holds no rows behind the marks. `described` is for screen readers."""
    import vl_convert

    spec = _with_values(chart).to_dict(validate=False)
    if ("mark" in spec or "layer" in spec) and spec.get("width", "container") == "container":
        spec["width"] = CHART_WIDTH
    spec["config"] = {
        **spec.get("config", {}),
        **CHART_STYLE,
        "aria": False,
    }  # these labels would spell out each mark's row
    try:
        svg = vl_convert.vegalite_to_svg(_without(_NOT_XML, spec), allowed_base_urls=[])
    except ValueError:  # Vega shortens a long label in UTF-16, and fails if it cuts an emoji in half
        svg = vl_convert.vegalite_to_svg(_without(_TWO_UNITS, _without(_NOT_XML, spec)), allowed_base_urls=[])
    source = f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}"
    image = f'<img alt="{escape(described or caption)}" src="{source}">'
    return Html(f"<figure>{image}<figcaption>{escape(caption)}</figcaption></figure>")


def _with_values(chart: Any) -> Any:
    """A copy that holds its rows as plain values.

    Altair hands any data frame to a transformer that all threads share, and which Streamlit points at whichever
    visitor's page it is drawing.
    """
    import altair as alt

    copy = chart.copy(deep=False)
    if isinstance(chart.data, pd.DataFrame):
        copy.data = alt.to_values(chart.data)
    for parts in ("layer", "hconcat", "vconcat", "concat"):
        if isinstance(getattr(chart, parts, None), list):
            copy[parts] = [_with_values(part) for part in chart[parts]]
    if isinstance(getattr(chart, "spec", None), alt.SchemaBase):
        copy.spec = _with_values(chart.spec)
    return copy


def _without(characters: re.Pattern[str], spec: Any) -> Any:
    if isinstance(spec, dict):
        return {key: _without(characters, value) for key, value in spec.items()}
    if isinstance(spec, list):
        return [_without(characters, value) for value in spec]
    return characters.sub("\N{REPLACEMENT CHARACTER}", spec) if isinstance(spec, str) else spec


def card(heading: str, colour: str, *blocks: Html) -> Html:
    """Blocks under a coloured edge and a heading."""
    edge = f"border-top-color: {escape(colour)}"
    return Html(f'<div class=card style="{edge}"><h3>{escape(heading)}</h3>{"".join(blocks)}</div>')


def cards(boxes: Iterable[Html]) -> Html:
    """Cards side by side."""
    return Html(f"<div class=cards>{''.join(boxes)}</div>")


def section(heading: str, *blocks: Html) -> Html:
    """Blocks under a heading, or nothing if all are empty."""
    return Html(f"<section><h2>{escape(heading)}</h2>{''.join(blocks)}</section>" if any(blocks) else "")


def document(title: str, lead: str, sections: Iterable[Html], settings: Mapping[str, object]) -> str:
    """The whole file: the finding, the sections, then the settings with the version and the date."""
    entries = "".join(f"<dt>{escape(k)}</dt><dd>{escape(str(v))}</dd>" for k, v in settings.items())
    return "\n".join(
        [
            "<!doctype html>",
            '<html lang="en"><head><meta charset="utf-8">',
            f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>{escape(title)}</title><style>{BLOCK_STYLE}{STYLE}</style></head><body class=blocks>",
            f"<h1>{escape(title)}</h1><p class=lead>{escape(lead)}</p>",
            *sections,
            section("Settings", Html(f"<dl>{entries}</dl>")),
            f"<footer>Made on {date.today().isoformat()} with gmm version {__version__}.</footer></body></html>",
        ]
    )
