"""Each row's segment as export columns, and counts that add up over the parts of a large file."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from gmm_core.data.cells import frame_cells
from gmm_core.data.prepare.recipe import Recipe
from gmm_core.data.table import Column, Table
from gmm_core.segments.describe.profiles import Groups
from gmm_core.segments.model import Assignment, SegmentModel

DECIMALS = 6


def row_weights(recipe: Recipe, table: Table) -> np.ndarray:
    """The weight of each row of a table that the recipe has accepted: 1 without a weight column."""
    return math.prod(
        (table[name].as_numbers() for name in recipe.weighing if name in table), start=np.ones(table.n_rows)
    )


def groups_of(model: SegmentModel, table: Table, assignment: Assignment) -> Groups:
    return Groups(assignment.segment, len(model.names), row_weights(model.recipe, table))


def segment_columns(model: SegmentModel, assignment: Assignment) -> dict[str, Any]:
    """The columns that an export adds. All are empty for a row with nothing to go on."""
    probabilities = assignment.probabilities.round(DECIMALS)
    return {
        **name_columns(model, assignment.segment),
        "segment_probability": probabilities[np.arange(len(probabilities)), assignment.segment],
        **{f"probability_{number}": column for number, column in zip(model.numbers, probabilities.T, strict=True)},
        "untypical": pa.array(assignment.untypical, mask=assignment.segment < 0),
    }


def name_columns(model: SegmentModel, segment: np.ndarray) -> dict[str, Any]:
    """The number and the name for each index (n,) of a segment. Both are empty for -1."""
    return {
        "segment": pa.array(np.array(model.numbers)[segment], mask=segment < 0),
        "segment_name": pa.DictionaryArray.from_arrays(pa.array(segment, mask=segment < 0), list(model.names)),
    }


def segment_counts(model: SegmentModel, table: Table, assignment: Assignment) -> np.ndarray:
    """The rows and then the weight with no segment and in each segment, (2, K + 1)."""
    return slot_counts(assignment.segment + 1, len(model.names) + 1, row_weights(model.recipe, table))


def slot_counts(slots: np.ndarray, size: int, weights: np.ndarray) -> np.ndarray:
    """The rows and then the weight in each slot, (2, size)."""
    return np.array([np.bincount(slots, None, size), np.bincount(slots, weights, size)])


def segment_summary(model: SegmentModel, counts: np.ndarray, warnings: Iterable[str] = ()) -> dict[str, Any]:
    """What `gmm segment` reports, from `segment_counts`. Shares are weighted, and of the rows that have a segment."""
    rows, weights = counts
    return {
        "rows": int(rows.sum()),
        "unassigned": int(rows[0]),
        "k": len(model.names),
        "evidence": model.evidence,
        "noun": model.noun,
        "components": model.mixture.k,
        "family": model.mixture.family if model.mixture.d else "categorical",
        "covariance_type": model.mixture.structure if model.mixture.d else None,
        "features": list(model.recipe.features),
        "warnings": list(warnings),
        "segments": [
            {"segment": number, "name": name, "size": int(size), "share": float(weight / (weights[1:].sum() or 1))}
            for number, name, size, weight in zip(model.numbers, model.names, rows[1:], weights[1:], strict=True)
        ],
    }


def place(model: SegmentModel, values: Mapping[str, float | str | None]) -> Assignment | None:
    """The result for one row of which only `values` are known, or None if none is."""
    columns = []
    for name in model.recipe.features:
        value = values.get(name)
        numbers = None if isinstance(value, str) else np.array([value], float)
        cells = frame_cells([None if value is None else str(value)])
        columns.append(Column(name, "text", "", cells, np.array([value is None]), numbers))
    assignment = model.assign(Table("", "", 1, tuple(columns)))
    return assignment if assignment.segment[0] >= 0 else None
