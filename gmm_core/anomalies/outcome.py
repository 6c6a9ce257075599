"""An outcome column read as normal or anomalous."""

from dataclasses import dataclass

import numpy as np

from gmm_core.data.levels import level_key
from gmm_core.data.table import Column
from gmm_core.data.wording import quoted
from gmm_core.errors import InputError

MOST_LABELS = 50


@dataclass(frozen=True, eq=False)
class Outcome:
    """Any value but the normal one marks an anomaly. A row without a value is neither."""

    name: str
    normal_value: str
    normal: np.ndarray  # (n,) bool
    anomalous: np.ndarray


def labels_of(column: Column) -> tuple[str, ...]:
    """The values that could be the normal one, commonest first. None if the column holds amounts, not labels."""
    codes, levels = column.as_category()
    counts = np.bincount(codes[codes >= 0], minlength=len(levels))
    if len(levels) > MOST_LABELS and counts.max() < counts.sum() / 2:
        return ()
    return tuple(levels[i] for i in np.argsort(-counts, kind="stable")[:MOST_LABELS] if counts[i])


def read_outcome(column: Column, normal: str | None = None) -> Outcome | None:
    """The column against its `normal` value, by default the commonest, or None if it holds no labels."""
    codes, levels = column.as_category()
    labels = labels_of(column)
    if normal is None and not labels:
        return None
    wanted = labels[0] if normal is None else normal
    matches = (
        [levels.index(wanted)]
        if wanted in levels
        else [i for i, level in enumerate(levels) if level_key(level) == level_key(wanted)]
    )
    if not matches:
        raise InputError(
            f"The outcome '{column.name}' is never '{normal}'. Its values are {quoted(labels or levels, 8)}."
        )
    is_normal = codes == matches[0]
    return Outcome(column.name, levels[matches[0]], is_normal, (codes >= 0) & ~is_normal)
