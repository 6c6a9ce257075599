import numpy as np
import pandas as pd
import pytest

from gmm_core.data.phrases import number, percent, spoken
from gmm_core.data.read.tables import table_from_frame
from gmm_core.segments.describe.profiles import Groups, profile
from gmm_core.segments.describe.traits import segment_names


def names(frame, segment, k=None):
    table, groups = table_from_frame(frame), Groups(segment, k or segment.max() + 1, np.ones(len(frame)))
    columns = ([c.name for c in table.with_role(role)] for role in ("measure", "category"))
    return segment_names(profile(table, groups, *columns))


def around(centres, columns, n=100):
    segment = np.arange(len(centres)).repeat(n)
    noise = np.random.default_rng(0).normal(0, 1, (len(segment), len(columns)))
    return pd.DataFrame(np.array(centres, float)[segment] + noise, columns=columns), segment


def test_names_say_what_sets_a_segment_apart():
    centres = [(0, 9, 9), (0, 9, 0), (0, 0, 9), (0, 0, 0), (0, 4.5, 4.5)]
    assert names(*around(centres, ["Age", "Income (k$)", "Spending"])) == (
        "High income, high spending",
        "High income, low spending",
        "Low income, high spending",
        "Low income, low spending",
        "Mid income, mid spending",
    )


def test_steps_along_one_column_get_graded_words():
    found = names(*around([[0], [9], [18], [27], [36]], ["weight"]))
    assert found == ("Very low weight", "Low weight", "Mid weight", "High weight", "Very high weight")


def test_grades_follow_everyday_speech():
    assert names(*around([(0, 9), (9, 0)], ["Age", "tenure"])) == ("Younger, long tenure", "Older, short tenure")
    assert names(*around([[0], [9]], ["NumOrders"])) == ("Few orders", "Many orders")


def test_recency_frequency_and_money_read_as_a_shopkeeper_says_them():
    assert names(*around([(0, 9), (9, 0)], ["Recency", "Monetary"])) == (
        "Bought lately, high spend",
        "Lapsed, low spend",
    )
    frame, segment = around([(0, 9), (9, 0)], ["recency_days", "frequency"])
    frame.loc[segment == 1, "frequency"] = 1
    assert names(frame, segment) == ("Bought lately, many orders", "Lapsed, one order")
    assert names(*around([[0], [9]], ["frequency"])) == ("Low frequency", "High frequency")


def test_a_segment_that_leans_one_way_on_ordered_answers_is_named_by_them():
    scale, segment = np.array(["1 Very poor", "2 Poor", "3 Fair", "4 Good", "5 Very good"]), np.arange(600) % 2
    given = np.random.default_rng(0).binomial(4, np.where(segment, 0.75, 0.25))
    assert names(pd.DataFrame({"Service": scale[given]}), segment) == ("Service: poor", "Service: good")


def test_a_segment_that_is_ordinary_in_the_features_is_named_by_another_column():
    frame, segment = around([[0], [0]], ["x"])
    table = table_from_frame(frame.assign(vote=np.where((np.arange(200) % 8 > 0) ^ segment, "Left", "Right")))
    groups = Groups(segment, 2, np.ones(200))
    found = segment_names(profile(table, groups, ["x"], []), lambda: profile(table, groups, [], ["vote"]))
    assert found == ("Vote: Left", "Vote: Right")


def test_zeros_spread_and_categories_have_their_own_words():
    frame, segment = around([[50], [50]], ["loan"])
    assert names(frame * segment[:, None], segment) == ("No loan", "With loan")
    assert names((frame - 50) * (1 + 9 * segment[:, None]), segment) == ("Mid loan", "Varied loan")
    answers = pd.DataFrame({"owns_car": np.array(["n", "y"])[segment], "plan": np.array(["Basic", "Gold"])[segment]})
    assert names(answers, segment) == ("Owns car: no, plan: Basic", "Owns car: yes, plan: Gold")


@pytest.mark.parametrize("seed", range(12))
def test_names_are_always_distinct_even_for_empty_or_alike_segments(seed):
    rng = np.random.default_rng(seed)
    k, d = rng.integers(2, 14), rng.integers(1, 4)
    frame, segment = around(rng.normal(0, seed % 4, (k, d)), list("xyz")[:d], n=30)
    found = names(frame, segment, k + 2)
    assert len({name.casefold() for name in found}) == k + 2


def test_column_names_are_spoken_unless_that_makes_them_clash():
    columns = ["MonthlyCharges", "CASH_ADVANCE", "bill_length_mm", "BMI", "Mg", "NOx(GT)", "T [K]", "T [C]", "年齢"]
    said = ["monthly charges", "cash advance", "bill length", "BMI", "Mg", "NOx(GT)", "T [K]", "T [C]", "年齢"]
    assert list(spoken(columns).values()) == said


def test_rounding_never_hides_a_difference_that_matters():
    assert [number(v) for v in (1234567.8, 12.345, -0.0, 0.012345, np.nan)] == ["1,234,568", "12.3", "0", "0.0123", "–"]
    assert number(300.147, span=0.5) == "300.15" and number(1984, span=30) == "1984"
    assert [percent(v) for v in (0, 0.0001, 0.034, 0.27, 0.996, 0.99999, 1)] == [
        "0%", "<0.1%", "3.4%", "27%", "99.6%", ">99.9%", "100%",
    ]  # fmt: skip
