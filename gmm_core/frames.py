"""The library's way from a data frame to a model that can be saved: the same steps as the command line's."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from gmm_core.anomalies.detection import Detection, detect
from gmm_core.anomalies.thresholds import Rule
from gmm_core.data.prepare.recipe import Choices
from gmm_core.data.read.tables import table_from_frame
from gmm_core.data.table import Table
from gmm_core.errors import InputError
from gmm_core.estimators.inputs import check_count
from gmm_core.saved.scoring import SavedModel, with_baseline, with_columns
from gmm_core.segments.describe.naming import named
from gmm_core.segments.search import Settings, search_segments


def fit_segments(
    frame: pd.DataFrame,
    k: int | None = None,
    *,
    columns: Iterable[str] = (),
    exclude: Iterable[str] = (),
    outcome: str | None = None,
    weight: str | None = None,
    seed: int = 0,
) -> SavedModel:
    """The recommended segmentation of a frame, or the best one with `k` segments, as `gmm segment` finds it."""
    table = _table(frame)
    settings = Settings(Settings.k if k is None else (check_count("k", k),), seed=check_count("seed", seed, 0))
    search = search_segments(table, _choices(columns, exclude, outcome, weight), settings)
    return with_baseline(named(search.model(search.best_with(k) if k else search.recommended), table), table)


def fit_anomalies(frame: pd.DataFrame, false_alarm_rate: float = 0.01, **options: Any) -> SavedModel:
    """A model that flags new rows unlike those of a frame, as `gmm anomalies --model` saves it."""
    rule, detection = Rule("false_alarm_rate", false_alarm_rate), _detection(frame, **options)
    return with_baseline(detection.model(rule), detection.table, detection.flags(rule))


def flag_anomalies(frame: pd.DataFrame, false_alarm_rate: float = 0.01, **options: Any) -> pd.DataFrame:
    """A copy of the frame with the columns of `gmm anomalies --out`, each row scored by mixtures that never saw it."""
    rule, detection = Rule("false_alarm_rate", false_alarm_rate), _detection(frame, **options)
    return with_columns(pd.DataFrame(frame), detection.columns(rule))


def _detection(
    frame: pd.DataFrame,
    *,
    known_good: bool = False,
    columns: Iterable[str] = (),
    exclude: Iterable[str] = (),
    outcome: str | None = None,
    weight: str | None = None,
    seed: int = 0,
) -> Detection:
    choices = _choices(columns, exclude, outcome, weight)
    return detect(_table(frame), choices, known_good, seed=check_count("seed", seed, 0))


def _table(frame: pd.DataFrame) -> Table:
    try:
        frame = pd.DataFrame(frame)
    except (TypeError, ValueError):
        raise InputError(f"The data must be a data frame, not a {type(frame).__name__}.") from None
    return table_from_frame(frame)


def _choices(columns: Iterable[str], exclude: Iterable[str], outcome: str | None, weight: str | None) -> Choices:
    """A frame's labels may be numbers, but a table's names are text."""
    outcome, weight = (None if label is None else str(label) for label in (outcome, weight))
    return Choices(_names(columns), _names(exclude), outcome, weight)


def _names(columns: Iterable[str] | None) -> tuple[str, ...]:
    return (columns,) if isinstance(columns, str) else tuple(map(str, () if columns is None else columns))
