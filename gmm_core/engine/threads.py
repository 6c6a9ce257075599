"""The one thread pool that all fits share."""

import itertools
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, TypeVar

from numba import config

T = TypeVar("T")
R = TypeVar("R")

THREADS: int = config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
_pool = ThreadPoolExecutor(max(THREADS - 1, 1), "gmm")


def _renew_pool() -> None:
    global _pool
    _pool = ThreadPoolExecutor(max(THREADS - 1, 1), "gmm")


if hasattr(os, "register_at_fork"):  # a forked child has none of its parent's threads
    os.register_at_fork(after_in_child=_renew_pool)


def each(work: Callable[[T], R], items: Sequence[T], worthwhile: bool = True) -> list[R]:
    """Map work over items, in order, on several threads if that is worthwhile.

    The caller works too and never waits for a task that has not started, so calls may nest and visitors never queue.
    """
    if not worthwhile or min(THREADS, len(items)) < 2:
        return [work(item) for item in items]
    results: list[Any] = [None] * len(items)
    tickets, failures = itertools.count(), list[BaseException]()

    def serve() -> None:
        try:
            while not failures and (i := next(tickets)) < len(items):
                results[i] = work(items[i])
        except BaseException as failure:
            failures.append(failure)

    tasks = [_pool.submit(serve) for _ in range(min(THREADS, len(items)) - 1)]
    serve()
    wait([task for task in tasks if not task.cancel()])
    if failures:
        raise failures[0]
    return results
