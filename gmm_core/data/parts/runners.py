"""Who works through the parts of a large table: this process, or the workers of a Dask cluster."""

import logging
import uuid
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, Protocol

from gmm_core.errors import InputError

Tick = Callable[[float], None]
"""Called with the share of the items that is done."""

_AT_ONCE = 2  # parts in memory on this machine
_GATHERED = 64  # results fetched in one round trip
_CONNECT_SECONDS = 10
_WAIT_FOR_WORKERS_SECONDS = 60


class Runner(Protocol):
    def map(self, work: Callable[[Any], Any], items: Sequence[Any], tick: Tick) -> Iterator[Any]:
        """`work` on every item, with the results in the items' order."""

    def overlapped(self, work: Callable[[Any], Any], items: Sequence[Any], tick: Tick) -> Iterator[Any]:
        """As `map`, for work that mostly keeps one core busy, so that several items may be worked on at once."""


class Local:
    """One part after the other, so memory stays constant."""

    def map(self, work: Callable[[Any], Any], items: Sequence[Any], tick: Tick) -> Iterator[Any]:
        for i, item in enumerate(items):
            tick(i / len(items))
            yield work(item)

    def overlapped(self, work: Callable[[Any], Any], items: Sequence[Any], tick: Tick) -> Iterator[Any]:
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            running = deque(pool.submit(work, item) for item in items[:_AT_ONCE])
            for i in range(len(items)):
                tick(i / len(items))
                result = running.popleft().result()
                running.extend(pool.submit(work, item) for item in items[i + _AT_ONCE : i + _AT_ONCE + 1])
                yield result


class Cluster:
    """A task for each part. Dask runs it again if its worker is lost."""

    def __init__(self, client: Any) -> None:
        self._client = client

    def map(self, work: Callable[[Any], Any], items: Sequence[Any], tick: Tick) -> Iterator[Any]:
        futures = self._client.map(work, items, key=f"gmm-work-{uuid.uuid4().hex}", pure=False)
        try:
            for start in range(0, len(futures), _GATHERED):
                self._wait(futures, start, start + _GATHERED, tick)
                yield from self._client.gather(futures[start : start + _GATHERED])
        finally:
            self._client.cancel(futures)

    overlapped = map

    def _wait(self, futures: list[Any], start: int, end: int, tick: Tick) -> None:
        """Raise the first error among some of the futures, and do not wait for ever on a cluster without workers."""
        for i, future in enumerate(futures[start:end], start):
            while not future.done():
                tick(i / len(futures))
                try:
                    future.exception(timeout=1)
                except TimeoutError:
                    self._client.wait_for_workers(1, _WAIT_FOR_WORKERS_SECONDS)
            if future.status != "finished":
                future.result()


@contextmanager
def open_runner(scheduler: str | None) -> Iterator[Runner]:
    """The cluster at that address, or else this process."""
    if scheduler is None:
        yield Local()
    else:
        with _connected(scheduler) as client:
            yield Cluster(client)


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    try:
        from concurrent.futures import CancelledError

        from distributed import Client, KilledWorker
        from distributed.comm import CommClosedError
    except ImportError:
        raise InputError("--scheduler needs Dask. Install it with: pip install 'dask[distributed]'") from None
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # it logs tracebacks for what is reported below
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at '{address}': {error}") from error
    try:
        yield client
    except TimeoutError as error:
        raise InputError(f"The cluster at '{address}' has no workers.") from error
    except KilledWorker as error:
        raise InputError("Several workers died on the same part. Give them more memory.") from error
    except (CancelledError, CommClosedError) as error:
        raise InputError(f"Lost the connection to the cluster at '{address}'.") from error
    except ImportError as error:
        raise InputError(f"The workers need this same program installed: {error}.") from error
    finally:
        client.close()
