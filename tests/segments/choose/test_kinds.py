"""What the default search answers on tables whose groups, or lack of them, are beyond doubt."""

import numpy as np
import pandas as pd
import pytest

from gmm_core import fit_segments, matched_accuracy, sweep

ANSWERS = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
GROUP = np.arange(900) % 3
SIDE = np.arange(900) % 2


def fitted(values, **options):
    return fit_segments(pd.DataFrame(values).add_prefix("x"), **options)


def rings(rng):
    turn = rng.uniform(0, 2 * np.pi, 900)
    return (1 + 2 * SIDE[:, None]) * np.c_[np.cos(turn), np.sin(turn)] + rng.normal(0, 0.08, (900, 2))


def tariffs(rng):
    used = rng.uniform(100, 900, 900).round(1)
    return np.c_[used, np.where(SIDE, 60 + 0.3 * used, 5 + 0.18 * used).round(2)]


def three_groups(rng):
    return rng.normal(size=(900, 2)) + np.array([[0, 0], [8, 0], [0, 8]])[GROUP]


def high_in_turn(columns):
    """Each group is high on its own third of the columns."""
    return GROUP[:, None] == np.arange(columns) % 3


def ratings(rng):
    return rng.normal(1.9 + 2.3 * high_in_turn(9), 0.7).round().clip(1, 5).astype(int)


def sometimes_bought(rng):
    return (rng.lognormal(3, 0.6, (900, 12)) * (rng.random((900, 12)) < 0.03 + 0.85 * high_in_turn(12))).round(2)


def beside_idle_measures(rng):
    flags = np.where(rng.random((900, 12)) < 0.06 + 0.88 * high_in_turn(12), "yes", "no")
    return pd.DataFrame(flags).assign(age=rng.normal(40, 9, 900), height=rng.normal(170, 8, 900))


def under_strong_factors(rng):
    return rng.normal(size=(900, 2)) @ rng.normal(0, 1.5, (2, 30)) + rng.normal(size=(900, 30)) + 2 * high_in_turn(30)


GROUPS = {
    "rings": (rings, SIDE),
    "two tariffs": (tariffs, SIDE),
    "ratings": (ratings, GROUP),
    "answers in words": (lambda rng: np.take(ANSWERS, ratings(rng) - 1), GROUP),
    "counts": (lambda rng: rng.poisson(0.7 + 7 * high_in_turn(6)), GROUP),
    "mostly-zero amounts": (sometimes_bought, GROUP),
    "flags beside idle measures": (beside_idle_measures, GROUP),
    "a wide table with strong factors": (under_strong_factors, GROUP),
}


@pytest.mark.parametrize("name", GROUPS)
def test_the_groups_are_found(name):
    make, truth = GROUPS[name]
    found = fitted(make(np.random.default_rng(0)))
    assert (found.model.k, found.model.noun) == (truth.max() + 1, "segment")
    assert matched_accuracy(truth, found.rows["segment"]) > 0.97


def test_a_ring_is_several_components_and_one_segment():
    found = fitted(rings(np.random.default_rng(1)))
    assert found.evidence == "distinct" and found.summary["components"] > found.summary["k"] == 2
    np.testing.assert_allclose(found.rows[["probability_1", "probability_2"]].sum(axis=1), 1, atol=1e-5)
    assert len(found.rules) == 2 and "joined" in found.summary["reason"]


def test_bars_that_cross_are_two_segments():
    found = fitted(np.random.default_rng(0).normal(size=(900, 2)) * np.array([[10, 1], [1, 10]])[SIDE])
    assert found.model.k == 2 and matched_accuracy(SIDE, found.rows["segment"]) > 0.9


def test_answers_in_words_are_fitted_in_their_order():
    recipe = fitted(np.take(ANSWERS, ratings(np.random.default_rng(0)) - 1), k=1).model.recipe
    assert {category.levels for category in recipe.ordered} == {tuple(ANSWERS)} and not recipe.unordered


@pytest.mark.parametrize(("apart", "evidence"), [(8, "distinct"), (2.7, "overlapping"), (0, "none")])
def test_the_three_grades_of_evidence(apart, evidence):
    values = np.random.default_rng(0).normal(size=(4000, 3))
    values[::2, 0] += apart
    found = fitted(values)
    assert found.evidence == evidence and evidence.replace("none", "no distinct") in found.summary["headline"]
    assert found.model.k == 2 or not apart


