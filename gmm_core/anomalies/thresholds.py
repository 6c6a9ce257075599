"""The ways to say where the threshold sits, each turned into a score."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gmm_core.anomalies.score.calibration import Calibration
from gmm_core.data.wording import counted
from gmm_core.errors import InputError

KINDS = {
    "false_alarm_rate": "false-alarm rate",
    "top": "number of rows to review",
    "share": "share of rows to review",
    "false_discovery_rate": "false-discovery rate",
    "score": "score threshold",
}
RULES = {"threshold" if kind == "score" else kind: kind for kind in KINDS}  # by their keywords


@dataclass(frozen=True)
class Rule:
    """One of `KINDS`, and its value."""

    kind: str = "false_alarm_rate"
    value: float = 0.01

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise InputError(f"'{self.kind}' is not a threshold rule. Choose from {', '.join(KINDS)}.")
        if not math.isfinite(self.value):
            raise InputError(f"The {KINDS[self.kind]} must be a finite number.")
        if self.kind == "top" and (self.value < 1 or self.value % 1):
            raise InputError(f"The {KINDS[self.kind]} must be a whole number from 1, not {self.value:g}.")
        if self.kind not in ("top", "score") and not 0 < self.value < 1:
            raise InputError(f"The {KINDS[self.kind]} must be between 0 and 1 (0.01 is 1%), not {self.value:g}.")

    def __str__(self) -> str:
        if self.kind == "top":
            return f"a review budget of {counted(int(self.value), 'row')}"
        if self.kind == "share":
            return f"a review budget of {self.value * 100:.3g}% of the rows"
        if self.kind == "score":
            return f"a score of {self.value:.4g} or more"
        return f"a {KINDS[self.kind]} of {self.value * 100:.3g}%"

    def budget(self, rows: int) -> int | None:
        """How many of so many rows the rule asks for, if it is a review budget."""
        return {"top": min(int(self.value), rows), "share": max(round(self.value * rows), 1)}.get(self.kind)

    def for_sample(self, sample_rows: int, all_rows: int) -> "Rule":
        """The rule that does on a sample what this one would do on all the rows."""
        if self.kind != "top" or sample_rows >= all_rows or self.value >= all_rows:
            return self
        return Rule("share", self.value / all_rows)


@dataclass(frozen=True, eq=False)
class Ranking:
    """Scores (n,), NaN where a row has nothing to go on, sorted once so that moving the threshold is a look-up."""

    scores: np.ndarray
    calibration: Calibration

    @cached_property
    def order(self) -> np.ndarray:
        """The scored rows, strangest first."""
        return np.argsort(-self.scores, kind="stable")[: np.count_nonzero(~np.isnan(self.scores))]

    @cached_property
    def rising(self) -> np.ndarray:
        """The scores, lowest first."""
        return self.scores[self.order[::-1]]

    @cached_property
    def _q_values(self) -> np.ndarray:
        """The lowest false-discovery rate that flags each row, strangest first (Benjamini and Hochberg 1995)."""
        n = len(self.rising)
        return np.minimum.accumulate(self.calibration.p_value(self.rising) * n / np.arange(n, 0, -1))[::-1].copy()

    def threshold(self, rule: Rule) -> float:
        """The score from which rows are flagged. Rows that tie are flagged together."""
        n = len(self.rising)
        if rule.kind == "score":
            return rule.value
        if rule.kind == "false_alarm_rate":
            return self.calibration.threshold(rule.value)
        if rule.kind == "false_discovery_rate":
            count = self.discoveries(rule.value)
            level = self.calibration.threshold(rule.value * max(count, 1) / max(n, 1))
            return min(level, float(self.rising[-count])) if count else level
        return float(self.rising[-(rule.budget(n) or 1)]) if n else self.calibration.threshold(Rule().value)

    def count(self, threshold: float) -> int:
        """How many rows score at least `threshold`."""
        return int(at_least(self.rising, threshold))

    def discoveries(self, rate: float) -> int:
        """How many of the strangest rows can be flagged at a false-discovery rate."""
        return int(np.searchsorted(self._q_values, rate, side="right"))


def at_least(rising: np.ndarray, thresholds: np.ndarray | float) -> np.ndarray:
    """How many of the sorted scores reach each threshold."""
    return np.asarray(len(rising) - np.searchsorted(rising, thresholds))
