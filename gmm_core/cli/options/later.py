"""The options for using a saved model: on next month's rows, or in a database."""

import argparse
from pathlib import Path

from gmm_core.saved.sql import DIALECTS


def add_sql(parser: argparse.ArgumentParser) -> None:
    parser.description = "Print a SELECT of a table's columns plus segment, segment_name and segment_probability."
    parser.add_argument("saved", type=Path, metavar="MODEL", help="a model of segments")
    parser.add_argument("--table", required=True, metavar="NAME", help="as in a query, such as shop.customers")
    parser.add_argument("--dialect", choices=DIALECTS, default="duckdb", help="default: duckdb")
    parser.set_defaults(json=False)
