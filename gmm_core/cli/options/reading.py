"""The options that override how a file is read."""

import argparse

from gmm_core.cli.options.values import add_list, whole
from gmm_core.data.options import ROLES, SEPARATORS


def add(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading", "Each overrides a decision that `gmm inspect` shows.")
    group.add_argument("--encoding", metavar="NAME", help="such as utf-8, cp1252 or cp932")
    group.add_argument("--separator", type=_separator, metavar="MARK", help="a character, or 'tab' or 'space'")
    group.add_argument("--sheet", metavar="NAME", help="of a workbook, or the number of one table among several")
    group.add_argument("--header-line", type=whole, metavar="N", help="counted from 1; 0 for no header")
    group.add_argument("--decimal", choices=(".", ","), metavar="MARK", help="'.' or ','")
    group.add_argument("--date-order", choices=("day-first", "month-first"), help="of dates such as 01/02/2024")
    add_list(group, "--missing", "MARKER", "further words or numbers that mark a missing cell; COLUMN=MARKER for one")
    add_list(group, "--not-missing", "MARKER", "markers or fill codes that are real values")
    group.add_argument("--keep-fill-codes", action="store_true", help="take numbers such as -999 or 9999 as values")
    group.add_argument("--keep-all-rows", action="store_true", help="take totals and footnotes as rows")
    for flag, effect in (("--set-aside", "leave out these lines"), ("--put-back", "take these lines as data")):
        group.add_argument(flag, type=whole, nargs="+", action="extend", metavar="LINE", help=effect)
    group.add_argument("--keep-spellings", action="store_true", help="keep 'North' and 'north' apart")
    group.add_argument("--role", type=_role, action="append", metavar="COLUMN=ROLE", help=f"one of {', '.join(ROLES)}")


def _separator(text: str) -> str:
    return ({name: mark for mark, name in SEPARATORS.items()} | {"\\t": "\t"}).get(text, text)


def _role(text: str) -> tuple[str, str]:
    name, equals, role = text.rpartition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"'{text}' should be COLUMN=ROLE")
    return name.strip(), role.strip()
