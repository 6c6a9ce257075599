"""The report of a segmentation."""

import numpy as np
import pandas as pd

from gmm_core.data.prepare.recipe import Choices
from gmm_core.data.table import Table
from gmm_core.data.wording import counted, listed
from gmm_core.present.blocks import report
from gmm_core.present.blocks.report import Html, bullets, figure, paragraph, section
from gmm_core.present.segments.criteria import criterion_chart, picks
from gmm_core.present.segments.view import SegmentView
from gmm_core.segments.describe.description import Description, describe
from gmm_core.segments.model import SegmentModel
from gmm_core.segments.result import Segmentation, model_in_words
from gmm_core.segments.stability import Stability

MEMBERS = 2  # of each kind, for each segment


def segment_report(
    chosen: Segmentation,
    stability: Stability | None = None,
    description: Description | None = None,
    total: str | None = None,
    since: Html | None = None,
) -> str:
    """The finding, the pictures, and how they came about."""
    table, choices, search, model = chosen.table, chosen.choices, chosen.search, chosen.model
    assignment, all_rows = chosen.assignment, chosen.all_rows
    description = description or describe(table, model, assignment, choices.outcome)
    view = SegmentView(table, model, assignment, description, total)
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
        _choice(chosen),
        section("What was left out", bullets(_left_out(table, choices, model) or ["No column."])),
        section("How the data was read and prepared", bullets(_prepared(table, model))),
    ]
    settings = {
        "File": f"{table.name or 'A data frame'}, {counted(max(all_rows, table.n_rows), view.unit)}",
        "Fitted on": listed(model.recipe.features, 300),
        "Outcome": choices.outcome or "none",
        "Row weights": listed(model.recipe.weighing) or "none",
        "Model": model_in_words(chosen),
        "Numbers tried": listed(map(str, search.settings.k), 30) or "as many as there are",
        "Shapes tried": listed((shape.name for shape in search.pool.shapes), 14),
        "Seed": search.settings.seed,
    }
    if not model.recipe.numeric:
        del settings["Shapes tried"]
    title = f"{model.noun}s" if view.unit == "row" else f"{view.unit} {model.noun}s"
    title = f"{title.capitalize()} of {table.name}" if table.name else title.capitalize()
    return report.document(title, view.headline(), sections, settings)


def _members(view: SegmentView) -> Html:
    def examples(chosen: tuple[np.ndarray, ...], runner_up: bool) -> Html:
        rows = np.concatenate([own[:MEMBERS] for own in chosen])
        return report.table(view.members(rows, runner_up, brief=True))

    typical, borderline = examples(view.description.typical, False), examples(view.description.borderline, True)
    far = []
    if view.assignment.untypical.any():
        far = [paragraph(view.on_untypical()), examples(view.description.untypical, False)]
    if len(view.model.names) == 1:
        return section("Typical members", typical, *far)
    between = paragraph(view.on_uncertain())
    on_probability = paragraph(view.on_probability(), quiet=True)
    return section("Typical and borderline members", typical, between, borderline, *far, on_probability)


def _choice(chosen: Segmentation) -> Html:
    search, noun = chosen.search, chosen.model.noun
    blocks = [paragraph(f"{search.headline} {search.reason}")]
    if chosen.own_choice:
        blocks.append(paragraph(f"{chosen.own_choice} This report shows that one."))
    if chosen.model.k > 1:
        blocks.append(paragraph(chosen.separation.text))
    if not search.asked:
        caption = "BIC rewards a close fit and charges for each parameter. Rejected fits are left out."
        if noun == "tier":
            caption += " It counts the pieces that describe the cloud, and does not choose the tiers."
        drawn = criterion_chart(search.table, "bic", picks(chosen), height=260, numeric=bool(search.recipe.numeric))
        blocks.append(figure(drawn, caption))
    others = pd.DataFrame([(counted(p.k, noun), why) for p, why in search.alternatives], columns=["Alternative", "Why"])
    return section(
        f"How the number of {noun}s was chosen", *blocks, report.table(others), bullets(map(str, chosen.warnings))
    )


def _left_out(table: Table, choices: Choices, model: SegmentModel) -> list[str]:
    used = {*model.recipe.features, *(table[name].name for name in choices.special)}
    kinds = {
        f"Not fitted, but used to describe the {model.noun}s": ("measure", "category"),
        "Not used, being identifiers, dates or free text": ("id", "date", "text"),
        "Not used, as they do not vary": ("constant",),
    }
    unused = {why: [c.name for c in table.with_role(*roles) if c.name not in used] for why, roles in kinds.items()}
    return [f"{why}: {listed(names, 40)}." for why, names in unused.items() if names]


def _prepared(table: Table, model: SegmentModel) -> list[str]:
    read = [str(note) for note in table.notes if note.kind not in ("roll-up", "doubtful roll-up")]
    return [*read, *model.recipe.notes]
