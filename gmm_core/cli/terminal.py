"""What the command line prints: progress and errors on standard error, the result on standard output."""

import json
import math
import os
import re
import shutil
import sys
import time
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from gmm_core.errors import InputError

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


class Terminal:
    def __init__(self, as_json: bool) -> None:
        self._as_json = as_json
        self._drawn_at = 0.0

    def progress(self, done: float, step: str) -> None:
        """One line that is redrawn, and only on a terminal."""
        if sys.stderr.isatty() and time.monotonic() > self._drawn_at + 0.1:
            self._draw(f"{done:4.0%} {_inert(step)}")
            self._drawn_at = time.monotonic()

    def result(self, summary: dict[str, Any], lines: list[str]) -> None:
        self._clear()
        text = json.dumps(_finite(summary)) if self._as_json else "\n".join(map(_inert, lines))
        encoding = sys.stdout.encoding or "utf-8"
        try:
            print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)
        except OSError as error:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python would try again as it exits
            if not isinstance(error, BrokenPipeError):  # which is no fault, after `| head`
                raise InputError(f"Cannot print the result: {error.strerror}.") from error

    def complain(self, message: str) -> None:
        with suppress(OSError):  # the terminal may be gone
            self._clear()
            print(f"gmm: {_inert(message)}", file=sys.stderr)

    def _draw(self, line: str) -> None:
        width = shutil.get_terminal_size().columns - 1
        print(f"\r{line[:width]:<{width}}\r", end="", file=sys.stderr, flush=True)

    def _clear(self) -> None:
        if self._drawn_at:
            self._draw("")


def _inert(text: str) -> str:
    """A cell's control characters must not steer the terminal."""
    return _CONTROL.sub(" ", text)


def _finite(value: Any) -> Any:
    """JSON has no NaN."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def aligned(rows: Sequence[Sequence[str]], sides: str) -> list[str]:
    """Rows as lines of a table. `sides` has '<' or '>' for each column."""
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]

    def padded(cell: str, width: int, side: str) -> str:
        gap = " " * (width - _width(cell))
        return cell + gap if side == "<" else gap + cell

    return ["  ".join(map(padded, row, widths, sides)).rstrip() for row in rows]


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)


def section(title: str, items: Sequence[str]) -> list[str]:
    """A titled list, or nothing if it is empty."""
    return ["", f"{title}:", *(f"  - {item}" for item in items)] if items else []


def segment_table(summary: dict[str, Any]) -> list[str]:
    """The segments of a summary, with the fitted share and the stability if it has them."""
    segments = summary["segments"]
    columns = {
        "segment": (summary["noun"].capitalize(), ">", "{}"),
        "name": ("Name", "<", "{}"),
        "size": ("Rows", ">", "{:,}"),
        "share": ("Share", ">", "{:.1%}"),
        "share_of_total": ("Of total", ">", "{:.1%}"),
        "fitted_share": ("When fitted", ">", "{:.1%}"),
        "share_interval": ("Likely share", ">", "{0[0]:.1%} to {0[1]:.1%}"),
        "stability": ("Stability", "<", "{}"),
    }
    shown = {key: column for key, column in columns.items() if key in segments[0]}
    rows = [[form.format(segment[key]) for key, (_, _, form) in shown.items()] for segment in segments]
    return aligned([[title for title, _, _ in shown.values()], *rows], "".join(side for _, side, _ in shown.values()))
