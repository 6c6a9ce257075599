"""`gmm score`: apply a saved model."""

from argparse import Namespace
from functools import partial
from typing import Any

from gmm_core.anomalies.model import AnomalyModel
from gmm_core.anomalies.streaming import gathered
from gmm_core.anomalies.thresholds import RULES
from gmm_core.cli.anomalies import incident_lines
from gmm_core.cli.keywords import keywords_of
from gmm_core.cli.moves import since_lines
from gmm_core.cli.terminal import section, segment_table
from gmm_core.data.parts.source import Output, Piece
from gmm_core.data.phrases import percent
from gmm_core.data.wording import counted
from gmm_core.errors import InputError
from gmm_core.present.anomalies.words import detail_lines
from gmm_core.progress import Progress, part_of
from gmm_core.project.later import moves_under
from gmm_core.project.opening import open_project
from gmm_core.saved.drift.verdict import Counts
from gmm_core.saved.scoring import SavedModel, score_summary, score_table
from gmm_core.saved.storage import load_model
from gmm_core.saved.tuning import Tuning, tuned
from gmm_core.segments.model import SegmentModel


def run(args: Namespace, progress: Progress) -> tuple[dict[str, Any], list[str]]:
    saved = load_model(args.saved)
    if args.filled and not isinstance(saved.model, SegmentModel):
        raise InputError("--filled needs a model of segments, and this one finds anomalies.")
    keywords, told, files = keywords_of(args) | {"reading": saved.reading}, dict[str, Any](), {}
    keywords.pop("fail_on_drift", None)
    with open_project(args.file, keywords, {"the model": args.saved}) as (project, outputs):
        source = project.get(project.read, part_of(progress, 0, 0.2))
        source = saved.rolled_up(source, args.as_of, part_of(progress, 0.2, 0.4))
        plan, warnings = project.plan, list[str]()
        if project.compares:
            rows = project.earlier or project.get(project.read)
            moves = moves_under(saved, rows, plan.earlier_as_of, source, plan.id, part_of(progress, 0.4, 0.5))
            told, files = {"moves": moves.summary()}, {outputs.moves: moves.csv()} if outputs.moves else {}
        rule = plan.rule if keywords.keys() & RULES else None
        tuning = Tuning(rule, plan.costs, plan.features.outcome, plan.normal, plan.recall_by)
        if in_series := isinstance(saved.model, AnomalyModel) and saved.model.setting.series:
            source = gathered(source, progress)
        if in_series or tuning != Tuning():
            saved, _, told, warnings = tuned(saved, source, tuning, progress)
        work = partial(_score, saved, outputs.of_rows)
        counts, said = outputs.write(source, work, saved.model.recipe.features, files, part_of(progress, 0.5, 1))
    summary = score_summary(saved, counts) | told
    summary |= {"warnings": said + warnings + summary["warnings"], "notes": list(map(str, source.notes))}
    return summary, _lines(summary)


def _score(saved: SavedModel, outputs: list[str], piece: Piece) -> tuple[Counts, list[Output]]:
    model, scored = saved.model, score_table(saved, piece.table)
    filled = model.filled(piece.table) if "filled" in outputs and isinstance(model, SegmentModel) else None
    return scored.counts, [Output(scored.columns) if name == "out" else Output(filled=filled) for name in outputs]


def _lines(summary: dict[str, Any]) -> list[str]:
    rows, verdict = counted(summary["rows"], "row"), summary["drift"]["verdict"]
    if "segments" in summary:
        found = [f"Scored {rows}.", "", *segment_table(summary), *since_lines(summary)]
    else:
        now, then = percent(summary["flag_rate"]), percent(summary["fitted_flag_rate"])
        found = [f"Flagged {summary['flagged']:,} of {rows} ({now}, against {then} of the fitted rows)."]
        found += [*detail_lines(summary), *incident_lines(summary)]
    warnings = [warning for warning in summary["warnings"] if warning != verdict]
    return [*found, "", verdict, *section("Notes", summary["notes"]), *section("Warnings", warnings)]
