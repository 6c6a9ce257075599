"""Counts and lists as the receipt and the error messages say them."""

import re
from collections.abc import Iterable

_NOISY = re.compile(r"(?<![0-9.,])-?[0-9]+([.,])[0-9]*?(0{6}|9{6})[0-9]+\b")


def without_noise(text: str) -> str:
    """The text with numbers such as 3031.910000000002 as they were meant, before floating point added to them."""

    def tidy(found: re.Match[str]) -> str:
        if len(found[0]) < 16:  # noise fills all the digits that there are
            return found[0]
        return f"{round(float(found[0].replace(',', '.')), found.start(2) - found.end(1) + 1):.15g}".replace(
            ".", found[1]
        )

    return _NOISY.sub(tidy, text)


def counted(count: int, noun: str) -> str:
    """'1 row' or '1,200 rows'."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Iterable[str], most: int = 5) -> str:
    """The first few items, and how many more there are."""
    items = list(items)
    return ", ".join(items[:most]) + (f" and {len(items) - most:,} more" if len(items) > most else "")


def quoted(texts: Iterable[str], most: int = 5) -> str:
    """The first few texts, each in quotes and cut to a readable length."""
    return listed((f"'{text if len(text) <= 60 else text[:57] + '...'}'" for text in texts), most)
