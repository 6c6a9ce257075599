import re

import numpy as np
import pandas as pd
import pytest


def blobs(k, n=80):
    rng = np.random.default_rng(0)
    centres = np.repeat(12.0 * np.c_[np.arange(k) % 4, np.arange(k) // 4], n, axis=0)
    return pd.DataFrame(centres + rng.normal(size=centres.shape), columns=["a", "b"])


def candidates(dashboard):
    return next(table.value for table in dashboard.app.dataframe if "BIC" in table.value)


def in_use(dashboard):
    return dashboard.result("segmentation")


def test_the_elongated_groups_give_the_known_table(dashboard):
    table = candidates(dashboard.example("elongated").open("choose_k").click("Fit all 14 shapes"))
    full = table[table["Shape"].str.endswith("(VVV)")].set_index("K")
    expected = {1: (-4579.7, 5, 9193.3, 9169.3), 2: (-3856.5, 11, 7787.8, 7734.9), 3: (-3419.7, 17, 6955.0, 6873.4)}
    for k, figures in expected.items():
        assert tuple(full.loc[k, ["Log-likelihood", "Parameters", "BIC", "AIC"]]) == pytest.approx(figures, abs=0.15)
    assert table.iloc[0]["K"] == 3 and "Lowest BIC" in table.iloc[0]["Pick"]
    assert table["Pick"].str.contains("Recommended").sum() == 1
    assert "3 distinct segments" in dashboard.app.subheader[0].value
    assert list(dashboard.app.dataframe[0].value["Grade"]) == ["stable"] * 3


def test_an_override_holds_on_other_pages_and_repeats_no_search(dashboard):
    dashboard.upload(blobs(3)).open("choose_k")
    search = dashboard.state["visit"].jobs["search"]
    assert "Another model was chosen, with 2 segments" in dashboard.set("selectbox", "Or choose", 2).text
    assert len(in_use(dashboard.open("segments")).model.names) == 2
    assert dashboard.open("data").open("choose_k").widget("selectbox", "Or choose").value == 2
    assert in_use(dashboard.set("selectbox", "Shape", "EEE")).model.mixture.structure == "EEE"
    assert dashboard.state["visit"].jobs["search"] is search


def test_segments_are_joined_and_split_and_that_is_undone(dashboard):
    dashboard.upload(blobs(3)).open("choose_k").set("multiselect", "Pick two or more", [1, 3])
    assert "the model in use has 2 segments" in dashboard.click("Join").text
    assert in_use(dashboard.set("multiselect", "Pick two or more", [2]).click("Split")).model.numbers == (1, 2, 3)
    assert "by hand" in dashboard.open("segments").download("Download the report").decode()
    assert "by hand" not in dashboard.open("choose_k").click("Undo").click("Undo").text


def test_edits_outlast_a_fuller_table_but_not_a_search_on_other_columns(dashboard):
    dashboard.upload(blobs(3)).open("choose_k").set("multiselect", "Pick two or more", [1, 3]).click("Join")
    assert in_use(dashboard.click("Fit all 14 shapes")).model.k == 2
    assert not dashboard.open("data").set("multiselect", "Columns that make", ["a"]).project.plan.edits


def test_the_ratio_test_runs_on_request(dashboard):
    dashboard.upload(blobs(2, 40)).open("choose_k")
    assert "3 bells do not fit better than 2" in dashboard.set("toggle", "Test K against", True).text


def test_a_model_of_categories_has_no_shape(dashboard):
    rng = np.random.default_rng(0)
    votes = np.where(rng.random((200, 8)) < 0.1 + 0.8 * (rng.random((200, 1)) < 0.4), "y", "n")
    dashboard.upload(pd.DataFrame(votes).add_prefix("q")).open("choose_k")
    shown = dashboard.text + "".join(table.value.to_string() for table in dashboard.app.dataframe)
    shown += dashboard.open("segments").download("Download the report").decode()
    assert not re.search(r"(?i)\b(gaussian|EII|bells?)\b", re.sub(r'src(set)?="[^"]*"', "", shown))


def test_a_new_outcome_keeps_the_override(dashboard):
    dashboard.upload(blobs(3).assign(side=["l", "r"] * 120)).open("choose_k").set("selectbox", "Or choose", 2)
    chosen = in_use(dashboard.open("data").set("selectbox", "Outcome", "side").open("choose_k"))
    assert (chosen.model.k, chosen.choices.outcome) == (2, "side")


def test_a_rejected_candidate_says_why(dashboard):
    dashboard.upload(blobs(2, 8)).open("choose_k")
    rejected = dashboard.app.dataframe[-1].value
    assert len(rejected) == (candidates(dashboard)["Status"] != "ok").sum() > 0
    assert (rejected["Remark"].str.len() > 10).all()


def test_the_range_widens_in_one_click(dashboard):
    dashboard.upload(blobs(4)).open("choose_k").widget("slider", "Numbers of").set_value((1, 3))
    dashboard.click("Search again").click("Drop my range")
    assert in_use(dashboard).model.k == 4
    assert not [button for button in dashboard.app.button if button.label.startswith("Drop my range")]


def test_no_groups_are_reported_as_none(dashboard):
    assert "no distinct groups" in dashboard.upload(blobs(1, 300)).open("choose_k").text


@pytest.mark.parametrize("family", ["student", "bayesian"])
def test_another_family_can_be_chosen(dashboard, family):
    dashboard.upload(blobs(2)).open("choose_k").widget("selectbox", "Kind of mixture").set_value(family)
    mixture = in_use(dashboard.click("Search again")).model.mixture
    assert (mixture.family, mixture.k) == (family, 2)


def test_cross_validation_runs_on_request(dashboard):
    dashboard.upload(blobs(2)).open("choose_k")
    assert "Cross-validated" not in candidates(dashboard)
    table = candidates(dashboard.set("button_group", "Criterion", "Cross-validation"))
    best = table.groupby("K")["Cross-validated"].max()
    assert best[2] > best[1] + 100


def test_fewer_rows_than_segments_gets_a_message_and_can_be_undone(dashboard):
    dashboard.upload(blobs(2, 6)).open("choose_k").widget("slider", "Numbers of").set_value((20, 25))
    assert "12 usable rows cannot be split" in dashboard.click("Search again").text
    dashboard.widget("slider", "Numbers of").set_value((1, 3))
    assert not dashboard.click("Search again").app.error
