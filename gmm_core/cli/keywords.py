"""From the parsed options to the library's keywords."""

from argparse import Namespace
from typing import Any

_OWN = ("command", "file", "saved", "json")  # what the commands deal with themselves


def keywords_of(args: Namespace) -> dict[str, Any]:
    """The options that were given."""
    return {
        name: value
        for name, value in vars(args).items()
        if name not in _OWN and value is not None and value is not False
    }
