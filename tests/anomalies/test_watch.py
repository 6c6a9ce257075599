import numpy as np
import pandas as pd
import pytest

from gmm_core import fit_anomalies, load_model
from gmm_core.data.read.tables import table_from_frame
from gmm_core.saved.storage import model_json


def orders(seed, n=1500):
    rng = np.random.default_rng(seed)
    count, price, postage = rng.integers(1, 30, n), rng.lognormal(2, 0.6, n).round(2), rng.uniform(2, 9, n).round(2)
    goods = (count * price).round(2)
    return pd.DataFrame(
        {
            "count": count,
            "price": price,
            "goods": goods,
            "postage": postage,
            "total": (goods + postage).round(2),
            "weight": rng.normal(15, 1, n).round(1).astype(str),
            "mains": 110.0,
            "retries": 0,
            "floor": rng.integers(0, 3, n),
            "built": rng.integers(1960, 2020, n),
            "credit": rng.lognormal(7, 0.8, n).round(),
            "paid": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(300, size=n) + 300 * seed, "D"),
            "month": ("January", "February")[seed],
            "box": rng.choice(["small", "large", "tube"], n, p=[0.8, 0.18, 0.02]),
            "buyer": [f"B{i}" for i in rng.zipf(1.6, n) % 5000],
        }
    )


ERRORS = {
    "mains": (1100.0, "mains is 1,100; other rows have 110"),
    "retries": (40, "retries is 40; other rows have 0"),
    "floor": (200, "floor is 200; other rows run from 0 to 2"),
    "built": (1875, "built is 1875; other rows run from 1960 to 2019"),
    "credit": (-20.0, "credit is -20; other rows run from"),
    "paid": (pd.Timestamp("1924-05-06"), "paid is 1924-05-06; other rows run from 2024-01-01"),
    "box": ("crate", "box is 'crate'; other rows have 'small', 'large', 'tube'"),
    "weight": ("15..2", "weight is '15..2', which is no number"),
    "total": (1e7, "total is 10,000,000; other rows run from"),
}


def spoiled(frame):
    for row, (name, (value, _)) in enumerate(ERRORS.items()):
        frame.loc[row, name] = value
    frame.loc[20, "total"] += 1
    frame.loc[21, ["goods", "total"]] += 3
    return frame


@pytest.fixture(scope="module")
def saved():
    return load_model(model_json(fit_anomalies(orders(0))))


@pytest.mark.parametrize("later", [False, True])
def test_a_plain_error_in_any_column_is_named(saved, later):
    rows = saved.score(spoiled(orders(1))) if later else fit_anomalies(spoiled(orders(0))).rows
    for reason, (_, words) in zip(rows["reason"], ERRORS.values(), strict=False):
        assert reason.startswith(words)
    assert rows["reason"][20].startswith("total is") and "but goods + postage gives" in rows["reason"][20]
    assert rows["reason"][21].startswith("goods is") and "but count × price gives" in rows["reason"][21]
    assert rows["flagged"][22:].mean() < 0.02


def test_new_buyers_next_month_and_a_rare_but_established_level_are_no_findings(saved):
    assert (saved.model.assess(table_from_frame(orders(1))).findings.checks >= 0).sum() <= 1


def test_a_later_file_may_lack_a_column_that_is_only_watched(saved):
    assert saved.score(orders(1).drop(columns=["box", "mains"]))["flagged"].mean() < 0.02


@pytest.mark.parametrize("value, findings", [(85.0, 80), (0.0, 0)])
def test_a_stuck_sensor_is_a_finding_but_a_pile_of_zeros_is_not(value, findings):
    frame = pd.DataFrame(np.random.default_rng(0).normal(40, 2, (1000, 3)).round(2), columns=["a", "b", "c"])
    frame.loc[300:379, "a"] = value
    found = fit_anomalies(frame)
    assert (found.project.get(found.project.detection).rows.findings.checks >= 0).sum() == findings


def test_a_column_that_restates_the_outcome_does_not_give_it_away():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=600), "bad": rng.random(600) < 0.1})
    found = fit_anomalies(frame.assign(cause=np.where(frame["bad"], "wear", "fine")), outcome="bad", known_good=True)
    assert found.summary["outcome"]["roc_auc"] < 0.65


def test_the_amounts_of_a_column_that_is_nearly_all_zero_are_no_findings():
    rng = np.random.default_rng(0)
    claims = np.r_[0.5, rng.uniform(50, 500, 24).round(2), np.zeros(2975)]
    rows = fit_anomalies(pd.DataFrame({"claim": claims, "age": rng.normal(40, 9, 3000).round(1)})).rows
    assert not rows["reason"].str.contains("other rows").any()


def test_the_same_slip_made_a_few_times_is_still_a_finding():
    cells = np.random.default_rng(0).normal(20, 3, 2000).round(1).astype(str).astype(object)
    cells[:4] = "1O.5"
    rows = fit_anomalies(pd.DataFrame({"temp": cells})).rows
    assert rows["reason"][:4].eq("temp is '1O.5', which is no number").all()


def test_a_few_cents_in_a_relation_do_not_hide_a_tenfold_amount():
    rng = np.random.default_rng(0)
    vendor = rng.integers(20, size=1000)
    net = (np.geomspace(20, 5000, 20)[vendor] * rng.lognormal(0, 0.15, 1000)).round(2)
    ledger = pd.DataFrame({"vendor": [f"V{v}" for v in vendor], "net": net, "tax": (net / 5).round(2)})
    tenfold, slip = np.flatnonzero(vendor == 3)[:2]
    ledger.loc[tenfold, ["net", "tax"]] *= 10
    ledger.loc[[tenfold, slip], "tax"] += 0.1
    reasons = fit_anomalies(ledger, given="vendor").rows["reason"]
    assert " gives " in reasons[tenfold] and "V3 usually has" in reasons[tenfold]
    assert " gives " in reasons[slip] and "usually" not in reasons[slip]
