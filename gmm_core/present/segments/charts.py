"""Pictures of what sets each segment apart."""

import json
import re
import textwrap
from collections.abc import Collection, Sequence
from unicodedata import east_asian_width

import altair as alt
import numpy as np
import pandas as pd

from gmm_core.data.phrases import answer, percent
from gmm_core.present.blocks.grids import Bars, Head, Html, Line, bar_table, shaded_table
from gmm_core.present.blocks.theme import SHAPES, colour, legend, safe_title, segment_scale
from gmm_core.segments.describe.profiles import CategoryProfile, Profile
from gmm_core.segments.describe.ratings import RatingBlock
from gmm_core.segments.model import SegmentModel

MOST_LINES = 14
MOST_QUESTIONS = 30
ALL = Head("All")
TEXT = "currentColor"  # that of the page around the chart, light or dark
BREAK = "\N{INVISIBLE SEPARATOR}"


def heads(model: SegmentModel) -> list[Head]:
    """Each segment's name, colour and number."""
    each = zip(model.names, model.colours, model.numbers, strict=True)
    return [Head(name, colour(slot), f"{number}.") for name, slot, number in each]


def bars(names: Sequence[str], colours: Sequence[int], values: np.ndarray, labels: Sequence[str], title: str) -> Html:
    """A labelled bar for each name."""
    lines = [Head(name, colour(slot)) for name, slot in zip(names, colours, strict=True)]
    return bar_table(lines, [Bars(title, values, labels)])


def measure_heat_map(profile: Profile, model: SegmentModel, without: Collection[str] = ()) -> Html:
    """The typical value of the most telling measures in each segment, shaded by how it ranks among all rows."""
    lines = [
        Line(m.title, [*map(m.said, m.typical), m.said(m.overall)], np.r_[2.4 * (m.rank - 0.5), 0])
        for m in profile.telling()
        if m.name not in without
    ]
    varying = [line for line in lines if len(set(line.labels)) > 1][:MOST_LINES]
    return shaded_table([*heads(model), ALL], varying, ("Lower", "Higher")) if varying else Html("")


def category_heat_map(profile: Profile, model: SegmentModel, without: Collection[str] = ()) -> Html:
    """The share of each segment at the levels that stand out, with each segment's strongest sure of a place."""
    standing_out = ([s for s in profile.standouts(j) if s.column not in without] for j in range(model.k))
    ranked = sorted((place, s.column, s.level) for own in standing_out for place, s in enumerate(own))
    many = {category.name for category in profile.categories if len(category.levels) > 2}
    shown: list[tuple[str, str]] = []
    for place, column, level in ranked:
        new = (column, level) not in shown if place < 2 and column in many else column not in dict(shown)
        if new and len(shown) < MOST_LINES:
            shown.append((column, level))
    lines = [_shares(c, i) for c in profile.categories for i, level in enumerate(c.levels) if (c.name, level) in shown]
    return shaded_table([*heads(model), ALL], lines, ("Rarer", "Commoner")) if lines else Html("")


def outcome_heat_map(outcome: CategoryProfile, model: SegmentModel) -> Html:
    """The share of each segment at every level of an outcome, or at its commonest levels if it has many."""
    shown = np.sort(np.argsort(-outcome.overall, kind="stable")[:MOST_LINES])
    return shaded_table([*heads(model), ALL], [_shares(outcome, i) for i in shown], ("Rarer", "Commoner"))


def _shares(category: CategoryProfile, level: int) -> Line:
    labels = [*map(percent, category.shares[:, level]), percent(category.overall[level])]
    return Line(f"{category.title}: {category.levels[level]}", labels, np.r_[category.excess[:, level], 0])


def rating_chart(block: RatingBlock, model: SegmentModel) -> alt.LayerChart:
    """A line for each segment through its mean answer to each question. Of many, those that differ most are shown."""
    spreads = np.fmax.reduce(block.means, axis=1) - np.fmin.reduce(block.means, axis=1)
    shown = np.sort(np.argsort(-spreads, kind="stable")[:MOST_QUESTIONS])
    questions = {i: wrapped(block.titles[i], 20, 4, i) for i in shown}
    frame = pd.DataFrame(
        (
            (questions[i], i, safe_title(name), block.means[i, j], block.means[i, j] + 1)
            for i in shown
            for j, name in enumerate(model.names)
        ),
        columns=["question", "order", "segment", "place", "mean"],
    ).dropna()
    top = len(block.scale) - 1
    answers = [textwrap.wrap(safe_title(answer(level)), 10, max_lines=3, placeholder="…") for level in block.scale]
    room = top * (8 * max(len(line) for lines in answers for line in lines) + 4) * 1.5
    axis = alt.Axis(
        values=list(range(top + 1)),
        labelExpr=f"width >= {room} || datum.value % {top} == 0 ? {json.dumps(answers)}[datum.value] : ''",
        labelOverlap=False,
        labelFlush=True,
        labelColor=TEXT,
        grid=True,
    )
    shapes = alt.Scale(domain=[*map(safe_title, model.names)], range=[SHAPES[c % len(SHAPES)] for c in model.colours])
    base = alt.Chart(frame).encode(
        alt.X("place:Q", title="Mean answer", scale=alt.Scale(domain=[0, top], nice=False), axis=axis),
        alt.Y("question:N", title=None, sort=None, axis=name_axis()),
        alt.Color("segment:N", scale=segment_scale(model.names, model.colours), legend=legend()),
    )
    tooltip = [alt.Tooltip("segment:N", title="Name"), alt.Tooltip("mean:Q", title=f"Of 1 to {top + 1}", format=".1f")]
    points = base.mark_point(filled=True, size=70, opacity=1).encode(
        alt.Shape("segment:N", scale=shapes, legend=legend()), tooltip=tooltip
    )
    step = 12 + 14 * max(label.count(BREAK) for label in questions.values())
    return alt.LayerChart(layer=[base.mark_line(opacity=0.6).encode(order="order:Q"), points], height=alt.Step(step))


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


def name_axis() -> alt.Axis:
    """The axis beside a chart, for labels from `wrapped`."""
    lines = f"slice(split(datum.label, '{BREAK}'), 1)"
    return alt.Axis(
        labelExpr=lines,
        labelOffset=alt.expr(f"-7 * (length({lines}) - 1)"),
        labelPadding=8,
        labelFontSize=13,
        labelLineHeight=14,
        labelColor=TEXT,
        labelLimit=0,
        ticks=False,
        domain=False,
        maxExtent=400,
    )
