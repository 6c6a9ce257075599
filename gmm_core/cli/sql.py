"""`gmm sql`: print a model of segments as a query."""

import io
import sys
from argparse import Namespace
from typing import Any

from gmm_core.progress import Progress
from gmm_core.saved.storage import load_model


def run(args: Namespace, progress: Progress) -> tuple[dict[str, Any], list[str]]:
    query = load_model(args.saved).sql(args.table, args.dialect, args.from_log, args.as_of)
    if isinstance(sys.stdout, io.TextIOWrapper):  # an escaped letter would no longer match its category
        sys.stdout.reconfigure(encoding="utf-8")
    return {}, query.rstrip().split("\n")