def test_a_long_cloud_is_cut_into_tiers_and_a_round_one_is_not():
    rng = np.random.default_rng(0)
    noise, size = rng.normal(size=(1200, 12)), rng.normal(size=(1200, 1))
    long, round_ = fitted(0.4 * noise[:, :3] + size), fitted(noise)
    assert (long.evidence, long.model.noun) == ("none", "tier") and 2 <= long.model.k <= 4
    by_tier = pd.Series(size[:, 0]).groupby(long.rows["segment"]).mean()
    assert np.diff(np.sort(by_tier)).min() > 0.6
    assert (round_.evidence, round_.model.k) == ("none", 1)


def test_a_sweep_recommends_one_component_in_one_cloud_and_else_the_groups():
    rng = np.random.default_rng(0)
    cloud = sweep(rng.gamma(2, size=(1500, 1)) + rng.normal(0, 0.4, (1500, 2)), range(1, 5), ["full"])
    assert cloud.best.n_components > cloud.recommended.n_components == 1
    assert sweep(three_groups(rng), range(1, 6), ["full"]).recommended.n_components == 3


def test_idle_columns_neither_make_nor_hide_segments_and_are_named():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(three_groups(rng), columns=["a", "b"])
    idle = {
        "noise": rng.normal(size=900),
        "coin": rng.choice(["heads", "tails"], 900),
        "fee": np.where(rng.random(900) < 0.7, 4.95, 0.0),
    }
    found = fit_segments(frame.assign(both=frame["a"] + frame["b"], **idle))
    assert found.model.k == 3 and matched_accuracy(GROUP, found.rows["segment"]) > 0.99
    assert set(found.summary["separation"]["idle"]) == set(idle)
    assert fit_segments(pd.DataFrame(rng.normal(size=(900, 2))).assign(**idle)).evidence == "none"


@pytest.mark.parametrize("k", [12, 16])
def test_the_range_widens_to_many_groups(k):
    group = np.arange(70 * k) % k
    found = fitted(np.random.default_rng(k).normal(size=(70 * k, 2)) + 10 * np.c_[group % 4, group // 4])
    assert found.model.k == k and matched_accuracy(group, found.rows["segment"]) > 0.99


def test_a_rare_far_group_in_a_large_table_is_a_segment():
    values = np.random.default_rng(0).normal(size=(60_000, 3))
    values[::2, 1] += 7
    values[:60, 0] += 25
    sizes = [segment["size"] for segment in fitted(values).summary["segments"]]
    assert len(sizes) == 3 and sizes[2] == 60


def test_a_model_of_categories_has_no_bells():
    found = fitted(beside_idle_measures(np.random.default_rng(0)).iloc[:, :12]).summary
    assert (found["family"], found["covariance_type"], found["shape"]) == ("categorical", None, None)
    said = " ".join(found[key] for key in ("headline", "reason", "model"))
    assert "3 latent classes" in said and "bell" not in said and "EII" not in repr(found)


def test_many_round_groups_in_many_columns_are_not_paired_up_by_tilted_components():
    rng, group = np.random.default_rng(0), np.arange(1200) % 20
    found = fitted(rng.normal(0, 6, (20, 8))[group] + rng.normal(size=(1200, 8)))
    assert found.model.k == 20 and matched_accuracy(group, found.rows["segment"]) > 0.99


def test_two_groups_beside_a_far_one_stay_two():
    rng, centres = np.random.default_rng(0), np.array([[0, 0, 0], [6, 0, 0], [30, 30, 30]])
    assert matched_accuracy(GROUP, fitted(centres[GROUP] + rng.normal(size=(900, 3))).rows["segment"]) > 0.99


def test_three_tiers_are_cut_though_no_single_cut_comes_back():
    """Two equally strong factors under twelve columns make a disc, which has no best line through it."""
    rng, turn = np.random.default_rng(0), np.arange(12) * np.pi / 6
    values = rng.normal(size=(2000, 2)) @ [np.cos(turn), np.sin(turn)] + rng.normal(0, 0.4, (2000, 12))
    found = fitted(values)
    assert found.evidence == "none" and found.model.k >= 3
