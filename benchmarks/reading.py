"""Reading and profiling 100 MB of CSV beside a bare pandas.read_csv: python benchmarks/reading.py [MEGABYTES]

Each reader runs in a fresh process, so that its peak memory is its own. Needs Linux or macOS.
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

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

    from gmm_core.data.read import read_table

    def peak() -> int:
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)

    before, start, cpu = peak(), time.perf_counter(), time.process_time()
    rows = read_table(path).n_rows if reader == "gmm" else len(pd.read_csv(path, **FORMS[form]))
    seconds, cpu = time.perf_counter() - start, time.process_time() - cpu
    return {"rows": rows, "seconds": seconds, "cpu": cpu, "memory": (peak() - before) / path.stat().st_size}


def child(*arguments: object) -> str:
    return subprocess.check_output([sys.executable, __file__, *map(str, arguments)], text=True)


def main(megabytes: float) -> int:
    print(f"{'File':28}{'pandas':>9}{'gmm':>9}{'Times':>7}{'CPU times':>11}{'Memory / file':>15}")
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
            print(
                f"{form:28}{theirs['seconds']:7.2f} s{ours['seconds']:7.2f} s{times:7.1f}"
                f"{ours['cpu'] / theirs['cpu']:11.1f}{ours['memory']:15.1f}",
                flush=True,
            )
    print(f"At most {MOST_TIMES} times the time and {MOST_MEMORY} times the file: {'holds' if holds else 'MISSED'}")
    return 0 if holds else 1


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["write", form, path, megabytes]:
            write(form, Path(path), float(megabytes))
        case [reader, form, path]:
            print(json.dumps(measure(reader, form, Path(path))))
        case arguments:
            sys.exit(main(float(arguments[0]) if arguments else 100))
