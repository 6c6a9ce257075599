"""The scikit-learn-style anomaly detector. It takes the numbers as given; NaN is a missing cell."""

import warnings
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np

from gmm_core.anomalies.score.cells import Cells
from gmm_core.anomalies.score.fitting import fit_detector
from gmm_core.anomalies.score.reasons import explain, sentences, worded
from gmm_core.anomalies.thresholds import Rule
from gmm_core.estimators.base import Estimator
from gmm_core.estimators.inputs import as_seed


@dataclass(eq=False)
class AnomalyDetector(Estimator):
    """Flags rows of low likelihood under mixtures that did not see them.

    With `known_good`, the fitted rows are taken to hold no anomalies. After `fit`, `anomaly_scores_`, `p_values_` and
    `flags_` are for the fitted rows, and the methods are for other rows.
    """

    _: KW_ONLY
    false_alarm_rate: float = 0.01
    known_good: bool = False
    random_state: Any = 0

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        rate = Rule("false_alarm_rate", self.false_alarm_rate).value
        values, weights = self._take(X, sample_weight, 1)
        fitted = fit_detector(Cells.new(values), (), weights, bool(self.known_good), as_seed(self.random_state))
        self.ensemble_, self.calibration_ = fitted.ensemble, fitted.calibration
        self.threshold_ = fitted.calibration.threshold(rate)
        self.anomaly_scores_, self.p_values_ = fitted.scores, fitted.calibration.p_value(fitted.scores)
        self.flags_ = fitted.scores >= self.threshold_
        if doubt := fitted.calibration.doubt(rate):
            warnings.warn(doubt.text, stacklevel=2)
        return self

    def anomaly_score(self, X: Any) -> np.ndarray:
        """Higher is stranger: about 0 for a typical row, and NaN for one with no cell."""
        cells = Cells.new(self._rows(X))
        return self.ensemble_.score(cells).overall

    def p_value(self, X: Any) -> np.ndarray:
        """The share of ordinary rows that are at least as strange."""
        scores = self.anomaly_score(X)
        return self.calibration_.p_value(scores)

    def flag(self, X: Any) -> np.ndarray:
        """Whether each row's p-value is within the false-alarm rate."""
        return self.anomaly_score(X) >= self.threshold_

    def predict(self, X: Any) -> np.ndarray:
        """1 for an ordinary row and -1 for a flagged one, as scikit-learn's detectors give."""
        return np.where(self.flag(X), -1, 1)

    def score_samples(self, X: Any) -> np.ndarray:
        """Minus the anomaly score: scikit-learn takes lower for stranger."""
        return -self.anomaly_score(X)

    def decision_function(self, X: Any) -> np.ndarray:
        """Negative for a flagged row."""
        return self.score_samples(X) - self.offset_

    @property
    def offset_(self) -> float:
        return -float(np.nextafter(self.threshold_, -np.inf))  # a row at the threshold is flagged

    def explain(self, X: Any) -> list[str]:
        """For each row, the columns most at fault, with their values and those expected given the other columns."""
        values = self._rows(X)
        usable = np.flatnonzero(~np.isnan(values).all(1))
        found = explain(self.ensemble_, self.calibration_, Cells.new(values[usable]))
        known = self.feature_names_in_
        names = [f"x{j}" for j in range(values.shape[1])] if known is None else [str(name) for name in known]
        reasons = np.full(len(values), "", object)
        reasons[usable] = sentences(found, names, lambda i, j: worded(values[usable[i], j], found.expected[i, j]))
        return reasons.tolist()
