"""A saved model applied to new rows, with a check that they still resemble the fitted ones."""

import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any
from warnings import warn

import numpy as np
import pandas as pd
import pyarrow as pa

from gmm_core.anomalies.model import AnomalyModel
from gmm_core.anomalies.thresholds import RULES, Ranking, Rule
from gmm_core.data.options import Reading, ReadOptions
from gmm_core.data.parts.source import Source, Whole
from gmm_core.data.prepare.rollup import roll_up
from gmm_core.data.read.tables import read_as, read_table, table_from_frame
from gmm_core.data.table import Table
from gmm_core.data.write.export import added_names
from gmm_core.errors import InputError
from gmm_core.notes import Note
from gmm_core.progress import Progress, silent
from gmm_core.saved.drift.columns import column_baselines, column_edges, column_tallies
from gmm_core.saved.drift.verdict import Baseline, Counts, check_drift, effective_rows
from gmm_core.saved.provenance import Provenance
from gmm_core.saved.unread import unread_cells
from gmm_core.segments.membership import row_weights, segment_columns, segment_summary, slot_counts
from gmm_core.segments.model import SegmentModel

Data = pd.DataFrame | Table | str | os.PathLike[str]
UNREAD_IN_LOG = "unread in the log"
_NULLABLE = {pa.int64(): pd.Int64Dtype(), pa.string(): pd.StringDtype(na_value=np.nan)}


@dataclass(frozen=True, eq=False)
class Scored:
    """The columns to add to a table, and their counts."""

    columns: dict[str, Any]
    counts: Counts


@dataclass(frozen=True, eq=False)
class SavedModel:
    """A model of segments or of anomalies, with the baseline that new rows are compared to."""

    model: SegmentModel | AnomalyModel
    baseline: Baseline
    provenance: Provenance | None = None  # None in a file of version 1

    @property
    def reading(self) -> Reading:
        """How the fitted file was read, which is how new rows are."""
        return self.provenance.reading if self.provenance else Reading()

    def rolled_up(self, source: Source, as_of: str | None = None, progress: Progress = silent) -> Source:
        """The rows to score: a log's customers if the model was fitted on a log, unless it is given those already."""
        plan, table = self.provenance.roll_up if self.provenance else None, source.table
        if plan and not plan.made(table):
            customers = roll_up(source, plan, as_of, progress)
            unread = [Note(UNREAD_IN_LOG, str(found), True) for found in unread_cells(table, plan.needed)]
            return Whole(replace(customers, notes=(*customers.notes, *unread)))
        if as_of:
            raise InputError("--as-of is for a log, scored by a model that was fitted with --per.")
        return source

    def score(self, frame: Data, as_of: str | None = None) -> pd.DataFrame:
        """A copy of the rows, or a log's customers, with the model's columns added. Columns are matched by name.

        Cells that could not be read give a warning.
        """
        read = self._read(frame)
        table = self.rolled_up(Whole(read), as_of).table
        scored = score_table(self, table)
        for sentence in (*scored.counts.unread, *(note for note in table.notes if note.kind == UNREAD_IN_LOG)):
            warn(str(sentence), stacklevel=2)
        is_frame = table is read and not isinstance(frame, Table | str | os.PathLike)
        return with_columns(pd.DataFrame(frame) if is_frame else table.frame(), scored.columns)  # type: ignore[arg-type]

    def drift(self, frame: Data, as_of: str | None = None) -> dict[str, Any]:
        """What `gmm score --json` says about the rows: their shares or flag rate, and the columns that moved."""
        table = self.rolled_up(Whole(self._read(frame)), as_of).table
        return score_summary(self, score_table(self, table).counts)

    def with_threshold(self, on: Data | None = None, **rule: float) -> "SavedModel":
        """The detector under another rule. A budget or a false-discovery rate needs the rows to set it `on`."""
        model = self.model
        if not isinstance(model, AnomalyModel):
            raise InputError("A threshold is for a model of anomalies, and this one finds segments.")
        if len(rule) != 1 or (name := next(iter(rule))) not in RULES:
            raise InputError(f"with_threshold takes one of {', '.join(RULES)}.")
        asked = Rule(RULES[name], rule[name])
        if on is None and asked.kind not in ("false_alarm_rate", "score"):
            raise InputError(f"'{name}' depends on the rows that are scored. Give them too, as on=rows.")
        scores = np.empty(0) if on is None else model.assess(self.rolled_up(Whole(self._read(on))).table).scores
        return SavedModel(model.with_rule(asked, Ranking(scores, model.calibration)), self.baseline, self.provenance)

    def _read(self, rows: Data) -> Table:
        if isinstance(rows, Table):
            return read_as(rows, self.reading)
        if isinstance(rows, str | os.PathLike):
            return read_table(Path(rows), options=ReadOptions(reading=self.reading))
        return table_from_frame(pd.DataFrame(rows), options=ReadOptions(reading=self.reading))

    def sql(self, table: str, dialect: str = "duckdb", from_log: bool = False, as_of: str | None = None) -> str:
        """A SELECT of a database table's rows, or of a log's customers, with their segments as `score` gives them."""
        from gmm_core.saved.sql.query import select  # sqlglot is slow to import

        return select(self, table, dialect, from_log, as_of)


