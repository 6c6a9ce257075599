"""The options of `gmm anomalies`."""

import argparse

from gmm_core.cli.options.values import positive, share


def add(parser: argparse.ArgumentParser) -> None:
    rule = parser.add_argument_group("threshold (one of)").add_mutually_exclusive_group()
    rule.add_argument("--false-alarm-rate", type=share, metavar="RATE", help="of good rows (default: 0.01)")
    rule.add_argument("--top", type=positive, metavar="N", help="flag the N strangest rows")
    rule.add_argument("--share", type=share, help="flag this share of the rows")
    rule.add_argument("--false-discovery-rate", type=share, metavar="RATE", help="of flagged rows; may flag none")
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
