"""Every feature through the library, the command line and the pages, beside the nearest peer.

python -m benchmarks.features [--rows N ...] [--columns D ...]

A library figure is the feature alone. A command figure is the whole process, which also starts up, reads the file and
fits. A page figure is the server's time from opening the page until its work is done; a download runs the library call.
"""

import argparse
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.ensemble import IsolationForest
from sklearn.mixture import GaussianMixture

from benchmarks.common import groups, heading, line, seconds
from gmm_core import fit_anomalies, fit_segments, read_table
from gmm_core.data.write.export import write_rows
from gmm_core.saved.scoring import score_table
from gmm_core.segments.membership import segment_columns
from gmm_core.segments.stability import REFITS
from tests.conftest import Dashboard

K = 4
WORKBOOK_CELLS = 2e6
PEER_CELLS = 2e7  # past this, scikit-learn's sweep takes a quarter of an hour
SCRIPT = """
import sys
import pandas as pd
from sklearn.mixture import GaussianMixture
X = pd.read_csv(sys.argv[1]).select_dtypes("number")
X = ((X - X.mean()) / X.std()).to_numpy()
best = min((GaussianMixture(k, random_state=0).fit(X) for k in range(1, 10)), key=lambda model: model.bic(X))
print(pd.Series(best.predict(X)).value_counts())
"""


class Clock(dict):
    """Seconds by feature."""

    def __call__(self, feature, work):
        start = time.perf_counter()
        result = work()
        self[feature] = min(self.get(feature, np.inf), time.perf_counter() - start)
        return result


def library(path, clock):
    table = clock("reading", lambda: read_table(path))
    result = clock("segments", lambda: fit_segments(table))
    clock("stability", result.stability)
    clock("comparison", result.compare)
    clock("profiles", lambda: result.profiles)
    clock("report", lambda: result.report(path.with_name("report.html")))
    added = segment_columns(result.model, result.model.assign(table))
    clock("export", lambda: write_rows(path.with_name("out.csv"), table, added))
    if table.n_rows * len(table.columns) <= WORKBOOK_CELLS:
        clock("workbook", lambda: write_rows(path.with_name("out.xlsx"), table, added))
    clock("scoring", lambda: score_table(result, table))
    found = clock("anomalies", lambda: fit_anomalies(table))
    clock("reasons", lambda: found.rows)


def python(*arguments):
    subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)


def commands(path, clock):
    out, model, segment = path.with_name("out.csv"), path.with_name("model.json"), ("segment", path)
    runs = {
        "reading": ("inspect", path),
        "segments": ("segment", path),
        "stability": (*segment, "--stability"),
        "comparison": (*segment, "--compare"),
        "report": (*segment, "--report", path.with_name("report.html")),
        "export": (*segment, "--out", out, "--model", model),
        "workbook": (*segment, "--out", out.with_suffix(".xlsx")),
        "scoring": ("score", model, path),
        "anomalies": ("anomalies", path),
        "reasons": ("anomalies", path, "--out", out),
    }
    if path.stat().st_size > 8 * WORKBOOK_CELLS:
        del runs["workbook"]
    for feature, arguments in runs.items():
        clock(feature, lambda arguments=arguments: python("-m", "gmm_core", *arguments))


def pages(path, clock):
    visitor, content = Dashboard(), path.read_bytes()
    clock("reading", lambda: visitor.upload(content))
    opened = {"segments": "choose_k", "profiles": "segments", "comparison": "compare", "anomalies": "anomalies"}
    for feature, page in opened.items():
        clock(feature, lambda page=page: visitor.open(page))
    visitor.open("score").app.file_uploader[-1].set_value(("new.csv", content, "text/csv"))
    clock("scoring", visitor.run)
    visitor.state["visit"].forget()


def peers(path, clock):
    frame = clock("reading", lambda: pd.read_csv(path))
    numbers = frame.select_dtypes("number")
    X = ((numbers - numbers.mean()) / numbers.std()).to_numpy()
    if X.size <= PEER_CELLS:
        clock("script", lambda: python("-c", SCRIPT, path))
    if len(X) <= 100_000:
        clock("segments", lambda: min(GaussianMixture(k, random_state=0).fit(X).bic(X) for k in range(1, 10)))
        draws = np.random.default_rng(0).integers(len(X), size=(REFITS, min(len(X), 2048)))
        models = [(GaussianMixture(k, random_state=0), rows) for rows in draws for k in range(1, 7)]
        clock("stability", lambda: [model.fit(X[rows]) for model, rows in models])
    clock("comparison", lambda: KMeans(K, n_init=10, random_state=0).fit(X))
    model = GaussianMixture(K, random_state=0).fit(X[:20_000])
    shares = clock("scoring", lambda: model.predict_proba(X))
    clock("profiles", lambda: numbers.groupby(shares.argmax(1)).describe())
    clock("export", lambda: frame.join(pd.DataFrame(shares.round(6))).to_csv(path.with_name("out.csv"), index=False))
    clock("anomalies", lambda: IsolationForest(random_state=0).fit(X).score_samples(X))


def measure(n, d, folder):
    rng, path = np.random.default_rng(n + d), Path(folder, "table.csv")
    frame = pd.DataFrame((50 + 8 * groups(n, d, K, seed=n + d, apart=5)[0]).round(2)).add_prefix("x")
    frame.assign(id=[f"C{i:07d}" for i in range(n)], region=rng.choice(["North", "South"], n)).to_csv(path, index=False)
    clocks = {way: Clock() for way in (library, commands, pages, peers)}
    for _ in range(2 if n <= 1000 else 1):
        for way, clock in clocks.items():
            way(path, clock)
    return list(clocks.values())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, nargs="+", default=[300, 30_000, 1_000_000])
    parser.add_argument("--columns", type=int, nargs="+", default=[3, 15, 60])
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch:
        measure(2000, 3, scratch)  # loads the kernels and the libraries
        for n in arguments.rows:
            results = [measure(n, d, scratch) for d in arguments.columns]
            widths = " / ".join(map(str, arguments.columns))
            heading(f"{n:,} rows, at {widths} columns", "Feature", "Library", "Command", "Page", "Peer")
            for feature in [*results[0][0], "script"]:
                cells = ([clocks[way].get(feature) for clocks in results] for way in range(4))
                line(feature, *(" / ".join(seconds(s) if s else "–" for s in cell) * any(cell) for cell in cells))
