"""The whole default job beside a default scikit-learn grid: python -m benchmarks.job

The grid is K = 1..9 with four covariance types, on scaled columns whose missing cells are filled with their means.
"""

import warnings
from functools import partial

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

from benchmarks.common import groups, heading, line, seconds, timed
from gmm_core import fit_segments

TABLES = [(300, 15, 0), (30_000, 15, 0), (30_000, 60, 0), (2000, 100, 0), (10_000, 20, 0.1), (2000, 100, 0.1)]


def grid(frame):
    X = ((frame - frame.mean()) / frame.std()).fillna(0).to_numpy()
    kinds = ("full", "tied", "diag", "spherical")
    fits = (GaussianMixture(k, covariance_type=kind, random_state=0).fit(X) for k in range(1, 10) for kind in kinds)
    return min(fits, key=lambda fit: fit.bic(X)).predict(X)


def main():
    warnings.simplefilter("ignore")
    fit_segments(pd.DataFrame(groups(200, 5, 2)[0]))  # loads the kernels
    heading("Four groups", "Rows × columns", "Missing", "Ours", "scikit-learn", "Times faster", "ARI: ours, theirs")
    for n, d, missing in TABLES:
        values, truth = groups(n, d, 4, apart=4)
        frame = pd.DataFrame(values).mask(np.random.default_rng(0).random(values.shape) < missing).add_prefix("x")
        (ours, found), (theirs, labels) = timed(partial(fit_segments, frame)), timed(partial(grid, frame), 1)
        scores = (adjusted_rand_score(truth, each) for each in (found.rows["segment"], labels))
        figures = seconds(ours), seconds(theirs), f"{theirs / ours:.1f}", ", ".join(f"{each:.2f}" for each in scores)
        line(f"{n:,} × {d}", f"{missing:.0%}", *figures)


if __name__ == "__main__":
    main()
