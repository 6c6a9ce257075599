import numpy as np
import pandas as pd
import pytest

from gmm_core import fit_anomalies, load_model
from gmm_core.data.anomaly_examples import web_traffic
from gmm_core.saved.storage import model_json


@pytest.fixture(scope="module")
def traffic():
    return fit_anomalies(web_traffic())


def logger(seed, n=2400):
    rng = np.random.default_rng(seed)
    readings = {"steady": rng.normal(20, 1, n), "wanders": 100 + rng.normal(0, 0.3, n).cumsum()}
    return pd.DataFrame({"time": pd.date_range("2025-05-01", periods=n, freq="10s"), **readings}).round(
        dict.fromkeys(readings, 2)
    )


def test_a_busy_night_an_outage_and_slow_days_are_the_first_incidents(traffic):
    first = traffic.incidents[:3].sort_values("start")
    assert first["start"].dt.strftime("%m-%d").tolist() == ["03-27", "04-14", "05-01"]
    assert [reason.split()[0] for reason in first["reason"]] == ["Visits", "Visits", "Response"]
    assert first["rows"].iloc[2] >= 35 and traffic.summary["context"]["patterns"] == ["daily", "weekly"]
    assert traffic.rows["incident"].notna().equals(traffic.rows["flagged"])


def test_unsorted_rows_and_a_date_split_from_its_time_change_nothing(traffic):
    frame = web_traffic().sample(frac=1, random_state=0)
    time = frame.pop("Time")
    frame = frame.assign(Day=time.dt.strftime("%Y-%m-%d"), Hour=time.dt.strftime("%I:%M %p"))
    rows = fit_anomalies(frame).rows.sort_index()
    np.testing.assert_allclose(rows["anomaly_score"], traffic.rows["anomaly_score"], atol=1e-5)
    assert rows["incident"].equals(traffic.rows["incident"])


def test_each_series_of_a_file_has_its_own_level_and_noise():
    parts = [logger(i, 600).assign(steady=lambda f, i=i: f["steady"] * 4**i, pump=f"P{i}") for i in range(3)]
    parts[0].loc[300, "steady"] += 8
    found = fit_anomalies(pd.concat(parts).sort_values("time", ignore_index=True))
    assert (found.summary["given"], found.summary["time"]) == (["pump"], "time")
    assert (
        found.incidents["series"].iloc[0] == "P0"
        and "steady is 29.2; pump P0 usually has" in found.incidents["reason"].iloc[0]
    )
    assert found.rows.groupby("pump")["flagged"].mean().max() < 0.03
    assert found.score(logger(7, 300).assign(steady=lambda f: f["steady"] + 500, pump="new"))["flagged"].mean() < 0.05


def test_later_rows_keep_the_rate_and_show_a_small_shift_that_lasts():
    false, caught = [], []
    for seed in range(3):
        frame = logger(seed)
        frame.loc[2200:, "steady"] += 1.5
        flagged = load_model(model_json(fit_anomalies(frame[:1000], known_good=True))).score(frame[1000:])["flagged"]
        false.append(flagged[:1200].mean()), caught.append(flagged[1230:].mean())
    assert np.mean(false) < 0.02 and np.mean(caught) > 0.8


def test_the_next_file_needs_no_earlier_rows_and_may_follow_a_missing_stretch():
    frame = logger(0)
    saved, jump = (
        fit_anomalies(frame[:1000], known_good=True),
        frame[1000:1001].assign(wanders=lambda f: f["wanders"] + 4),
    )
    assert saved.score(jump)["flagged"].all() and not saved.score(frame[1000:1001])["flagged"].any()
    moved = frame[2000:2005].assign(wanders=frame["wanders"][999] + 8)
    assert not saved.score(moved)["flagged"].any()


