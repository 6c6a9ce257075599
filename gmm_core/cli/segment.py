"""`gmm segment`: fit a segmentation."""

import math
import textwrap
from argparse import Namespace
from functools import partial
from typing import Any

from gmm_core.cli.files import choices_of, row_outputs, source_of, write_results
from gmm_core.cli.terminal import section, segment_table
from gmm_core.data.parts.source import InParts, Output, Piece
from gmm_core.data.wording import counted, listed
from gmm_core.engine.structures import STRUCTURES, structure_code
from gmm_core.errors import InputError
from gmm_core.progress import Progress, part_of
from gmm_core.segments.comparison import Comparison, compare
from gmm_core.segments.describe.naming import named
from gmm_core.segments.describe.profiles import Outcome, outcome_by_segment
from gmm_core.segments.membership import groups_of, segment_columns, segment_counts, segment_summary
from gmm_core.segments.model import SegmentModel
from gmm_core.segments.search import MOST_SEGMENTS, Search, Settings, search_segments
from gmm_core.segments.stability import Stability, stability
from gmm_core.segments.streaming import fit_all_rows


def run(args: Namespace, progress: Progress) -> tuple[dict[str, Any], list[str]]:
    choices, settings = choices_of(args), _settings(args)
    with source_of(args, part_of(progress, 0, 0.2)) as source:
        table, files = source.table, {}
        search = search_segments(table, choices, settings, part_of(progress, 0.2, 0.5))
        candidate = search.best_with(args.k) if args.k else search.recommended
        warnings = list(search.warnings)
        if isinstance(source, InParts) and table.n_rows < source.n_rows:
            model, fit = fit_all_rows(search, candidate, source, part_of(progress, 0.5, 0.75))
            warnings = [f"In the sample of {table.n_rows:,} rows: {warning}" for warning in warnings]
            if not fit.converged:
                warnings.append(f"The fit had not quite settled after {fit.n_iter} passes over the rows.")
        else:
            model = search.model(candidate)
        model = named(model, table)
        grades = stability(search, model, part_of(progress, 0.75, 0.8)) if args.stability or args.report else None
        details = _details(
            search, tuple(map(str, source.notes)), grades, args.cross_validate, part_of(progress, 0.8, 0.85)
        )
        assignment, outcome = model.assign(table) if args.compare or choices.outcome else None, None
        if assignment and choices.outcome:
            outcome = outcome_by_segment(table[choices.outcome], groups_of(model, table, assignment))
            if not outcome:
                warnings.append(f"The outcome '{choices.outcome}' holds no amounts or labels that tell segments apart.")
            elif table.n_rows < source.n_rows:
                warnings.append(f"The figures for '{outcome.name}' are from the sample of {table.n_rows:,} rows.")
        if assignment and args.compare:
            found = compare(table, search, assignment, choices.outcome, part_of(progress, 0.85, 0.9))
            details["kmeans"] = _comparison(found, table.n_rows)
        if args.model:
            from gmm_core.saved.scoring import with_baseline
            from gmm_core.saved.storage import model_json

            files[args.model] = model_json(with_baseline(model, table))
        if args.report:
            from gmm_core.present.segment_report import segment_report

            files[args.report] = segment_report(table, choices, search, model, grades, all_rows=source.n_rows).encode()
        work = partial(_assign, model, row_outputs(args))
        counts, said = write_results(args, source, work, files, part_of(progress, 0.9, 1))
    summary = segment_summary(model, counts, said + warnings) | details
    if grades:
        for j, segment in enumerate(summary["segments"]):
            segment |= {"stability": grades.segment_grades[j], "share_interval": grades.share_intervals[j].tolist()}
    if outcome:
        for j, segment in enumerate(summary["segments"]):
            figures = {"value": float(outcome.values[j]), "overall": float(outcome.overall[j])}
            segment["outcome"] = {"label": outcome.label(j), **figures}
    return summary, _lines(summary, outcome)


def _settings(args: Namespace) -> Settings:
    low, high = args.k_range or (args.k or 1, args.k or max(Settings().k))
    if low > high:
        raise InputError(f"--k-range takes the low end first: {high} {low}.")
    structures = tuple(structure_code(name, args.family) for name in args.covariance) or tuple(STRUCTURES)
    k = (*range(low, min(high, MOST_SEGMENTS + 1)), high)
    settings = Settings(k, structures, args.family, args.seed)
    settings.codes()  # refuses bad settings before a long read
    return settings


