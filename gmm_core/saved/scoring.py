"""A saved model applied to new rows, with a check that they still resemble the fitted ones."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from gmm_core.anomalies.model import AnomalyModel
from gmm_core.data.parts.source import Source, Whole
from gmm_core.data.phrases import percent
from gmm_core.data.prepare.rollup import roll_up
from gmm_core.data.read.tables import table_from_frame
from gmm_core.data.table import Table
from gmm_core.data.wording import counted, listed
from gmm_core.data.write.export import added_names
from gmm_core.errors import InputError
from gmm_core.progress import Progress, silent
from gmm_core.saved.drift import (
    ColumnBaseline,
    ColumnDrift,
    column_baselines,
    column_drifts,
    column_tallies,
    differs,
)
from gmm_core.saved.provenance import Provenance
from gmm_core.segments.membership import row_weights, segment_columns, segment_summary, slot_counts
from gmm_core.segments.model import SegmentModel

SHARE_MOVED = 0.05
FEW_ROWS = 30
MOST_NAMED = 5
_NULLABLE = {pa.int64(): pd.Int64Dtype(), pa.string(): pd.StringDtype(na_value=np.nan)}


@dataclass(frozen=True, eq=False)
class Baseline:
    """The fitted rows in outline. `shares` has one entry a segment, or two: not flagged and flagged."""

    rows: int
    shares: np.ndarray
    columns: tuple[ColumnBaseline, ...]


@dataclass(frozen=True, eq=False)
class Counts:
    """What scoring found. The counts of the parts of a file add up to those of the whole."""

    groups: np.ndarray  # (2, 1 + groups): rows, then weight; first those with nothing to go on
    columns: list[np.ndarray]
    at_fault: np.ndarray  # flagged rows, by the feature most at fault

    def __add__(self, other: "Counts") -> "Counts":
        columns = [a + b for a, b in zip(self.columns, other.columns, strict=True)]
        return Counts(self.groups + other.groups, columns, self.at_fault + other.at_fault)


@dataclass(frozen=True, eq=False)
class Scored:
    """The columns to add to a table, and their counts."""

    columns: dict[str, Any]
    counts: Counts


@dataclass(frozen=True, eq=False)
class Drift:
    """A new file beside the fitted one. `findings` is empty if nothing has moved."""

    shares: np.ndarray  # like `Baseline.shares`
    columns: list[ColumnDrift]
    verdict: str
    findings: list[str]
    notes: list[str]


@dataclass(frozen=True, eq=False)
class SavedModel:
    """A model of segments or of anomalies, with the baseline that new rows are compared to."""

    model: SegmentModel | AnomalyModel
    baseline: Baseline
    provenance: Provenance | None = None  # None in a file of version 1

    def rolled_up(self, source: Source, as_of: str | None = None, progress: Progress = silent) -> Source:
        """The rows to score: a log's customers if the model was fitted on a log, unless it is given those already."""
        plan, table = self.provenance.roll_up if self.provenance else None, source.table
        if plan and not plan.made(table):
            return Whole(roll_up(source, plan, as_of, progress))
        if as_of:
            raise InputError("--as-of is for a log, scored by a model that was fitted with --per.")
        return source

    def score(self, frame: pd.DataFrame, as_of: str | None = None) -> pd.DataFrame:
        """A copy of the frame, or a log's customers, with the model's columns added. Columns are matched by name."""
        frame = pd.DataFrame(frame)
        read = table_from_frame(frame)
        table = self.rolled_up(Whole(read), as_of).table
        return with_columns(frame if table is read else table.frame(), score_table(self, table).columns)

    def drift(self, frame: pd.DataFrame, as_of: str | None = None) -> dict[str, Any]:
        """What `gmm score --json` says about the frame: its shares or flag rate, and the columns that moved."""
        table = self.rolled_up(Whole(table_from_frame(pd.DataFrame(frame))), as_of).table
        return score_summary(self, score_table(self, table).counts)

    def sql(self, table: str, dialect: str = "duckdb") -> str:
        """A SELECT of a database table's columns, and of each row's segment as `score` gives it."""
        from gmm_core.saved.sql.query import select  # sqlglot is slow to import

        return select(self, table, dialect)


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
    flags: np.ndarray | None = None,
    provenance: Provenance | None = None,
) -> SavedModel:
    """The model with an outline of the table it was fitted on. An anomaly model needs those rows' `flags`."""
    weights = row_weights(model.recipe, table)
    if isinstance(model, SegmentModel):
        totals = np.bincount(model.assign(table).segment + 1, weights, len(model.names) + 1)[1:]
    else:
        assert flags is not None
        totals = np.bincount(flags, weights * model.recipe.apply(table).usable, 2)
    columns = column_baselines(model.recipe, table, weights)
    return SavedModel(model, Baseline(table.n_rows, totals / totals.sum(), columns), provenance)


