"""The error that a user can mend."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class InputError(ValueError):
    """Bad input. The message names the cause, and is shown to the user as it is."""


@contextmanager
def file_faults(verb: str, path: Path) -> Iterator[None]:
    """Raise any fault of the file system as bad input."""
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot {verb} '{path}': {error.strerror or error}.") from error
