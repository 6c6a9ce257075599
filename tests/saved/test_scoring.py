from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from gmm_core import InputError, SavedModel, fit_anomalies, fit_segments, load_model
from gmm_core.data.examples import customers
from gmm_core.data.read.tables import table_from_frame
from gmm_core.saved.scoring import score_summary, score_table
from gmm_core.saved.storage import model_json

COLUMNS = ["Age", "Income", "Yearly spend", "Visits per year", "Plan"]


@pytest.fixture(scope="module")
def segments():
    return fit_segments(customers(), 4, columns=COLUMNS)


@pytest.fixture(scope="module")
def detector():
    return fit_anomalies(customers(), known_good=True, columns=COLUMNS)


@pytest.fixture(params=["segments", "detector"])
def saved(request):
    return request.getfixturevalue(request.param)


def moved(saved, frame):
    return {column["name"]: " ".join(column["findings"]) for column in saved.drift(frame)["drift"]["columns"]}


def test_columns_match_by_name_and_the_frame_keeps_its_index_and_extras(saved):
    frame = customers(1, 300)
    rearranged = frame.iloc[::-3, ::-1].rename(columns={"Age": "age "}).assign(note="new").astype({"Income": "str"})
    whole, part = saved.score(frame), saved.score(rearranged)
    added = [name for name in whole if name not in frame]
    pd.testing.assert_frame_equal(part[added], whole.loc[part.index, added])
    pd.testing.assert_frame_equal(part[rearranged.columns], rearranged)
    pd.testing.assert_frame_equal(saved.score(frame.iloc[[5]])[added], whole.iloc[[5]][added])


def test_a_missing_column_is_named(saved):
    with pytest.raises(InputError, match="Income"):
        saved.score(customers().drop(columns="Income"))


def test_unseen_levels_count_as_missing_and_any_number_can_be_scored(segments):
    frame = customers(1, 200)
    odd = segments.score(frame.assign(Plan="Platinum"))
    assert odd["segment_probability"].equals(segments.score(frame.assign(Plan=None))["segment_probability"])
    assert "never seen" in moved(segments, frame.assign(Plan="Platinum"))["Plan"]
    assert segments.score(frame.assign(**{"Yearly spend": -1e9}))["segment_probability"].between(0.25, 1).all()


@pytest.mark.parametrize("n", [5, 40, 300, 5000])
def test_more_of_the_same_rows_is_no_drift(saved, n):
    assert not any(saved.drift(customers(seed, n))["drift"]["found"] for seed in range(1, 6))


def test_drift_names_the_columns_that_moved_and_no_others(saved):
    frame = customers(1, 1000)
    frame["Yearly spend"] *= 1.6
    frame.loc[::2, "Age"] = np.nan
    frame.loc[::10, "Visits per year"] = 400
    frame.loc[:500, "Plan"] = "Premium"
    found = moved(saved, frame)
    assert set(found) == {"Yearly spend", "Age", "Visits per year", "Plan"}
    assert "50% of its cells are missing" in found["Age"] and "'Premium'" in found["Plan"]
    assert "outside the usual range" in found["Visits per year"]
    assert f"to {frame['Yearly spend'].mean():,.0f}" in found["Yearly spend"]


def test_a_flood_of_flags_is_explained_even_if_no_single_column_moved(detector):
    frame = customers(1, 1500)
    summary = detector.drift(frame.assign(**{"Yearly spend": frame["Yearly spend"].to_numpy()[::-1]}))
    assert summary["flag_rate"] > 0.2 and summary["drift"]["found"] and summary["drift"]["columns"] == []
    assert "Most often at fault in the flagged rows: 'Yearly spend'" in " ".join(summary["warnings"])


def test_shares_are_set_against_the_fitted_ones(segments):
    scored = segments.score(customers(1, 1000))
    summary = segments.drift(scored[scored["segment"] != 1])
    assert summary["segments"][0]["share"] == 0 and summary["segments"][0]["fitted_share"] > 0.3
    assert any(segments.model.names[0] in warning for warning in summary["warnings"])


def test_the_parts_of_a_file_add_up_to_the_whole(saved):
    table = table_from_frame(customers(2, 900).assign(Age=70))
    first, second = (score_table(saved, table.take(rows)).counts for rows in np.split(np.arange(900), [250]))
    assert score_summary(saved, first + second) == score_summary(saved, score_table(saved, table).counts)


def test_rows_without_the_weights_may_be_the_people_or_the_sample():
    frame = customers().assign(people=lambda f: np.where(f["Age"] > 50, 5, 1))
    saved = fit_segments(frame, 4, columns=COLUMNS, weight="people")
    assert not saved.drift(frame.loc[frame.index.repeat(frame["people"])].drop(columns="people"))["drift"]["found"]
    plain = frame.drop(columns="people")
    assert not load_model(model_json(saved)).drift(plain)["drift"]["found"]
    assert set(moved(saved, plain.assign(Income=2 * plain["Income"]))) == {"Income"}
    assert "Age" in moved(saved, frame.assign(people=1))

    older = SavedModel(saved.model, replace(saved.baseline, unweighted=None)).drift(plain)["drift"]
    assert not older["found"] and "cannot be told" in older["verdict"]


def test_uneven_weights_are_not_taken_for_more_evidence():
    def draw(seed):
        return customers(seed, 1500).assign(w=np.random.default_rng(seed).lognormal(0, 2, 1500))

    saved = fit_segments(draw(0), 2, columns=COLUMNS, weight="w")
    assert not any(saved.drift(draw(seed))["drift"]["found"] for seed in range(1, 9))


@pytest.mark.parametrize(("zeros", "sign"), [(0.5, 1), (0.9, 1), (0.7, -1)])
def test_amounts_beside_many_zeros_are_compared_too(zeros, sign):
    rng = np.random.default_rng(0)

    def draw(factor):
        cash = (rng.random(8000) > zeros) * rng.lognormal(7, 1.2, 8000) * factor * sign
        return pd.DataFrame({"age": rng.normal(45, 10, 8000), "cash": cash}).round(2)

    saved = fit_segments(draw(1), 1)
    assert not any(moved(saved, draw(1)) for _ in range(5))
    assert "values other than 0" in moved(saved, draw(1.6))["cash"]
