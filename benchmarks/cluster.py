"""What travels in one EM step on a local Dask cluster of two workers: python -m benchmarks.cluster

Every message is counted where it is read, in the client, the scheduler and the workers.
"""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from distributed import Client, LocalCluster

from benchmarks.common import heading, line, seconds
from gmm_core.data.options import ReadOptions
from gmm_core.data.parts.source import open_source
from gmm_core.data.prepare.recipe import Choices
from gmm_core.progress import silent
from gmm_core.segments.model import packed
from gmm_core.segments.search import Settings, search_segments

PARTS, COLUMNS, K, STEPS = 16, 8, 3, 20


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


def measure(client: Client, folder: Path) -> tuple[float, float, float]:
    """The bytes and the seconds of one step, and the seconds to read and prepare every row."""
    with open_source(folder, ReadOptions(), client.scheduler.address, silent) as source:
        search = search_segments(source.table, Choices(), Settings((K,), ("VVV",)))
        model = search.model(search.recommended)
        recipe = model.recipe
        start = time.perf_counter()
        rows = source.held(lambda table: packed(recipe.apply(table)), silent)
        reading = time.perf_counter() - start
        model.mixture.statistics(rows)
        before, start = bytes_read() + sum(client.run(bytes_read).values()), time.perf_counter()
        for _ in range(STEPS):
            model.mixture.statistics(rows)
        taken = time.perf_counter() - start
        return (bytes_read() + sum(client.run(bytes_read).values()) - before) / STEPS, taken / STEPS, reading


def main() -> None:
    count_bytes()  # the scheduler runs in this process
    title = f"An EM step on Dask: {PARTS} parts, {COLUMNS} columns, {K} full-covariance components"
    heading(title, "Rows", "Bytes a step", "Bytes a step and part", "A step", "Reading and preparing")
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options) as cluster, Client(cluster) as client:
        client.run(count_bytes)
        for rows in (25_000, 250_000):
            with tempfile.TemporaryDirectory() as folder:
                for i in range(PARTS):
                    rng = np.random.default_rng(i)
                    values = rng.normal(size=(rows, COLUMNS)) + 5 * np.eye(COLUMNS)[rng.integers(K, size=rows)]
                    pd.DataFrame(values).add_prefix("x").to_parquet(Path(folder) / f"{i}.parquet")
                sent, step, reading = measure(client, Path(folder))
            line(f"{rows * PARTS:,}", f"{sent:,.0f}", f"{sent / PARTS:,.0f}", seconds(step), seconds(reading))


if __name__ == "__main__":
    main()
