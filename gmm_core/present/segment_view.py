"""The words, cards and tables of a segmentation. The page and the report both draw these, so they cannot disagree."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from gmm_core.data.phrases import percent
from gmm_core.data.table import Table
from gmm_core.data.wording import counted
from gmm_core.present import report
from gmm_core.present.scatter import scatter
from gmm_core.present.segment_charts import bars
from gmm_core.present.theme import colour
from gmm_core.saved.scoring import with_columns
from gmm_core.segments.describe.description import UNCERTAIN, Description
from gmm_core.segments.describe.profiles import MOST_ROWS
from gmm_core.segments.describe.projection import RowMap, row_map
from gmm_core.segments.model import Assignment, SegmentModel
from gmm_core.segments.search import Search
from gmm_core.segments.stability import Stability

MOST_MEASURES = 4
MOST_LINES = 7
ON_PROBABILITY = (
    "A probability says how well a row fits one segment rather than another, taking these segments as given. "
    "It does not say that the segments are real: the stability grade speaks to that."
)
ON_RULES = "A rule only approximates its segment. Each was learned on two thirds of the rows and tested on the rest."


@dataclass(frozen=True)
class SegmentView:
    table: Table
    model: SegmentModel
    assignment: Assignment
    description: Description

    def headline(self) -> str:
        """The finding in a sentence or two."""
        profile, names = self.description.profile, self.model.names
        assigned, outcome = int(profile.sizes.sum()), profile.outcome
        rows = f"{'The' if assigned == self.table.n_rows else f'{assigned:,} of the'} {self.table.n_rows:,} rows"
        if len(names) == 1:
            return f"{rows} are described as one group."
        start = f"{rows} fall into {len(names)} segments."
        if outcome is None or len(set(outcome.levels or ())) > 1 or np.isnan(outcome.values).all():
            j = int(profile.shares.argmax())
            return f"{start} The largest, with {percent(profile.shares[j])}, is “{names[j]}”."
        low, high = int(np.nanargmin(outcome.values)), int(np.nanargmax(outcome.values))
        least, most = (outcome.said(outcome.values[j]) for j in (low, high))
        what = f"mean {outcome.name}"
        if outcome.levels:
            what = f"{outcome.name} rate" if outcome.yes_or_no else f"share with {outcome.name} “{outcome.levels[0]}”"
        if least == most:
            return f"{start} The {what} is {most} in all of them."
        return f"{start} The {what} ranges from {least} in “{names[low]}” to {most} in “{names[high]}”."

    def notes(self) -> list[str]:
        """What a reader must know to read the figures right."""
        profile, recipe = self.description.profile, self.model.recipe
        assigned = int(profile.sizes.sum())
        notes = []
        if profile.outcome:
            notes.append(f"The fit never saw '{profile.outcome.name}': it only describes the segments.")
        if recipe.weight:
            notes.append(f"Shares and typical values are weighted by '{recipe.weight}'.")
        if assigned < self.table.n_rows:
            notes.append(f"No segment for {counted(self.table.n_rows - assigned, 'row')} with nothing to go on.")
        if assigned > MOST_ROWS:
            notes.append(f"Typical values come from a sample of {profile.rows_described:,} rows.")
        return notes

    def overview(self) -> list[alt.LayerChart]:
        """Bars for the segments' sizes, and for the outcome if there is one."""
        profile, names, colours = self.description.profile, self.model.names, self.model.colours
        charts = [bars(names, colours, profile.shares, [*map(percent, profile.shares)], "Share of all rows")]
        if outcome := profile.outcome:
            labels = [outcome.said(value) for value in outcome.values]
            if outcome.levels and len(set(outcome.levels)) > 1:
                labels = [f"{label} {level[:16]}" for label, level in zip(labels, outcome.levels, strict=True)]
                charts.append(bars(names, colours, outcome.values, labels, f"Commonest {outcome.name}"))
            else:
                title = f"{outcome.label(0)} (dashed line: {outcome.said(outcome.overall[0])} overall)"
                charts.append(bars(names, colours, outcome.values, labels, title, outcome.overall[0]))
        return charts

    def card(self, j: int, stability: Stability | None) -> report.Html:
        """Segment `j` at a glance: size, outcome, typical values, the levels that stand out, and stability."""
        profile, outcome = self.description.profile, self.description.profile.outcome
        figures = [(counted(int(profile.sizes[j]), "row"), percent(profile.shares[j]))]
        if outcome:
            label = f"{outcome.label(j)} (all:\N{NO-BREAK SPACE}{outcome.said(outcome.overall[j])})"
            figures.append((label, outcome.said(outcome.values[j])))
        lines = [(m.name, m.said(m.typical[j]), m.said(m.overall)) for m in profile.telling(j)[:MOST_MEASURES]]
        lines += [(f"{s.column}: {s.level}", percent(s.share), percent(s.overall)) for s in profile.standouts(j)]
        grade = ""
        if stability and len(self.model.names) > 1:
            low, high = map(percent, stability.share_intervals[j])
            grade = f"{stability.segment_grades[j].capitalize()} in refits. Likely share: {low} to {high}."
        return report.card(
            f"{j + 1}. {self.model.names[j]}",
            colour(self.model.colours[j]),
            report.tiles(figures),
            report.table(pd.DataFrame(lines[:MOST_LINES], columns=["Typically", "Here", "All"])),
            report.paragraph(grade, quiet=True),
        )

    def rules(self) -> pd.DataFrame:
        """One line a segment, or none if there is only one."""
        lines = [
            (name, " and ".join(rule.conditions), f"{percent(rule.precision)} of {rule.tested:,}", percent(rule.recall))
            if rule
            else (name, "No short rule picks this segment out.", "", "")
            for name, rule in zip(self.model.names, self.description.rules, strict=True)
        ]
        columns = ["Segment", "Rule", "Right, on held-out rows", "Share of the segment found"]
        return pd.DataFrame(lines if len(lines) > 1 else [], columns=columns)

    def members(self, rows: np.ndarray, runner_up: bool = False, brief: bool = False) -> pd.DataFrame:
        """Rows as text: their place in the file, identifier, telling features and probability. `brief` is for print."""
        profile, features = self.description.profile, self.model.recipe.features
        telling = dict.fromkeys([*(m.name for m in profile.telling() if m.name in features), *features])
        shown = [column.name for column in self.table.with_role("id")[:1]] + list(telling)[: 4 if brief else 8]
        frame = self.table.frame(rows, dict.fromkeys(shown)).map(_cell).reset_index(drop=True)
        probabilities = self.assignment.probabilities[rows]
        ranked = np.argsort(-probabilities, axis=1, kind="stable")
        names = [str(j + 1) if brief else name for j, name in enumerate(self.model.names)]
        added = {"Segment": [names[j] for j in ranked[:, 0]]} if brief else {}
        added["Probability"] = [percent(p) for p in probabilities.max(1)]
        if runner_up:
            seconds = zip(probabilities, ranked[:, 1 % ranked.shape[1]], strict=True)
            added["Next best"] = [f"{names[j]} ({percent(p[j])})" for p, j in seconds]
        return numbered(frame, rows, added)

    def layout(self, columns: tuple[str, ...]) -> RowMap:
        return row_map(self.table, self.model.recipe, self.model.mixture, columns)

    def map(self, layout: RowMap) -> tuple[alt.LayerChart, str]:
        """The rows with each segment's outline and the uncertain rows ringed, and its caption."""
        model, uncertain = self.model, self.description.uncertain
        chart = scatter(layout, self.assignment.segment, model.names, model.colours, uncertain, "Between segments")
        return chart, ("Each outline holds about 90% of its segment. " if layout.outlines else "") + layout.note

    def on_uncertain(self) -> str:
        between = int(self.description.uncertain.sum())
        share = percent(between / max(self.description.profile.sizes.sum(), 1))
        return f"Between segments, with each probability under {UNCERTAIN:.0%}: {counted(between, 'row')} ({share})."


