"""What `gmm segment --scheduler` takes on a local Dask cluster of two workers: python -m benchmarks.cluster

Every message is counted where it is read, in the client, the scheduler and the workers.
"""

import contextlib
import io
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from distributed import Client, LocalCluster

from benchmarks.common import heading, line, seconds, timed
from gmm_core.cli import main as gmm

PARTS, COLUMNS, K = 16, 8, 3


def count_bytes() -> None:
    """Make this process add up the sizes of the messages that it reads."""
    from distributed.comm import tcp

    read = tcp.from_frames

    async def counting(frames, *arguments, **options):
        tcp.bytes_read += sum(memoryview(frame).nbytes for frame in frames)
        return await read(frames, *arguments, **options)

    tcp.from_frames, tcp.bytes_read = counting, 0


def bytes_read() -> int:
    from distributed.comm import tcp

    return tcp.bytes_read


def measure(client: Client, folder: Path) -> tuple[float, int]:
    """The seconds that the command takes to fit and to write every row, and the bytes that it moves."""

    def moved() -> int:
        return bytes_read() + sum(client.run(bytes_read).values())

    def segment() -> int:
        before, address = moved(), client.scheduler.address
        with contextlib.redirect_stdout(io.StringIO()):
            status = gmm(["segment", str(folder / "parts"), "--scheduler", address, "--out", str(folder / "scored")])
        assert status == 0
        return moved() - before

    return timed(segment, 2)


def main() -> None:
    count_bytes()  # the scheduler runs in this process
    heading(f"gmm segment on Dask: {PARTS} parts, {COLUMNS} columns, {K} groups", "Rows", "Time", "Moved")
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options) as cluster, Client(cluster) as client:
        client.run(count_bytes)
        for rows in (25_000, 250_000):
            with tempfile.TemporaryDirectory() as folder:
                (parts := Path(folder) / "parts").mkdir()
                for i in range(PARTS):
                    rng = np.random.default_rng(i)
                    values = rng.normal(size=(rows, COLUMNS)) + 5 * np.eye(COLUMNS)[rng.integers(K, size=rows)]
                    pd.DataFrame(values).add_prefix("x").to_parquet(parts / f"{i}.parquet")
                taken, moved = measure(client, Path(folder))
            line(f"{rows * PARTS:,}", seconds(taken), f"{moved / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
