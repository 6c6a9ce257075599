import numpy as np
import pandas as pd
import pytest

from gmm_core.data.read.tables import table_from_frame
from gmm_core.errors import InputError
from gmm_core.segments.describe import profiles
from gmm_core.segments.describe.profiles import Groups, profile
from gmm_core.segments.describe.ratings import rating_blocks
from gmm_core.segments.describe.totals import total_by_segment


def people(n=600):
    rng = np.random.default_rng(0)
    segment = rng.choice(3, n, p=[0.6, 0.3, 0.1])
    frame = pd.DataFrame(
        {
            "spend": np.where(rng.random(n) < 0.1, np.nan, rng.lognormal(segment, 0.4)),
            "plan": np.where(rng.random(n) < 0.1 + 0.4 * segment, "gold", "basic"),
            "region": rng.choice(list("NSEW"), n),
            "left": np.where(rng.random(n) < 0.8 - 0.2 * segment, "Yes", "No"),
        }
    )
    return frame, segment


def profiled(frame, segment, weights=None, outcome="left", k=3):
    groups = Groups(segment, k, np.ones(len(frame)) if weights is None else weights)
    return profile(
        table_from_frame(frame), groups, ["spend"], [c for c in frame if c.startswith(("pl", "re"))], outcome
    )


def test_figures_equal_those_of_pandas():
    frame, segment = people()
    found, grouped = profiled(frame, segment), frame.groupby(segment)
    assert found.sizes.tolist() == grouped.size().tolist()
    assert found.measures[0].typical == pytest.approx(grouped["spend"].median().to_numpy())
    assert found.measures[0].overall == pytest.approx(frame["spend"].median())
    assert found.categories[0].shares == pytest.approx(
        pd.crosstab(segment, frame["plan"], normalize="index").to_numpy()
    )
    assert found.outcome.levels == ("Yes",) * 3
    assert found.outcome.values == pytest.approx((frame["left"] == "Yes").groupby(segment).mean().to_numpy())


def test_an_outcome_gives_a_mean_or_the_level_that_marks_each_segment():
    frame, segment = people()
    assert profiled(frame, segment, outcome="spend").outcome.values == pytest.approx(
        frame.groupby(segment)["spend"].mean().to_numpy()
    )
    kinds = profiled(frame.assign(kind=np.array(["c", "a", "b"])[segment]), segment, outcome="kind").outcome
    assert kinds.levels == ("c", "a", "b") and kinds.values.tolist() == [1, 1, 1]


def test_an_outcome_with_several_values_shows_where_the_segments_differ():
    frame, segment = people()
    draw = np.random.default_rng(7).random(len(frame))
    health = np.select([draw < np.take((0.08, 0.1, 0.32), segment), draw > 0.92], ["poor", "excellent"], "average")
    outcome = profiled(frame.assign(health=health), segment, outcome="health").outcome
    assert outcome.several.levels == ("poor", "average", "excellent") and outcome.levels[2] == "poor"
    assert outcome.comparable().values == pytest.approx(pd.Series(health == "poor").groupby(segment).mean().to_numpy())


def test_the_share_of_a_total_is_weighted_and_its_column_is_guessed():
    frame = pd.DataFrame({"Spending score": [9.5, 8, 7, 1], "Avg revenue": 1.5, "Revenue": [10.5, np.nan, 19.5, 35]})
    table, groups = table_from_frame(frame), Groups(np.array([0, 0, 0, 1]), 2, np.array([1.0, 1, 1, 2]))
    total = total_by_segment(table, groups, None)
    assert (total.name, total.shares.tolist()) == ("Revenue", [0.3, 0.7])
    assert total_by_segment(table, groups, "") is None
    with pytest.raises(InputError, match="no positive total"):
        total_by_segment(table_from_frame(-frame), groups, "Revenue")


def test_questions_on_one_scale_form_a_block():
    rng, segment = np.random.default_rng(0), np.arange(400) % 2
    scale = np.array(["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"])
    given = rng.binomial(4, np.where(segment, 0.7, 0.4), (6, 400))
    given[2] = np.maximum(given[2], 1)  # nobody disagreed strongly
    frame = pd.DataFrame({f"q{i}": scale[row] if i < 3 else row + 1 for i, row in enumerate(given)})
    table = table_from_frame(frame.assign(visits=rng.poisson(1, 400).clip(0, 5)))
    found = profile(table, Groups(segment, 2, np.ones(400)), ["q3", "q4", "q5", "visits"], ["q0", "q1", "q2"])
    numbers, words = rating_blocks(found)
    assert (words.scale, numbers.names) == (tuple(scale), ("q3", "q4", "q5"))
    assert np.r_[words.means, numbers.means] == pytest.approx(
        pd.DataFrame(given.T).groupby(segment).mean().to_numpy().T
    )


def test_a_1_is_a_yes_only_beside_a_0():
    frame, segment = people()
    flag, code = (profiled(frame.assign(left=low + (segment == 2)), segment).outcome for low in (0, 1))
    assert (flag.yes_or_no, flag.levels[0], code.yes_or_no, code.levels[0]) == (True, "1", False, "2")


def test_a_weight_is_the_row_repeated():
    frame, segment = people()
    weights = np.random.default_rng(1).integers(0, 4, len(frame))
    weighted = profiled(frame, segment, weights.astype(float))
    repeated = profiled(frame.loc[frame.index.repeat(weights)], segment.repeat(weights))
    assert weighted.shares == pytest.approx(repeated.shares)
    assert weighted.measures[0].quartiles == pytest.approx(repeated.measures[0].quartiles)
    assert weighted.measures[0].rank == pytest.approx(repeated.measures[0].rank)
    assert weighted.categories[0].shares == pytest.approx(repeated.categories[0].shares)
    assert weighted.outcome.values == pytest.approx(repeated.outcome.values)


def test_only_real_differences_stand_out_and_a_repeated_one_is_said_once():
    frame, segment = people()
    found = profiled(frame.assign(plan_again=frame["plan"]), segment)
    assert [(s.column, s.level) for s in found.standouts(2)] == [("plan", "gold")]


def test_rows_without_a_segment_are_left_out_and_a_segment_may_be_empty():
    frame, segment = people()
    found = profiled(frame, np.where(segment == 2, -1, segment))
    assert found.sizes[2] == 0 and found.shares.sum() == pytest.approx(1)
    assert np.isnan(found.measures[0].typical[2]) and found.standouts(2) == []
    assert found.measures[0].overall == pytest.approx(frame["spend"][segment < 2].median())


def test_a_sample_keeps_a_small_segment_whole_and_the_overall_figures_right(monkeypatch):
    frame, segment = people(20_000)
    exact = profiled(frame, segment)
    monkeypatch.setattr(profiles, "MOST_ROWS", 7500)
    sampled = profiled(frame, segment)
    assert sampled.rows_described <= 7500
    assert sampled.measures[0].typical[2] == exact.measures[0].typical[2]
    assert sampled.measures[0].overall == pytest.approx(exact.measures[0].overall, rel=0.04)
    assert sampled.outcome.values.tolist() == exact.outcome.values.tolist()
