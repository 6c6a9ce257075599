"""Every feature through the library, the command line and the pages, beside the nearest peer, in one table.

python -m benchmarks.features [--rows N ...] [--columns D] [--cpu]

A library figure is the feature alone. A command figure is the whole process, which also starts up, reads the file and
fits. A page figure is the server's time from a click until its work is done.
"""

import argparse
import resource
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
from gmm_core.data.anomaly_examples import ledger, web_traffic
from gmm_core.data.examples import purchases
from gmm_core.data.write.export import write_rows
from gmm_core.project import Project
from gmm_core.project.files import Upload
from gmm_core.project.storage import load_project, project_bytes
from gmm_core.saved.scoring import score_table
from gmm_core.segments.membership import segment_columns
from gmm_core.segments.stability import REFITS
from tests.conftest import Dashboard

K = 4
SMALL = 10_000  # rows, up to which the best of three runs counts
PEER_ROWS = 100_000  # past this, a peer's search or workbook takes minutes


class Clock(dict):
    """Seconds by feature."""

    def __init__(self, now):
        self.now = now

    def __call__(self, feature, work):
        start = self.now()
        result = work()
        self[feature] = min(self.get(feature, np.inf), self.now() - start)
        return result


def processor_time():
    """Of this process and those that it has run."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def write_inputs(folder, n, d):
    """A table with four groups, a purchase log, a ledger and a series, each of about n rows."""
    rng = np.random.default_rng(n + d)
    table = pd.DataFrame((50 + 8 * groups(n, d, K, seed=n + d, apart=5)[0]).round(2)).add_prefix("x")
    table = table.assign(id=[f"C{i:07d}" for i in range(n)], region=rng.choice(["North", "South"], n))
    series = web_traffic(weeks=n // 168 + 1)
    frames = {"table": table, "log": purchases(n=n // 10), "ledger": ledger(n=n), "series": series}
    for name, frame in frames.items():
        frame.head(n).to_csv(folder / f"{name}.csv", index=False)


def library(folder, clock):
    table = clock("reading", lambda: read_table(folder / "table.csv"))
    result = clock("segments", lambda: fit_segments(table))
    clock("stability", result.stability)
    clock("profiles", lambda: result.profiles)
    clock("comparison", result.compare)
    clock("report", lambda: result.report(folder / "report.html"))
    added = segment_columns(result.model, result.model.assign(table))
    clock("export", lambda: write_rows(folder / "out.csv", table, added))
    clock("workbook", lambda: write_rows(folder / "out.xlsx", table, added))
    clock("scoring", lambda: score_table(result, table))
    found = clock("anomalies", lambda: fit_anomalies(table))
    clock("reasons", lambda: found.rows)
    invoices, hours, log = (read_table(folder / f"{name}.csv") for name in ("ledger", "series", "log"))
    clock("context", lambda: fit_anomalies(invoices))
    clock("series", lambda: fit_anomalies(hours))
    clock("roll-up", lambda: read_table(log, per="Customer"))
    project = Project(Upload.of((folder / "table.csv").read_bytes(), "table.csv"))
    content = clock("save a project", lambda: project_bytes(project))
    clock("open a project", lambda: load_project(content))


def commands(folder, clock):
    runs = {
        "reading": "inspect table.csv",
        "segments": "segment table.csv",
        "stability": "segment table.csv --stability",
        "comparison": "segment table.csv --compare",
        "report": "segment table.csv --report report.html",
        "export": "segment table.csv --out out.csv --model model.json",
        "workbook": "segment table.csv --out out.xlsx",
        "scoring": "score model.json table.csv",
        "anomalies": "anomalies table.csv",
        "reasons": "anomalies table.csv --out out.csv",
        "context": "anomalies ledger.csv",
        "series": "anomalies series.csv",
        "roll-up": "segment log.csv --per Customer",
    }
    for feature, words in runs.items():
        command = [
            sys.executable,
            "-m",
            "gmm_core",
            *(folder / word if "." in word else word for word in words.split()),
        ]
        clock(feature, lambda command=command: subprocess.run(command, check=True, capture_output=True))


def pages(folder, clock):
    visitor, content = Dashboard(), (folder / "table.csv").read_bytes()
    clock("reading", lambda: visitor.upload(content))
    clock("segments", lambda: visitor.open("choose_k"))
    clock("profiles", lambda: visitor.open("segments"))
    for feature, label in {"report": "Download the report", "export": "Download the rows", "workbook": "As a"}.items():
        clock(feature, lambda label=label: visitor.download(label))
    clock("comparison", lambda: visitor.open("compare"))
    clock("anomalies", lambda: visitor.open("anomalies"))
    clock("reasons", lambda: visitor.download("Download the rows"))
    visitor.open("score").app.file_uploader[-1].set_value(("new.csv", content, "text/csv"))
    clock("scoring", visitor.run)
    visitor.open("data")
    saved = clock("save a project", lambda: visitor.download("Save project"))
    for feature, name in {"context": "ledger.csv", "series": "series.csv"}.items():
        visitor.upload((folder / name).read_bytes(), name)
        clock(feature, lambda: visitor.open("anomalies"))
    log = (folder / "log.csv").read_bytes()
    clock("roll-up", lambda: visitor.upload(log, "log.csv").click("Use one row for each"))
    clock("open a project", lambda: visitor.upload(saved, "table.gmmproject"))
    visitor.state["visit"].forget()


def peers(folder, clock):
    frame = clock("reading", lambda: pd.read_csv(folder / "table.csv"))
    numbers = frame.select_dtypes("number")
    X = ((numbers - numbers.mean()) / numbers.std()).to_numpy()
    draws = np.random.default_rng(0).integers(len(X), size=(REFITS, min(len(X), 2048)))
    clock("stability", lambda: [GaussianMixture(k, random_state=0).fit(X[rows]) for rows in draws for k in range(1, 7)])
    clock("comparison", lambda: KMeans(K, n_init=10, random_state=0).fit(X))
    model = GaussianMixture(K, random_state=0).fit(X[:20_000])
    shares = clock("scoring", lambda: model.predict_proba(X))
    clock("profiles", lambda: numbers.groupby(shares.argmax(1)).describe())
    scored = frame.join(pd.DataFrame(shares.round(6)))
    clock("export", lambda: scored.to_csv(folder / "out.csv", index=False))
    clock("anomalies", lambda: IsolationForest(random_state=0).fit(X).score_samples(X))
    if len(X) <= PEER_ROWS:
        clock("segments", lambda: min(GaussianMixture(k, random_state=0).fit(X).bic(X) for k in range(1, 10)))
        clock("workbook", lambda: scored.to_excel(folder / "out.xlsx", index=False))
    invoices, log = pd.read_csv(folder / "ledger.csv"), pd.read_csv(folder / "log.csv", parse_dates=["Date"])
    hours = pd.read_csv(folder / "series.csv", index_col="Time", parse_dates=True)
    clock("context", lambda: forest_within(np.log(invoices[["Net", "Gross"]]), invoices["Vendor"]))
    clock("series", lambda: forest_within(hours, 24 * hours.index.day_of_week + hours.index.hour))
    clock("roll-up", lambda: customers_of(log))


def forest_within(amounts, keys):
    """Isolation Forest on each amount less the median of its kind."""
    rest = (amounts - amounts.groupby(keys).transform("median")).to_numpy()
    return IsolationForest(random_state=0).fit(rest).score_samples(rest)


def customers_of(log):
    lines = log.assign(amount=log["Quantity"] * log["Price"])
    orders = lines.groupby(["Customer", "Order"]).agg({"amount": "sum", "Date": "max"})
    return orders.groupby("Customer").agg({"amount": ["size", "sum", "median"], "Date": ["min", "max"]})


def measure(folder, n, d, now):
    write_inputs(folder, n, d)
    clocks = {way: Clock(now) for way in (library, commands, pages, peers)}
    for way, clock in clocks.items():
        for _ in range(3 if n <= SMALL and way != commands else 1):
            way(folder, clock)
    return list(clocks.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, nargs="+", default=[300, 1_000_000])
    parser.add_argument("--columns", type=int, default=8, help="measures, beside an identifier and a category")
    parser.add_argument("--cpu", action="store_true", help="count processor time, as on a busy machine")
    arguments = parser.parse_args()
    now = processor_time if arguments.cpu else time.perf_counter
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch:
        results = [measure(Path(scratch), n, arguments.columns, now) for n in arguments.rows]
    sizes = " / ".join(f"{n:,}" for n in arguments.rows)
    heading(f"{sizes} rows of {arguments.columns} measures", "Feature", "Library", "Command", "Page", "Peer")
    for feature in results[0][0]:
        cells = ([clocks[way].get(feature) for clocks in results] for way in range(4))
        line(feature, *(" / ".join(seconds(s) if s else "–" for s in cell) if any(cell) else "" for cell in cells))


if __name__ == "__main__":
    main()
