"""From a score to a p-value: the share of ordinary rows that score at least as high."""

from dataclasses import dataclass

import numpy as np

from gmm_core.notes import Note

KNOTS = 1000
FEWEST_BEYOND = 2  # ordinary rows past a threshold, for its rate to be more than a guess
SMALLEST_P = 1e-300
STEEPEST = 0.15  # the least rise in score that makes a row e times rarer
MOST_WILD = 0.15  # of the rows. A larger share is a sparse group, not anomalies
LEAST_SCALE = 1.0  # of the tail of minus a log density: that of an exponential distribution
WILD_DISCOVERY_RATE = 0.2


@dataclass(frozen=True, eq=False)
class Calibration:
    """Quantiles of the held-out scores of `rows` ordinary rows, with an exponential tail beyond the last."""

    scores: np.ndarray  # rising
    p_values: np.ndarray  # falling
    tail_scale: float
    rows: int

    def p_value(self, scores: np.ndarray) -> np.ndarray:
        """The p-value of each score. NaN stays NaN."""
        within = np.interp(scores, self.scores, np.log(self.p_values), left=0.0)
        beyond = np.maximum(scores - self.scores[-1], 0) / self.tail_scale
        return np.exp(np.maximum(within - beyond, np.log(SMALLEST_P)))

    def score_of(self, p_values: np.ndarray) -> np.ndarray:
        """The inverse of `p_value`."""
        within = np.interp(-np.log(p_values), -np.log(self.p_values), self.scores)
        return within + self.tail_scale * np.maximum(np.log(self.p_values[-1] / p_values), 0)

    def threshold(self, rate: float) -> float:
        """The score whose p-value is `rate`."""
        return float(self.score_of(np.array(rate)))

    def false_alarm_rate(self, threshold: float) -> float:
        """The share of ordinary rows that `threshold` flags."""
        return float(self.p_value(np.array(threshold)))

    def doubt(self, rate: float) -> Note | None:
        """A warning if there are too few rows to support a false-alarm rate."""
        expected = rate * (self.rows + 1)
        if expected >= FEWEST_BEYOND:
            return None
        basis = "an extrapolation" if expected < 1 else "only rough"
        text = (
            f"{self.rows:,} ordinary rows are too few to support a false-alarm rate of {rate * 100:.2g}%, so the "
            f"threshold is {basis}. They support {FEWEST_BEYOND / (self.rows + 1) * 100:.2g}% or more."
        )
        return Note("few rows", text, warns=True)

    def check(self) -> None:
        """Raise ValueError unless the fields make a falling curve of probabilities."""
        scores, p = self.scores, self.p_values
        if scores.ndim != 1 or scores.shape != p.shape or not len(p) or self.tail_scale <= 0 or self.rows < 1:
            raise ValueError("the calibration table is incomplete")
        if (np.diff(scores) <= 0).any() or (np.diff(p) > 0).any() or p[0] > 1 or p[-1] <= 0:
            raise ValueError("the calibration table is out of order")


def calibrate(scores: np.ndarray, weights: np.ndarray | None, margin: float = 0.0) -> Calibration:
    """Tabulate the held-out scores (n,) of ordinary rows.

    A new ordinary row exceeds the i-th highest of n scores with chance i / (n + 1). The `margin` adds to both.
    """
    if weights is None:
        falling, weights = np.sort(scores)[::-1], np.ones(len(scores))
    else:
        order = np.argsort(-scores)
        falling, weights = scores[order], weights[order]
    n = len(falling)
    shares = (np.cumsum(weights) / weights.sum() * n + margin) / (n + 1 + margin)
    last_of_ties = np.flatnonzero(np.r_[np.diff(falling) < 0, True])
    picks = np.unique(np.geomspace(1, len(last_of_ties), KNOTS).round().astype(int)) - 1
    knots = last_of_ties[picks if len(last_of_ties) > KNOTS else slice(None)][::-1]
    top = min(max(int(np.sqrt(n)), 10), n - 1)
    excess = float(falling[:top].mean() - falling[top]) if top else 0.0
    # Where all rows are about equally likely, as in a table of a few patterns, a hair's difference is no evidence.
    least = np.where(shares[knots] < 0.1, STEEPEST * np.log(0.1 / shares[knots]), -np.inf)
    return Calibration(np.maximum(falling[knots], least), shares[knots], max(excess, LEAST_SCALE), n)


def find_wild(scores: np.ndarray) -> np.ndarray:
    """Which log-density scores (n,) are far too high to be the tail of the rest, and so no guide to ordinary rows.

    Under a model that fits, minus the log density has a tail that is close to exponential, however heavy the data's own
    tails are. That tail is extrapolated from the bulk, and the scores are tested against it at a false-discovery rate.
    """
    falling, n = np.sort(scores)[::-1], len(scores)
    top = falling[: int(MOST_WILD * n)]
    start = falling[len(top)]
    scale = max((start - falling[n // 2]) / np.log(0.5 / MOST_WILD), LEAST_SCALE)
    expected = MOST_WILD * n * np.exp((start - top) / scale)
    wild = top[expected <= WILD_DISCOVERY_RATE * np.arange(1, len(top) + 1)]
    return scores >= wild.min(initial=np.inf)
