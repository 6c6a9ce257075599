"""Reading and profiling 100 MB of CSV beside a bare pandas.read_csv: python -m benchmarks.reading [MEGABYTES]

Each reader runs in a fresh process, so that its peak memory is its own. Needs Linux or macOS.
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.common import heading, line, seconds

MOST_TIMES, MOST_MEMORY = 3, 5
FORMS = {
    "measurements": {},
    "gaps marked NA": {},
    "customers": {},
    "sensors": {},
    "semicolons, decimal commas": {"sep": ";", "decimal": ","},
}


def write(form: str, path: Path, megabytes: float) -> None:
    import numpy as np
    import pandas as pd

    from gmm_core.data.examples import customers, sensors

    def text(n: int) -> bytes:
        rng = np.random.default_rng(0)
        frame = pd.DataFrame(rng.normal(100, 30, (n, 10)).round(6)).add_prefix("x")
        if form == "gaps marked NA":
            return frame.mask(rng.random(frame.shape) < 0.05).to_csv(index=False, na_rep="NA").encode()
        frame = customers(n=n) if form == "customers" else sensors(n=n) if form == "sensors" else frame
        return frame.to_csv(index=False, **FORMS[form]).encode()

    path.write_bytes(text(int(megabytes * 1e6 / len(text(5000)) * 5000)))


def measure(reader: str, form: str, path: Path) -> dict[str, float]:
    import pandas as pd

    from gmm_core.data.read.tables import read_table

    def peak() -> int:
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)

    before, start = peak(), time.perf_counter()
    rows = read_table(path).n_rows if reader == "gmm" else len(pd.read_csv(path, **FORMS[form]))
    return {"rows": rows, "seconds": time.perf_counter() - start, "memory": (peak() - before) / path.stat().st_size}


def child(*arguments: object) -> str:
    return subprocess.check_output([sys.executable, "-m", "benchmarks.reading", *map(str, arguments)], text=True)


def main(megabytes: float) -> int:
    heading(
        f"Reading and profiling {megabytes:g} MB of CSV", "File", "pandas.read_csv", "gmm", "Times", "Memory / file"
    )
    holds = True
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for form in FORMS:
            child("write", form, path, megabytes)
            theirs, ours = (
                min((json.loads(child(reader, form, path)) for _ in range(3)), key=lambda run: run["seconds"])
                for reader in ("pandas", "gmm")
            )
            times = ours["seconds"] / theirs["seconds"]
            holds &= ours["rows"] == theirs["rows"] and times <= MOST_TIMES and ours["memory"] <= MOST_MEMORY
            line(form, seconds(theirs["seconds"]), seconds(ours["seconds"]), f"{times:.1f}", f"{ours['memory']:.1f}")
    print(f"\nAt most {MOST_TIMES} times the time and {MOST_MEMORY} times the file: {'holds' if holds else 'MISSED'}")
    return 0 if holds else 1


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["write", form, path, megabytes]:
            write(form, Path(path), float(megabytes))
        case [reader, form, path]:
            print(json.dumps(measure(reader, form, Path(path))))
        case arguments:
            sys.exit(main(float(arguments[0]) if arguments else 100))
