"""`gmm anomalies`: score the rows and flag the unlikely ones."""

from argparse import Namespace
from dataclasses import replace
from functools import partial
from typing import Any

from gmm_core.anomalies.detection import Detection, detect
from gmm_core.anomalies.streaming import on_all_rows, part_scorer
from gmm_core.anomalies.summary import anomaly_summary, summary_lines
from gmm_core.anomalies.thresholds import Rule
from gmm_core.cli.files import choices_of, source_of, write_results
from gmm_core.cli.terminal import aligned, section
from gmm_core.data.parts.source import Export, InParts, Output, Piece
from gmm_core.data.wording import listed
from gmm_core.errors import InputError
from gmm_core.progress import Progress, part_of

SHOWN = 10


def run(args: Namespace, progress: Progress) -> tuple[dict[str, Any], list[str]]:
    rule, files = _rule(args), {}
    with source_of(args, part_of(progress, 0, 0.2)) as source:
        table = source.table
        detection = detect(
            table, choices_of(args), args.known_good, args.normal, args.seed, part_of(progress, 0.2, 0.5)
        )
        rule = detection.least_cost_rule(*args.costs) if args.costs else rule
        work: Export = partial(_columns, detection, rule, bool(args.out))
        model = detection.model(rule)
        if isinstance(source, InParts):
            scorer = part_scorer(detection, rule, source, part_of(progress, 0.5, 0.7))
            work, model = replace(scorer, explains=bool(args.out)), scorer.model
        if sampled := table.n_rows < source.n_rows:
            rule = Rule("score", model.threshold) if rule.kind in ("top", "share") else rule
        summary = anomaly_summary(detection, rule, args.costs, args.recall_by)
        if args.model:
            from gmm_core.saved.scoring import with_baseline
            from gmm_core.saved.storage import model_json

            files[args.model] = model_json(with_baseline(model, table, detection.flags(rule)))
        if args.report:
            from gmm_core.present.anomaly_report import anomaly_report

            files[args.report] = anomaly_report(detection, rule, source.n_rows, args.costs, args.recall_by).encode()
        counts, said = write_results(args, source, work, files, part_of(progress, 0.7, 1))
    if sampled:
        summary = on_all_rows(summary, model, counts, source.n_rows)
    summary |= {"warnings": said + summary["warnings"], "notes": [*map(str, source.notes), *detection.recipe.notes]}
    return summary, [
        *summary_lines(summary),
        *([] if sampled or args.json else _strangest(detection, min(summary["flagged"], SHOWN))),
        "",
        f"Features: {listed(summary['features'], 20)}.",
        *section("Notes", summary["notes"]),
        *section("Warnings", summary["warnings"]),
    ]


def _rule(args: Namespace) -> Rule:
    for flag, given in (("--costs", args.costs), ("--recall-by", args.recall_by), ("--normal", args.normal)):
        if given and not args.outcome:
            raise InputError(f"{flag} needs --outcome, the column that marks the anomalies.")
    values = {kind: getattr(args, kind) for kind in ("false_alarm_rate", "top", "share", "false_discovery_rate")}
    asked = [Rule(kind, value) for kind, value in (values | {"score": args.threshold}).items() if value is not None]
    return asked[0] if asked else Rule()


def _columns(detection: Detection, rule: Rule, wanted: bool, piece: Piece) -> tuple[None, list[Output]]:
    return None, [Output(detection.columns(rule))] if wanted else []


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
