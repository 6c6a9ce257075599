"""What the benchmarks share: generated rows, and timing."""

import time

import numpy as np


def groups(n, d, k, seed=11, apart=3.0):
    """Overlapping normal groups of unequal size and shape: the rows (n, d), and each row's group."""
    rng = np.random.default_rng(seed)
    shares = rng.uniform(1, 3, k)
    group, values = rng.choice(k, n, p=shares / shares.sum()), rng.normal(size=(n, d))
    for j in range(k):
        shape = np.eye(d) + rng.normal(0, 0.4 / np.sqrt(d), (d, d))
        values[group == j] = values[group == j] @ shape + rng.normal(0, apart * np.sqrt(2 / d), d)
    return values, group


def timed(work, repeats=3):
    """The shortest wall time in seconds, and the last result."""
    times = []
    for _ in range(repeats):
        time.sleep(0.2)  # lets the threads of the library that ran last go idle
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def line(*cells):
    """A row of a Markdown table."""
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def heading(title, *columns):
    print(f"\n### {title}\n")
    line(*columns)
    line(*["---"] * len(columns))


def seconds(value):
    return f"{value * 1000:.3g} ms" if value < 0.9995 else f"{value:.3g} s"