def test_rows_without_a_time_get_no_score_and_a_counter_can_be_the_time():
    frame = logger(0, 300)
    frame.loc[5, "time"] = pd.NaT
    found = fit_anomalies(frame)
    assert found.rows["anomaly_score"].isna().sum() == 1 and "no time" in found.summary["warnings"][0]
    assert fit_anomalies(frame.assign(time=np.arange(300) * 2), time="time").summary["time"] == "time"


def test_a_stuck_sensor_is_not_taken_for_a_level():
    frame = logger(0, 1000)
    frame.loc[400:479, "steady"] = 85
    assert fit_anomalies(frame).rows["flagged"][400:480].all()


def test_a_meter_that_only_rises_has_no_pattern_and_raises_no_alarm():
    use = np.random.default_rng(0).uniform(1, 2, 2000)
    frame = pd.DataFrame({"time": pd.date_range("2025-01-01", periods=2000, freq="h"), "kWh": use.cumsum().round(2)})
    found = fit_anomalies(frame[:1000])
    assert found.summary["context"]["patterns"] == [] and found.score(frame[1000:])["flagged"].mean() < 0.03


@pytest.mark.parametrize("keys", [{"unit": range(1, 7)}, {"site": "NNNSSS", "probe": "abcabc"}])
def test_series_are_told_apart_by_a_number_or_by_two_columns(keys, tmp_path):
    parts = [
        logger(i, 300).assign(steady=lambda f, i=i: f["steady"] + 5 * i, **{name: own[i] for name, own in keys.items()})
        for i in range(6)
    ]
    parts[2].loc[200, "steady"] += 8
    found = fit_anomalies(pd.concat(parts, ignore_index=True))
    assert (set(found.summary["given"]), found.summary["features"]) == (set(keys), ["steady", "wanders"])
    assert found.rows["anomaly_score"].idxmax() == 800
    found.report(tmp_path / "report.html")
    assert f"This is {found.incidents['series'][800]}, one of 6 series." in (tmp_path / "report.html").read_text(
        "utf-8"
    )


def test_a_column_of_hours_is_the_time_of_day(traffic):
    frame = web_traffic()
    time = frame.pop("Time")
    rows = fit_anomalies(frame.assign(Day=time.dt.normalize(), hr=time.dt.hour)).rows
    np.testing.assert_allclose(rows["anomaly_score"], traffic.rows["anomaly_score"], atol=1e-5)


def test_summer_time_moves_only_the_measure_that_follows_the_sun():
    rng, moments = np.random.default_rng(0), pd.date_range("2025-02-10", "2025-04-20", freq="h", tz="UTC")
    local = moments.tz_convert("Europe/Berlin").tz_localize(None)
    frame = pd.DataFrame({"when": local, "outside": 12 + 6 * np.sin(moments.hour * np.pi / 12)})
    frame["people"] = 20 + 50 * ((local.hour >= 8) & (local.hour < 17))
    frame[["outside", "people"]] += rng.normal(0, 0.4, (len(frame), 2))
    frame.loc[len(frame) - 30, "outside"] += 4
    summer = frame["when"] > "2025-03-30 02:00"
    saved = load_model(model_json(fit_anomalies(frame[~summer])))
    for rows in (fit_anomalies(frame).rows[summer], saved.score(frame[summer])):
        assert rows["flagged"].mean() < 0.03 and rows["anomaly_score"].argmax() == len(rows) - 30


def test_two_weeks_are_enough_to_learn_the_weekend():
    when = pd.date_range("2025-01-06", periods=24 * 14, freq="h")
    usual = (60 - 40 * np.cos(when.hour * np.pi / 12)) * np.where(when.day_of_week > 4, 0.5, 1)
    frame = pd.DataFrame({"when": when, "orders": usual * np.random.default_rng(0).lognormal(0, 0.05, len(when))})
    frame.loc[60, "orders"] /= 2  # a Wednesday noon as quiet as a Sunday's
    found = fit_anomalies(frame)
    assert found.rows["anomaly_score"].idxmax() == 60 and found.rows["flagged"].sum() < 10
