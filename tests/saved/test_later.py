from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gmm_core import InputError, SavedModel, fit_anomalies, fit_segments, load_model
from gmm_core.saved.storage import model_json
from gmm_core.segments.describe.naming import renamed

CENTRES = np.array([[0, 0, 0], [9, 0, 0], [0, 9, 0], [0, 0, 9], [-9, -2, 0]])
QUICK = {"covariance": "EEI", "k_range": (2, 5)}


def month(sizes, seed=0):
    group = np.repeat(np.arange(len(sizes)), sizes)
    values = np.random.default_rng(seed).normal(size=(len(group), 4)) + np.c_[CENTRES[group] + 0.2 * seed, 0 * group]
    frame = pd.DataFrame(values, columns=["a", "b", "c", "noise"])
    return frame.assign(customer_id=[f"C{i:04}" for i in range(len(group))], group=group)


def numbers(result):
    return result.rows.groupby("group")["segment"].agg(lambda own: own.mode()[0]).to_dict()


@pytest.fixture(scope="module")
def first():
    fitted = fit_segments(month([300, 200, 100]), outcome="group", exclude="noise", seed=3, **QUICK)
    return SavedModel(renamed(fitted.model, 2, "Regulars"), fitted.baseline, fitted.provenance)


def test_segments_keep_their_numbers_colours_and_typed_names_whatever_their_sizes(first):
    second = fit_segments(month([60, 200, 300], 1).assign(extra=np.arange(560) % 7 * 1.5), like=first)
    assert numbers(second) == {0: 1, 1: 2, 2: 3} and second.model.colours == first.model.colours
    assert second.model.names[2] == "Regulars" and second.model.typed == (False, False, True)
    assert second.model.recipe.features == ("a", "b", "c") and second.provenance.seed == 3
    assert second.provenance.settings == first.provenance.settings
    assert second.rows["segment"].equals(load_model(model_json(second)).score(second.rows[["a", "b", "c"]])["segment"])


def test_a_larger_new_group_does_not_take_the_number_of_its_neighbour(first):
    assert numbers(fit_segments(month([60, 200, 100, 0, 300], 1), like=first)) == {0: 1, 1: 2, 2: 3, 4: 4}


def test_a_group_that_appears_as_its_neighbour_vanishes_is_new(first):
    second = fit_segments(month([0, 200, 100, 300], 1), like=first)
    assert numbers(second) == {1: 2, 2: 3, 3: 4} and second.model.colours == (1, 2, 3)
    assert "probability_4" in second.rows and "probability_1" not in second.rows


def test_a_few_wild_rows_do_not_make_a_segment_new(first):
    rows = month([300, 200, 100], 1)
    rows.loc[[0, 301], "a"] = 1e5, -1e6
    assert fit_segments(rows, 3, like=first).model.numbers == (1, 2, 3)


def test_a_number_is_never_used_again(first):
    second = load_model(model_json(fit_segments(month([300, 200], 1), like=first)))
    assert numbers(fit_segments(month([300, 200, 0, 100], 2), like=second)) == {0: 1, 1: 2, 3: 4}


def test_options_overrule_the_earlier_choices_and_a_lost_column_is_named(first):
    second = fit_segments(month([300, 200, 100], 1).drop(columns=["c", "group"]), 3, like=first)
    assert second.model.numbers == (1, 2, 3) and "without 1 column of the earlier model: 'c'" in str(second.summary)
    assert fit_segments(month([300, 200], 1), like=second, k_range=(2, 4)).model.k == 2
    with pytest.raises(InputError, match="lacks most of the earlier model's columns: 'b', 'c'"):
        fit_segments(month([300, 200]).drop(columns=["b", "c"]), like=first)
    with pytest.raises(InputError, match="no column 'grup'"):
        fit_segments(month([300, 200]), like=first, outcome="grup")


def test_a_version_1_model_can_be_carried_on():
    path = Path(__file__).parents[1] / "models"
    rows, earlier = pd.read_csv(path / "rows.csv"), load_model(path / "segments-v1.json")
    again = fit_segments(rows, 1, like=path / "segments-v1.json", covariance="EII")
    assert again.model.recipe.features == earlier.model.recipe.features


def test_a_detector_is_fitted_again_with_its_columns_and_its_rule():
    earlier = fit_anomalies(month([300]), exclude=["noise", "group"], top=7)
    again = fit_anomalies(month([300], 1).drop(columns="group"), like=earlier)
    assert again.summary["features"] == ["a", "b", "c"] and again.summary["flagged"] == 7
    assert fit_anomalies(month([300], 1), like=earlier, top=3).summary["flagged"] == 3


