"""The options that name files to write."""

import argparse
from pathlib import Path


def add(parser: argparse.ArgumentParser, fits: bool, fills: bool) -> None:
    group = parser.add_argument_group("output")
    group.add_argument(
        "--out", type=Path, metavar="ROWS.csv", help="write every row with its result; or .xlsx, or .parquet"
    )
    if fills:
        group.add_argument("--filled", type=Path, metavar="ROWS.csv", help="write the table with its gaps filled")
    if fits:
        group.add_argument("--model", type=Path, metavar="MODEL.json", help="save the model")
        group.add_argument("--report", type=Path, metavar="REPORT.html", help="write a report that opens offline")
