"""From a table to its scored rows: the work that is done once, before any threshold is chosen."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from gmm_core.anomalies.cells import Cells
from gmm_core.anomalies.ensemble import Ensemble
from gmm_core.anomalies.evaluation import Evaluation, LeastCost, evaluate, recall_by
from gmm_core.anomalies.fitting import fit_detector
from gmm_core.anomalies.model import AnomalyModel
from gmm_core.anomalies.outcome import Outcome, read_outcome
from gmm_core.anomalies.thresholds import Ranking, Rule
from gmm_core.data.prepare.recipe import Choices, Recipe, learn_recipe
from gmm_core.data.table import Table
from gmm_core.data.wording import counted
from gmm_core.errors import InputError
from gmm_core.progress import Progress, part_of, silent


@dataclass(frozen=True, eq=False)
class Detection:
    """A table's rows, each scored by mixtures that did not see it. Any threshold is now a look-up."""

    table: Table
    choices: Choices
    known_good: bool
    seed: int
    recipe: Recipe
    ensemble: Ensemble
    groups: np.ndarray
    ranking: Ranking
    outcome: Outcome | None
    evaluation: Evaluation | None
    warnings: tuple[str, ...]

    @property
    def features(self) -> tuple[str, ...]:
        return self.recipe.features

    @property
    def scores(self) -> np.ndarray:
        return self.ranking.scores

    @cached_property
    def p_values(self) -> np.ndarray:
        return self.ranking.calibration.p_value(self.scores)

    def model(self, rule: Rule) -> AnomalyModel:
        """The detector, with the threshold that the rule gives on these rows."""
        calibration, threshold = self.ranking.calibration, self.ranking.threshold(rule)
        return AnomalyModel(self.recipe, self.ensemble, calibration, self.known_good, rule, threshold)

    def flags(self, rule: Rule) -> np.ndarray:
        return self.scores >= self.ranking.threshold(rule)

    def columns(self, rule: Rule) -> dict[str, Any]:
        """The score, p-value, flag and reason of each row."""
        return self.model(rule).judge(self.table, self.groups, self.scores).columns

    def strangest(self, count: int) -> pd.DataFrame:
        """The score, p-value and reason of the highest rows. The index is the row's place in the table, from 0."""
        rows = self.ranking.order[:count]
        reasons, _ = self.model(Rule()).reasons(self.table.take(rows), self.groups[rows])
        scores = self.scores[rows]
        return pd.DataFrame(
            {"score": scores, "p_value": self.ranking.calibration.p_value(scores), "reason": reasons}, rows
        )

    def breakdown(self, row: int) -> pd.DataFrame:
        """One row's actual and expected value in each column."""
        return self.model(Rule()).breakdown(self.table.take([row]), self.groups[[row]])

    @property
    def identifiers(self) -> tuple[str, ...]:
        """The few columns that tell a reader which row is meant."""
        return tuple(c.name for c in (*self.table.with_role("id")[:2], *self.table.with_role("date")[:1]))

    def least_cost(self, miss: float, false_alarm: float) -> LeastCost:
        return self._evaluated("The least-cost threshold")[1].least_cost(miss, false_alarm, self.seed)

    def least_cost_rule(self, miss: float, false_alarm: float) -> Rule:
        return Rule("score", self.least_cost(miss, false_alarm).threshold)

    def recall_by(self, column: str, threshold: float) -> pd.DataFrame:
        """The true anomalies, and those of them that are flagged, for each value of a column."""
        rows = np.flatnonzero(self._evaluated("Recall by category")[0].anomalous)
        rows = rows[~np.isnan(self.scores[rows])]
        return recall_by(*self.table[column].take(rows).as_category(), self.scores[rows] >= threshold)

    def _evaluated(self, what: str) -> tuple[Outcome, Evaluation]:
        if self.outcome is None or self.evaluation is None:
            raise InputError(f"{what} needs an outcome column that marks both normal rows and anomalies.")
        return self.outcome, self.evaluation


def detect(
    table: Table,
    choices: Choices,
    known_good: bool = False,
    normal: str | None = None,
    seed: int = 0,
    progress: Progress = silent,
) -> Detection:
    """Fit the detector and score the rows. With `known_good` and an outcome, only its `normal` rows are fitted."""
    if normal is not None and not choices.outcome:
        raise InputError(f"The normal value '{normal}' needs an outcome column to look for it in.")
    progress(0.0, "preparing the columns")
    outcome = read_outcome(table[choices.outcome], normal) if choices.outcome else None
    if known_good and choices.outcome and outcome is None:
        raise InputError(f"The outcome '{choices.outcome}' has no usual value, so it cannot say which rows are good.")
    # The detector evens out skew itself, and a log would shrink the very amounts that it should notice.
    logs = dict.fromkeys(table.names, False) | {table[name].name: log for name, log in choices.logs}
    recipe = learn_recipe(table, replace(choices, logs=tuple(logs.items())), spikes=False)
    rows = recipe.apply(table)
    weights = rows.weights
    if known_good and outcome:
        weights = outcome.normal * (1.0 if weights is None else weights)
    cells = Cells.new(rows.values, rows.codes)
    fitted = fit_detector(cells, rows.levels, weights, known_good, seed, part_of(progress, 0.15, 0.9))

    progress(0.9, "ranking the rows")
    ranking = Ranking(fitted.scores, fitted.calibration)
    evaluation = evaluate(fitted.scores, outcome.anomalous, outcome.normal) if outcome else None
    warnings = []
    if unscored := table.n_rows - len(ranking.rising):
        warnings.append(f"No score for {counted(unscored, 'row')} with no value in the columns used.")
    if choices.outcome:
        warnings += _outcome_warnings(choices.outcome, outcome, evaluation)
    return Detection(
        table,
        choices,
        known_good,
        seed,
        recipe,
        fitted.ensemble,
        fitted.groups,
        ranking,
        outcome,
        evaluation,
        tuple(warnings),
    )


def _outcome_warnings(name: str, outcome: Outcome | None, evaluation: Evaluation | None) -> list[str]:
    if outcome is None:
        return [f"The outcome '{name}' has no usual value, so the flags are not checked against it."]
    if evaluation is None:
        return [f"The outcome '{name}' does not mark both normal rows and anomalies, so the flags are not checked."]
    if len(evaluation.anomalies) > len(evaluation.normals):
        return [f"Most rows count as anomalies, for their '{name}' is not '{outcome.normal_value}'. Is that intended?"]
    if len(evaluation.anomalies) < 20:
        return [f"'{name}' marks only {counted(len(evaluation.anomalies), 'row')}, so precision and recall are rough."]
    return []
