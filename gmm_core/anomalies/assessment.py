"""Scored rows, with all that it takes to explain them."""

from dataclasses import dataclass

import numpy as np

from gmm_core.anomalies.context.given import Residuals
from gmm_core.anomalies.context.series import Timeline
from gmm_core.anomalies.score.calibration import Calibration
from gmm_core.anomalies.score.cells import Cells
from gmm_core.anomalies.watch import Findings, Watch
from gmm_core.data.prepare.recipe import Recipe
from gmm_core.data.table import Table

FINDING_P = 1e-4  # the mildest finding counts as this rare, or as rare as one row in ten files if that is rarer


@dataclass(frozen=True, eq=False)
class Assessment:
    table: Table
    cells: Cells  # as the mixtures see them
    residuals: Residuals
    findings: Findings
    scores: np.ndarray  # (n,), NaN where a row has nothing to go on
    line: Timeline | None = None

    def take(self, rows: np.ndarray) -> "Assessment":
        """Some of the rows, which are no longer a series."""
        findings = Findings(*(part[rows] for part in self.findings))
        return Assessment(
            self.table.take(rows), self.cells.take(rows), self.residuals.take(rows), findings, self.scores[rows]
        )


def findings_of(table: Table, watch: Watch, recipe: Recipe, residuals: Residuals | None) -> Findings:
    """The watch's findings, less the values that their context accounts for."""
    expected = zip(recipe.measures, residuals.expected.T, strict=True) if residuals else ()
    return watch.findings(table, {measure.name: measure.backward(values) for measure, values in expected})


def with_findings(scores: np.ndarray, findings: Findings, calibration: Calibration) -> np.ndarray:
    """The scores, with that of each row with a finding raised beyond those of the ordinary rows."""
    rows, raised = np.flatnonzero(findings.checks >= 0), scores.copy()
    p_values = min(FINDING_P, 0.1 / calibration.rows) / np.minimum(findings.excess[rows], 1e100) ** 2
    raised[rows] = np.fmax(scores[rows], calibration.score_of(p_values))
    return raised
