"""`gmm anomalies`: score the rows and flag the unlikely ones."""

from argparse import Namespace
from typing import Any

from gmm_core.anomalies.detection import Detection
from gmm_core.anomalies.summary import summary_lines
from gmm_core.cli.keywords import keywords_of
from gmm_core.cli.terminal import aligned, section
from gmm_core.data.wording import listed
from gmm_core.progress import Progress
from gmm_core.project import anomalies
from gmm_core.project.opening import open_project

SHOWN = 10


def run(args: Namespace, progress: Progress) -> tuple[dict[str, Any], list[str]]:
    with open_project(args.file, keywords_of(args)) as (project, outputs):
        summary = anomalies.run(project, outputs, progress)
    detection = project.get(project.detection)
    sampled = detection.table.n_rows < summary["rows"]
    return summary, [
        *summary_lines(summary),
        *([] if sampled or args.json else _strangest(detection, min(summary["flagged"], SHOWN))),
        "",
        f"Features: {listed(summary['features'], 20)}.",
        *section("Notes", summary["notes"]),
        *section("Warnings", summary["warnings"]),
    ]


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
