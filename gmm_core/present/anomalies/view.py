"""The scored rows at one threshold, as the page and the report both show them. Nothing here grows with the table."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from gmm_core.anomalies.detection import Detection
from gmm_core.anomalies.review import Marks, Review
from gmm_core.anomalies.summary import anomaly_summary
from gmm_core.anomalies.thresholds import Rule, at_least
from gmm_core.data.phrases import percent
from gmm_core.data.write.export import added_names
from gmm_core.present.anomalies import charts
from gmm_core.present.anomalies.charts import Picture
from gmm_core.present.anomalies.context import among_peers, measure_at_fault, timeline
from gmm_core.present.anomalies.words import share
from gmm_core.present.blocks.cells import cells, without_midnight
from gmm_core.present.blocks.scatter import scatter
from gmm_core.segments.describe.projection import MAX_KEPT, row_map, sample_rows

BINS = 60
MOST_LEVELS = 20


@dataclass(frozen=True, eq=False)
class AnomalyView:
    detection: Detection
    rule: Rule
    marks: Marks = Marks()

    @cached_property
    def summary(self) -> dict[str, Any]:
        return anomaly_summary(self.detection, self.rule, marks=self.marks)

    @cached_property
    def review(self) -> Review:
        return Review(self.detection, self.threshold, self.marks)

    @property
    def unit(self) -> str:
        """What is listed and marked."""
        return "incident" if self.detection.setting.series else "row"

    @property
    def threshold(self) -> float:
        return self.summary["threshold"]

    @property
    def flagged(self) -> np.ndarray:
        """The flagged rows, strangest first."""
        return self.detection.ranking.order[: self.summary["flagged"]]

    def figures(self) -> dict[str, str]:
        """False alarms are counted where there is an outcome, and estimated from marks where there are any."""
        summary, figures = self.summary, {"Flagged rows": f"{len(self.flagged):,}"}
        if "incident_count" in summary:
            figures["Incidents"] = f"{summary['incident_count']:,}"
        figures["Beyond chance"] = f"{summary['beyond_chance']:,}"
        expected, rate = summary["expected_false_alarms"], summary["false_alarm_rate"]
        if found := summary.get("outcome"):
            figures["False alarms"] = f"{found['false_alarms']:,}"
            rate = found["false_alarms"] / (found["false_alarms"] + found["passed"])
        elif (review := summary.get("review")) and review["precision"] is not None:
            figures["Real, by your marks"] = percent(review["precision"])
        else:
            figures["Expected false alarms"] = f"{expected:,.0f}" if expected >= 10 else f"{expected:.1f}"
        return figures | {"False-alarm rate": f"{rate * 100:.2g}%" if 1e-5 <= rate < 0.1 else percent(rate)}

    def performance(self) -> dict[str, str]:
        found = self.summary["outcome"]
        return {
            "Precision": share(found["precision"]),
            "Recall": share(found["recall"]),
            "F1": f"{found['f1']:.2f}",
            "ROC AUC": f"{found['roc_auc']:.3f}",
            "Average precision": f"{found['average_precision']:.3f}",
        }

    def confusion(self) -> pd.DataFrame:
        found = self.summary["outcome"]
        return pd.DataFrame(
            {
                "Truth": [
                    f"Anomaly ({found['name']} is not {found['normal']})",
                    f"Normal ({found['name']} is {found['normal']})",
                ],
                "Flagged": [f"{found['caught']:,} caught", f"{found['false_alarms']:,} false alarms"],
                "Not flagged": [f"{found['missed']:,} missed", f"{found['passed']:,} rightly passed"],
            }
        )

    def histogram(self) -> Picture:
        rising = self.detection.ranking.rising
        low, high = np.arcsinh(np.array([rising[0], rising[-1] + 0.01]) / charts.SCORE_BEND)
        edges = np.sinh(np.linspace(low, high, BINS + 1)) * charts.SCORE_BEND
        edges = np.union1d(np.r_[rising[0], edges[1:]], np.clip(self.threshold, rising[0], edges[-1]))
        bins = pd.DataFrame({"low": edges[:-1], "high": edges[1:], "rows": -np.diff(at_least(rising, edges))})
        bins["status"] = charts.status(edges[:-1], self.threshold)
        caption = "A typical row scores about 0. No row is scored by a model that saw it."
        return charts.histogram(bins, self.threshold), caption

    def map(self, columns: tuple[str, ...] = ()) -> Picture:
        table = self.detection.table
        layout = row_map(table, self.detection.recipe, None, columns, self.flagged)
        marked = np.zeros(table.n_rows, bool)
        marked[layout.rows] = self.detection.scores[layout.rows] >= self.threshold
        return scatter(layout, marked=marked, marked_name="Flagged", height=340), layout.note

    def against(self, values: np.ndarray, title: str) -> Picture:
        """The scores against dates or other numbers (n,), for a sample that keeps the strangest flagged rows."""
        n = self.detection.table.n_rows
        rows = sample_rows(n, self.flagged)
        scores = self.detection.scores[rows]
        points = pd.DataFrame(
            {"row": rows + 1, "x": values[rows], "score": scores, "status": charts.status(scores, self.threshold)}
        )
        kept = "all" if len(self.flagged) <= MAX_KEPT else f"the {MAX_KEPT:,} strangest"
        caption = f"A sample of {len(rows):,} of the {n:,} rows is drawn, with {kept} of the flagged ones."
        return charts.scores_against(points.dropna(), title, self.threshold), caption * (len(rows) < n)

    def curves(self) -> list[Picture]:
        """Precision against recall, and the ROC curve."""
        evaluation = self.detection.evaluation
        assert evaluation is not None
        points, now = evaluation.curves, evaluation.at(self.threshold)
        base = len(evaluation.anomalies) / (len(evaluation.anomalies) + len(evaluation.normals))
        recall, precision, alarms = "Recall: anomalies caught", "Precision: flags that are right", "Normal rows flagged"
        first = points.assign(x=points["recall"], y=points["precision"])
        second = points.assign(x=points["false_alarm_rate"], y=points["recall"])
        key = "The dot is the current threshold, and the dotted line is flagging at random."
        return [
            (
                charts.curve(first, (now.recall, now.precision), (recall, precision), (base, base)),
                f"Precision and recall. {key}",
            ),
            (charts.curve(second, (now.false_alarm_rate, now.recall), (alarms, recall), (0, 1)), f"ROC curve. {key}"),
        ]

    def recall_by(self, column: str) -> Picture:
        levels = self.detection.recall_by(column, self.threshold)
        caption = f"The {MOST_LEVELS} values with the most anomalies, of {len(levels):,}."
        return charts.recall_bars(levels[:MOST_LEVELS]), caption * (len(levels) > MOST_LEVELS)

    def rows(self, strangest: pd.DataFrame) -> pd.DataFrame:
        """Some of `Detection.strangest`, with each row's number, identifiers and outcome."""
        detection = self.detection
        own = [*detection.identifiers, *([detection.outcome.name] if detection.outcome else [])]
        frame = detection.table.frame(strangest.index, dict.fromkeys(own))
        names = added_names(frame.columns, ("Row", "Score", "p-value", "Reason"))
        frame.insert(0, names["Row"], strangest.index + 1)
        frame[names["Score"]] = strangest["score"].round(2)
        frame[names["p-value"]] = strangest["p_value"].map(p_value_text)
        frame[names["Reason"]] = strangest["reason"]
        return without_midnight(frame)

    def incidents(self, most: int) -> pd.DataFrame:
        """The strangest incidents. The index is the place of the peak row."""
        found = self.detection.incidents(self.threshold, most)
        found = found.assign(score=found["score"].round(2)).drop(columns="p_value").rename(columns=str.capitalize)
        return without_midnight(found)

    def with_verdicts(self, listed: pd.DataFrame) -> pd.DataFrame:
        """Rows or incidents with their marks in the second column, if any has one."""
        words = [{True: "real", False: "false"}.get(self.review.marked.get(row), "") for row in listed.index]  # type: ignore[arg-type]
        listed = listed.copy()
        if any(words):
            listed.insert(1, added_names(listed.columns, ["Marked"])["Marked"], words)
        return listed

    def introduction(self, row: int) -> tuple[str, str]:
        """Which row this is, and its reason."""
        detection, rows = self.detection, np.array([row])
        labels = [
            f"{name}: {text}" for name in detection.identifiers if (text := cells(detection.table[name], rows)[0])
        ]
        if number := detection.incident_numbers(self.threshold)[row]:
            labels.append(f"the peak of incident {number}")
        if detection.scores[row] < self.threshold:
            labels.append("not flagged")
        return " · ".join([f"Row {row + 1:,}", *labels]), detection.explained(rows)["reason"].iloc[0]

    def in_context(self, row: int) -> Picture | None:
        """The row on its timeline or among its peers, if it is judged against any."""
        if self.detection.setting.series:
            return self.timeline(row, close=True)
        return among_peers(self.detection, self.threshold, row) if self.detection.setting else None

    def timeline(self, row: int, name: str | None = None, close: bool = False) -> Picture:
        """The series of a row, by default in the measure that is at fault in it."""
        return timeline(self.detection, self.threshold, name or measure_at_fault(self.detection, row), row, close)


def p_value_text(p_value: float) -> str:
    """Two digits, and no false precision far out in the tail."""
    return "<0.000001" if p_value < 1e-6 else np.format_float_positional(p_value, 2, fractional=False, trim="-")
