"""The options of `gmm segment`."""

import argparse

from gmm_core.cli.options.values import add_list, positive


def add(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("segments")
    count = group.add_mutually_exclusive_group()
    count.add_argument("-k", type=positive, help="the best model with this many segments")
    count.add_argument("--k-range", type=positive, nargs=2, metavar=("LOW", "HIGH"), help="default: 1 9")
    group.add_argument("--family", choices=("gaussian", "student", "bayesian"), help="default: gaussian")
    add_list(group, "--covariance", "TYPE", "full, tied, diag, spherical, or codes from EII to VVV (default: all 14)")
    group.add_argument("--total", metavar="COLUMN", help="show each segment's share of its total (default: guessed)")
    group.add_argument("--stability", action="store_true", help="grade the segments by refitting; --report does too")
    group.add_argument("--compare", action="store_true", help="compare with k-means, and both with --outcome")
    group.add_argument("--cross-validate", action="store_true", help="score the candidates on rows they did not see")
