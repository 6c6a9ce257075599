import numpy as np
import pandas as pd
import pytest

from gmm_core.data.read.tables import table_from_frame
from gmm_core.segments.describe.profiles import Groups
from gmm_core.segments.describe.rules import rules


def learned(frame, segment, k=2, weights=None):
    table, groups = (
        table_from_frame(frame),
        Groups(np.asarray(segment, int), k, np.ones(len(frame)) if weights is None else weights),
    )
    return rules(table, groups, *([c.name for c in table.with_role(role)] for role in ("measure", "category")))


def test_a_planted_rule_is_found_without_idle_conditions():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"age": rng.integers(18, 58, 3000), "noise": rng.normal(size=3000)})
    frame["plan"] = rng.choice(["basic", "gold", "plus"], 3000)
    rule = learned(frame, (frame["age"] > 30) & (frame["age"] <= 50) & (frame["plan"] != "plus"))[1]
    assert sorted(rule.conditions) == ["age is over 30, up to 50", "plan is not plus"]
    assert (rule.precision, rule.recall) == (1, 1)


def test_a_cut_is_a_round_number_in_the_gap():
    rng = np.random.default_rng(0)
    values = np.r_[rng.uniform(0.1, 0.27, 150), rng.uniform(0.33, 0.5, 250)]
    found = learned(pd.DataFrame({"x": values}), values > 0.3)
    assert [rule.conditions for rule in found] == [("x is up to 0.3",), ("x is over 0.3",)]


def test_a_rule_that_is_mostly_wrong_on_held_out_rows_is_not_offered():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(300, 40))).add_prefix("x")
    assert learned(frame, np.arange(300) % 5, k=5) == (None,) * 5


def test_ordered_answers_are_taken_as_a_range_in_their_order():
    scale = np.array(["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"])
    given = np.arange(1000) % 5
    low, high = learned(pd.DataFrame({"Q1": scale[given]}), given >= 2)
    assert low.conditions == ("Q1 is Strongly disagree or Disagree",)
    assert high.conditions == ("Q1 is from Neutral to Strongly agree",)


def test_a_missing_cell_meets_no_condition_and_weights_count():
    frame = pd.DataFrame({"x": np.r_[np.linspace(0, 1, 900), np.linspace(5, 6, 300), np.full(100, np.nan)]})
    segment, weights = np.arange(1300) >= 900, np.where(frame["x"].isna(), 2.0, 1.0)
    assert learned(frame, segment)[1].recall == pytest.approx(0.75, abs=0.08)
    assert learned(frame, segment, weights=weights)[1].recall == pytest.approx(0.6, abs=0.08)


def test_one_segment_or_an_empty_one_has_no_rule():
    assert learned(pd.DataFrame({"x": np.linspace(0, 1, 50)}), np.zeros(50)) == (None, None)
