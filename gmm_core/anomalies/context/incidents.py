"""Runs of flagged rows in a series."""

import numpy as np
import pandas as pd

from gmm_core.anomalies.context.levels import LULL
from gmm_core.anomalies.context.series import Timeline


def incident_numbers(line: Timeline, step: float, flagged: np.ndarray) -> np.ndarray:
    """(n,): from 1 in the order of their starts for the flagged rows, and 0 for the others."""
    rows = np.r_[line.order[flagged[line.order]], np.flatnonzero(flagged & np.isnan(line.times))]
    times, numbers = line.times[rows], np.zeros(len(flagged), int)
    goes_on = (np.diff(times, prepend=np.nan) < (LULL + 1.5) * step) & (np.diff(line.series[rows], prepend=-1) == 0)
    numbers[rows] = 1 + times[~goes_on].argsort(kind="stable").argsort()[np.cumsum(~goes_on) - 1]
    return numbers


def incident_table(line: Timeline, numbers: np.ndarray, scores: np.ndarray) -> pd.DataFrame:
    """By incident: its `series`, the times of its `start` and `end`, its flagged `rows`, and its `peak` row."""
    rows = np.flatnonzero(numbers)
    flagged = pd.DataFrame({"series": line.series[rows], "time": line.times[rows], "score": scores[rows]}, rows)
    return flagged.groupby(numbers[rows]).agg(
        series=("series", "first"),
        start=("time", "min"),
        end=("time", "max"),
        rows=("score", "size"),
        peak=("score", "idxmax"),
        score=("score", "max"),
    )
