"""The dashboard in Chromium at 30,000 and 1,000,000 rows of 10 columns: page switches, a slider, and peak memory.

Times are the server's CPU time once the results exist, the least of three. Linux only, for the peak.
"""

import re
import tempfile
from pathlib import Path

import pandas as pd
import psutil

from benchmarks.common import groups, heading, line, seconds
from tests.browser.driver import Visitor, chromium, serve

SIZES = (30_000, 1_000_000)
TITLES = ("Choose K", "Segments", "Compare with k-means", "Anomalies", "Data")


def measure(browser, path):
    with serve() as (address, process):
        server, visitor, times = psutil.Process(process.pid), Visitor(browser, address), {}
        visitor.page.set_default_timeout(900_000)

        def clock(name, act):
            before = sum(server.cpu_times()[:2])
            act()
            times.setdefault(name, []).append(sum(server.cpu_times()[:2]) - before)

        def slide():
            visitor.main.get_by_role("slider").first.press("ArrowRight")
            visitor.page.wait_for_timeout(500)
            visitor.settle()

        visitor.open("data").upload(path)
        for title in TITLES * 4:
            clock(f"Switch to {title}", lambda title=title: visitor.go(title))
        visitor.go("Anomalies")
        for _ in range(4):
            clock("Move the threshold", slide)
        visitor.download("Download the rows", path.parent)
        peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
        visitor.close()
    return {name: min(each[1:]) for name, each in times.items()}, int(peak[1]) * 1024 / 1e9


def main():
    results = []
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        for n in SIZES:
            path = Path(folder) / "table.csv"
            pd.DataFrame(groups(n, 10, 4)[0].round(4)).add_prefix("x").to_csv(path, index=False)
            results.append(measure(browser, path))
    (small, small_peak), (large, large_peak) = results
    heading("The dashboard, once results exist", "Action", *(f"{n:,} rows" for n in SIZES), "Ratio")
    for name in small:
        line(name, seconds(small[name]), seconds(large[name]), f"{large[name] / small[name]:.1f}")
    line("Peak memory, with a download of all rows", f"{small_peak:.2f} GB", f"{large_peak:.2f} GB", "")


if __name__ == "__main__":
    main()
