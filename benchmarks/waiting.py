"""How long Choose K keeps a visitor waiting, in Chromium: python -m benchmarks.waiting

Each table has four groups and a new tab. Times run from the click in the menu, once the file has been read.
"""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import groups, heading, line, seconds
from tests.browser.driver import Visitor, chromium, serve

TABLES = ((300, 8, 0), (2000, 100, 0.1), (100_000, 8, 0), (100_000, 100, 0), (100_000, 100, 0.1))
MARK = "[data-testid=stVegaLiteChart] :is(canvas, g.mark-symbol.role-mark > path)"


def measure(visitor, path):
    visitor.open("data").upload(path)
    start, times = time.perf_counter(), []
    visitor.go("Choose K", wait=False)
    for sign in (MARK, "text=Next: see who", "text=The whole search was run"):
        visitor.page.wait_for_selector(sign, state="attached")
        times.append(time.perf_counter() - start)
    visitor.close()
    return times


def main():
    with tempfile.TemporaryDirectory() as folder, serve() as (address, _), chromium() as browser:
        first, path = Visitor(browser, address), Path(folder) / "table.csv"
        first.example("customers").go("Choose K").close()  # loads the kernels and the libraries
        heading("Choose K", "Rows × columns", "Missing", "A sentence and a chart", "The segments", "Their stability")
        for n, d, share in TABLES:
            frame = pd.DataFrame(groups(n, d, 4, apart=5)[0].round(3)).add_prefix("x")
            frame.mask(np.random.default_rng(0).random(frame.shape) < share).to_csv(path, index=False)
            line(f"{n:,} × {d}", f"{share:.0%}", *map(seconds, measure(Visitor(browser, address), path)))


if __name__ == "__main__":
    main()
