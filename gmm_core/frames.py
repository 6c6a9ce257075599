"""The library's way from a data frame to a model that can be saved: the same steps as the command line's."""

from collections.abc import Iterable

import pandas as pd

from gmm_core.analysis.anomalies.detection import detect
from gmm_core.analysis.anomalies.thresholds import Rule
from gmm_core.analysis.naming import named
from gmm_core.analysis.scoring import SavedModel, with_baseline
from gmm_core.analysis.segmentation import Settings, search_segments
from gmm_core.data.read import table_from_frame
from gmm_core.data.recipe import Choices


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
    table = table_from_frame(pd.DataFrame(frame))
    settings = Settings(seed=seed) if k is None else Settings(k=(k,), seed=seed)
    search = search_segments(table, Choices(_names(columns), _names(exclude), outcome, weight), settings)
    return with_baseline(named(search.model(search.best_with(k) if k else search.recommended), table), table)


def fit_anomalies(
    frame: pd.DataFrame,
    false_alarm_rate: float = 0.01,
    *,
    known_good: bool = False,
    columns: Iterable[str] = (),
    exclude: Iterable[str] = (),
    outcome: str | None = None,
    weight: str | None = None,
    seed: int = 0,
) -> SavedModel:
    """A model that flags rows unlike those of a frame, as `gmm anomalies` finds it."""
    table, rule = table_from_frame(pd.DataFrame(frame)), Rule("false_alarm_rate", false_alarm_rate)
    detection = detect(table, Choices(_names(columns), _names(exclude), outcome, weight), known_good, seed=seed)
    return with_baseline(detection.model(rule), table, detection.flags(rule))


def _names(columns: Iterable[str]) -> tuple[str, ...]:
    return (columns,) if isinstance(columns, str) else tuple(map(str, columns))