def doubts(search: Search, k: int, stability: Stability | None) -> list[str]:
    """Reasons not to lean on a segmentation into `k`, which its audience must see beside it."""
    found = []
    if k > 1 and search.recommended.k == 1:
        found.append("The data shows no distinct groups. These segments are slices of one spread of rows.")
    if stability and stability.grade in ("doubtful", "unstable"):
        found.append("Another sample of such rows could well give other segments. Read them as a rough sketch.")
    return found


def on_stability(stability: Stability | None) -> str:
    if stability is None:
        return "The stability of these segments was not checked."
    return f"In {stability.refits} refits on rows drawn anew from the file, this segmentation was {stability.grade}."


def numbered(
    frame: pd.DataFrame, rows: np.ndarray, added: Mapping[str, Any], added_first: bool = False
) -> pd.DataFrame:
    """A frame of the table's `rows` with their numbers and further columns, none of which replaces the user's."""
    wide, own = with_columns(frame, {"Row": rows + 1, **added}), list(frame.columns)
    first, *rest = wide.columns[len(own) :]
    return wide[[first, *rest, *own] if added_first else [first, *own, *rest]]


def _cell(value: object) -> str:
    return "" if pd.isna(value) else f"{value:,.10g}" if isinstance(value, float) else str(value)  # type: ignore[call-overload]
