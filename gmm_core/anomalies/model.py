"""A detector that can be applied to any table: a recipe, a setting, mixtures, checks and a threshold."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from gmm_core.anomalies.assessment import Assessment, findings_of, with_findings
from gmm_core.anomalies.context.incidents import incident_numbers
from gmm_core.anomalies.context.setting import Setting
from gmm_core.anomalies.score.calibration import Calibration
from gmm_core.anomalies.score.cells import Cells
from gmm_core.anomalies.score.ensemble import Ensemble
from gmm_core.anomalies.sentences import Explainer
from gmm_core.anomalies.thresholds import Ranking, Rule
from gmm_core.anomalies.watch import Watch
from gmm_core.data.prepare.recipe import Recipe
from gmm_core.data.table import Table


class Verdict(NamedTuple):
    columns: dict[str, Any]  # to add to the table
    at_fault: np.ndarray  # (n,): for a flagged row, the index of the feature that its reason starts with; else -1


@dataclass(frozen=True, eq=False)
class AnomalyModel:
    """Rows that score `threshold` or more are flagged. `rule` records how it was chosen."""

    recipe: Recipe
    ensemble: Ensemble
    calibration: Calibration
    known_good: bool
    rule: Rule
    threshold: float
    watch: Watch = Watch()
    setting: Setting = Setting()

    @property
    def false_alarm_rate(self) -> float:
        """The share of ordinary rows that the threshold flags."""
        return self.calibration.false_alarm_rate(self.threshold)

    @property
    def read_columns(self) -> tuple[str, ...]:
        """All the columns that it looks at."""
        watched = (name for check in self.watch.checks for name in check.columns)
        return tuple(dict.fromkeys((*self.recipe.features, *self.setting.columns, *watched)))

    def check(self) -> None:
        """Raise ValueError unless the parts fit together."""
        self.ensemble.check(len(self.recipe.measures) * (2 if self.setting.series else 1))
        self.calibration.check()
        if any(measure.spikes for measure in self.recipe.measures):
            raise ValueError("a detector sets no value apart")

    def with_rule(self, rule: Rule, ranking: Ranking) -> "AnomalyModel":
        """The detector with the threshold that a rule gives on some scored rows."""
        return replace(self, rule=rule, threshold=ranking.threshold(rule))

    def assess(self, table: Table, groups: np.ndarray | None = None) -> Assessment:
        """Score a table. `groups` (n,) has the group of each fitted row among them, and -1 for the others."""
        rows = self.recipe.apply(table)
        residuals, line = self.setting.apply(table, rows.values)
        cells = Cells.new(residuals.values, rows.codes)
        if groups is not None:
            cells = replace(cells, groups=groups)
        findings = findings_of(table, self.watch, self.recipe, residuals if self.setting else None)
        scores = with_findings(self.ensemble.score(cells).overall, findings, self.calibration)
        return Assessment(table, cells, residuals, findings, scores, line)

    def explainer(self, rows: Assessment) -> Explainer:
        return Explainer(self.recipe, self.ensemble, self.calibration, self.watch, self.setting, rows)

    def judge(self, table: Table) -> Verdict:
        """Score new rows, and explain those that are flagged."""
        return self.verdict(self.assess(table))

    def verdict(self, rows: Assessment) -> Verdict:
        """The score, p-value, flag and reason of each row, and in a series its incident."""
        flagged = rows.scores >= self.threshold
        places, at_fault = np.flatnonzero(flagged), np.full(len(flagged), -1)
        reasons, at_fault[places] = self.explainer(rows.take(places)).reasons()
        columns = {
            "anomaly_score": rows.scores,
            "p_value": self.calibration.p_value(rows.scores),
            "flagged": flagged,
            "reason": pa.array(reasons, pa.string()).take(pa.array(np.cumsum(flagged) - 1, mask=~flagged)),
        }
        if rows.line and self.setting.series:
            numbers = incident_numbers(rows.line, self.setting.series.step, flagged)
            columns["incident"] = pa.array(numbers, pa.int64(), mask=~flagged)
        return Verdict(columns, at_fault)
