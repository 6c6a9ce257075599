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
from gmm_core.present.segment_view import SegmentView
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
    total: str | None = None,
    since: Html | None = None,
) -> str:
    """The finding, the pictures, and how they came about. Give `all_rows` if the table is a sample of a larger file."""
    assignment = model.assign(table)
    description = description or describe(table, model, assignment, choices.outcome)
    view, structure = SegmentView(table, model, assignment, description, total), model.mixture.structure
    notes = view.on_footing(stability) + view.notes()
    if all_rows > table.n_rows:
        notes.insert(0, f"Every figure here describes a sample of {table.n_rows:,} of the file's {all_rows:,} rows.")
    sections = [paragraph(" ".join(view.doubts(search, stability))), paragraph(" ".join(notes), quiet=True)]
    cards = section(f"The {model.noun}s", report.cards(view.card(j, stability) for j in range(model.k)))
    row_map = section(f"Where the {view.unit}s lie", figure(*view.map(view.layout(()))))
    if since:
        cards = Html(cards + since)
    if model.k == 1:
        sections += [cards, row_map]
    else:
        sections += [
            figure(view.overview(), ""),
            cards,
            section("What sets them apart", *(figure(*drawn) for drawn in view.differences())),
            section("Rules of thumb", report.table(view.rules()), paragraph(view.on_rules(), quiet=True)),
            row_map,
        ]
    sections += [
        _members(view),
        section("How the log was summed up", bullets(str(note) for note in table.notes if note.kind == "roll-up")),
        _choice(search, Candidate(model.k, structure), model.noun),
        section("What was left out", bullets(_left_out(table, choices, model) or ["Nothing."])),
    ]
    settings = {
        "File": f"{table.name or 'A data frame'}, {counted(max(all_rows, table.n_rows), view.unit)}",
        "Fitted on": listed(model.recipe.features, 300),
        "Outcome": choices.outcome or "none",
        "Row weights": choices.weight or "none",
        "Model": f"{model.mixture.family.capitalize()} mixture, {STRUCTURES[structure]} ({structure})",
        "Numbers tried": listed(map(str, search.settings.k), 30),
        "Shapes tried": listed(search.settings.codes(), 14),
        "Seed": search.settings.seed,
    }
    title = f"{model.noun}s" if view.unit == "row" else f"{view.unit} {model.noun}s"
    title = f"{title.capitalize()} of {table.name}" if table.name else title.capitalize()
    return report.document(title, view.headline(), sections, settings)


def _members(view: SegmentView) -> Html:
    def examples(chosen: tuple[np.ndarray, ...], runner_up: bool) -> Html:
        rows = np.concatenate([own[:MEMBERS] for own in chosen])
        return report.table(view.members(rows, runner_up, brief=True))

    typical, borderline = examples(view.description.typical, False), examples(view.description.borderline, True)
    if len(view.model.names) == 1:
        return section("Typical members", typical)
    between = paragraph(view.on_uncertain())
    return section(
        "Typical and borderline members", typical, between, borderline, paragraph(view.on_probability(), quiet=True)
    )


def _choice(search: Search, used: Candidate, noun: str) -> Html:
    blocks = [paragraph(f"{search.headline} {search.reason}")]
    marks = {"Recommended": search.recommended, "Lowest BIC": search.lowest_bic}
    if (used.k, used.structure) != search.recommended:
        marks["In use"] = used
        blocks.append(
            paragraph(f"This report shows another model, with {counted(used.k, noun)}, which the analyst chose.")
        )
    if len(search.settings.k) > 1:
        caption = "BIC rewards a close fit and charges for each parameter. Rejected fits are left out."
        blocks.append(figure(criterion_chart(search.table, "bic", marks, height=260, noun=noun), caption))
    others = [(counted(c.k, noun), STRUCTURES[c.structure], why) for c, why in search.alternatives]
    blocks += [report.table(pd.DataFrame(others, columns=["Alternative", "Shape", "Why"])), bullets(search.warnings)]
    return section(f"How the number of {noun}s was chosen", *blocks)


def _left_out(table: Table, choices: Choices, model: SegmentModel) -> list[str]:
    used = {*model.recipe.features, *(table[name].name for name in (choices.outcome, choices.weight) if name)}
    kinds = {
        f"Not fitted, but used to describe the {model.noun}s": ("measure", "category"),
        "Not used, being identifiers, dates or free text": ("id", "date", "text"),
        "Not used, as they do not vary": ("constant",),
    }
    unused = {why: [c.name for c in table.with_role(*roles) if c.name not in used] for why, roles in kinds.items()}
    lines = [f"{why}: {listed(names, 40)}." for why, names in unused.items() if names]
    return [
        *lines,
        *model.recipe.notes,
        *(str(note) for note in table.notes if note.kind not in ("roll-up", "doubtful roll-up")),
    ]
