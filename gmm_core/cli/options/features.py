"""The options that both fits take."""

import argparse

from gmm_core.cli.options.values import add_list, whole


def add(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("features")
    add_list(group, "--columns", "COLUMN", "use just these (default: the measures and categories)")
    add_list(group, "--exclude", "COLUMN", "leave these out")
    group.add_argument("--outcome", metavar="COLUMN", help="known labels: never a feature, used to evaluate")
    group.add_argument("--weight", metavar="COLUMN", help="sampling weights, which add no evidence")
    group.add_argument("--count", metavar="COLUMN", help="how many times each row occurs")
    add_list(group, "--log", "COLUMN", "fit these on a log scale")
    add_list(group, "--no-log", "COLUMN", "fit these as they are, however skewed")
    group.add_argument("--seed", type=whole, metavar="N", help="of anomaly scores and resampling (default: 0)")
