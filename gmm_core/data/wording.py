"""Counts and lists as the receipt and the error messages say them."""

from collections.abc import Iterable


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
