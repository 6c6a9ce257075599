import numpy as np
import pandas as pd
import pytest

from gmm_core.data.prepare.recipe import Choices, learn_recipe
from gmm_core.data.read.tables import table_from_frame
from gmm_core.engine.mixture import Mixture
from gmm_core.errors import InputError
from gmm_core.segments.describe.naming import distinct, named, renamed
from gmm_core.segments.membership import place, segment_columns, segment_counts, segment_summary
from gmm_core.segments.model import SegmentModel

CENTRES = np.array([(0, 0), (0, 20), (20, 0), (20, 20)])
FRAME = pd.DataFrame(CENTRES.repeat(100, 0) + np.random.default_rng(0).normal(size=(400, 2)), columns=["pay", "spend"])
TABLE = table_from_frame(FRAME)


def model_at(*centres):
    recipe, k = learn_recipe(TABLE, Choices()), len(centres)
    means = np.column_stack([m.forward(side) for m, side in zip(recipe.measures, np.array(centres).T, strict=True)])
    return SegmentModel.numbered(recipe, Mixture.of(np.full(k, 1 / k), means, np.tile(0.1 * np.eye(2), (k, 1, 1))))


def test_a_typed_name_is_tidied_and_no_automatic_one_repeats_it():
    model = renamed(named(model_at(*CENTRES), TABLE), 1, "  Big   spenders ")
    assert model.names[:2] == ("Low pay, low spend", "Big spenders")
    assert distinct(["Rich", "Poor", "rich"], fixed={2}) == ("Rich (1)", "Poor", "rich")


@pytest.mark.parametrize("name", ["", "  ", "segment 2", "x" * 201])
def test_a_name_must_be_there_and_be_new(name):
    with pytest.raises(InputError):
        renamed(model_at(*CENTRES), 0, name)


def test_a_row_with_nothing_to_go_on_has_empty_columns_and_counts_add_over_parts():
    model, table = model_at(*CENTRES), table_from_frame(FRAME.mask(FRAME.index.to_series() == 1, axis=0))
    assignment = model.assign(table)
    columns = segment_columns(model, assignment)
    assert list(columns)[:4] == ["segment", "segment_name", "segment_probability", "probability_1"]
    assert columns["segment"].to_pylist()[:2] == [1, None] and columns["segment_name"][1].as_py() is None
    assert np.isnan(columns["segment_probability"][1])
    parts = [table.take(rows) for rows in np.array_split(np.arange(400), 3)]
    summary = segment_summary(model, sum(segment_counts(model, part, model.assign(part)) for part in parts))
    assert (summary["rows"], summary["unassigned"]) == (400, 1)
    assert [segment["size"] for segment in summary["segments"]] == [99, 100, 100, 100]


def test_a_row_is_placed_by_whichever_values_are_known():
    model = model_at(*CENTRES)
    assert place(model, {"pay": 20.0}).probabilities[0] == pytest.approx([0, 0, 0.5, 0.5], abs=1e-6)
    assert place(model, {"pay": 1e6}).untypical[0] and not place(model, {"pay": 20.0}).untypical[0]
    assert place(model, FRAME.iloc[150].to_dict()).probabilities[0] == pytest.approx(
        model.assign(TABLE).probabilities[150]
    )
    assert place(model, {"pay": None}) is None
