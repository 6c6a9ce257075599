import numpy as np
import pandas as pd
import pytest

from gmm_core.data.prepare.recipe import MAX_LEVELS, POOLED, Choices, learn_recipe
from gmm_core.data.read.tables import table_from_frame
from gmm_core.errors import InputError

RNG, N = np.random.default_rng(0), 500
BELL, OTHER, AMOUNT = RNG.normal(50, 5, N), RNG.normal(20, 3, N), RNG.lognormal(3, 1, N)


def learn(choices=None, **columns):
    table = table_from_frame(pd.DataFrame(columns))
    return learn_recipe(table, Choices(**choices or {})), table


def test_only_a_skewed_amount_is_logged_unless_the_user_says_otherwise():
    columns = {"bell": BELL, "amount": AMOUNT, "wild": np.r_[1e6, OTHER[1:]]}
    assert [m.logged for m in learn(**columns)[0].measures] == [False, True, False]
    chosen = learn({"logs": (("bell", True), ("amount", False))}, **columns)[0]
    assert [m.logged for m in chosen.measures] == [True, False, False]


def test_the_log_is_reversible_below_its_range_and_its_slope_is_the_jacobian():
    (measure,), x = learn(amount=AMOUNT)[0].measures, np.array([-500, -1, 0, 3, 1e4])
    np.testing.assert_allclose(measure.backward(measure.forward(x)), x, atol=1e-9)
    slope = (measure.forward(x + 1e-5) - measure.forward(x - 1e-5)) / 2e-5
    np.testing.assert_allclose(measure.log_slope(x), np.log(slope), atol=1e-4)


def test_units_change_nothing_but_the_jacobian():
    one, two = (
        recipe.apply(table) for recipe, table in (learn(a=BELL, b=AMOUNT), learn(a=BELL * 1e-6 + 3, b=AMOUNT * 1e3))
    )
    np.testing.assert_allclose(one.values, two.values, atol=1e-6)
    np.testing.assert_allclose(one.log_jacobian - two.log_jacobian, np.log(1e-3), atol=1e-6)


def test_wild_rows_do_not_set_the_scale():
    (measure,) = learn({"logs": (("a", False),)}, a=np.r_[BELL, RNG.normal(0, 1e5, 25)])[0].measures
    assert (measure.centre, measure.scale) == pytest.approx((50, 5), rel=0.1)


def test_a_filled_in_mean_does_not_hide_the_rounding_step():
    assert learn(a=np.r_[(BELL * 2).round() / 2, BELL.mean()])[0].measures[0].step == 0.5


def test_a_column_that_repeats_others_is_named_and_left_out():
    recipe, _ = learn(total=BELL + OTHER, a=BELL, b=OTHER, fahrenheit=(BELL * 1.8 + 32).round(2), c=AMOUNT)
    assert recipe.features == ("a", "b", "c")
    assert sum("'total'" in note or "'fahrenheit'" in note for note in recipe.notes) == 2


def test_one_row_that_breaks_a_sum_keeps_the_column():
    assert len(learn(a=BELL, b=OTHER, total=BELL + OTHER + (np.arange(N) == 7))[0].features) == 3


def test_categories_are_features_unless_left_out_and_the_outcome_never():
    columns = {"a": BELL, "kind": RNG.choice(["x", "y"], N), "left": RNG.integers(0, 2, N)}
    assert learn(**columns)[0].features == ("a", "kind", "left")
    assert learn({"columns": ("a",)}, **columns)[0].features == ("a",)
    assert learn({"columns": ("a", "kind", "left"), "outcome": "left"}, **columns)[0].features == ("a", "kind")
    assert learn({"exclude": ("a",)}, **columns)[0].features == ("kind", "left")


def test_rare_levels_are_pooled_and_unseen_ones_are_missing():
    recipe, _ = learn(kind=np.r_[["Common"] * 100, np.repeat([f"k{i:02d}" for i in range(40)], 3)])
    assert (len(recipe.categories[0].levels), recipe.categories[0].levels[-1]) == (MAX_LEVELS, POOLED)
    rows = recipe.apply(table_from_frame(pd.DataFrame({"kind": [" COMMON", "k39", "new"]})))
    assert rows.codes[:, 0].tolist() == [0, MAX_LEVELS - 1, -1] and rows.usable.tolist() == [True, True, False]


def test_a_fill_code_stays_missing_in_a_later_file_that_holds_nothing_else():
    recipe, _ = learn(a=np.r_[BELL, -999, -999])
    assert not recipe.apply(table_from_frame(pd.DataFrame({"a": [-999.0]}))).usable.any()


@pytest.mark.parametrize(
    "choices, columns, cause",
    [
        (None, {"a": [1.5]}, "only 1 row"),
        (None, {"a": np.ones(N), "id": np.arange(N)}, "No usable column"),
        (None, {"a": np.r_[BELL, np.inf]}, "1 infinite value"),
        ({"weight": "w"}, {"a": BELL, "w": BELL - 50}, "zero or more"),
        ({"weight": "w"}, {"a": BELL, "w": np.zeros(N)}, "fewer than two rows"),
    ],
)
def test_a_table_that_cannot_be_fitted_says_why(choices, columns, cause):
    with pytest.raises(InputError, match=cause):
        learn(choices, **columns)


def test_negative_amounts_are_prepared_as_the_mirror_image_of_positive_ones():
    credits, debits = (recipe.apply(table) for recipe, table in (learn(a=AMOUNT.round(2)), learn(a=-AMOUNT.round(2))))
    np.testing.assert_allclose(debits.values, -credits.values, atol=1e-9)
    np.testing.assert_allclose(debits.steps, credits.steps)
