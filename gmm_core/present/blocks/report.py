"""The frame of a report: one HTML file that needs no network, runs no script and prints well.

Every function takes plain text and escapes it, so a user's text never becomes markup.
"""

import base64
import re
from collections.abc import Iterable, Mapping
from datetime import date
from html import escape
from typing import TYPE_CHECKING, Any

import pandas as pd

from gmm_core import __version__
from gmm_core.present.blocks.grids import Html
from gmm_core.present.blocks.styles import BLOCK_STYLE, REPORT_STYLE
from gmm_core.present.blocks.vega import picture

if TYPE_CHECKING:
    import altair as alt

POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
WIDE, NARROW = 720, 340  # pixels. Each chart is drawn twice, so that its text need not shrink on a phone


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
    head = "".join(_cell("th", name) for name in frame.columns)
    rows = ("".join(_cell("td", cell) for cell in row) for row in frame.itertuples(index=False))
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    return Html(f"<div class=wide><table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>")


def _cell(tag: str, value: Any) -> str:
    """Only a long word may be broken to fit, and first after an underscore."""
    text = "" if pd.isna(value) else escape(str(value))
    text = re.sub(r"\S{16,}", lambda word: f"<span class=long>{word[0].replace('_', '_<wbr>')}</span>", text)
    if text.count(" ") >= 6:  # in a wide table a sentence would else get a word to a line
        return f"<{tag} class=sentence>{text}</{tag}>"
    return f"<{tag}>{text}</{tag}>"


def figure(chart: "alt.TopLevelMixin | Html", caption: str, described: str = "") -> Html:
    """A chart as a picture, so that the file holds no rows behind the marks. `described` is for screen readers."""
    if not isinstance(chart, str):
        drawn = picture(chart)
        wide, narrow = (
            f"data:image/svg+xml;base64,{base64.b64encode(drawn.svg(width).encode()).decode()}"
            for width in (WIDE, NARROW)
        )
        source = f'<source media="screen and (max-width: {WIDE - 40}px)" srcset="{narrow}">'
        image = f'<img alt="{escape(described or caption)}" src="{wide}">'
        chart = Html(f"{drawn.above}<picture>{source}{image}</picture>{drawn.below}")
    return Html(f"<figure>{chart}<figcaption>{escape(caption)}</figcaption></figure>" if chart else "")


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
            f"<title>{escape(title)}</title><style>{BLOCK_STYLE}{REPORT_STYLE}</style></head><body class=blocks>",
            f"<h1>{escape(title)}</h1><p class=lead>{escape(lead)}</p>",
            *sections,
            section("Settings", Html(f"<dl>{entries}</dl>")),
            f"<footer>Made on {date.today().isoformat()} with gmm version {__version__}.</footer></body></html>",
        ]
    )
