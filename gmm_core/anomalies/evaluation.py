"""How well scores and a threshold find the anomalies that an outcome column marks."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from gmm_core.anomalies.thresholds import at_least
from gmm_core.errors import InputError

FOLDS = 5
CURVE_POINTS = 300


@dataclass(frozen=True)
class Confusion:
    """The four counts at a threshold. A figure with nothing to divide by is NaN."""

    caught: int
    false_alarms: int
    missed: int
    passed: int

    @property
    def precision(self) -> float:
        return _ratio(self.caught, self.caught + self.false_alarms)

    @property
    def recall(self) -> float:
        return _ratio(self.caught, self.caught + self.missed)

    @property
    def f1(self) -> float:
        return _ratio(2 * self.caught, 2 * self.caught + self.false_alarms + self.missed)

    @property
    def false_alarm_rate(self) -> float:
        return _ratio(self.false_alarms, self.false_alarms + self.passed)

    def cost(self, miss: float, false_alarm: float) -> float:
        """The total cost of the mistakes."""
        return self.missed * miss + self.false_alarms * false_alarm


@dataclass(frozen=True)
class LeastCost:
    """The cheapest threshold, and how that way of choosing did on rows that had no say in it."""

    threshold: float
    held_out: Confusion


@dataclass(frozen=True, eq=False)
class Evaluation:
    """The scores of the true anomalies and of the normal rows, each sorted. Only `at` works if one is empty."""

    anomalies: np.ndarray
    normals: np.ndarray

    @classmethod
    def of(cls, scores: np.ndarray, anomalous: np.ndarray, normal: np.ndarray) -> "Evaluation":
        """Split scores (n,) by two masks."""
        return cls(*(np.sort(scores[rows & ~np.isnan(scores)]) for rows in (anomalous, normal)))

    def at(self, threshold: float) -> Confusion:
        """The counts when rows from `threshold` up are flagged."""
        return Confusion(*map(int, _counts(self.anomalies, self.normals, threshold)))

    @cached_property
    def roc_auc(self) -> float:
        """The chance that an anomaly scores above a normal row, a tie counting half."""
        below = np.searchsorted(self.normals, self.anomalies) + np.searchsorted(self.normals, self.anomalies, "right")
        return float(below.mean() / 2 / len(self.normals))

    @cached_property
    def average_precision(self) -> float:
        """The mean precision at the anomalies' own scores."""
        caught, false_alarms, _, _ = _counts(self.anomalies, self.normals, self.anomalies)
        return float(np.mean(caught / (caught + false_alarms)))

    @cached_property
    def curves(self) -> pd.DataFrame:
        """Points of the precision-recall and ROC curves, from the highest threshold down."""
        steps = [
            np.quantile(s, np.linspace(0, 1, CURVE_POINTS), method="nearest") for s in (self.anomalies, self.normals)
        ]
        thresholds = np.unique(np.concatenate([*steps, self.normals[-CURVE_POINTS:]]))[::-1]
        caught, false_alarms, _, _ = _counts(self.anomalies, self.normals, thresholds)
        return pd.DataFrame(
            {
                "threshold": thresholds,
                "precision": caught / (caught + false_alarms),
                "recall": caught / len(self.anomalies),
                "false_alarm_rate": false_alarms / len(self.normals),
            }
        )

    def least_cost(self, miss: float, false_alarm: float, seed: int = 0) -> LeastCost:
        """The threshold of least total cost, with counts from stratified cross-validation."""
        if not (0 < miss < math.inf and 0 < false_alarm < math.inf):
            raise InputError("The costs of a miss and of a false alarm must both be above zero.")
        rng = np.random.default_rng(seed)
        anomaly_folds, normal_folds = (rng.permutation(len(s)) % FOLDS for s in (self.anomalies, self.normals))
        totals = np.zeros(4, dtype=int)
        for fold in range(FOLDS):
            a, b = anomaly_folds == fold, normal_folds == fold
            threshold = _cheapest(self.anomalies[~a], self.normals[~b], miss, false_alarm)
            totals += _counts(self.anomalies[a], self.normals[b], threshold)
        return LeastCost(_cheapest(self.anomalies, self.normals, miss, false_alarm), Confusion(*map(int, totals)))


def evaluate(scores: np.ndarray, anomalous: np.ndarray, normal: np.ndarray) -> Evaluation | None:
    """`Evaluation.of`, or None unless both kinds of row have a score."""
    found = Evaluation.of(scores, anomalous, normal)
    return found if len(found.anomalies) and len(found.normals) else None


def recall_by(codes: np.ndarray, levels: tuple[str, ...], caught: np.ndarray) -> pd.DataFrame:
    """Recall within each level of a category, from the true anomalies' codes (-1 is missing) and flags."""
    anomalies, found = (np.bincount(c + 1, minlength=len(levels) + 1) for c in (codes, codes[caught]))
    frame = pd.DataFrame({"level": ["(missing)", *levels], "anomalies": anomalies, "caught": found})
    frame = frame[anomalies > 0].sort_values("anomalies", ascending=False, kind="stable", ignore_index=True)
    return frame.assign(recall=frame["caught"] / frame["anomalies"])


def _counts(anomalies: np.ndarray, normals: np.ndarray, thresholds: np.ndarray | float) -> np.ndarray:
    caught, false_alarms = at_least(anomalies, thresholds), at_least(normals, thresholds)
    return np.array([caught, false_alarms, len(anomalies) - caught, len(normals) - false_alarms])


def _cheapest(anomalies: np.ndarray, normals: np.ndarray, miss: float, false_alarm: float) -> float:
    # The least cost is at an anomaly's score or above every row. Of equal costs, the highest flags the fewest.
    above_all = np.r_[anomalies[-1:], normals[-1:], 0].max() + 1
    candidates = np.r_[above_all, anomalies[::-1]]
    _, false_alarms, missed, _ = _counts(anomalies, normals, candidates)
    best = candidates[np.argmin(missed * miss + false_alarms * false_alarm)]
    below = np.searchsorted(normals, best)
    # Any threshold down to the next normal row costs the same here; half way is safest for new rows.
    return float((best + normals[below - 1]) / 2 if below else best)


def _ratio(part: int, whole: int) -> float:
    return part / whole if whole else math.nan
