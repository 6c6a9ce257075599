"""The options of `gmm anomalies`, and those of `gmm score` for a model of anomalies."""

import argparse

from gmm_core.cli.options.values import positive, share


def add(parser: argparse.ArgumentParser) -> None:
    _add_threshold(parser, "threshold (one of; the default is a false-alarm rate of 0.01)")
    group = parser.add_argument_group("context")
    group.add_argument("--given", nargs="+", metavar="COLUMN", help="judge the other columns given these")
    group.add_argument("--time", metavar="COLUMN", help="the rows are a series in this order")
    group.add_argument("--no-context", action="store_true", help="choose neither of those by itself")
    group = _add_outcome(parser)
    group.add_argument(
        "--known-good", action="store_true", help="the rows hold no anomalies; with --outcome, fit its normal rows"
    )
    group.add_argument("--verdicts", metavar="COLUMN", help="a column in which some rows are marked real or false")


def add_to_score(parser: argparse.ArgumentParser) -> None:
    _add_threshold(parser, "another threshold for a model of anomalies (one of)")
    _add_outcome(parser).add_argument("--outcome", metavar="COLUMN", help="check the flags against this column")


def _add_threshold(parser: argparse.ArgumentParser, title: str) -> None:
    rule = parser.add_argument_group(title).add_mutually_exclusive_group()
    rule.add_argument("--false-alarm-rate", type=share, metavar="RATE", help="of good rows")
    rule.add_argument("--top", type=positive, metavar="N", help="flag the N strangest rows")
    rule.add_argument("--share", type=share, help="flag this share of the rows")
    rule.add_argument("--false-discovery-rate", type=share, metavar="RATE", help="of flagged rows; may flag none")
    rule.add_argument("--threshold", type=float, metavar="SCORE", help="flag rows with this score or more")
    rule.add_argument(
        "--costs", type=float, nargs=2, metavar=("MISS", "FALSE_ALARM"), help="the cheapest threshold; needs --outcome"
    )


def _add_outcome(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    group = parser.add_argument_group("what is known")
    group.add_argument("--normal", metavar="VALUE", help="the outcome's normal value (default: the commonest)")
    group.add_argument("--recall-by", metavar="COLUMN", help="break recall down by a category; needs --outcome")
    return group
