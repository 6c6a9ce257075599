import numpy as np
import pandas as pd
import pytest

from gmm_core import InputError, fit_anomalies, load_model
from gmm_core.data.anomaly_examples import ledger
from gmm_core.present.anomalies.words import headline
from gmm_core.saved.storage import model_json


def bills(seed, vendors, n=4000):
    rng, usual = np.random.default_rng(seed), 10 ** np.random.default_rng(9).uniform(1, 4, 1000)
    who = rng.integers(vendors, size=n)
    return pd.DataFrame(
        {"vendor": [f"V{i:03d}" for i in who], "amount": (usual[who] * rng.lognormal(0, 0.2, n)).round(2)}
    )


def test_the_vendor_is_chosen_said_and_undone():
    frame = bills(0, 200)
    usual = frame["amount"][frame["vendor"] == frame["vendor"][0]][1:].median()
    frame.loc[0, "amount"] = round(usual * 10, 2)
    found = fit_anomalies(frame)
    assert found.summary["given"] == ["vendor"] and "others with the same vendor" in headline(found.summary)
    opening, expected = found.rows["reason"][0].split(" usually has about ")
    assert opening.endswith(frame["vendor"][0]) and float(expected.replace(",", "")) == pytest.approx(usual, rel=0.15)
    assert found.rows["anomaly_score"].idxmax() == 0
    assert fit_anomalies(frame, no_context=True).summary["given"] == []
    assert fit_anomalies(frame.assign(vendor=frame["vendor"].to_numpy()[::-1])).summary["given"] == []


def test_a_huge_amount_is_ordinary_for_the_vendor_that_always_bills_it():
    frame = bills(0, 200)
    frame.loc[:11, ["vendor", "amount"]] = "Landlord", 846_000.0
    assert not fit_anomalies(frame).rows["flagged"][:12].any()


def test_the_rate_holds_for_thin_and_new_vendors_after_saving():
    saved, later = load_model(model_json(fit_anomalies(bills(0, 900), given="vendor"))), bills(1, 1000, 8000)
    flagged, new = saved.score(later)["flagged"], later["vendor"] >= "V900"
    assert 0.005 < flagged[~new].mean() < 0.016 and flagged[new].mean() < 0.02
    with pytest.raises(InputError, match="lacks 1 column.*vendor"):
        saved.score(later[["amount"]])


def test_a_column_of_many_values_is_context_even_if_named_as_a_feature():
    found = fit_anomalies(bills(0, 200), columns=["vendor", "amount"])
    assert (found.summary["features"], found.summary["given"]) == (["amount"], ["vendor"])
    assert found.summary["flagged"] < 60


def test_a_given_measure_is_not_judged_and_may_be_missing():
    rng = np.random.default_rng(0)
    speed, truck = np.r_[[160.0] * 5, rng.uniform(30, 110, 1995)], rng.choice(["light", "heavy"], 2000)
    fuel = 5 + np.maximum(speed - 70, 0) / 10 + 3 * (truck == "heavy") + rng.normal(0, 0.2, 2000)
    fuel[5:10] += 1.5
    speed[10:30] = np.nan
    found = fit_anomalies(pd.DataFrame({"speed": speed, "truck": truck, "fuel": fuel}), given=["speed", "truck"])
    rows = found.rows
    assert rows["flagged"][5:10].all() and rows["flagged"][:5].sum() + rows["flagged"][10:30].sum() <= 2
    assert rows["reason"][5].endswith("at this speed")
    assert load_model(model_json(found)).score(rows[["speed", "truck", "fuel"]])["flagged"][5:10].all()


def test_a_refit_keeps_the_context_that_was_asked_for():
    first = fit_anomalies(ledger(n=1500), given=["Department"])
    assert fit_anomalies(ledger(1, 1500), like=first).summary["given"] == ["Department"]


@pytest.mark.parametrize(
    "options, message",
    [
        ({"given": ["Vendr"]}, "Did you mean 'Vendor'"),
        ({"given": ["Date"]}, "is a time"),
        ({"time": "Vendor"}, "cannot order a series"),
        ({"given": ["Net", "Gross"]}, "no measure is left"),
        ({"given": ["Department"], "outcome": "Department"}, "is the outcome"),
    ],
)
def test_a_context_that_cannot_serve_says_why(options, message):
    with pytest.raises(InputError, match=message):
        fit_anomalies(ledger(n=300), **options)


def test_returns_are_judged_by_their_size_also_after_saving():
    def month(seed):
        frame = bills(seed, 400)
        frame.loc[::20, "amount"] *= -1
        frame.loc[:1, "amount"] *= 10
        return frame

    found = fit_anomalies(month(0))
    for rows in (found.rows, load_model(model_json(found)).score(month(1))):
        assert set(rows["anomaly_score"].nlargest(2).index) == {0, 1}
        assert rows["flagged"][20::20].mean() < 0.04 and not rows["reason"].str.contains("about -").any()


def test_the_quantity_of_a_return_is_no_anomaly():
    frame = bills(0, 100).assign(quantity=np.random.default_rng(1).integers(10, 30, 4000))
    frame.loc[::25, ["amount", "quantity"]] *= -1
    assert fit_anomalies(frame, given="vendor").rows["flagged"][::25].mean() < 0.04


@pytest.mark.parametrize("given", [["vendor", "quantity"], ["quantity"]])
def test_a_given_quantity_counts_by_its_size_on_returns(given):
    def month(seed):
        frame = bills(seed, 20).assign(quantity=np.random.default_rng(seed).geometric(0.15, 4000))
        frame["amount"] *= frame["quantity"]
        frame.loc[::20, ["amount", "quantity"]] *= -1
        return frame

    found = fit_anomalies(month(0), given=given)
    for rows in (found.rows, load_model(model_json(found)).score(month(1))):
        assert rows["flagged"][::20].mean() < 0.04


def test_a_lone_wrong_sign_is_flagged_among_income_and_spending():
    frame = bills(0, 100)
    frame.loc[frame["vendor"] < "V050", "amount"] *= -1
    frame.loc[0, "amount"] *= -1
    assert fit_anomalies(frame, given="vendor").rows["anomaly_score"].idxmax() == 0


def test_given_whole_numbers_are_codes_only_if_no_curve_serves():
    frame = bills(0, 200).assign(vendor=lambda f: f["vendor"].str[1:].astype(int) * 3)
    assert fit_anomalies(frame, given="vendor").summary["context"]["keys"] == ["vendor"]
    smooth = frame.assign(amount=frame["vendor"] + np.random.default_rng(0).normal(0, 5, len(frame)))
    assert fit_anomalies(smooth, given="vendor").summary["context"]["conditions"] == ["vendor"]


def test_slipped_decimal_points_are_beyond_chance():
    frame = bills(2, 200, 8000)
    frame.loc[:19, "amount"] *= 6
    assert 18 <= fit_anomalies(frame).summary["beyond_chance"] <= 24


def test_a_loaded_model_takes_another_threshold():
    found, later = fit_anomalies(bills(0, 100)), bills(1, 100)
    saved = load_model(model_json(found))
    assert saved.with_threshold(false_alarm_rate=0.05).score(later)["flagged"].mean() == pytest.approx(0.05, abs=0.015)
    for model in (saved, found):
        assert load_model(model_json(model.with_threshold(top=7, on=later))).score(later)["flagged"].sum() == 7
    with pytest.raises(InputError, match="on=rows"):
        saved.with_threshold(top=7)
