"""The engine beside its peers: python -m benchmarks.engine [PART ...] [--sets FOLDER]

FOLDER holds CSV files whose last column is a label (0 for noise), for `fits`. Without it the sets are generated.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import tracemalloc
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.mixture import GaussianMixture as Peer
from stepmix import StepMix

from benchmarks.common import groups, heading, line, seconds, timed
from gmm_core import BernoulliMixture, GaussianMixture, sweep
from gmm_core.engine.chunks import Data
from gmm_core.engine.search.searcher import Searcher

MCLUST = """library(mclust); X <- read.csv(commandArgs(TRUE), header=FALSE); set.seed(0)
t <- system.time(m <- Mclust(X, verbose=FALSE))[3]; cat(sprintf("%f %f", t, -m$bic))"""


def twenty_steps(kind, X, k, **options):
    unit = np.tile(np.eye(X.shape[1]), (k, 1, 1))
    options["precisions_init" if kind is Peer else "covariances_init"] = unit
    start = {"weights_init": np.full(k, 1 / k), "means_init": np.nan_to_num(X[:k])}
    return kind(k, max_iter=20, tol=0, reg_covar=1e-6, **start, **options).fit(X)


def steps(_):
    heading("Twenty EM steps from the same start", "Rows × columns, K", "Ours", "scikit-learn", "Times faster")
    for n, d, k in (500_000, 2, 4), (200_000, 8, 8), (100_000, 20, 10), (50_000, 50, 10):
        X = groups(n, d, k)[0]
        (ours, model), (theirs, peer) = (timed(partial(twenty_steps, kind, X, k)) for kind in (GaussianMixture, Peer))
        np.testing.assert_allclose(model.means_, peer.means_, atol=1e-7)
        line(f"{n:,} × {d}, {k}", seconds(ours), seconds(theirs), f"{theirs / ours:.0f}")


def gaps(_):
    heading("Twenty steps with 10% of cells missing", "Rows × columns, K", "Complete", "With gaps", "Times the cost")
    for n in 10_000, 200_000:
        X = groups(n, 10, 5)[0]
        holed = np.where(np.random.default_rng(0).random(X.shape) < 0.1, np.nan, X)
        complete, gappy = (timed(partial(twenty_steps, GaussianMixture, Z, 5), 5)[0] for Z in (X, holed))
        line(f"{n:,} × 10, 5", seconds(complete), seconds(gappy), f"{gappy / complete:.1f}")


def memory(_):
    heading("Working memory of a default fit", "Rows × columns, K", "Data", "Peak beside it")
    for n, d in (4_000_000, 2), (1_000_000, 10), (200_000, 50):
        X = groups(n, d, 4)[0]
        tracemalloc.start()
        GaussianMixture(4).fit(X)
        line(f"{n:,} × {d}, 4", f"{X.nbytes / 1e6:.0f} MB", f"{tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB")
        tracemalloc.stop()


def categories(_):
    heading("Categories alone", "Rows × columns, K", "Levels", "Ours", "StepMix", "Times faster", "Log-likelihood gain")
    for n, columns, levels, k in (2000, 6, 2, 2), (50_000, 20, 2, 4), (20_000, 10, 4, 4):
        rng = np.random.default_rng(11)
        borders = rng.dirichlet(np.full(levels, 1.5), (k, columns)).cumsum(2)[rng.integers(k, size=n)]
        codes = (rng.random((n, columns, 1)) > borders[..., :-1]).sum(2)
        if levels == 2:
            ours, likelihood = timed(lambda c=codes, k=k: BernoulliMixture(k).fit(c).log_likelihood_trace_[-1])
        else:
            data = partial(Data, np.empty((n, 0)), codes, (levels,) * columns)
            ours, likelihood = timed(lambda data=data, k=k: Searcher(data()).best_fit(k, "VVV").log_likelihood)
        measurement = "binary" if levels == 2 else "categorical"
        peer = StepMix(k, measurement=measurement, abs_tol=1e-8, random_state=0, progress_bar=0)
        theirs = timed(partial(peer.fit, codes))[0]
        figures = (seconds(ours), seconds(theirs), f"{theirs / ours:.0f}", f"{likelihood - n * peer.score(codes):+.2f}")
        line(f"{n:,} × {columns}, {k}", levels, *figures)


def fits(args):
    heading("One fit, beside ten thorough scikit-learn starts", "Sets", "Times faster (geometric mean)", "Worse fits")
    sets = [groups(n, d, k, seed=n + d) for n in (300, 3000) for d in (2, 5, 12) for k in (3, 7)]
    sets = [(X, group + 1) for X, group in sets]
    if args.sets:
        tables = (np.loadtxt(path, delimiter=",", skiprows=1) for path in sorted(args.sets.glob("*.csv")))
        sets = [(table[:, :-1], table[:, -1]) for table in tables]
    ratios, worse = [], 0
    for raw, labels in sets:
        X, k = (raw - raw.mean(0)) / raw.std(0), len(set(labels) - {0})
        ours, model = timed(partial(GaussianMixture(k).fit, X))
        theirs, peer = timed(partial(Peer(k, n_init=10, tol=1e-5, max_iter=1000, random_state=0).fit, X), 2)
        collapsed = np.linalg.eigvalsh(peer.covariances_).min() < 2e-6
        worse += not collapsed and model.score(X) < peer.score(X) - 1e-3
        ratios.append(theirs / ours)
    line(len(sets), f"{np.exp(np.mean(np.log(ratios))):.0f}", worse)


def sweeps(_):
    heading("K = 1..9", "Rows × columns", "Structures", "Ours", "Peer", "Times faster", "Our BIC less the peer's")

    def report(X, structures, name, theirs, bic):
        ours, best = timed(lambda: sweep(X, covariance_types=structures).best)
        figures = (seconds(ours), f"{name} {seconds(theirs)}", f"{theirs / ours:.0f}", f"{best.bic(X) - bic:+.1f}")
        line(f"{len(X):,} × {X.shape[1]}", "full" if structures else "all 14", *figures)

    for shape in (500, 4, 3), (10_000, 8, 5), (400_000, 8, 5):
        X = groups(*shape)[0]
        peer = timed(lambda X=X: min(Peer(k, random_state=0).fit(X).bic(X) for k in range(1, 10)), 2)
        report(X, ["full"], "scikit-learn", *peer)
    for shape in [(500, 4, 3), (10_000, 8, 5)] if shutil.which("Rscript") else []:
        with tempfile.TemporaryDirectory() as folder:
            X, path = groups(*shape)[0], Path(folder, "rows.csv")
            np.savetxt(path, X, delimiter=",")
            said = subprocess.run(["Rscript", "-e", MCLUST, path], capture_output=True, text=True, check=True)
        report(X, None, "mclust", *map(float, said.stdout.split()))


def compiling(_):
    heading("A process that makes one tiny fit", "Compiling the kernels", "Loading them from disk")
    command = [sys.executable, "-c", "from gmm_core.engine.warm import warm_up; warm_up()"]
    with tempfile.TemporaryDirectory() as folder:
        run = partial(subprocess.run, command, env=os.environ | {"NUMBA_CACHE_DIR": folder}, check=True)
        line(seconds(timed(run, 1)[0]), seconds(timed(run)[0]))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (steps, gaps, memory, categories, fits, sweeps, compiling)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--sets", type=Path)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    for name in arguments.parts or parts:
        parts[name](arguments)
