"""A log's roll-up beside the same in pandas, each a whole process: python -m benchmarks.logs [LINES]

Both read one CSV and work out recency, frequency, money, the usual order and tenure. gmm also guesses the columns.
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from benchmarks.common import heading, line, seconds

OURS = """
import sys
from gmm_core import read_table
read_table(sys.argv[1], per="Customer").frame().set_index("Customer").to_pickle(sys.argv[2])
"""
PEER = """
import sys
import pandas as pd
log = pd.read_csv(sys.argv[1], usecols=["Order", "Date", "Customer", "Quantity", "Price"], parse_dates=["Date"])
log["amount"], log["Date"] = log["Quantity"] * log["Price"], log["Date"].dt.normalize()
orders = log[log["amount"] > 0].groupby(["Customer", "Order"]).agg(value=("amount", "sum"), day=("Date", "max"))
each = orders.groupby("Customer")
pd.DataFrame({
    "monetary": log.groupby("Customer")["amount"].sum(),
    "recency_days": (log["Date"].max() - each["day"].max()).dt.days,
    "tenure_days": (log["Date"].max() - each["day"].min()).dt.days,
    "frequency": each.size(),
    "usual_order": each["value"].median(),
}).to_pickle(sys.argv[2])
"""
SHAPES = {"8 lines an order, numbers": (8, False), "8 lines an order, codes": (8, True), "1 line an order": (1, True)}


def write_log(path: Path, n: int, lines_an_order: int, coded: bool) -> None:
    rng = np.random.default_rng(0)
    order = np.cumsum(rng.random(n) < 1 / lines_an_order)
    customer = pa.array(100_000 + (n // 40 * rng.random(order[-1] + 1) ** 2).astype(int)[order])
    moment = np.datetime64("2025-01-01", "s") + np.sort(rng.integers(365 * 86_400, size=order[-1] + 1))[order]
    columns = {
        "Order": 10_000_000 + order,
        "Date": moment,
        "Customer": pc.binary_join_element_wise("C", customer.cast(pa.string()), "") if coded else customer,
        "Product": rng.integers(10_000, 15_000, n),
        "Quantity": rng.geometric(0.5, n) * np.where(rng.random(n) < 0.02, -1, 1),
        "Price": (0.5 + rng.lognormal(1.5, 0.8, n)).round(2),
    }
    pyarrow.csv.write_csv(pa.table(columns), path, pyarrow.csv.WriteOptions(quoting_style="none"))


def run(script: str, log: Path, out: Path) -> tuple[float, float]:
    """Wall and processor seconds."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run([sys.executable, "-c", script, log, out], check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter() - start, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main(n: int = 10_000_000) -> None:
    heading(f"{n:,} lines", "Log", "gmm", "pandas", "Times faster", "Processor time: gmm", "pandas")
    with tempfile.TemporaryDirectory() as name:
        log, ours, theirs = (Path(name) / file for file in ("log.csv", "ours", "theirs"))
        for shape, form in SHAPES.items():
            write_log(log, n, *form)
            (wall, busy), (peer_wall, peer_busy) = run(OURS, log, ours), run(PEER, log, theirs)
            wanted = pd.read_pickle(theirs).rename(index=str).fillna({"frequency": 0})
            np.testing.assert_allclose(pd.read_pickle(ours).loc[wanted.index, wanted.columns], wanted, atol=1e-5)
            line(shape, seconds(wall), seconds(peer_wall), f"{peer_wall / wall:.1f}", seconds(busy), seconds(peer_busy))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
