"""The commands and their options."""

import argparse
from pathlib import Path

from gmm_core.data.options import ROLES, SEPARATORS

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
    inspect = command("inspect", "show how a file is read")
    segment = command("segment", "fit the recommended segmentation")
    anomalies = command("anomalies", "score the rows and flag the unlikely ones")
    score = command("score", "apply a saved model to a file", takes_model=True)
    _add_segment_options(segment)
    _add_anomaly_options(anomalies)
    for sub in (segment, anomalies):
        _add_fit_options(sub)
    for sub in (segment, anomalies, score):
        _add_outputs(sub, fits=sub is not score, fills=sub is not anomalies)
    for sub in (inspect, segment, anomalies, score):
        _add_reading_options(sub)
    return parser


def _add_segment_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("segments")
    count = group.add_mutually_exclusive_group()
    count.add_argument("-k", type=_positive, help="the best model with this many segments")
    count.add_argument("--k-range", type=_positive, nargs=2, metavar=("LOW", "HIGH"), help="default: 1 9")
    group.add_argument("--family", choices=("gaussian", "student", "bayesian"), default="gaussian")
    _add_list(group, "--covariance", "TYPE", "full, tied, diag, spherical, or codes from EII to VVV (default: all 14)")
    group.add_argument("--stability", action="store_true", help="grade the segments by refitting; --report does too")
    group.add_argument("--compare", action="store_true", help="compare with k-means, and both with --outcome")
    group.add_argument("--cross-validate", action="store_true", help="score the candidates on rows they did not see")


def _add_anomaly_options(parser: argparse.ArgumentParser) -> None:
    rule = parser.add_argument_group("threshold (one of)").add_mutually_exclusive_group()
    rule.add_argument("--false-alarm-rate", type=_share, metavar="RATE", help="of good rows (default: 0.01)")
    rule.add_argument("--top", type=_positive, metavar="N", help="flag the N strangest rows")
    rule.add_argument("--share", type=_share, help="flag this share of the rows")
    rule.add_argument("--false-discovery-rate", type=_share, metavar="RATE", help="of flagged rows; may flag none")
    rule.add_argument("--threshold", type=float, metavar="SCORE", help="flag rows with this score or more")
    rule.add_argument(
        "--costs", type=float, nargs=2, metavar=("MISS", "FALSE_ALARM"), help="the cheapest threshold; needs --outcome"
    )
    group = parser.add_argument_group("what is known")
    group.add_argument(
        "--known-good", action="store_true", help="the rows hold no anomalies; with --outcome, fit its normal rows"
    )
    group.add_argument("--normal", metavar="VALUE", help="the outcome's normal value (default: the commonest)")
    group.add_argument("--recall-by", metavar="COLUMN", help="break recall down by a category; needs --outcome")


def _add_fit_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("features")
    _add_list(group, "--columns", "COLUMN", "use just these, categories included (default: the measures)")
    _add_list(group, "--exclude", "COLUMN", "leave these out")
    group.add_argument("--outcome", metavar="COLUMN", help="known labels: never a feature, used to evaluate")
    group.add_argument("--weight", metavar="COLUMN", help="row weights: a weight of 2 is the row twice")
    _add_list(group, "--log", "COLUMN", "fit these on a log scale")
    _add_list(group, "--no-log", "COLUMN", "fit these as they are, however skewed")
    group.add_argument("--seed", type=_whole, default=0, metavar="N", help="default: 0, so runs repeat")


def _add_outputs(parser: argparse.ArgumentParser, fits: bool, fills: bool) -> None:
    group = parser.add_argument_group("output")
    group.add_argument("--out", type=Path, metavar="ROWS.csv", help="write every row with its result")
    if fills:
        group.add_argument("--filled", type=Path, metavar="ROWS.csv", help="write the table with its gaps filled")
    if fits:
        group.add_argument("--model", type=Path, metavar="MODEL.json", help="save the model")
        group.add_argument("--report", type=Path, metavar="REPORT.html", help="write a report that opens offline")


def _add_reading_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading", "Each overrides a decision that `gmm inspect` shows.")
    group.add_argument("--encoding", metavar="NAME", help="such as utf-8, cp1252 or cp932")
    group.add_argument("--separator", type=_separator, metavar="MARK", help="a character, or 'tab' or 'space'")
    group.add_argument("--sheet", metavar="NAME", help="of a workbook")
    group.add_argument("--header-line", type=_whole, metavar="N", help="counted from 1; 0 for no header")
    group.add_argument("--decimal", choices=(".", ","), metavar="MARK", help="'.' or ','")
    group.add_argument("--date-order", choices=("day-first", "month-first"), help="of dates such as 01/02/2024")
    _add_list(group, "--missing", "MARKER", "further words or numbers that mark a missing cell")
    _add_list(group, "--not-missing", "MARKER", "markers or fill codes that are real values")
    group.add_argument("--keep-fill-codes", action="store_true", help="take numbers such as -200 or 9999 as values")
    group.add_argument("--keep-all-rows", action="store_true", help="take totals and footnotes as rows")
    group.add_argument("--keep-spellings", action="store_true", help="keep 'North' and 'north' apart")
    group.add_argument(
        "--role", type=_role, action="append", default=[], metavar="COLUMN=ROLE", help=f"one of {', '.join(ROLES)}"
    )


def _add_list(group: argparse._ActionsContainer, flag: str, item: str, does: str) -> None:
    group.add_argument(flag, nargs="+", action="extend", default=[], metavar=item, help=does)


def _whole(text: str, least: int = 0) -> int:
    if not text.isdecimal() or int(text) < least:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number from {least}")
    return int(text)


def _positive(text: str) -> int:
    return _whole(text, 1)


def _share(text: str) -> float:
    try:
        return float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"'{text}' is not a share, such as 0.01 or 1%") from None


def _separator(text: str) -> str:
    return ({name: mark for mark, name in SEPARATORS.items()} | {"\\t": "\t"}).get(text, text)


def _role(text: str) -> tuple[str, str]:
    name, equals, role = text.rpartition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"'{text}' should be COLUMN=ROLE")
    return name.strip(), role.strip()
