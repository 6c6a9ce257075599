"""Reasons in the file's own units: a finding of the watch, or the cells that make a row unlikely."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from gmm_core.anomalies.assessment import FINDING_P, Assessment
from gmm_core.anomalies.context.levels import CLIP
from gmm_core.anomalies.context.setting import Setting
from gmm_core.anomalies.score.calibration import Calibration
from gmm_core.anomalies.score.cells import Cells
from gmm_core.anomalies.score.ensemble import Ensemble
from gmm_core.anomalies.score.reasons import Explanation, each_cell, explain, sentences, worded
from gmm_core.anomalies.watch import Fence, Relation, Watch
from gmm_core.data.prepare.recipe import Recipe, measure_values
from gmm_core.data.wording import listed

OFF_ALONE = 2.5  # spreads from what its context expects, from which a cell is odd whatever the other cells are


@dataclass(frozen=True, eq=False)
class Explainer:
    """The mixtures' features are the measures, in a series their running means, and then the categories."""

    recipe: Recipe
    ensemble: Ensemble
    calibration: Calibration
    watch: Watch
    setting: Setting
    rows: Assessment

    def reasons(self) -> tuple[list[str], np.ndarray]:
        """Why each row is unlikely, and the place among the recipe's features of the one most at fault, or -1."""
        checks, places = self.rows.findings.checks, {name: j for j, name in enumerate(self.recipe.features)}
        reasons, at_fault = np.empty(len(checks), object), np.full(len(checks), -1)
        for place in np.unique(checks[checks >= 0]):
            check, rows = self.watch.checks[place], np.flatnonzero(checks == place)
            endings = [self._fence_ending(row, check.name) if isinstance(check, Fence) else "" for row in rows.tolist()]
            if isinstance(check, Relation):
                endings = self._relation_endings(rows, check.name)
            said = check.words(self.rows.table.take(rows))
            reasons[rows] = [words + ending for words, ending in zip(said, endings, strict=True)]
            at_fault[rows] = places.get(check.name, -1)
        rows = np.flatnonzero(checks < 0)
        if len(rows):
            reasons[rows], found = self._explained(rows, self.rows.cells.take(rows))
            at_fault[rows] = np.array([places[name] for name in self._names])[found.culprits[:, 0]]
        return reasons.tolist(), at_fault

    def breakdown(self) -> pd.DataFrame:
        """For a single row: each feature's value, the expected one, and how much it adds to the score."""
        cells, d = self.rows.cells, len(self.recipe.measures)
        if not cells.usable[0]:
            return pd.DataFrame({"column": [], "actual": [], "expected": [], "surprise": []})
        found = explain(self.ensemble, self.calibration, cells)
        expected, surprise = each_cell(self.ensemble, cells, found)
        frame = pd.DataFrame(
            [self._pair(0, j, value) for j, value in enumerate(expected)], columns=["actual", "expected"]
        )
        lately = [d <= j < cells.values.shape[1] for j in range(len(expected))]
        frame.insert(
            0, "column", [f"{name}, lately" if late else name for name, late in zip(self._names, lately, strict=True)]
        )
        if found.more[0]:  # no ordinary cells are left to go by, and none is more at fault than the rest
            frame = frame.rename(columns={} if self.setting else {"expected": "typical"}).assign(surprise=surprise)
            return frame.sort_values("surprise", ascending=False, ignore_index=True)
        frame = frame.assign(surprise=surprise, at_fault=np.isin(range(len(expected)), found.culprits))
        return frame.sort_values(["at_fault", "surprise"], ascending=False, ignore_index=True)

    def _explained(self, rows: np.ndarray, cells: Cells) -> tuple[list[str], Explanation]:
        found = explain(self.ensemble, self.calibration, cells)
        if self.setting:
            return [self._in_context(row, found, i) for i, row in enumerate(rows.tolist())], found
        return sentences(found, self._names, lambda i, j: self._pair(rows[i], j, found.expected[i, j])), found

    def _relation_endings(self, rows: np.ndarray, name: str) -> list[str]:
        """What is as wrong without the column that breaks a relation. Or a few cents would hide a tenfold amount."""
        rest = self.rows.cells.take(rows).without(np.tile([own == name for own in self._names], (len(rows), 1)))
        odd = np.flatnonzero(self.ensemble.score(rest).overall > self.calibration.score_of(np.array([FINDING_P])))
        endings = np.full(len(rows), "", object)
        if len(odd):
            endings[odd] = [f". {words}" for words in self._explained(rows[odd], rest.take(odd))[0]]
        return endings.tolist()

    def _fence_ending(self, row: int, name: str) -> str:
        """What the row's peers have, where the column at fault is judged among them."""
        if name not in self._names[: len(self._numbers)] or not self._peers[row]:
            return ""
        j = self._names.index(name)
        return f"; {self._peers[row]} usually has {self._pair(row, j, self.ensemble.scales[j].centre)[1]}"

    def _in_context(self, row: int, found: Explanation, i: int) -> str:
        d, scales, values = len(self._numbers), self.ensemble.scales, self.rows.cells.values[row]
        clauses: dict[str, str] = {}
        for j in found.culprits[i][found.culprits[i] >= 0]:
            name = self._names[j]
            if j >= len(scales):
                clauses[name] = "{} is {}, expected {}".format(name, *self._pair(row, j, found.expected[i, j]))
                continue
            off = np.abs([(values[k] - scales[k].centre) / scales[k].spread for k in (j % d, j)])
            j = j % d if off[0] >= max(off[1], 2 * OFF_ALONE) else j  # one wild row lifts the running mean too
            alone = off[int(j >= d)] >= OFF_ALONE or not found.conditional[i] or len(self.recipe.features) == 1
            actual, expected = self._pair(row, j, scales[j].centre if alone else found.expected[i, j])
            opening = f"{name} is {actual}" if j < d else f"{name} has stayed near {actual}"
            clauses.setdefault(name, f"{opening}; {self._usually(row, expected, alone)}")
        return ". ".join(clauses.values())

    def _usually(self, row: int, expected: str, alone: bool) -> str:
        peers, series = self._peers[row], self.setting.series
        conditions = [f"this {name}" for name in self.setting.conditions]
        if series and series.seasons:
            conditions.append("this time")
        ending = f" at {listed(conditions, 3)}" if conditions else ""
        if not alone:
            ending += " given the other columns"
        if peers:
            return f"{peers} usually has {expected}{ending}"
        new = f" for a new {self.setting.keys[0]}" if self.setting.keys else ""
        return f"expected {expected}{new}{ending}"

    def _pair(self, row: int, feature: int, expected: float) -> tuple[str, str]:
        """A feature's value in words, beside an expected one in the mixtures' units."""
        d, width = len(self._numbers), len(self.ensemble.scales)
        if feature >= width:
            codes, levels = self._labels[feature - width]
            likeliest = self.recipe.categories[feature - width].levels[int(expected)]
            return f"'{levels[codes[row]]}'" if codes[row] >= 0 else "missing", f"'{likeliest}'"
        j, (values, centres, units) = feature % d, self.rows.residuals
        measure = self.recipe.measures[j]
        lately, guess = measure.backward(centres[row, j] + units[row, j] * np.array([values[row, feature], expected]))
        # Nobody expects a negative amount, though a straight line may lead there.
        guess = max(guess, 0) if self._amounts[j] else guess
        if feature < d:
            return worded(
                self._numbers[j][row], guess, measure.step, 4 * measure.scale if not measure.logged else np.inf
            )
        said = worded(guess, lately)[1].removeprefix("about ")
        if (
            abs(values[row, feature]) > 2 * CLIP / 3
        ):  # the running mean clips each row, and so understates a large shift
            said += " or more" if lately > guess else " or less"
        return said, worded(lately, guess)[1]

    @cached_property
    def _names(self) -> list[str]:
        measures = [measure.name for measure in self.recipe.measures]
        return measures * (2 if self.setting.series else 1) + [category.name for category in self.recipe.categories]

    @cached_property
    def _numbers(self) -> list[np.ndarray]:
        return [measure_values(measure, self.rows.table) for measure in self.recipe.measures]

    @cached_property
    def _labels(self) -> list[tuple[np.ndarray, tuple[str, ...]]]:
        return [self.rows.table[category.name].as_category() for category in self.recipe.categories]

    @cached_property
    def _peers(self) -> list[str]:
        return self.setting.peers(self.rows.table)

    @cached_property
    def _amounts(self) -> list[bool]:
        lows = {fence.name: fence.low for fence in self.watch.fences}
        pairs = zip(self.recipe.measures, self.ensemble.scales, strict=False)
        return [lows.get(m.name, float(m.backward(scale.low))) > -m.step / 2 for m, scale in pairs]
