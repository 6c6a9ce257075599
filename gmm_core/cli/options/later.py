"""The options for using a saved model: on next month's rows, or in a database."""

import argparse
from pathlib import Path

from gmm_core.saved.sql import DIALECTS


def add_sql(parser: argparse.ArgumentParser) -> None:
    parser.description = "Print a SELECT of a table's columns plus segment, segment_name and segment_probability."
    parser.add_argument("saved", type=Path, metavar="MODEL", help="a model of segments")
    parser.add_argument("--table", required=True, metavar="NAME", help="as in a query, such as shop.customers")
    parser.add_argument("--dialect", choices=DIALECTS, default="duckdb", help="default: duckdb")
    parser.add_argument("--from-log", action="store_true", help="the table is the log: first sum up each customer")
    parser.add_argument("--as-of", metavar="DATE", help="the day that recency counts from (default: the log's last)")
    parser.set_defaults(json=False)


def add(parser: argparse.ArgumentParser, *, fits: bool, moves: bool) -> None:
    group = parser.add_argument_group("next month")
    if fits:
        group.add_argument("--like", type=Path, metavar="MODEL", help="take this model's choices and segment numbers")
    else:
        group.add_argument("--fail-on-drift", action="store_true", help="write the outputs, then exit 3 on drift")
    if moves:
        group.add_argument("--earlier", type=Path, metavar="FILE", help="the earlier rows, to see who moved where")
        group.add_argument("--earlier-as-of", metavar="DATE", help="the earlier log's last day; alone, that of FILE")
        group.add_argument("--id", metavar="COLUMN", help="who is who in both (default: a shared identifier)")
        group.add_argument("--moves", type=Path, metavar="MOVES.csv", help="write each one's two segments")
