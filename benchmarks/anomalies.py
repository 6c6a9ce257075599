"""Fitting and scoring with AnomalyDetector, beside scikit-learn's Isolation Forest: python -m benchmarks.anomalies"""

from functools import partial

import numpy as np
from sklearn.ensemble import IsolationForest
from sklearn.metrics import average_precision_score

from benchmarks.common import groups, heading, line, seconds, timed
from gmm_core import AnomalyDetector

SHAPES = [(10_000, 10), (100_000, 10), (1_000_000, 10), (100_000, 3), (100_000, 60)]


def forest_scores(X):
    return -IsolationForest(random_state=0).fit(X).score_samples(X)


def main():
    AnomalyDetector().fit(groups(1000, 3, 4)[0])  # loads the kernels
    heading(
        "Anomalies: four groups, with one cell moved in 1% of the rows",
        "Rows x columns",
        "Isolation Forest",
        "May contain anomalies",
        "Known good",
        "Average precision: forest, ours",
        "Reasons",
    )
    for n, d in SHAPES:
        X, moved = groups(n, d, 4)[0], np.arange(n) % 100 == 0
        X[moved, np.arange(moved.sum()) % d] += 8
        peer, theirs = timed(partial(forest_scores, X))
        (unlabelled, ours), (good, _) = (timed(partial(AnomalyDetector(known_good=k).fit, X)) for k in (False, True))
        reasons, found = timed(partial(ours.explain, X[ours.flags_]), 1)
        line(
            f"{n:,} x {d}",
            seconds(peer),
            *(f"{seconds(time)} ({peer / time:.1f}x)" for time in (unlabelled, good)),
            ", ".join(f"{average_precision_score(moved, scores):.2f}" for scores in (theirs, ours.anomaly_scores_)),
            f"{seconds(reasons)} for {len(found):,}",
        )


if __name__ == "__main__":
    main()
