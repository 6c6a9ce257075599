"""From a table to its scored rows: the work that is done once, before any threshold is chosen."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from gmm_core.anomalies.assessment import Assessment
from gmm_core.anomalies.context.framing import UNFRAMED, Framing
from gmm_core.anomalies.context.incidents import incident_numbers, incident_table
from gmm_core.anomalies.context.setting import Setting
from gmm_core.anomalies.evaluation import Evaluation, LeastCost, evaluate, recall_by
from gmm_core.anomalies.learning import learn
from gmm_core.anomalies.model import AnomalyModel
from gmm_core.anomalies.outcome import Outcome, read_outcome
from gmm_core.anomalies.thresholds import Ranking, Rule
from gmm_core.data.prepare.recipe import Choices, Recipe
from gmm_core.data.table import Table
from gmm_core.data.wording import counted, quoted
from gmm_core.errors import InputError
from gmm_core.notes import Note
from gmm_core.progress import Progress, part_of, silent

FEW_MARKED = 20


@dataclass(frozen=True, eq=False)
class Detection:
    """A table's rows, each scored by a detector that did not see it. Any threshold is now a look-up."""

    detector: AnomalyModel
    rows: Assessment
    outcome: Outcome | None = None
    choices: Choices = Choices()
    seed: int = 0
    chose_context: bool = False  # some of the setting was not asked for
    doubts: tuple[Note, ...] = ()  # warnings from outside the fit

    @property
    def table(self) -> Table:
        return self.rows.table

    @property
    def recipe(self) -> Recipe:
        return self.detector.recipe

    @property
    def setting(self) -> Setting:
        return self.detector.setting

    @property
    def known_good(self) -> bool:
        return self.detector.known_good

    @property
    def features(self) -> tuple[str, ...]:
        return self.recipe.features

    @property
    def scores(self) -> np.ndarray:
        return self.rows.scores

    @cached_property
    def ranking(self) -> Ranking:
        return Ranking(self.scores, self.detector.calibration)

    @cached_property
    def evaluation(self) -> Evaluation | None:
        return evaluate(self.scores, self.outcome.anomalous, self.outcome.normal) if self.outcome else None

    @cached_property
    def warnings(self) -> tuple[Note, ...]:
        notes = list(self.doubts)
        if unscored := self.table.n_rows - len(self.ranking.rising):
            lacking = "no time or no value" if self.rows.line else "no value"
            notes.append(
                Note("unscored", f"No score for {counted(unscored, 'row')} with {lacking} in the columns used.", True)
            )
        if absent := [name for name in self.detector.watch.columns if name not in self.table]:
            notes.append(Note("unwatched", f"Not checked, as the table lacks them: {quoted(absent, 8)}.", True))
        if self.choices.outcome and (text := _outcome_warning(self.choices.outcome, self.outcome, self.evaluation)):
            notes.append(Note("outcome", text, True))
        return tuple(notes)

    @property
    def notes(self) -> list[Note]:
        """How the columns were prepared, and what was found about them."""
        notes = [Note("recipe", str(note)) for note in self.recipe.notes]
        notes += [
            Note("relation", f"Checked in every row: {r.name} is {r.formula}.") for r in self.detector.watch.relations
        ]
        if self.setting and (logged := [measure.name for measure in self.recipe.measures if measure.logged]):
            notes.append(Note("log", f"Judged by their ratio to what is expected: {quoted(logged, 8)}."))
        return notes

    def model(self, rule: Rule) -> AnomalyModel:
        """The detector, with the threshold that the rule gives on these rows."""
        return self.detector.with_rule(rule, self.ranking)

    def flags(self, rule: Rule) -> np.ndarray:
        return self.scores >= self.ranking.threshold(rule)

    def columns(self, rule: Rule) -> dict[str, Any]:
        """The score, p-value, flag and reason of each row, and in a series its incident."""
        return self.model(rule).verdict(self.rows).columns

    def explained(self, rows: np.ndarray) -> pd.DataFrame:
        """The score, p-value and reason of some scored rows. The index is the row's place in the table, from 0."""
        scores, reasons = self.scores[rows], self.detector.explainer(self.rows.take(rows)).reasons()[0]
        return pd.DataFrame(
            {"score": scores, "p_value": self.ranking.calibration.p_value(scores), "reason": pd.array(reasons, "str")},
            rows,
        )

    def strangest(self, count: int) -> pd.DataFrame:
        """`explained`, for the highest rows."""
        return self.explained(self.ranking.order[:count])

    def breakdown(self, row: int) -> pd.DataFrame:
        """One row's actual and expected value in each column."""
        return self.detector.explainer(self.rows.take(np.array([row]))).breakdown()

    def incident_numbers(self, threshold: float) -> np.ndarray:
        """(n,): each flagged row's incident, from 1, and 0 for other rows and outside a series."""
        line, series = self.rows.line, self.setting.series
        if line is None or series is None:
            return np.zeros(self.table.n_rows, int)
        return incident_numbers(line, series.step, self.scores >= threshold)

    def peaks(self, threshold: float) -> np.ndarray:
        """(n,): for a row of an incident, its peak row, and for any other row, itself."""
        numbers, peaks = self.incident_numbers(threshold), np.arange(self.table.n_rows)
        if self.rows.line and numbers.any():
            rows = incident_table(self.rows.line, numbers, self.scores)["peak"].to_numpy(int)
            peaks[numbers > 0] = rows[numbers[numbers > 0] - 1]
        return peaks

    def incidents(self, threshold: float, most: int | None = None) -> pd.DataFrame:
        """The strangest incidents first: series, start, end and flagged rows, and the peak's time and reason."""
        line, series = self.rows.line, self.setting.series
        if line is None or series is None:
            raise InputError("Only a series has incidents. Name the column of its times, with --time.")
        found = incident_table(line, self.incident_numbers(threshold), self.scores)
        found = found.sort_values("score", ascending=False, kind="stable")[:most]
        peaks = found["peak"].to_numpy(int)
        times = {name: series.clock.shown(found[name].to_numpy()) for name in ("start", "end")}
        return pd.DataFrame(
            {
                "incident": found.index,
                **({"series": np.take(line.labels, found["series"].to_numpy(int))} if series.key.columns else {}),
                **times,
                "rows": found["rows"].to_numpy(),
                "peak": series.clock.shown(line.times[peaks]),
            },
            peaks,
        ).join(self.explained(peaks))

    @property
    def identifiers(self) -> tuple[str, ...]:
        """The few columns that tell a reader which row is meant."""
        own = (*self.table.with_role("id")[:2], *self.table.with_role("date")[:1])
        clock = self.setting.series.clock.columns if self.setting.series else ()
        return tuple(dict.fromkeys((*(column.name for column in own), *clock, *self.setting.keys)))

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
    framing: Framing = UNFRAMED,
    include: tuple[str, ...] = (),
    ordered: bool = True,
    progress: Progress = silent,
) -> Detection:
    """Fit the detector and score the rows. With `known_good` and an outcome, only its `normal` rows are fitted.

    The mixtures see the categories to `include` beside the measures. A sample of a larger file is not `ordered`, and
    is never taken for a series.
    """
    progress(0.0, "preparing the columns")
    outcome = _outcome(table, choices.outcome, normal)
    if known_good and choices.outcome and outcome is None:
        raise InputError(f"The outcome '{choices.outcome}' has no usual value, so it cannot say which rows are good.")
    good = None if not known_good else outcome.normal if outcome else np.ones(table.n_rows, bool)
    model, rows, frame = learn(table, choices, framing, include, good, ordered, seed, part_of(progress, 0, 0.95))
    return Detection(model, rows, outcome, choices, seed, frame.chosen)


def rescore(model: AnomalyModel, table: Table, outcome: str | None = None, normal: str | None = None) -> Detection:
    """New rows, scored by a saved detector."""
    return Detection(model, model.assess(table), _outcome(table, outcome, normal), Choices(outcome=outcome))


def _outcome(table: Table, name: str | None, normal: str | None) -> Outcome | None:
    if normal is not None and not name:
        raise InputError(f"The normal value '{normal}' needs an outcome column to look for it in.")
    return read_outcome(table[name], normal) if name else None


def _outcome_warning(name: str, outcome: Outcome | None, evaluation: Evaluation | None) -> str:
    if outcome is None:
        return f"The outcome '{name}' has no usual value, so the flags are not checked against it."
    if evaluation is None:
        return f"The outcome '{name}' does not mark both normal rows and anomalies, so the flags are not checked."
    if len(evaluation.anomalies) > len(evaluation.normals):
        return f"Most rows count as anomalies, for their '{name}' is not '{outcome.normal_value}'. Is that intended?"
    if len(evaluation.anomalies) < FEW_MARKED:
        return f"'{name}' marks only {counted(len(evaluation.anomalies), 'row')}, so precision and recall are rough."
    return ""