def _assign(model: SegmentModel, outputs: list[str], piece: Piece) -> tuple[Any, list[Output]]:
    table = piece.table
    assignment = model.assign(table)
    results = [
        Output(segment_columns(model, assignment)) if name == "out" else Output(filled=model.filled(table))
        for name in outputs
    ]
    return segment_counts(model, table, assignment), results


def _details(
    search: Search, notes: tuple[str, ...], grades: Stability | None, cross_validate: bool, progress: Progress
) -> dict[str, Any]:
    candidates = search.table
    if cross_validate:
        candidates = candidates.merge(search.cross_validated(progress), how="left")
    return {
        "headline": search.headline,
        "reason": search.reason,
        "alternatives": [{"k": c.k, "covariance_type": c.structure, "why": why} for c, why in search.alternatives],
        "stability": grades.grade if grades else None,
        "notes": [*notes, *search.recipe.notes],
        "candidates": candidates.to_dict("records"),
    }


def _comparison(found: Comparison, rows: int) -> dict[str, Any]:
    told = {
        "rows": rows,
        "differ": len(found.differ),
        "agreement": found.agreement,
        "adjusted_rand": found.adjusted_rand,
    }
    if not (known := found.known):
        return told
    methods = {"mixture": known.mixture, "kmeans": known.kmeans}
    figures = {name: {"accuracy": one.accuracy, "adjusted_rand": one.adjusted_rand} for name, one in methods.items()}
    return told | {"outcome": {"name": known.name, **figures}}


def _comparison_lines(told: dict[str, Any]) -> list[str]:
    rows, rand = counted(told["rows"], "row"), told["adjusted_rand"]
    lines = [f"The two agree on {told['agreement']:.1%} of {rows} (adjusted Rand index {rand:.2f})."]
    if known := told.get("outcome"):
        for label, one in (("the mixture", known["mixture"]), ("k-means", known["kmeans"])):
            lines.append(
                f"Against '{known['name']}', {label} has a matched accuracy of {one['accuracy']:.1%} "
                f"(adjusted Rand index {one['adjusted_rand']:.2f})."
            )
    return lines


def _cross_validation_lines(candidates: list[dict[str, Any]]) -> list[str]:
    scored = [c for c in candidates if math.isfinite(c.get("cv_log_likelihood", math.nan))]
    best = {c["n_components"]: c for c in sorted(scored, key=lambda c: (c["n_components"], c["cv_log_likelihood"]))}
    return [f"{counted(k, 'segment')}, {c['covariance_type']}: {c['cv_log_likelihood']:,.1f}" for k, c in best.items()]


def _outcome_lines(outcome: Outcome) -> list[str]:
    return [
        f"Segment {j + 1}, {outcome.label(j)}: {outcome.said(value)} (all: {outcome.said(overall)})"
        for j, (value, overall) in enumerate(zip(outcome.values, outcome.overall, strict=True))
    ]


def _lines(summary: dict[str, Any], outcome: Outcome | None) -> list[str]:
    shape = f"{summary['covariance_type']} ({STRUCTURES[summary['covariance_type']]})"
    return [
        summary["headline"],
        *textwrap.wrap(summary["reason"], 100),
        "",
        *segment_table(summary["segments"]),
        "",
        f"Fitted on {counted(summary['rows'], 'row')}: {summary['family']} mixture, {shape}.",
        f"Features: {listed(summary['features'], 20)}.",
        *[f"Under refits on redrawn rows the segmentation is {summary['stability']}."] * bool(summary["stability"]),
        *section("Outcome, which the fit never saw", _outcome_lines(outcome) if outcome else []),
        *section(
            "Alternatives",
            [f"{counted(a['k'], 'segment')}, {a['covariance_type']}: {a['why']}" for a in summary["alternatives"]],
        ),
        *section("Beside k-means", _comparison_lines(summary["kmeans"]) if "kmeans" in summary else []),
        *section("Cross-validated log-likelihood (higher is better)", _cross_validation_lines(summary["candidates"])),
        *section("Notes", summary["notes"]),
        *section("Warnings", summary["warnings"]),
    ]
