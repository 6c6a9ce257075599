"""`gmm anomalies`: score the rows and flag the unlikely ones."""

from argparse import Namespace
from typing import Any

from gmm_core.anomalies.detection import Detection
from gmm_core.cli.keywords import keywords_of
from gmm_core.cli.terminal import aligned, section
from gmm_core.data.wording import listed
from gmm_core.present.anomalies.words import detail_lines, headline
from gmm_core.progress import Progress
from gmm_core.project import anomalies
from gmm_core.project.opening import open_project

SHOWN = 10


def run(args: Namespace, progress: Progress) -> tuple[dict[str, Any], list[str]]:
    with open_project(args.file, keywords_of(args), progress=progress) as (project, outputs):
        summary = anomalies.run(project, outputs, progress)
    detection = project.get(project.detection)
    sampled = detection.table.n_rows < summary["rows"]
    others = [name for name in summary["watched"] if name not in summary["features"]]
    return summary, [
        headline(summary),
        *detail_lines(summary),
        *(
            incident_lines(summary)
            or ([] if sampled or args.json else _strangest(detection, min(summary["flagged"], SHOWN)))
        ),
        "",
        f"Features: {listed(summary['features'], 20)}.",
        *([f"Also watched: {listed(others, 20)}."] if others else []),
        *section("Notes", summary["notes"]),
        *section("Warnings", summary["warnings"]),
    ]


def incident_lines(summary: dict[str, Any]) -> list[str]:
    """The strangest incidents as a table, or nothing."""
    incidents = summary.get("incidents", [])[:SHOWN]
    if not incidents:
        return []
    names = [name for name in ("incident", "series", "start", "end", "rows", "reason") if name in incidents[0]]
    rows = [[str(incident[name]) for name in names] for incident in incidents]
    sides = "".join(">" if name in ("incident", "rows") else "<" for name in names)
    return ["", *aligned([[name.capitalize() for name in names], *rows], sides)]


def _strangest(detection: Detection, count: int) -> list[str]:
    if not count:
        return []
    top = detection.strangest(count)
    labels = detection.table.frame(top.index, detection.identifiers).astype("str").fillna("")
    rows = [
        [f"{place + 1:,}", *label, f"{score:.4g}", f"{p_value:.2g}", reason]
        for place, label, (score, p_value, reason) in zip(top.index, labels.to_numpy(), top.to_numpy(), strict=True)
    ]
    titles = ["Row", *labels.columns, "Score", "p-value", "Reason"]
    return ["", *aligned([titles, *rows], ">" + "<" * labels.shape[1] + ">><")]
