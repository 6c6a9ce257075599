"""One function for each older version, which turns its parsed JSON into the next version's."""

from collections.abc import Callable
from typing import Any

Document = dict[str, Any]


def _from_version_1(document: Document) -> Document:
    model = document["model"]
    if document["kind"] == "segments":
        k = len(model["names"])
        # The file does not say which names the user typed, so all are kept as if typed.
        added = {"segment_of": [*range(k)], "evidence": None, "numbers": [*range(1, k + 1)], "typed": [True] * k}
        model = model | added
    return document | {"version": 2, "model": model, "provenance": None}


# By the version that each reads. A damaged file may make one raise KeyError or TypeError.
MIGRATIONS: dict[int, Callable[[Document], Document]] = {1: _from_version_1}
