"""The options of `gmm segment`."""

import argparse

from gmm_core.cli.options.values import add_list, positive


def add(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("segments")
    count = group.add_mutually_exclusive_group()
    count.add_argument("-k", type=positive, help="the best model with this many segments")
    count.add_argument(
        "--k-range", type=positive, nargs=2, metavar=("LOW", "HIGH"), help="default: as many as there are"
    )
    group.add_argument("--family", choices=("gaussian", "student", "bayesian"), help="default: both of the first two")
    add_list(group, "--covariance", "TYPE", "full, tied, diag, spherical, or codes from EII to VVV (default: a few)")
    group.add_argument("--all-candidates", action="store_true", help="fit all 14 shapes and every K, for the table")
    group.add_argument("--join", type=positive, nargs="+", metavar="N", help="make these segments one")
    group.add_argument("--split", type=positive, metavar="N", help="cut this segment in two")
    group.add_argument("--test-k", action="store_true", help="test K against K + 1 by a bootstrap")
    group.add_argument("--total", metavar="COLUMN", help="show each segment's share of its total (default: guessed)")
    group.add_argument("--stability", action="store_true", help="grade the segments by refitting; --report does too")
    group.add_argument("--compare", action="store_true", help="compare with k-means, and both with --outcome")
    group.add_argument("--cross-validate", action="store_true", help="score the candidates on rows they did not see")