def score_table(saved: SavedModel, table: Table) -> Scored:
    """Apply the model to a table, or to one part of a large file."""
    model, baseline = saved.model, saved.baseline
    at_fault = np.zeros(len(model.recipe.features), int)
    if isinstance(model, SegmentModel):
        assignment = model.assign(table)
        columns, slots = segment_columns(model, assignment), assignment.segment + 1
    else:
        verdict = model.judge(table)
        columns = verdict.columns
        slots = np.where(np.isnan(columns["anomaly_score"]), 0, 1 + columns["flagged"])
        at_fault += np.bincount(verdict.at_fault[verdict.at_fault >= 0], minlength=len(at_fault))
    weights = row_weights(model.recipe, table)
    groups = slot_counts(slots, len(baseline.shares) + 1, weights)
    tallies = column_tallies(model.recipe, [column.edges for column in baseline.columns], table, weights)
    return Scored(columns, Counts(groups, tallies, at_fault))


def check_drift(saved: SavedModel, counts: Counts) -> Drift:
    """Compare what scoring found with the baseline."""
    model, baseline, (rows, weights) = saved.model, saved.baseline, counts.groups
    shares, sizes = weights[1:] / (weights[1:].sum() or 1), (baseline.rows, rows[1:].sum())
    columns = column_drifts(model.recipe, baseline.columns, baseline.rows, counts.columns, int(rows.sum()))
    moved = [column for column in columns if column.findings]
    if isinstance(model, SegmentModel):
        findings = [
            f"Segment '{name}' holds {percent(now)} of the rows, against {percent(then)} when fitted."
            for name, then, now in zip(model.names, baseline.shares, shares, strict=True)
            if differs(then, now, sizes, min(SHARE_MOVED, then / 2))
        ]
    else:
        findings = _flag_findings(model, baseline.shares[1], shares[1], sizes, counts.at_fault)
    findings += [f"'{column.name}' has moved: {'; '.join(column.findings)}." for column in moved[:MOST_NAMED]]
    if moved[MOST_NAMED:]:
        findings.append(f"Also moved: {listed((repr(column.name) for column in moved[MOST_NAMED:]), 10)}.")

    if moved:
        effect = "the segments may no longer describe it well"
        if isinstance(model, AnomalyModel):
            effect = "a flag may reflect that change and not a fault in the row"
        verdict = (
            f"The data has changed since the fit, in {len(moved)} of {counted(len(columns), 'column')}, so {effect}. "
            "If the change is real and here to stay, fit again on recent rows."
        )
    elif findings:
        verdict = "No single column has moved, but the results differ from the fitted ones."
    elif rows.sum() < FEW_ROWS:
        verdict = "There are too few rows to tell whether the data has changed since the fit."
    else:
        verdict = "This file looks like the one that the model was fitted on."
    notes = [f"No result for {counted(int(rows[0]), 'row')} with no value that the model can use."] * bool(rows[0])
    notes += [
        f"{percent(column.now[-2])} of '{column.name}' holds values never seen when fitting, which count as missing."
        for column in columns
        if column.bins[-2] == "unseen" and column.now[-2] and not column.findings
    ]
    return Drift(shares, columns, verdict, findings, notes)


def _flag_findings(
    model: AnomalyModel, then: float, now: float, sizes: tuple[float, float], at_fault: np.ndarray
) -> list[str]:
    # A fitted file may have had no flags at all, and new rows still bring their false alarms.
    usual = max(then, model.false_alarm_rate)
    if now <= usual or not differs(usual, now, sizes, min(usual, SHARE_MOVED)):
        return []
    findings = [f"{percent(now)} of the rows are flagged, against {percent(then)} of the fitted rows."]
    worst = [i for i in np.argsort(-at_fault, kind="stable")[:3] if at_fault[i]]
    if worst:
        shares = (f"'{model.recipe.features[i]}' ({percent(at_fault[i] / at_fault.sum())})" for i in worst)
        findings.append(f"Most often at fault in the flagged rows: {listed(shares)}.")
    return findings


def score_summary(saved: SavedModel, counts: Counts) -> dict[str, Any]:
    """What `gmm score` reports."""
    model, drift, fitted = saved.model, check_drift(saved, counts), saved.baseline.shares
    warnings = [drift.verdict] * bool(drift.findings) + drift.findings + drift.notes
    if isinstance(model, SegmentModel):
        summary = {"kind": "segments", **segment_summary(model, counts.groups, warnings)}
        for segment, share in zip(summary["segments"], fitted, strict=True):
            segment["fitted_share"] = float(share)
    else:
        summary = {
            "kind": "anomalies",
            "rows": int(counts.groups[0].sum()),
            "flagged": int(counts.groups[0, 2]),
            "flag_rate": float(drift.shares[1]),
            "fitted_flag_rate": float(fitted[1]),
            "threshold": model.threshold,
            "features": list(model.recipe.features),
            "warnings": warnings,
        }
    moved = [
        {"name": c.name, "distance": c.distance, "findings": list(c.findings)} for c in drift.columns if c.findings
    ]
    return {**summary, "drift": {"found": bool(drift.findings), "verdict": drift.verdict, "columns": moved}}
