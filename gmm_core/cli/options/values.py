"""Kinds of value that several options take."""

import argparse


def add_list(group: argparse._ActionsContainer, flag: str, item: str, does: str) -> None:
    group.add_argument(flag, nargs="+", action="extend", metavar=item, help=does)


def whole(text: str, least: int = 0) -> int:
    if not text.isdecimal() or int(text) < least:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number from {least}")
    return int(text)


def positive(text: str) -> int:
    return whole(text, 1)


def share(text: str) -> float:
    try:
        return float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"'{text}' is not a share, such as 0.01 or 1%") from None
