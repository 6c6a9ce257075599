"""How well the default segmentation finds known groups, beside k-means, and how often it claims groups in one cloud.

python -m benchmarks.quality [--part set|report] [--tables N] [FOLDER ...]

The method's constants were set on the part `set`, and figures are reported on the other. A folder holds CSV files with
the known label in the last column.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, silhouette_score

from benchmarks import tables
from benchmarks.common import heading, line
from gmm_core import fit_segments

SEEDS = {"set": 0, "report": 100}


def by_silhouette(frame):
    """k-means on scaled columns, with the K from 2 to 9 that has the highest silhouette."""
    X = pd.get_dummies(frame).astype(float)
    X = ((X - X.mean()) / X.std()).fillna(0).to_numpy()
    fits = [KMeans(k, n_init=3, random_state=0).fit_predict(X) for k in range(2, 10)]
    rows = np.random.default_rng(0).permutation(len(X))[:1000]
    return max(fits, key=lambda labels: silhouette_score(X[rows], labels[rows]) if np.ptp(labels[rows]) else -1)


def scores(frame, truth):
    found = fit_segments(frame)
    ours = adjusted_rand_score(truth, found.rows["segment"].fillna(0))
    return ours, adjusted_rand_score(truth, by_silhouette(frame)), found.evidence != "none"


def drawn(kind, count, part):
    return (kind(np.random.default_rng([SEEDS[part], i]))[:2] for i in range(count))


def labelled(folder):
    for path in sorted(folder.glob("*.csv")):
        frame = pd.read_csv(path)
        yield frame.iloc[:, :-1], frame.iloc[:, -1]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--part", choices=SEEDS, default="report")
    parser.add_argument("--tables", type=int, default=120)
    args = parser.parse_args()

    kinds = {
        "Convex groups": drawn(tables.groups, args.tables, args.part),
        "Patches": drawn(tables.patches, args.tables // 3, args.part),
        "Curves": drawn(tables.shapes, args.tables // 3, args.part),
    }
    heading("Known groups", "Tables", "Number", "Mean ARI", "k-means by silhouette", "Called groups")
    for name, sets in (kinds | {folder.name: labelled(folder) for folder in args.folders}).items():
        if found := [scores(*pair) for pair in sets]:
            ours, theirs, claimed = np.mean(found, 0)
            line(name, len(found), f"{ours:.3f}", f"{theirs:.3f}", f"{claimed:.0%}")
    claims = sum(fit_segments(frame).evidence != "none" for frame, _ in drawn(tables.cloud, args.tables, args.part))
    print(f"\nGroups were claimed in {claims} of {args.tables} single clouds.")


if __name__ == "__main__":
    main()
