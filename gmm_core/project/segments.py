"""What a project hands over about its segments: the report, the rows, the model and the summary."""

from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from gmm_core.data.parts.source import Output, Piece, Whole
from gmm_core.data.prepare.rollup import log_warning
from gmm_core.progress import Progress, part_of, silent
from gmm_core.project import Project
from gmm_core.project.outputs import Outputs
from gmm_core.saved.storage import model_json
from gmm_core.segments.comparison import Comparison
from gmm_core.segments.describe.profiles import outcome_by_segment
from gmm_core.segments.describe.totals import total_by_segment
from gmm_core.segments.membership import segment_columns, segment_counts, segment_summary
from gmm_core.segments.model import Assignment, SegmentModel
from gmm_core.segments.result import Segmentation, model_in_words, shape_name

EXTRAS = ("stability", "compare", "cross_validate", "test_k")  # the options that `run` takes


def report(project: Project, progress: Progress = silent) -> str:
    from gmm_core.present.later.moves import since_section
    from gmm_core.present.segments.report import segment_report

    chosen = project.get(project.segmentation, progress)
    grades = project.get(project.stability, progress)
    description = project.get(project.description, progress)
    succession = project.get(project.succession)
    moves = project.get(project.moves, progress) if project.compares else None
    progress(0.5, "Drawing the report")
    return segment_report(
        chosen,
        grades,
        description,
        project.plan.total,
        since_section(succession, moves) if succession else None,
    )


def run(
    project: Project,
    outputs: Outputs,
    progress: Progress = silent,
    *,
    stability: bool = False,
    compare: bool = False,
    cross_validate: bool = False,
    test_k: bool = False,
) -> dict[str, Any]:
    """Write the outputs, and return what `gmm segment --json` prints."""
    source = project.get(project.source, part_of(progress, 0, 0.2))
    if project.plan.total:
        source.table[project.plan.total]  # a wrong name is refused before the search
    if project.compares:
        project.get(project.earlier_rows, part_of(progress, 0.2, 0.2))  # as is a wrong file
    search = project.get(project.search, part_of(progress, 0.2, 0.5))
    chosen = project.get(project.segmentation, part_of(progress, 0.5, 0.75))
    grades = project.get(project.stability, part_of(progress, 0.75, 0.8)) if stability or outputs.report else None
    candidates = search.table
    if cross_validate:
        candidates = candidates.merge(project.get(project.cross_validated, part_of(progress, 0.8, 0.85)), how="left")
    if not (numeric := search.recipe.numeric):
        candidates = candidates.assign(covariance_type=None, shape=None)
    total = total_by_segment(chosen.table, chosen.groups, project.plan.total)
    details: dict[str, Any] = {
        "total": total.name if total else None,
        "headline": f"{search.headline} {chosen.own_choice}".strip(),
        "reason": search.reason,
        "model": model_in_words(chosen),
        "shape": shape_name(search, chosen.partition),
        "alternatives": [
            {"k": other.k, "covariance_type": other.candidate.shape.structure if numeric else None, "why": why}
            for other, why in search.alternatives
        ],
        "separation": {**asdict(chosen.separation), "text": chosen.separation.text},
        "rows_searched": search.pool.sample.n,
        "stability": grades.grade if grades else None,
        "notes": [str(note) for note in (*source.notes, *chosen.model.recipe.notes)],
        "candidates": candidates.to_dict("records"),
    }
    if grades:
        details["k_in_refits"] = list(grades.counts)
    if test_k:
        test = project.get(project.ratio_test, part_of(progress, 0.85, 0.85))
        details["ratio_test"] = {**asdict(test), "text": test.text}
    if compare:
        details["kmeans"] = comparison_summary(project.get(project.comparison, part_of(progress, 0.85, 0.9)))
    outcomes, on_outcome = _outcomes(chosen)
    files: dict[Path, bytes] = {}
    if succession := project.get(project.succession):
        details["since"] = succession.summary()
    if project.compares:
        moves = project.get(project.moves, part_of(progress, 0.9, 0.9))
        details["moves"] = moves.summary()
        files |= {outputs.moves: moves.csv()} if outputs.moves else {}
    if outputs.model:
        files[outputs.model] = model_json(project.get(project.segment_model))
    work = partial(_assign, chosen.model, chosen.assignment if isinstance(source, Whole) else None, outputs.of_rows)
    counts, on_files = outputs.write(source, work, chosen.model.recipe.features, files, part_of(progress, 0.9, 1))
    outputs.write_report(partial(report, project))
    on_table = [note.text] if (note := log_warning(chosen.table)) else []
    if total and chosen.table.n_rows < chosen.all_rows:
        on_table.append(f"The shares of '{total.name}' are from the sample of {chosen.table.n_rows:,} rows.")
    summary = (
        segment_summary(chosen.model, counts, [*on_table, *on_files, *map(str, chosen.warnings), *on_outcome]) | details
    )
    for j, segment in enumerate(summary["segments"]):
        if grades:
            segment |= {"stability": grades.segment_grades[j], "share_interval": grades.share_intervals[j].tolist()}
        if total:
            segment["share_of_total"] = float(total.shares[j])
        if outcomes:
            segment["outcome"] = outcomes[j]
    return summary


def comparison_summary(found: Comparison) -> dict[str, Any]:
    told = {
        "rows": len(found.kmeans),
        "differ": len(found.differ),
        "agreement": found.agreement,
        "adjusted_rand": found.adjusted_rand,
    }
    if not (known := found.known):
        return told
    methods = {"mixture": known.mixture, "kmeans": known.kmeans}
    figures = {name: {"accuracy": one.accuracy, "adjusted_rand": one.adjusted_rand} for name, one in methods.items()}
    return told | {"outcome": {"name": known.name, "winner": known.winner, **figures}}


def _outcomes(chosen: Segmentation) -> tuple[list[dict[str, Any]], list[str]]:
    """The outcome's figures for each segment, if there are any, and warnings on them."""
    name, table = chosen.choices.outcome, chosen.table
    if not name:
        return [], []
    outcome = outcome_by_segment(table[name], chosen.groups)
    if not outcome:
        return [], [f"The outcome '{name}' holds no amounts or labels that tell {chosen.model.noun}s apart."]
    figures = [
        {
            "label": outcome.label(j),
            "value": float(value),
            "overall": float(overall),
            "text": f"{outcome.said(value)} (all: {outcome.said(overall)})",
        }
        for j, (value, overall) in enumerate(zip(outcome.values, outcome.overall, strict=True))
    ]
    if table.n_rows < chosen.all_rows:
        return figures, [f"The figures for '{outcome.name}' are from the sample of {table.n_rows:,} rows."]
    return figures, []


def _assign(
    model: SegmentModel, known: Assignment | None, outputs: list[str], piece: Piece
) -> tuple[Any, list[Output]]:
    table = piece.table
    assignment = known or model.assign(table)
    results = [
        Output(segment_columns(model, assignment)) if name == "out" else Output(filled=model.filled(table))
        for name in outputs
    ]
    return segment_counts(model, table, assignment), results
