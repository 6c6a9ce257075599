"""What the commands print about the change since an earlier model and its rows."""

import textwrap
from typing import Any

from gmm_core.cli.terminal import aligned


def since_lines(summary: dict[str, Any]) -> list[str]:
    lines = []
    for told in (summary[part] for part in ("since", "moves") if part in summary):
        lines += ["", *textwrap.wrap(told["text"], 100)]
    if flows := summary.get("moves", {}).get("flows"):
        lines += ["", *_table({(flow["from"], flow["to"]): flow["rows"] for flow in flows})]
    return lines


def _table(counts: dict[tuple[int | None, int | None], int]) -> list[str]:
    starts, ends = (
        sorted(set(side), key=lambda number: (number is None, number)) for side in zip(*counts, strict=True)
    )
    rows = [["", *(f"To {end}" if end else "Left" for end in ends)]]
    for start in starts:
        rows.append([f"From {start}" if start else "Arrived", *(f"{counts.get((start, end), 0):,}" for end in ends)])
    return aligned(rows, "<" + ">" * len(ends))
