"""`gmm segment`: fit a segmentation."""

import math
import textwrap
from argparse import Namespace
from typing import Any

from gmm_core.cli.keywords import keywords_of
from gmm_core.cli.moves import since_lines
from gmm_core.cli.terminal import section, segment_table
from gmm_core.data.wording import counted, listed
from gmm_core.progress import Progress
from gmm_core.project import segments
from gmm_core.project.opening import open_project

_WINNERS = {"mixture": "The mixture does better.", "kmeans": "k-means does better.", None: "Neither is clearly better."}


def run(args: Namespace, progress: Progress) -> tuple[dict[str, Any], list[str]]:
    keywords = keywords_of(args)
    extras = {name: keywords.pop(name, False) for name in segments.EXTRAS}
    with open_project(args.file, keywords, progress=progress) as (project, outputs):
        summary = segments.run(project, outputs, progress, **extras)
    return summary, _lines(summary)


def _comparison_lines(told: dict[str, Any]) -> list[str]:
    rows, rand = counted(told["rows"], "row"), told["adjusted_rand"]
    lines = [f"The two agree on {told['agreement']:.1%} of {rows} (adjusted Rand index {rand:.2f})."]
    if known := told.get("outcome"):
        lines.append(_WINNERS[known["winner"]])
        for label, one in (("the mixture", known["mixture"]), ("k-means", known["kmeans"])):
            lines.append(
                f"Against '{known['name']}', {label} has a matched accuracy of {one['accuracy']:.1%} "
                f"(adjusted Rand index {one['adjusted_rand']:.2f})."
            )
    return lines


def _cross_validation_lines(candidates: list[dict[str, Any]]) -> list[str]:
    scored = [c for c in candidates if math.isfinite(c.get("cv_log_likelihood", math.nan))]
    best = {c["n_components"]: c for c in sorted(scored, key=lambda c: (c["n_components"], c["cv_log_likelihood"]))}
    titles = {k: counted(k, "component") + (f", {c['shape']}" if c["shape"] else "") for k, c in best.items()}
    return [f"{titles[k]}: {c['cv_log_likelihood']:,.1f}" for k, c in best.items()]


def _outcome_lines(summary: dict[str, Any]) -> list[str]:
    noun, found = summary["noun"].capitalize(), summary["segments"]
    return [f"{noun} {s['segment']}, {s['outcome']['label']}: {s['outcome']['text']}" for s in found if "outcome" in s]


def _lines(summary: dict[str, Any]) -> list[str]:
    grade = summary["stability"]
    test = [summary["ratio_test"]["text"]] if "ratio_test" in summary else []
    return [
        summary["headline"],
        *textwrap.wrap(summary["reason"], 100),
        "",
        *segment_table(summary),
        *since_lines(summary),
        "",
        f"Fitted on {counted(summary['rows'], 'row')}: {summary['model']}.",
        f"Features: {listed(summary['features'], 20)}.",
        *textwrap.wrap(summary["separation"]["text"] if summary["k"] > 1 else "", 100),
        *([f"The total is that of '{summary['total']}'."] if summary["total"] else []),
        *([f"Under refits on redrawn rows the {summary['noun']}s are {grade}."] if grade else []),
        *section("Outcome, which the fit never saw", _outcome_lines(summary)),
        *section(
            "Alternatives",
            [f"{counted(a['k'], 'segment')}: {a['why']}" for a in summary["alternatives"]],
        ),
        *section("Beside k-means", _comparison_lines(summary["kmeans"]) if "kmeans" in summary else []),
        *section("Cross-validated log-likelihood (higher is better)", _cross_validation_lines(summary["candidates"])),
        *section("Likelihood-ratio test", test),
        *section("Notes", summary["notes"]),
        *section("Warnings", summary["warnings"]),
    ]