def with_columns(frame: pd.DataFrame, added: Mapping[str, Any]) -> pd.DataFrame:
    """A copy of the frame with further NumPy or Arrow columns, named as in an export."""
    names, wide = added_names(map(str, frame.columns), added), frame.copy()
    for name, values in added.items():
        if isinstance(values, pa.Array | pa.ChunkedArray):
            values = values.to_pandas(types_mapper=_NULLABLE.get).array
        wide[names[name]] = values
    return wide


def with_baseline(
    model: SegmentModel | AnomalyModel,
    table: Table,
    found: np.ndarray,
    provenance: Provenance | None = None,
) -> SavedModel:
    """The model with an outline of the table it was fitted on. `found` has each row's segment, or else its flag."""
    if isinstance(model, SegmentModel):
        slots, groups = found + 1, model.k
    else:
        slots, groups = (1 + found) * model.recipe.apply(table).usable, 2
    weights = row_weights(model.recipe, table)
    edges = column_edges(model.recipe, table, weights)

    def outline(weights: np.ndarray) -> Baseline:
        totals, rows = np.bincount(slots, weights, groups + 1)[1:], effective_rows(weights.sum(), weights @ weights)
        return Baseline(rows, totals / totals.sum(), column_baselines(model.recipe, edges, table, weights))

    baseline = outline(weights)
    if _weight_columns(model):
        baseline = replace(baseline, unweighted=outline(np.ones(table.n_rows)))
    return SavedModel(model, baseline, provenance)


def _weight_columns(model: SegmentModel | AnomalyModel) -> list[str]:
    return list(model.recipe.weighing)


def score_table(saved: SavedModel, table: Table) -> Scored:
    """Apply the model to a table, or to one part of a large file."""
    model, baseline = saved.model, saved.baseline
    at_fault, untypical = np.zeros(len(model.recipe.features), int), 0
    if isinstance(model, SegmentModel):
        assignment = model.assign(table)
        untypical = int(assignment.untypical.sum())
        columns, slots = segment_columns(model, assignment), assignment.segment + 1
    else:
        verdict = model.judge(table)
        columns = verdict.columns
        slots = np.where(np.isnan(columns["anomaly_score"]), 0, 1 + columns["flagged"])
        at_fault += np.bincount(verdict.at_fault[verdict.at_fault >= 0], minlength=len(at_fault))
    weights = row_weights(model.recipe, table)
    groups = slot_counts(slots, len(baseline.shares) + 1, weights)
    tallies = column_tallies(model.recipe, [column.edges for column in baseline.columns], table, weights)
    lacks_weights = any(name not in table for name in _weight_columns(model))
    unread, in_log = unread_cells(table, model.recipe.features), any(n.kind == UNREAD_IN_LOG for n in table.notes)
    counts = Counts(groups, tallies, at_fault, float(weights @ weights), lacks_weights, unread, in_log, untypical)
    return Scored(columns, counts)


def score_summary(saved: SavedModel, counts: Counts) -> dict[str, Any]:
    """What `gmm score` reports."""
    model, drift = saved.model, check_drift(saved.model, saved.baseline, counts)
    warnings = [*map(str, counts.unread), *drift.findings, *drift.notes]
    if drift.findings or counts.has_unread:
        warnings.insert(0, drift.verdict)
    if isinstance(model, SegmentModel):
        summary = {"kind": "segments", **segment_summary(model, counts.groups, warnings), "untypical": counts.untypical}
        for segment, share in zip(summary["segments"], drift.fitted, strict=True):
            segment["fitted_share"] = float(share)
    else:
        summary = {
            "kind": "anomalies",
            "rows": int(counts.groups[0].sum()),
            "flagged": int(counts.groups[0, 2]),
            "flag_rate": float(drift.shares[1]),
            "fitted_flag_rate": float(drift.fitted[1]),
            "threshold": model.threshold,
            "rule": asdict(model.rule),
            "false_alarm_rate": model.false_alarm_rate,
            "features": list(model.recipe.features),
            "warnings": warnings,
        }
    moved = [
        {"name": c.name, "distance": c.distance, "findings": list(c.findings)} for c in drift.columns if c.findings
    ]
    summary["unread"] = [{"name": u.column, "cells": u.cells, "examples": list(u.examples)} for u in counts.unread]
    return {**summary, "drift": {"found": bool(drift.findings), "verdict": drift.verdict, "columns": moved}}
