"""The report of a segmentation."""

import numpy as np
import pandas as pd

from gmm_core.data.prepare.recipe import Choices
from gmm_core.data.table import Table
from gmm_core.data.wording import counted, listed
from gmm_core.engine.structures import STRUCTURES
from gmm_core.present import report
from gmm_core.present.criteria import criterion_chart
from gmm_core.present.report import Html, bullets, figure, paragraph, section
from gmm_core.present.segment_charts import ON_CATEGORIES, ON_MEASURES, category_heat_map, measure_heat_map
from gmm_core.present.segment_view import ON_PROBABILITY, ON_RULES, SegmentView, doubts, on_stability
from gmm_core.segments.describe.description import Description, describe
from gmm_core.segments.model import SegmentModel
from gmm_core.segments.search import Candidate, Search
from gmm_core.segments.stability import Stability

MEMBERS = 2  # of each kind, for each segment


def segment_report(
    table: Table,
    choices: Choices,
    search: Search,
    model: SegmentModel,
    stability: Stability | None = None,
    description: Description | None = None,
    all_rows: int = 0,
) -> str:
    """The finding, the pictures, and how they came about. Give `all_rows` if the table is a sample of a larger file."""
    assignment = model.assign(table)
    view = SegmentView(table, model, assignment, description or describe(table, model, assignment, choices.outcome))
    profile, k, structure = view.description.profile, len(model.names), model.mixture.structure
    sample = f"Every figure here describes a sample of {table.n_rows:,} of the file's {all_rows:,} rows."
    notes = [sample] * (all_rows > table.n_rows) + [on_stability(stability)] * (k > 1) + view.notes()
    maps = (
        (measure_heat_map(profile, model.names), ON_MEASURES),
        (category_heat_map(profile, model.names), ON_CATEGORIES),
    )
    sections = [
        paragraph(" ".join(doubts(search, k, stability))),
        paragraph(" ".join(notes), quiet=True),
        *(figure(chart, "", chart.title.text) for chart in view.overview() if k > 1),
        section("The segments", report.cards(view.card(j, stability) for j in range(k))),
        section("What sets them apart", *(figure(chart, caption) for chart, caption in maps if chart and k > 1)),
        section("Where the rows lie", figure(*view.map(view.layout(())))),
        section("Rules of thumb", *[paragraph(ON_RULES), report.table(view.rules())] * (k > 1)),
        _members(view),
        _choice(search, Candidate(k, structure)),
        section("What was left out", bullets(_left_out(table, choices, model) or ["Nothing."])),
    ]
    settings = {
        "File": f"{table.name or 'A data frame'}, {counted(max(all_rows, table.n_rows), 'row')}",
        "Fitted on": listed(model.recipe.features, 300),
        "Outcome": choices.outcome or "none",
        "Row weights": choices.weight or "none",
        "Model": f"{model.mixture.family.capitalize()} mixture, {STRUCTURES[structure]} ({structure})",
        "Segments tried": listed(map(str, search.settings.k), 30),
        "Shapes tried": listed(search.settings.codes(), 14),
        "Seed": search.settings.seed,
    }
    return report.document(
        f"Segments of {table.name}" if table.name else "Segments", view.headline(), sections, settings
    )


def _members(view: SegmentView) -> Html:
    def examples(chosen: tuple[np.ndarray, ...], runner_up: bool) -> Html:
        rows = np.concatenate([own[:MEMBERS] for own in chosen])
        return report.table(view.members(rows, runner_up, brief=True))

    typical, borderline = examples(view.description.typical, False), examples(view.description.borderline, True)
    if len(view.model.names) == 1:
        return section("Typical members", typical)
    between = paragraph(view.on_uncertain())
    return section(
        "Typical and borderline members", typical, between, borderline, paragraph(ON_PROBABILITY, quiet=True)
    )


def _choice(search: Search, used: Candidate) -> Html:
    blocks = [paragraph(f"{search.headline} {search.reason}")]
    marks = {"Recommended": search.recommended, "Lowest BIC": search.lowest_bic}
    if (used.k, used.structure) != search.recommended:
        marks["In use"] = used
        blocks.append(
            paragraph(f"This report shows another model, with {counted(used.k, 'segment')}, which the analyst chose.")
        )
    if len(search.settings.k) > 1:
        caption = "BIC rewards a close fit and charges for each parameter. Rejected fits are left out."
        blocks.append(figure(criterion_chart(search.table, "bic", marks, height=260), caption))
    others = [(counted(c.k, "segment"), STRUCTURES[c.structure], why) for c, why in search.alternatives]
    blocks += [report.table(pd.DataFrame(others, columns=["Alternative", "Shape", "Why"])), bullets(search.warnings)]
    return section("How the number of segments was chosen", *blocks)


def _left_out(table: Table, choices: Choices, model: SegmentModel) -> list[str]:
    used = {*model.recipe.features, *(table[name].name for name in (choices.outcome, choices.weight) if name)}
    kinds = {
        "Not fitted, but used to describe the segments": ("measure", "category"),
        "Not used, being identifiers, dates or free text": ("id", "date", "text"),
        "Not used, as they do not vary": ("constant",),
    }
    unused = {why: [c.name for c in table.with_role(*roles) if c.name not in used] for why, roles in kinds.items()}
    lines = [f"{why}: {listed(names, 40)}." for why, names in unused.items() if names]
    return [*lines, *model.recipe.notes, *map(str, table.notes)]