def test_a_detector_names_the_columns_that_it_has_lost():
    earlier = fit_anomalies(month([300]).drop(columns="group"))
    again = fit_anomalies(month([300], 1).drop(columns=["group", "b"]), like=earlier)
    assert "Fitted without 1 column of the earlier model: 'b'." in again.summary["warnings"]
    assert not fit_anomalies(month([300], 1).drop(columns="group"), like=earlier).summary["warnings"]


def test_an_automatic_name_stays_while_it_is_true(first):
    fresh = fit_segments(month([300, 200, 100], 1), like=first).model.names
    like = SavedModel(replace(first.model, names=("Low b", "Low c", "Regulars")), first.baseline, first.provenance)
    assert fresh[0] != "Low b"
    assert fit_segments(month([300, 200, 100], 1), like=like).model.names == ("Low b", fresh[1], "Regulars")


def test_moves_follow_each_identifier(first):
    before, after = month([300, 200, 100]), month([250, 250, 150], 1)[20:]
    before.loc[30, ["a", "b", "c"]], after.loc[640, "customer_id"] = np.nan, None
    after = after.sample(frac=1, random_state=0)
    for rows in (before, after):
        rows.insert(0, "index", range(len(rows)))
    result = fit_segments(after, like=first, earlier=before)
    moves = result.moves.set_index("customer_id")
    assert moves["move"].value_counts().to_dict() == {"stayed": 529, "moved": 50, "arrived": 49, "left": 20}
    assert moves.loc["C0260", ["earlier_segment", "segment"]].tolist() == [1, 2]
    assert moves.loc["C0620", "segment_name"] == "Regulars" and pd.isna(moves.loc["C0000", "segment"])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"id": "group"}, "does not tell who is who"),
        ({"earlier": month([50]).drop(columns="customer_id")}, "share no identifier"),
        ({"earlier": month([50]).drop(columns="a")}, "In the earlier rows: .* 'a'"),
        ({"like": None}, "--like"),
        ({"earlier": None}, "give the earlier rows"),
    ],
)
def test_what_keeps_the_moves_from_being_found_is_named(first, options, cause):
    with pytest.raises(InputError, match=cause):
        _ = fit_segments(month([50, 50]), **{"like": first, "earlier": month([50]), **QUICK, **options}).moves


def test_a_join_is_made_again_month_after_month():
    model = fit_segments(month([300, 200, 100]), columns=["a", "b", "c"], join=[2, 3], **QUICK)
    for seed in (1, 2):
        model = fit_segments(month([100, 200, 300], seed), like=model)
        assert numbers(model) == {0: 1, 1: 2, 2: 2}


def test_costs_are_taken_over_and_their_rate_stands_in_without_an_outcome():
    earlier = fit_anomalies(month([300, 9]), columns=["a", "b"], outcome="group", costs=(5, 1))
    assert fit_anomalies(month([300, 9], 1), like=earlier).provenance.costs == (5, 1)
    rule = fit_anomalies(month([300, 9], 1).drop(columns="group"), like=earlier).model.rule
    assert (rule.kind, rule.value) == ("false_alarm_rate", earlier.model.false_alarm_rate)


def test_columns_match_whatever_their_case_and_a_category_may_be_lost():
    rows = month([200, 100]).assign(kind=lambda f: np.take(["x", "y"], f["group"]))
    earlier = fit_segments(rows, columns=["a", "b", "kind"], **QUICK)
    again = fit_segments(rows.drop(columns="kind").rename(columns={"a": "A"}), like=earlier)
    assert again.model.recipe.features == ("A", "b") and again.model.numbers == (1, 2)


@pytest.mark.parametrize("n", [1500, 9000])
def test_the_tiers_of_one_cloud_stay_where_they_were(n):
    def cloud(seed):  # round, so that any turn of the cuts is as good
        return pd.DataFrame(np.random.default_rng(seed).normal(size=(n, 2)), columns=["a", "b"])

    earlier = fit_segments(cloud(0), k_range=(3, 5))
    for seed in (1, 2):
        again = fit_segments(cloud(seed), like=earlier)
        assert again.model.numbers == (1, 2, 3) and "carry on those of the earlier fit" in again.summary["reason"]
        assert (again.rows["segment"] == earlier.score(cloud(seed))["segment"]).mean() > 0.75


def test_a_new_group_too_small_to_be_drift_is_still_named():
    def rows(seed, new):
        centres = np.repeat([[0] * 6, [6] + [0] * 5, [0, 3, 3, 3, 3, 3]], [900, 600, new], axis=0)
        return pd.DataFrame(np.random.default_rng(seed).normal(size=centres.shape) + centres).add_prefix("x")

    earlier = fit_segments(rows(0, 0))
    assert not earlier.drift(rows(1, 45))["drift"]["found"]
    assert [new["segment"] for new in fit_segments(rows(1, 45), like=earlier).summary["since"]["new"]] == [3]
