"""Results that are cached under exactly what they were computed from."""

import inspect
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from threading import Lock
from typing import Any, Generic, TypeVar
from weakref import WeakValueDictionary

from gmm_core.progress import Progress, silent

T = TypeVar("T", covariant=True)
R = TypeVar("R")

HEED_SECONDS = 0.1  # how often a caller that waits can be cancelled


@dataclass(frozen=True, init=False)
class Step(Generic[T]):
    """A call that is yet to be made: a module's function, and arguments that are choices or other steps.

    The function sees nothing else, so equal steps have equal results, and none can go stale. If it has a parameter
    `progress`, that is passed too.
    """

    function: Callable[..., T]
    arguments: tuple[Hashable, ...]

    def __init__(self, function: Callable[..., T], *arguments: Hashable) -> None:
        vars(self).update(function=function, arguments=arguments)


class Cache:
    """The latest result of each function, which bounds the memory. It stays until the next one is finished."""

    def __init__(self) -> None:
        self._latest: dict[Callable[..., Any], tuple[Step[Any], Any]] = {}
        self._under_way = WeakValueDictionary[Step[Any], Any]()

    def __contains__(self, step: Step[Any]) -> bool:
        return self._latest.get(step.function, (None,))[0] == step

    def get(self, step: Step[R], progress: Progress = silent) -> R:
        """A step that another thread is working on is waited for, and taken over if that thread gives up."""
        known, result = self._latest.get(step.function, (None, None))
        if known == step:
            return result  # type: ignore[return-value]
        values = [self.get(each, progress) if isinstance(each, Step) else each for each in step.arguments]
        lock = self._under_way.setdefault(step, Lock())
        while not lock.acquire(timeout=HEED_SECONDS):
            progress(0.0, "Waiting for work that is under way")
        try:
            known, result = self._latest.get(step.function, (None, None))
            return result if known == step else self._computed(step, values, progress)  # type: ignore[return-value]
        finally:
            lock.release()

    def _computed(self, step: Step[R], values: list[Any], progress: Progress) -> R:
        if "progress" in inspect.signature(step.function).parameters:
            result = step.function(*values, progress=progress)
        else:
            result = step.function(*values)
        progress(1.0, "")  # work that was cancelled meanwhile must not displace its successor's result
        self._latest[step.function] = step, result
        return result
