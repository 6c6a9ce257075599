"""What a project hands over about its anomalies: the report, the rows, the model and the summary."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from gmm_core.anomalies.detection import Detection
from gmm_core.anomalies.streaming import on_all_rows
from gmm_core.anomalies.summary import anomaly_summary
from gmm_core.anomalies.thresholds import Rule
from gmm_core.data.parts.source import Export, Output, Piece
from gmm_core.progress import Progress, part_of, silent
from gmm_core.project import Project
from gmm_core.project.outputs import Outputs
from gmm_core.saved.storage import model_json


def report(project: Project, progress: Progress = silent) -> str:
    from gmm_core.present.anomaly_report import anomaly_report

    detection, plan = project.get(project.detection, progress), project.plan
    progress(0.5, "Drawing the report")
    all_rows = project.get(project.source).n_rows
    return anomaly_report(detection, project.get(project.rule), all_rows, plan.costs, plan.recall_by)


def run(project: Project, outputs: Outputs, progress: Progress = silent) -> dict[str, Any]:
    """Write the outputs, and return what `gmm anomalies --json` prints."""
    source, plan = project.get(project.source, part_of(progress, 0, 0.2)), project.plan
    detection = project.get(project.detection, part_of(progress, 0.2, 0.5))
    scorer, rule = project.get(project.part_scorer, part_of(progress, 0.5, 0.7)), project.get(project.rule)
    wanted = bool(outputs.out)
    work: Export = replace(scorer, explains=wanted) if scorer else partial(_columns, detection, rule, wanted)
    summary = anomaly_summary(detection, rule, plan.costs, plan.recall_by)
    files: dict[Path, bytes] = {}
    if outputs.model:
        files[outputs.model] = model_json(project.get(project.anomaly_model))
    counts, on_files = outputs.write(source, work, detection.recipe.features, files, part_of(progress, 0.7, 1))
    outputs.write_report(partial(report, project))
    if scorer and source.table.n_rows < source.n_rows:
        summary = on_all_rows(summary, scorer.model, counts, source.n_rows)
    notes = [str(note) for note in (*source.notes, *detection.recipe.notes)]
    return summary | {"warnings": on_files + summary["warnings"], "notes": notes}


def _columns(detection: Detection, rule: Rule, wanted: bool, piece: Piece) -> tuple[None, list[Output]]:
    return None, [Output(detection.columns(rule))] if wanted else []
