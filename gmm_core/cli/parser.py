"""The commands and their options."""

import argparse
from pathlib import Path

from gmm_core.cli.options import anomalies, features, later, logs, outputs, reading, segments

_FILE = "a CSV, TSV, Excel or Parquet file, or a folder of CSV or Parquet parts"


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="gmm", description="Find the segments and the anomalies in a table.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, does: str, *, takes_model: bool = False) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=does, description=f"{does.capitalize()}.", allow_abbrev=False)
        if takes_model:
            sub.add_argument("saved", type=Path, metavar="MODEL", help="a model saved by --model or the dashboard")
        sub.add_argument("file", type=Path, metavar="FILE", help=_FILE)
        sub.add_argument("--json", action="store_true", help="print one JSON object and nothing else")
        sub.add_argument("--scheduler", metavar="ADDRESS", help="run on the Dask cluster at this address")
        return sub

    commands.add_parser(
        "app",
        help="start the dashboard",
        description="Start the dashboard. Options of `streamlit run`, such as --server.port=8600, are passed on.",
    )
    example = commands.add_parser("example", help="write a generated example to NAME.csv")
    example.add_argument(
        "name", metavar="NAME", help="purchases, customers, sensors, ledger, traffic, apples or elongated"
    )
    example.set_defaults(json=False)
    inspect = command("inspect", "show how a file is read")
    segment = command("segment", "fit the recommended segmentation")
    detect = command("anomalies", "score the rows and flag the unlikely ones")
    score = command("score", "apply a saved model to a file", takes_model=True)
    sql = commands.add_parser("sql", help="print a model of segments as a query", allow_abbrev=False)
    later.add_sql(sql)
    segments.add(segment)
    anomalies.add(detect)
    anomalies.add_to_score(score)
    for sub in (segment, detect):
        features.add(sub)
    for sub in (segment, detect, score):
        logs.add(sub, fits=sub is not score)
        later.add(sub, fits=sub is not score, moves=sub is not detect)
        outputs.add(sub, fits=sub is not score, fills=sub is not detect)
    for sub in (inspect, segment, detect, score):
        reading.add(sub)
    return parser
