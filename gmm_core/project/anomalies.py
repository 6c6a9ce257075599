"""What a project hands over about its anomalies: the report, the rows, the model and the summary."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from gmm_core.anomalies.review import Review
from gmm_core.anomalies.streaming import gathered, on_all_rows
from gmm_core.anomalies.summary import anomaly_summary
from gmm_core.data.parts.source import Export, Output, Piece
from gmm_core.progress import Progress, part_of, silent
from gmm_core.project import Project
from gmm_core.project.outputs import Outputs
from gmm_core.saved.storage import model_json


def report(project: Project, progress: Progress = silent) -> str:
    from gmm_core.present.anomalies.report import anomaly_report

    detection, plan = project.get(project.detection, progress), project.plan
    progress(0.5, "Drawing the report")
    all_rows, marks = project.get(project.source).n_rows, project.get(project.marks)
    return anomaly_report(detection, project.get(project.rule), all_rows, plan.costs, plan.recall_by, marks)


def run(project: Project, outputs: Outputs, progress: Progress = silent) -> dict[str, Any]:
    """Write the outputs, and return what `gmm anomalies --json` prints."""
    source, plan = project.get(project.judged, part_of(progress, 0, 0.2)), project.plan
    detection = project.get(project.detection, part_of(progress, 0.2, 0.5))
    scorer, rule = project.get(project.part_scorer, part_of(progress, 0.5, 0.7)), project.get(project.rule)
    if detection.setting.series:  # it may be a folder that the sample holds in full
        source = gathered(source, progress)
    wanted = bool(outputs.out)
    work: Export = replace(scorer, explains=wanted) if scorer else partial(_columns, project, wanted)
    summary = anomaly_summary(detection, rule, plan.costs, plan.recall_by, project.get(project.marks))
    files: dict[Path, bytes] = {}
    if outputs.model:
        files[outputs.model] = model_json(project.get(project.anomaly_model))
    counts, on_files = outputs.write(source, work, detection.recipe.features, files, part_of(progress, 0.7, 1))
    outputs.write_report(partial(report, project))
    if scorer and source.table.n_rows < source.n_rows:
        summary = on_all_rows(summary, scorer.model, counts, source.n_rows)
        if source.table.with_role("date") and not plan.framing.no_context:
            summary["warnings"].append("A file that is read in parts is taken for a series only with --time.")
    notes = [str(note) for note in (*source.notes, *detection.notes)]
    return summary | {"warnings": on_files + summary["warnings"], "notes": notes}


def columns(project: Project) -> dict[str, Any]:
    """What the export adds to the rows."""
    detection, rule = project.get(project.detection), project.get(project.rule)
    review = Review(detection, detection.ranking.threshold(rule), project.get(project.marks))
    return detection.columns(rule) | ({"verdict": review.column()} if review.marked else {})


def _columns(project: Project, wanted: bool, piece: Piece) -> tuple[None, list[Output]]:
    return None, [Output(columns(project))] if wanted else []
