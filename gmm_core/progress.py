"""How long work reports to whoever is watching, and how they stop it."""

from collections.abc import Callable

Progress = Callable[[float, str], None]
"""Called with the share done and a few words on the current step. It may raise `Cancelled`."""


class Cancelled(Exception):
    """Raised by a progress callback to stop the work."""


def silent(done: float, step: str) -> None:
    """Report to nobody."""


def part_of(progress: Progress, start: float, end: float) -> Progress:
    """The callback for a stage that takes the work from `start` to `end`."""
    return lambda done, step: progress(start + done * (end - start), step)
