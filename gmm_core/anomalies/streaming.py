"""A detector that was fitted on a sample, applied to every row of a table that is read in parts."""

from collections.abc import Sequence
from dataclasses import asdict, astuple, dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from gmm_core.anomalies.assessment import Assessment
from gmm_core.anomalies.context.given import Key
from gmm_core.anomalies.detection import Detection
from gmm_core.anomalies.evaluation import Confusion, Evaluation
from gmm_core.anomalies.model import AnomalyModel
from gmm_core.anomalies.score.cells import NEW
from gmm_core.anomalies.summary import BEYOND_CHANCE, figures, flag_figures
from gmm_core.anomalies.thresholds import Rule
from gmm_core.data.cells import as_text
from gmm_core.data.levels import level_key
from gmm_core.data.parts.source import InParts, Output, Piece, Source, Whole
from gmm_core.data.prepare.recipe import Category
from gmm_core.data.table import Column
from gmm_core.errors import InputError
from gmm_core.progress import Progress

EXACT_BUDGET = 1_000_000  # the sample's own quantile serves for a larger one
SERIES_CELLS = 100_000_000  # the most that a series in parts may have, as it is held in memory


@dataclass(frozen=True, eq=False)
class _Highest:
    """The highest scores. Adding two keeps the highest of both."""

    scores: np.ndarray
    count: int

    def __add__(self, other: "_Highest") -> "_Highest":
        return _Highest(np.sort(np.r_[self.scores, other.scores])[-self.count :], self.count)


@dataclass(frozen=True, eq=False)
class PartScorer:
    """Scores a piece. A row of the sample keeps the score that it got from the parts of the model that never saw it."""

    model: AnomalyModel
    groups: np.ndarray  # of the sample's rows
    scores: np.ndarray
    beyond: float  # the score from which a row is beyond chance
    normal: Category | None  # the outcome column, with its normal value as the only level
    explains: bool = False

    def assess(self, piece: Piece) -> Assessment:
        groups = np.full(piece.table.n_rows, NEW, self.groups.dtype)
        groups[piece.rows] = self.groups[piece.sampled]
        rows = self.model.assess(piece.table, groups)
        rows.scores[piece.rows] = self.scores[piece.sampled]
        return rows

    def highest(self, count: int, piece: Piece) -> _Highest:
        scores = self.assess(piece).scores
        return _Highest(np.sort(scores[~np.isnan(scores)])[-count:], count)

    def counts(self, piece: Piece) -> np.ndarray:
        return self(piece)[0]

    def __call__(self, piece: Piece) -> tuple[np.ndarray, list[Output]]:
        """The counts of rows scored, flagged and beyond chance, then those of a `Confusion`; and the export."""
        rows, threshold = self.assess(piece), self.model.threshold
        counts = [np.count_nonzero(rows.scores >= score) for score in (-np.inf, threshold, max(threshold, self.beyond))]
        if self.normal:
            outcome = piece.table[self.normal.name]
            normal = self.normal.codes(outcome) == 0
            counts += astuple(Evaluation.of(rows.scores, ~normal & ~outcome.absent, normal).at(threshold))
        return np.array(counts), [Output(self.model.verdict(rows).columns)] if self.explains else []


def part_scorer(detection: Detection, rule: Rule, source: InParts, progress: Progress) -> PartScorer:
    """The scorer for a rule. A review budget takes a pass over the rows, as it lies beyond what a sample shows."""
    model = replace(detection.model(rule.for_sample(detection.table.n_rows, source.n_rows)), rule=rule)
    outcome, ranking = detection.outcome, detection.ranking
    found = ranking.discoveries(BEYOND_CHANCE) * source.n_rows / detection.table.n_rows
    beyond = model.calibration.threshold(BEYOND_CHANCE * max(found, 1) / source.n_rows)
    normal = Category(outcome.name, (outcome.normal_value,)) if outcome else None
    scorer = PartScorer(model, detection.rows.cells.groups, detection.scores, beyond, normal)
    budget = rule.budget(source.n_rows)
    if budget is None or budget > EXACT_BUDGET:
        return scorer
    highest = source.total(partial(scorer.highest, budget), progress, "Finding the threshold")
    return replace(scorer, model=replace(model, threshold=float(highest.scores[0])))


def on_all_rows(summary: dict[str, Any], model: AnomalyModel, counts: np.ndarray, rows: int) -> dict[str, Any]:
    """The sample's summary, with the threshold and the counts of all the rows."""
    scored, flagged, beyond, *confusion = counts.tolist()
    sample = f"The detector was fitted on a sample of {summary['rows']:,} rows, and all rows were scored and counted."
    whole: dict[str, Any] = summary | {
        "rows": rows,
        **flag_figures(scored, flagged, beyond, model.false_alarm_rate),
        "threshold": model.threshold,
        "rule": asdict(model.rule),
        "warnings": [sample, *(f"In the sample: {warning}" for warning in summary["warnings"])],
    }
    if "outcome" in summary:
        whole["outcome"] = summary["outcome"] | figures(Confusion(*confusion))
        whole["warnings"].append("ROC AUC, average precision, costs and recall by category are those of the sample.")
    return whole


def gathered(source: Source, progress: Progress) -> Whole:
    """All the rows in memory, as a series needs them: each is judged against those before it, in whichever part."""
    sample = source.table
    if sample.n_rows < source.n_rows:
        if (cells := source.n_rows * len(sample.columns)) > SERIES_CELLS:
            raise InputError(
                f"A series is held in memory, and may have {SERIES_CELLS:,} cells, but this one has {cells:,}. Fit a "
                "model on one stretch of it, and score the others one by one."
            )
        pieces = source.total(_columns, progress, "Reading the series")
        sample = replace(sample, n_rows=source.n_rows, columns=tuple(map(_joined, zip(*pieces, strict=True))))
    return Whole(replace(sample, notes=source.notes))


def _columns(piece: Piece) -> list[tuple[Column, ...]]:
    return [piece.table.columns]


def _joined(parts: Sequence[Column]) -> Column:
    """One column from its consecutive pieces."""
    cells = [part.cells for part in parts]
    if len({piece.type for piece in cells}) > 1:
        cells = list(map(as_text, cells))
    arrays: dict[str, Any] = {"cells": pa.chunked_array([chunk for piece in cells for chunk in piece.chunks])}
    for name in ("absent", "numbers", "dates"):
        pieces = [getattr(part, name) for part in parts]
        arrays[name] = None if any(piece is None for piece in pieces) else np.concatenate(pieces)
    unread = np.concatenate([np.zeros_like(part.absent) if part.unread is None else part.unread for part in parts])
    if parts[0].codes is not None:
        key = Key((), tuple({level_key(level): level for part in parts for level in part.levels}.values()))
        arrays |= {"codes": np.concatenate([key.placed(*part.as_category()) for part in parts]), "levels": key.levels}
    return replace(parts[0], **arrays, unread=unread if unread.any() else None)
