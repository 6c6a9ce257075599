"""The options for a log, which has a line for each purchase and not for each customer."""

import argparse

from gmm_core.cli.options.values import add_list


def add(parser: argparse.ArgumentParser, *, fits: bool) -> None:
    group = parser.add_argument_group("logs")
    if fits:
        group.add_argument("--per", metavar="COLUMN", help="first make one row for each value of this column")
        add_list(group, "--amount", "COLUMN", "a line's amount: one column, or quantity and price (default: guessed)")
        group.add_argument("--date", metavar="COLUMN", help="a line's date (default: guessed)")
        group.add_argument("--order", metavar="COLUMN", help="what the lines of one order share (default: guessed)")
        group.add_argument("--mix", metavar="COLUMN", help="also fit each one's shares of spending over this category")
    group.add_argument("--as-of", metavar="DATE", help="the day that recency counts from (default: the log's last)")
