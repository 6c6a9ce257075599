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
