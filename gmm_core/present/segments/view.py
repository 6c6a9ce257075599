"""The words, cards and tables of a segmentation. The page and the report both draw these, so they cannot disagree."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from gmm_core.data.phrases import number, percent
from gmm_core.data.prepare.rollup import log_warning, row_noun
from gmm_core.data.read.layout.header import unique_names
from gmm_core.data.table import Table
from gmm_core.data.wording import counted, quoted
from gmm_core.present.blocks import report
from gmm_core.present.blocks.cells import cells
from gmm_core.present.blocks.grids import Bars, Html, bar_table
from gmm_core.present.blocks.scatter import scatter
from gmm_core.present.blocks.theme import colour
from gmm_core.present.segments import charts
from gmm_core.saved.scoring import with_columns
from gmm_core.segments.describe.description import UNCERTAIN, Description
from gmm_core.segments.describe.profiles import MOST_ROWS, MeasureProfile, Outcome, title
from gmm_core.segments.describe.projection import RowMap, row_map
from gmm_core.segments.describe.ratings import rating_blocks
from gmm_core.segments.describe.totals import Total, total_by_segment
from gmm_core.segments.membership import groups_of
from gmm_core.segments.model import Assignment, SegmentModel
from gmm_core.segments.search import Search
from gmm_core.segments.stability import Stability

MOST_MEASURES = 4
MOST_LINES = 7
ALL_ALIKE = 0.05  # in mean percentile, between any segment and all rows


@dataclass(frozen=True)
class SegmentView:
    table: Table
    model: SegmentModel
    assignment: Assignment
    description: Description
    total_of: str | None = None  # the column whose total is shared out. None guesses, and "" shows none

    @cached_property
    def total(self) -> Total | None:
        return total_by_segment(self.table, groups_of(self.model, self.table, self.assignment), self.total_of)

    @cached_property
    def unit(self) -> str:
        """What a row is called."""
        return row_noun(self.table)

    def headline(self) -> str:
        """The finding in a sentence or two."""
        profile, model, n = self.description.profile, self.model, self.table.n_rows
        assigned = int(profile.sizes.sum())
        rows = f"{'The' if assigned == n else f'{assigned:,} of the'} {counted(n, self.unit)}"
        if model.k == 1:
            return f"{rows} are described as one {model.noun}."
        start = f"{rows} {'can be cut' if model.noun == 'tier' else 'fall'} into {counted(model.k, model.noun)}."
        if profile.outcome and not np.isnan(profile.outcome.values).all():
            return f"{start} {self._on_outcome(profile.outcome.comparable())}"
        if total := self.total:
            j = int((total.shares - profile.shares).argmax())
            share, brought = percent(profile.shares[j]), percent(total.shares[j])
            return f"{start} “{model.names[j]}” has {share} of the {self.unit}s and {brought} of all {total.words}."
        j = int(profile.shares.argmax())
        return f"{start} The largest, with {percent(profile.shares[j])}, is “{model.names[j]}”."

    def _on_outcome(self, outcome: Outcome) -> str:
        low, high = int(np.nanargmin(outcome.values)), int(np.nanargmax(outcome.values))
        least, most = (outcome.said(outcome.values[j]) for j in (low, high))
        what, names = f"mean {outcome.name}", self.model.names
        if outcome.levels:
            what = f"{outcome.name} rate" if outcome.yes_or_no else f"share with {outcome.name} “{outcome.levels[0]}”"
        if least == most:
            return f"The {what} is {most} in all of them."
        return f"The {what} ranges from {least} in “{names[low]}” to {most} in “{names[high]}”."

    def notes(self) -> list[str]:
        """What a reader must know to read the figures right."""
        profile, recipe = self.description.profile, self.model.recipe
        assigned, noun = int(profile.sizes.sum()), self.model.noun
        notes = []
        if profile.outcome:
            notes.append(f"The fit never saw '{profile.outcome.name}': it only describes the {noun}s.")
        if recipe.weighing:
            notes.append(f"Shares and typical values are weighted by {quoted(recipe.weighing)}.")
        if assigned < self.table.n_rows:
            notes.append(f"No {noun} for {counted(self.table.n_rows - assigned, self.unit)} with nothing to go on.")
        if far := int(self.assignment.untypical.sum()):
            notes.append(f"Untypical, and only counted with the nearest {noun}: {counted(far, self.unit)}.")
        if assigned > MOST_ROWS:
            notes.append(f"Typical values come from a sample of {counted(profile.rows_described, self.unit)}.")
        return notes

    def doubts(self, search: Search, stability: Stability | None) -> list[str]:
        """Reasons not to lean on the result, which its audience must see beside it."""
        found = [note.text] if (note := log_warning(self.table)) else []
        found += [note.text for note in self.table.notes if note.kind == "doubtful roll-up"]
        if self.model.k > 1 and search.chooser.recommended.k == 1:
            found.append("The data is one cloud, in which no cut into tiers stands out. This one was asked for.")
        if stability and stability.grade in ("doubtful", "unstable"):
            others = f"Another sample of such {self.unit}s could well give other {self.model.noun}s."
            found.append(f"{others} Read them as a rough sketch.")
        return found

    def on_footing(self, stability: Stability | None) -> list[str]:
        """What kind of thing the segments are, and how they fared in refits."""
        noun, units = self.model.noun, f"{self.unit}s"
        if self.model.k == 1:
            return []
        said = [f"The {units} form one continuous spread, and the tiers are cuts through it."] if noun == "tier" else []
        if self.model.evidence == "overlapping":
            said.append(f"Some segments run into each other, so {units} near a border could go either way.")
        if stability is None:
            return [*said, f"The stability of these {noun}s was not checked."]
        return [*said, f"In {stability.refits} refits on {units} drawn anew, the {noun}s were {stability.grade}."]

    def overview(self) -> Html:
        """Bars for each segment's share of the rows and of the total, and for the outcome."""
        profile = self.description.profile
        shares = [(f"Share of {self.unit}s", profile.shares, f"{profile.sizes.sum():,} in all")]
        if total := self.total:
            # With weights, the sum is in no unit that a reader knows.
            overall = "weighted" if self.model.recipe.weighing else f"{number(total.overall)} in all"
            shares.append((f"Share of all {total.words}", total.shares, overall))
        longest = max(values.max() for _, values, _ in shares)
        columns = [Bars(name, values, [*map(percent, values)], None, sub, longest) for name, values, sub in shares]
        if profile.outcome:
            outcome = profile.outcome.comparable()
            labels, usual = [*map(outcome.said, outcome.values)], outcome.overall[0]
            columns.append(Bars(outcome.label(0), outcome.values, labels, usual, f"{outcome.said(usual)} overall"))
        return bar_table(charts.heads(self.model), columns)

    def card(self, j: int, stability: Stability | None) -> Html:
        """Segment `j` at a glance: size, total, outcome, typical values, the levels that stand out, and stability."""
        profile, outcome = self.description.profile, self.description.profile.outcome
        figures = [(counted(int(profile.sizes[j]), self.unit), percent(profile.shares[j]))]
        if self.total and self.model.k > 1:
            figures.append((f"of all {self.total.words}", percent(self.total.shares[j])))
        if outcome:
            label = f"{outcome.label(j)} (all:\N{NO-BREAK SPACE}{outcome.said(outcome.overall[j])})"
            figures.append((label, outcome.said(outcome.values[j])))
        # Cards are easiest to compare with the same lines, if those can hold all that was fitted.
        alike = 0 < len(self.model.recipe.measures) <= MOST_MEASURES
        measures = (profile.measures if alike else profile.telling(j))[:MOST_MEASURES]
        if profile.standouts(j):  # which say more than a measure that is the same in every segment
            measures = [m for m in measures if (np.abs(m.rank - 0.5) > ALL_ALIKE).any()]
        about = {m.name: _typically(m, j, profile.shares) for m in measures}
        for s in profile.standouts(j):
            about[s.column] = (f"{s.title}: {s.level}", percent(s.share), percent(s.overall))
        lines = [about[name] for name in sorted(about, key=lambda name: name not in self.model.recipe.features)]
        grade = ""
        if stability and self.model.k > 1:
            low, high = map(percent, stability.share_intervals[j])
            grade = f"{stability.segment_grades[j].capitalize()} in refits. Likely share: {low} to {high}."
        return report.card(
            f"{self.model.numbers[j]}. {self.model.names[j]}",
            colour(self.model.colours[j]),
            report.tiles(figures),
            report.table(pd.DataFrame(lines[:MOST_LINES], columns=["Typically", "Here", "All"])),
            report.paragraph(grade, quiet=True),
        )

    def differences(self) -> list[tuple[Html | alt.LayerChart, str]]:
        """The pictures of what sets the segments apart, each with its caption."""
        profile, model, noun, unit = self.description.profile, self.model, self.model.noun, self.unit
        blocks = rating_blocks(profile)
        rated = {name for block in blocks for name in block.names}
        pictures: list[tuple[Html | alt.LayerChart, str]] = []
        if profile.outcome and (several := profile.outcome.several):
            caption = f"How each {noun} divides over '{several.title}', which the fit never saw."
            pictures.append((charts.outcome_heat_map(several, model), caption))
        for block in blocks:
            shown = min(len(block.names), charts.MOST_QUESTIONS)
            which = f"the {shown} most telling of " if shown < len(block.names) else ""
            caption = f"Each {noun}'s mean answer to {which}{len(block.names)} questions on one scale."
            pictures.append((charts.rating_chart(block, model), caption))
        if measures := charts.measure_heat_map(profile, model, rated):
            pictures.append((measures, f"The median of each {noun}, shaded by how it ranks among all {unit}s."))
        if categories := charts.category_heat_map(profile, model, rated):
            caption = f"The share of each {noun}'s {unit}s with a value, for values that some {noun} has more often."
            pictures.append((categories, caption))
        return pictures

    def rules(self) -> pd.DataFrame:
        """One line a segment, or none if there is only one."""
        lines = [
            (
                name,
                str(rule),
                f"{percent(rule.precision)}\xa0of\xa0{rule.tested:,}",
                percent(rule.recall),
            )
            if rule
            else (name, "No short rule is right often enough.", "", "")
            for name, rule in zip(self.model.names, self.description.rules, strict=True)
        ]
        columns = [self.model.noun.capitalize(), "Rule", "Right", "Finds"]
        return pd.DataFrame(lines if len(lines) > 1 else [], columns=columns)

    def on_rules(self) -> str:
        noun, units = self.model.noun, f"{self.unit}s"
        return (
            f"A rule only approximates its {noun}. Each was learned on two thirds of the {units} and tested on the "
            f"rest. “Right” is how many who meet it are in the {noun}, and “Finds” how much of the {noun} meets it."
        )

    def on_probability(self) -> str:
        noun = self.model.noun
        return (
            f"A probability says how well a {self.unit} fits one {noun} rather than another, taking these {noun}s as "
            "given. It does not say that they are real."
        )

    def members(self, rows: np.ndarray, runner_up: bool = False, brief: bool = False) -> pd.DataFrame:
        """Rows as text: their place in the file, identifier, telling features and probability. `brief` is for print."""
        profile, features = self.description.profile, self.model.recipe.features
        naming = (name for name in features if any(name in own for own in profile.defining))
        telling = dict.fromkeys([*naming, *(m.name for m in profile.telling() if m.name in features), *features])
        shown = [column.name for column in self.table.with_role("id")[:1]] + list(telling)[: 4 if brief else 8]
        columns = [self.table[name] for name in dict.fromkeys(shown)]
        frame = pd.DataFrame(dict(enumerate(cells(column, rows) for column in columns)))
        frame.columns = pd.Index(unique_names([title(column) for column in columns])[0])
        probabilities = self.assignment.probabilities[rows]
        ranked = np.argsort(-probabilities, axis=1, kind="stable")
        names = [*map(str, self.model.numbers)] if brief else self.model.names
        added = {self.model.noun.capitalize(): [names[j] for j in ranked[:, 0]]} if brief else {}
        chances = zip(probabilities.max(1), self.assignment.untypical[rows], strict=True)
        added["Probability"] = ["untypical" if far else percent(p) for p, far in chances]
        if runner_up:
            seconds = zip(probabilities, ranked[:, 1 % ranked.shape[1]], strict=True)
            added["Next best"] = [f"{names[j]} ({percent(p[j])})" for p, j in seconds]
        listed = numbered(frame, rows, added)
        if brief:
            listed.insert(1, noun := listed.columns[1 + len(columns)], listed.pop(noun))
        return listed if self.unit == "row" else listed.iloc[:, 1:]  # a customer has no place in the file

    def layout(self, columns: tuple[str, ...]) -> RowMap:
        return row_map(self.table, self.model.recipe, self.model, columns)

    def map(self, layout: RowMap) -> tuple[alt.LayerChart, str]:
        """The rows with each segment's outline and the uncertain rows ringed, and its caption."""
        model, uncertain = self.model, self.description.uncertain
        chart = scatter(
            layout, self.assignment.segment, model.names, model.colours, uncertain, f"Between {model.noun}s"
        )
        return chart, (f"Each outline holds about 90% of its {model.noun}. " if layout.outlines else "") + layout.note

    def on_untypical(self) -> str:
        noun = self.model.noun
        return f"An untypical {self.unit} lies far outside its {noun} in some column. That {noun} is only the nearest."

    def on_uncertain(self) -> str:
        between = int(self.description.uncertain.sum())
        share = percent(between / max(self.description.profile.sizes.sum(), 1))
        rows = counted(between, self.unit)
        return f"Between {self.model.noun}s, with each probability under {UNCERTAIN:.0%}: {rows} ({share})."


def numbered(
    frame: pd.DataFrame, rows: np.ndarray, added: Mapping[str, Any], added_first: bool = False
) -> pd.DataFrame:
    """A frame of the table's `rows` with their numbers and further columns, none of which replaces the user's."""
    wide, own = with_columns(frame, {"Row": rows + 1, **added}), list(frame.columns)
    first, *rest = wide.columns[len(own) :]
    return wide[[first, *rest, *own] if added_first else [first, *own, *rest]]


def _typically(measure: MeasureProfile, j: int, shares: np.ndarray) -> tuple[str, str, str]:
    """A card's line: the segment's median and that of all rows. Two zeros say nothing, so then the shares not at 0."""
    if measure.typical[j] == measure.overall == 0:
        seen = ~np.isnan(measure.zeros)
        overall = float(np.average(measure.zeros[seen], weights=shares[seen]))
        return f"{measure.title}: not 0", percent(1 - measure.zeros[j]), percent(1 - overall)
    return measure.title, measure.said(measure.typical[j]), measure.said(measure.overall)
