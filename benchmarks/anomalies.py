"""Fitting and scoring with AnomalyDetector, beside scikit-learn's Isolation Forest.

python benchmarks/anomalies.py [--rows 10000 100000 1000000] [--columns 10]
"""

import argparse
import time
from functools import partial

import numpy as np
from sklearn.ensemble import IsolationForest

from gmm_core import AnomalyDetector


def generated(n, d):
    """Four correlated groups, and 1% of scattered rows."""
    rng = np.random.default_rng(0)
    group, X = rng.integers(4, size=n), rng.normal(size=(n, d))
    for k in range(4):
        X[group == k] = X[group == k] @ rng.normal(size=(d, d)) / np.sqrt(d) + rng.normal(0, 2, d)
    X[: n // 100] = rng.normal(0, 5, (n // 100, d))
    return X


def best_time(work, repeats=3):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def forest(X):
    return IsolationForest(random_state=0).fit(X).score_samples(X)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[10_000, 100_000, 1_000_000])
    parser.add_argument("--columns", type=int, default=10)
    args = parser.parse_args()
    AnomalyDetector().fit(generated(1000, args.columns))  # loads the kernels
    print("| Rows | Isolation Forest | May hold anomalies | Known good | Reasons for the flagged rows |")
    print("|---|---|---|---|---|")
    for n in args.rows:
        X, detector = generated(n, args.columns), AnomalyDetector()
        peer = best_time(partial(forest, X))
        ours = [best_time(partial(each.fit, X)) for each in (detector, AnomalyDetector(known_good=True))]
        reasons = best_time(partial(detector.explain, X[detector.flags_]))
        cells = " | ".join(f"{seconds:.3f} s ({peer / seconds:.1f} times faster)" for seconds in ours)
        print(f"| {n:,} x {args.columns} | {peer:.3f} s | {cells} | {reasons:.3f} s for {detector.flags_.sum():,} |")


if __name__ == "__main__":
    main()
