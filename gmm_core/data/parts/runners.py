"""Who works through the parts of a large table: this process, or the workers of a Dask cluster."""

import logging
import pickle
import tempfile
import uuid
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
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

    def hold(self, make: Callable[[Any], Iterator[Any]], items: Sequence[Any], tick: Tick) -> list[Any]:
        """Keep the values that `make` yields for each item where they are made. `map` takes the handles as items."""


class _Spilled:
    """Values in a temporary file, read back one at a time."""

    def __init__(self, path: Path, values: Iterator[Any]) -> None:
        self._path, self._count = path, 0
        with path.open("wb") as file:
            for value in values:
                pickle.dump(value, file, pickle.HIGHEST_PROTOCOL)
                self._count += 1

    def __iter__(self) -> Iterator[Any]:
        with self._path.open("rb") as file:
            for _ in range(self._count):
                yield pickle.load(file)


class Local:
    """One part after the other. What is held goes to a private temporary folder, so memory stays constant."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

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

    def hold(self, make: Callable[[Any], Iterator[Any]], items: Sequence[Any], tick: Tick) -> list[Any]:
        try:
            return list(self.map(lambda item: _Spilled(self._folder / uuid.uuid4().hex, make(item)), items, tick))
        except OSError as error:
            raise InputError(
                f"Cannot keep the prepared rows in '{self._folder.parent}': {error.strerror}. "
                "Set TMPDIR to a folder with 8 bytes free for each cell of the features."
            ) from error


class Cluster:
    """A task for each part. Dask keeps what is held on the workers, and makes it again if one is lost."""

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

    def hold(self, make: Callable[[Any], Iterator[Any]], items: Sequence[Any], tick: Tick) -> list[Any]:
        futures = self._client.map(partial(_Kept, make), items, key=f"gmm-rows-{uuid.uuid4().hex}", pure=False)
        self._wait(futures, 0, len(futures), tick)
        return futures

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


class _Kept:
    """Values on a worker. Dask leaves them there only if it knows how large they are."""

    def __init__(self, make: Callable[[Any], Iterator[Any]], item: Any) -> None:
        self._values, arrays = list(make(item)), list[pickle.PickleBuffer]()
        rest = pickle.dumps(self._values, pickle.HIGHEST_PROTOCOL, buffer_callback=arrays.append)
        self._size = len(rest) + sum(array.raw().nbytes for array in arrays)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._values)

    def __sizeof__(self) -> int:
        return self._size


@contextmanager
def open_runner(scheduler: str | None) -> Iterator[Runner]:
    """The cluster at that address, or else this process."""
    if scheduler is None:
        with tempfile.TemporaryDirectory(prefix="gmm-") as folder:
            yield Local(Path(folder))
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
