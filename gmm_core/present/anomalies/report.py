"""The report of the flagged rows."""

from collections.abc import Iterable
from itertools import islice

from gmm_core.anomalies.detection import Detection
from gmm_core.anomalies.review import NO_MARKS, Marks
from gmm_core.anomalies.summary import least_cost_summary
from gmm_core.anomalies.thresholds import Rule
from gmm_core.data.wording import counted, listed
from gmm_core.present.anomalies.view import AnomalyView
from gmm_core.present.anomalies.words import context_sentence, headline, least_cost_sentence, review_sentence
from gmm_core.present.blocks import report
from gmm_core.present.blocks.report import Html, bullets, figure, paragraph, section, tiles

SHOWN, PICTURED = 25, 3
MEANINGS = {
    "false_alarm_rate": "That is the share of ordinary rows that get flagged by mistake.",
    "top": "The strangest rows are flagged, whether or not they are anomalies.",
    "share": "The strangest rows are flagged, whether or not they are anomalies.",
    "false_discovery_rate": "That is the share of the flags that are expected to be false, and it may flag nothing.",
    "score": "",
}


def anomaly_report(
    detection: Detection,
    rule: Rule,
    all_rows: int = 0,
    costs: tuple[float, float] | None = None,
    recall_by: str | None = None,
    marks: Marks = NO_MARKS,
) -> str:
    """The finding, the pictures, and how they came about. Give `all_rows` if the table is a sample of a larger file."""
    view, table, choices = AnomalyView(detection, rule, marks), detection.table, detection.choices
    sample = f"Every figure here describes a sample of {table.n_rows:,} of the file's {all_rows:,} rows."
    over_time = [view.against(c.dates, c.name) for c in table.with_role("date")[:1] if c.dates is not None]
    sections = [
        tiles(view.figures().items()),
        bullets([sample] * (all_rows > table.n_rows) + view.summary["warnings"]),
        _incidents(view) if detection.setting.series else _rows(view),
        figure(*view.histogram()),
        section("Where they lie", figure(*view.map(), "The rows as points, with the flagged ones marked")),
        section("Over time", *(figure(*picture, "The scores over time") for picture in over_time)),
        _performance(view, recall_by),
        _choice(view, costs),
        section("What was left out", bullets(_left_out(detection) or ["Nothing."])),
    ]
    settings = {
        "File": f"{table.name or 'A data frame'}, {counted(max(all_rows, table.n_rows), 'row')}",
        "Fitted on": listed(detection.features, 300),
        "Watched": listed(view.summary["watched"], 300) or "none",
        "Context": context_sentence(view.summary) or "none",
        "Situation": "The fitted rows are known to be good" if detection.known_good else "The file may hold anomalies",
        "Outcome": choices.outcome or "none",
        "Row weights": choices.weight or "none",
        "Threshold": f"{view.threshold:.6g}",
        "Seed": detection.seed,
    }
    title = f"Anomalies in {table.name}" if table.name else "Anomalies"
    return report.document(title, headline(view.summary), sections, settings)


def _rows(view: AnomalyView) -> Html:
    shown = min(len(view.flagged), SHOWN)
    if not shown:
        return Html("")
    heading = "The flagged rows" if shown == len(view.flagged) else f"The {shown} strangest rows"
    listed = view.with_verdicts(view.rows(view.detection.strangest(shown)))
    return section(heading, report.table(listed), *_closer(view, listed.index))


def _incidents(view: AnomalyView) -> Html:
    listed, count = view.with_verdicts(view.incidents(SHOWN)), view.summary["incident_count"]
    row, line = int(view.detection.ranking.order[0]), view.detection.rows.line
    chart, caption = view.timeline(row)
    if line and len(line.labels) > 1:
        caption = f"This is {line.labels[line.series[row]]}, one of {len(line.labels):,} series. {caption}"
    whole = figure(chart, caption, "The series, with the expected band")
    if not count:
        return section("The series", whole)
    heading = "The incidents" if count <= SHOWN else f"The {SHOWN} strangest incidents"
    return section(heading, whole, report.table(listed), *_closer(view, listed.index))


def _closer(view: AnomalyView, rows: Iterable[int]) -> list[Html]:
    """The first few rows in their context."""
    blocks = []
    for row in islice(rows, PICTURED):
        if picture := view.in_context(row):
            blocks += [paragraph("{}. {}.".format(*view.introduction(row))), figure(*picture, "The row in its context")]
    return blocks


def _performance(view: AnomalyView, recall_by: str | None) -> Html:
    if "outcome" not in view.summary:
        return Html("")
    blocks = [tiles(view.performance().items()), report.table(view.confusion())]
    blocks += [figure(*picture) for picture in view.curves()]
    if recall_by:
        blocks += [paragraph(f"Recall by '{recall_by}':"), figure(*view.recall_by(recall_by), "Recall by category")]
    return section(f"Checked against '{view.summary['outcome']['name']}'", *blocks)


def _choice(view: AnomalyView, costs: tuple[float, float] | None) -> Html:
    detection, rule = view.detection, view.rule
    ordinary = f"{detection.ranking.calibration.rows:,} rows"
    if not detection.known_good:
        basis = f"the {ordinary} that are not far beyond the rest. Mild anomalies among them make p-values too high"
    elif detection.outcome:
        basis = f"the {ordinary} whose '{detection.outcome.name}' is '{detection.outcome.normal_value}'"
    else:
        basis = f"all {ordinary}, which are known to be good"
    if detection.setting.series:
        basis += ". The later half of them were scored by mixtures fitted on earlier rows alone"
    return section(
        "How the threshold was chosen",
        paragraph(f"Rows are flagged at {rule}. {MEANINGS[rule.kind]}"),
        paragraph(least_cost_sentence(least_cost_summary(detection, *costs)) if costs else ""),
        paragraph(review_sentence(view.summary["review"]) if "review" in view.summary else ""),
        paragraph(
            "The score says how unlikely a row is under mixture models that never saw it. The p-value is the share of "
            f"ordinary rows that score as high, judged by {basis}. An unlikely row is worth a look, but is not always "
            "wrong."
        ),
    )


def _left_out(detection: Detection) -> list[str]:
    table, choices = detection.table, detection.choices
    used = {*detection.detector.read_columns, *(table[name].name for name in choices.special)}
    unused = [name for name in table.names if name not in used]
    notes = [str(note) for note in (*detection.notes, *table.notes)]
    return [f"Not used for the score: {listed(unused, 40)}.", *notes] if unused else notes
