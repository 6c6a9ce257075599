"""A detector that can be applied to any table: a recipe, mixtures, their calibration and a threshold."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from gmm_core.anomalies.calibration import Calibration
from gmm_core.anomalies.cells import Cells
from gmm_core.anomalies.ensemble import Ensemble
from gmm_core.anomalies.reasons import each_cell, explain, sentences, worded
from gmm_core.anomalies.thresholds import Rule
from gmm_core.data.prepare.recipe import Recipe, measure_values
from gmm_core.data.table import Table


class Verdict(NamedTuple):
    columns: dict[str, Any]  # to add to the table
    at_fault: np.ndarray  # (n,): for a flagged row, the index of the feature that its reason starts with; else -1


@dataclass(frozen=True, eq=False)
class AnomalyModel:
    """Rows that score `threshold` or more are flagged. `rule` records how it was chosen.

    Where a method takes `groups` (n,), they name the group of each row that the model was fitted on, and are -1 for
    the others. No row is then scored by a mixture that saw it.
    """

    recipe: Recipe
    ensemble: Ensemble
    calibration: Calibration
    known_good: bool
    rule: Rule
    threshold: float

    @property
    def false_alarm_rate(self) -> float:
        """The share of ordinary rows that the threshold flags."""
        return float(self.calibration.p_value(np.array(self.threshold)))

    def check(self) -> None:
        """Raise ValueError unless the parts fit together."""
        self.ensemble.check(len(self.recipe.measures))
        self.calibration.check()
        if any(measure.spikes for measure in self.recipe.measures):
            raise ValueError("a detector sets no value apart")

    def columns(self, table: Table, groups: np.ndarray | None = None) -> dict[str, Any]:
        """The score, p-value, flag and reason of each row."""
        return self.judge(table, groups).columns

    def judge(self, table: Table, groups: np.ndarray | None = None, scores: np.ndarray | None = None) -> Verdict:
        """Score the rows, unless their `scores` are known, and explain those that are flagged."""
        if scores is None:
            scores = self.ensemble.score(self._cells(table, groups)).overall
        flagged = scores >= self.threshold
        rows, at_fault = np.flatnonzero(flagged), np.full(table.n_rows, -1)
        reasons, at_fault[rows] = self.reasons(table.take(rows), None if groups is None else groups[rows])
        columns = {
            "anomaly_score": scores,
            "p_value": self.calibration.p_value(scores),
            "flagged": flagged,
            "reason": pa.array(reasons, pa.string()).take(pa.array(np.cumsum(flagged) - 1, mask=~flagged)),
        }
        return Verdict(columns, at_fault)

    def reasons(self, table: Table, groups: np.ndarray | None = None) -> tuple[list[str], np.ndarray]:
        """Why each row is unlikely, in the file's units, and the index of the feature most at fault."""
        if not table.n_rows:
            return [], np.empty(0, int)
        found = explain(self.ensemble, self.calibration, self._cells(table, groups))
        pairs = _Pairs(self, table, found.expected)
        return sentences(found, self.recipe.features, pairs.worded), found.culprits[:, 0]

    def breakdown(self, row: Table, groups: np.ndarray | None = None) -> pd.DataFrame:
        """For a table of one row: each feature's value, the expected one, and how much it adds to the score."""
        cells = self._cells(row, groups)
        found = explain(self.ensemble, self.calibration, cells)
        expected, surprise = each_cell(self.ensemble, cells, found)
        pairs, features = _Pairs(self, row, expected[None]), range(len(expected))
        frame = pd.DataFrame([pairs.worded(0, feature) for feature in features], columns=["actual", "expected"])
        frame.insert(0, "column", self.recipe.features)
        if found.more[0]:  # no ordinary cells are left to go by, and none is more at fault than the rest
            frame = frame.rename(columns={"expected": "typical"}).assign(surprise=surprise)
            return frame.sort_values("surprise", ascending=False, ignore_index=True)
        frame = frame.assign(surprise=surprise, at_fault=np.isin(features, found.culprits))
        return frame.sort_values(["at_fault", "surprise"], ascending=False, ignore_index=True)

    def _cells(self, table: Table, groups: np.ndarray | None) -> Cells:
        rows = self.recipe.apply(table)
        return Cells.new(rows.values, rows.codes) if groups is None else Cells(rows.values, rows.codes, groups)


class _Pairs:
    """Words a table's cells beside the expected ones (n, features), which are in the model's units."""

    def __init__(self, model: AnomalyModel, table: Table, expected: np.ndarray) -> None:
        self.recipe, self.expected, self.numbers = model.recipe, expected, []
        for measure, scale, guesses in zip(self.recipe.measures, model.ensemble.scales, expected.T, strict=False):
            # Nobody expects a negative amount, though a straight line may lead there.
            amount = measure.backward(scale.low) > -measure.step / 2
            self.numbers.append(
                (measure_values(measure, table), measure.backward(guesses).clip(0 if amount else -np.inf))
            )
        self.labels = [table[category.name].as_category() for category in self.recipe.categories]

    def worded(self, row: int, feature: int) -> tuple[str, str]:
        if feature < len(self.numbers):
            actual, expected = self.numbers[feature]
            return worded(actual[row], expected[row], self.recipe.measures[feature].step)
        codes, levels = self.labels[feature - len(self.numbers)]
        likeliest = self.recipe.categories[feature - len(self.numbers)].levels[int(self.expected[row, feature])]
        return f"'{levels[codes[row]]}'" if codes[row] >= 0 else "missing", f"'{likeliest}'"
