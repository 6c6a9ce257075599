import numpy as np
import pandas as pd
import pytest

from gmm_core.data.examples import customers, purchases, sensors
from gmm_core.data.options import AUTOMATIC, ReadOptions
from gmm_core.data.parts import cutting
from gmm_core.data.parts.source import Whole, open_source
from gmm_core.data.phrases import graded, spoken
from gmm_core.data.prepare.recipe import Choices, learn_recipe
from gmm_core.data.prepare.rollup import PerChoices, RollUp, log_warning, plan_roll_up, roll_up, shelves, suggest_per
from gmm_core.data.read.tables import read_table, table_from_frame
from gmm_core.errors import InputError
from gmm_core.progress import silent

LOG = purchases(3, 300)
SMALL = b"""bill,when,who,n,each,tier,left
1,2025-01-01 23:59,ann@x.org,2,5.00,gold,no
1,2025-01-01 23:59,Ann@x.org ,1,0.10,gold,no
2,2025-01-05 08:00,ann@x.org,1,0.20,gold,
3,2025-01-05 09:00,ann@x.org,1,30.00,gold,yes
4,2025-01-08 10:00,ann@x.org,-1,5.00,gold,
5,2025-01-03 10:00,bob@x.org,-1,7.50,none,no
6,2025-01-10 00:01,,1,99.00,,
7,,cy@x.org,1,4.00,silver,no
8,2025-01-02 10:00,cy@x.org,,4.00,silver,no
"""
PLAN = RollUp("who", "when", ("n", "each"), "bill", carried=("left",))


def rolled(frame, **asked):
    log = table_from_frame(frame)
    return roll_up(Whole(log), plan_roll_up(log, PerChoices("Customer", **asked)), asked.get("as_of"))


def test_orders_returns_and_lines_that_lack_something():
    table = roll_up(Whole(read_table(SMALL)), PLAN)
    ann, bob, cy = (table.frame().set_index("who").loc[f"{name}@x.org"] for name in ("ann", "bob", "cy"))
    assert ann.iloc[:5].tolist() == [5, 3, 35.3, 10.1, 9] and ann["left"] == "yes"
    assert np.isnan(bob["recency_days"]) and (bob["frequency"], bob["monetary"]) == (0, -7.5)
    assert np.isnan(cy["recency_days"]) and (cy["frequency"], cy["monetary"]) == (1, 4)
    said = " ".join(map(str, table.notes))
    assert "1 line with no 'who'" in said and "2 lines with a negative" in said and "1 line with no amount" in said


def test_as_of_leaves_out_what_came_later():
    table = roll_up(Whole(read_table(SMALL)), PLAN, "2025-01-04")
    ann = table.frame().set_index("who").loc["ann@x.org"]
    assert ann.iloc[:3].tolist() == [3, 1, 10.1] and ann["left"] == "no"


def test_identifiers_survive_being_read_as_numbers():
    numbers = np.arange(120) % 40 * 7 + 12_345_678_901.0
    long, lettered = np.r_[numbers, np.nan], [*map(str, np.arange(120) % 40 * 7), "X9"]
    for ids, wanted in ((long, "12345678901"), (lettered, "X9")):
        log = table_from_frame(pd.DataFrame({"who": ids}), options=ReadOptions(roles=(("who", "measure"),)))
        assert wanted in roll_up(Whole(log), RollUp("who")).frame()["who"].tolist()


def test_the_figures_equal_a_plain_roll_up():
    table = rolled(LOG, mix="Category")
    log = LOG.assign(amount=LOG["Quantity"] * LOG["Price"], days=(LOG["Date"].max().date() - LOG["Date"].dt.date))
    bought = log[log["amount"] > 0].assign(days=lambda f: pd.to_timedelta(f["days"]).dt.days)
    each, orders = bought.groupby("Customer"), bought.groupby(["Customer", "Order"])["amount"].sum()
    wanted = {
        "monetary": log.groupby("Customer")["amount"].sum(),
        "recency_days": each["days"].min(),
        "tenure_days": each["days"].max(),
        "frequency": each["Order"].nunique(),
        "usual_order": orders.groupby("Customer").median(),
        "share_Tools": bought["amount"].where(bought["Category"] == "Tools", 0).groupby(bought["Customer"]).sum()
        / each["amount"].sum(),
    }
    got = table.frame().set_index("Customer")
    assert len(got) == LOG["Customer"].nunique() and {"Region", "Newsletter"} < set(got)
    for name, values in wanted.items():
        np.testing.assert_allclose(got.loc[values.index, name], values, atol=1e-4)


def test_only_recency_frequency_and_money_are_fitted_by_default():
    assert learn_recipe(rolled(LOG), Choices()).features == ("recency_days", "frequency", "monetary")


def test_a_log_in_parts_and_on_shelves_gives_the_same_table(tmp_path, monkeypatch):
    LOG.to_csv(tmp_path / "log.csv", index=False, date_format="%d/%m/%Y %H:%M")
    whole = read_table(tmp_path / "log.csv")
    plan = plan_roll_up(whole, PerChoices("Customer", mix="Category"))
    wanted = roll_up(Whole(whole), plan).frame()
    monkeypatch.setattr(cutting, "PART_BYTES", 2**12)  # some parts then hold only days that could be months
    monkeypatch.setattr(shelves, "LINES_A_SHELF", 800)
    with open_source(tmp_path, AUTOMATIC, None, silent) as source:
        assert plan_roll_up(source.table, PerChoices("Customer", mix="Category")) == plan
        pd.testing.assert_frame_equal(roll_up(source, plan).frame(), wanted)


def shapes():
    """The same purchases as other systems export them, with what should be guessed."""
    rng, log = np.random.default_rng(0), LOG.dropna().reset_index(drop=True)
    total, number = (log["Quantity"] * log["Price"]).round(2), log["Customer"].str[1:].astype(int)
    product = "P" + (log["Price"] * 100).astype(int).astype(str) + log["Category"].str[0]
    core, both = log[["Order", "Date", "Customer", "Quantity", "Price"]], ("Quantity", "Price")
    usual = ("Customer", "Date", "Order")
    yield "a product", core.assign(SKU=product), (*usual, both)
    yield "a total too", core.assign(Sum=total, Tax=(total * 0.2).round(2)), (*usual, ("Sum",))
    yield "a total only", core.drop(columns="Price").assign(Gross=total), (*usual, ("Gross",))
    yield "shuffled", core.assign(SKU=product).sample(frac=1, random_state=0), (*usual, both)
    yield "line numbers", core.drop(columns="Order").assign(id=range(len(log))), ("Customer", "Date", None, both)
    signed_up = pd.Timestamp("2020-01-01") + pd.to_timedelta(number, "D")
    shipped = log["Date"] + pd.to_timedelta(log["Order"] % 4 + 1, "D")
    yield (
        "more dates",
        core.assign(Joined=signed_up, Shipped=shipped, Income=number * 137.5).iloc[:, ::-1],
        (*usual, both),
    )
    nameless = pd.DataFrame({"a": product, "b": log["Quantity"], "c": log["Price"], "d": log["Date"].dt.date})
    yield "no names", nameless.assign(e=number + 40_000, f="R" + log["Order"].astype(str)), ("e", "d", "f", ("b", "c"))
    gifts = pd.DataFrame({"Donor": "Person " + number.astype(str), "On": log["Date"].dt.strftime("%d %b %Y")})
    yield "round gifts", gifts.assign(Gift=rng.integers(1, 30, len(log)) * 5), ("Donor", "On", None, ("Gift",))
    discs = pd.DataFrame({"n": pd.factorize(number, sort=True)[0] + 1, "day": log["Date"].dt.strftime("%Y%m%d")})
    yield "by customer", discs.assign(cds=log["Quantity"], usd=total).sort_values("n"), ("n", "day", None, ("usd",))
    yield "visits", pd.DataFrame({"user": number, "seen": log["Date"]}), ("user", "seen", None, ())
    days = pd.DataFrame({"user": number, "day_of_week": log["Date"].dt.day_of_week, "day": log["Date"].dt.day_of_year})
    yield "day numbers", days.assign(spend=total), ("user", "day", None, ("spend",))
    ledger = core[["Customer", "Date"]].assign(Income=number * 137.5)
    yield "a subscription", ledger.assign(Charged=number % 3 * 20 + 9.0), ("Customer", "Date", None, ("Charged",))
    waited = ledger.assign(**{"Reply (minutes)": rng.integers(2, 500, len(log))})
    yield "tickets", waited, ("Customer", "Date", None, ())
    till = core.drop(columns="Order").assign(Date=log["Date"].dt.date)
    clock = [f"{8 + order % 11}:{order % 60:02}" for order in log["Order"]]
    yield "a time of day", till.assign(Zeit=clock), ("Customer", "Date", None, both)


@pytest.mark.parametrize("frame, wanted", [pytest.param(*rest, id=name) for name, *rest in shapes()])
def test_the_columns_are_guessed(frame, wanted):
    log = read_table(frame.to_csv(index=False).encode())
    plan = plan_roll_up(log, PerChoices(suggest_per(log)))
    assert (plan.per, plan.date, plan.order, plan.amount) == wanted
    assert "--per" in log_warning(log).text


def test_day_numbers_give_what_dates_do():
    start = LOG["Date"].min().normalize()
    dated = LOG.assign(Date=LOG["Date"].mask(LOG.index % 50 == 0))
    numbered = dated.assign(Date=(dated["Date"] - start).dt.days)
    table = rolled(numbered, date="Date", as_of="200")
    assert table.frame().equals(rolled(dated, as_of=str(start + pd.Timedelta(days=200))).frame())
    assert "to day 200" in " ".join(map(str, table.notes))
    with pytest.raises(InputError, match="give a number"):
        rolled(numbered, date="Date", as_of="2025-01-01")
    with pytest.raises(InputError, match="should hold the day numbers"):
        roll_up(Whole(table_from_frame(dated)), RollUp("Customer", "Date", numbered_days=True))


def test_a_log_without_money_does_not_speak_of_buying():
    log = LOG[["Customer", "Date", "Order", "Quantity"]].set_axis(["Customer", "Date", "Ticket", "Minutes"], axis=1)
    table = rolled(log, amount=("Minutes",))
    titles = [table[name].question for name in ("recency_days", "frequency", "monetary")]
    assert titles == ["Days since last ticket", "Number of tickets", "Total minutes"]
    said = spoken([*titles, "Share spent on Garden"]).values()
    wanted = ["no ticket lately", "many tickets", "high total minutes", "favours Garden"]
    assert [graded("high", words) for words in said] == wanted


def test_other_tables_are_not_taken_for_logs():
    rng = np.random.default_rng(0)
    people = customers().assign(
        Joined=pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(900, size=2000), "D"),
        BranchID=rng.integers(100, 200, 2000),
    )
    for frame in (people, pd.concat([people, people[:60]]).drop(columns="BranchID"), sensors()):
        assert log_warning(table_from_frame(frame)) is None


def test_a_stand_in_for_nobody_and_a_stray_date_are_pointed_out():
    log = LOG.copy()
    log.loc[log.index % 2 == 0, "Customer"] = "GUEST"
    log.loc[1, "Date"] = pd.Timestamp("2052-01-01")
    first, second = (note.text for note in rolled(log).notes if note.warns)
    assert "2052-01-01" in first and "'GUEST' has 5" in second
    pd.testing.assert_frame_equal(rolled(log).frame(), rolled(log.drop(1)).frame())
    assert not any(note.warns for note in rolled(LOG).notes)


@pytest.mark.parametrize(
    "asked, message",
    [
        ({"amount": ("Region",)}, "no numbers"),
        ({"date": "Price"}, "not read as dates"),
        ({"mix": "Aisle"}, "no column"),
    ],
)
def test_a_wrong_column_is_named(asked, message):
    with pytest.raises(InputError, match=message):
        rolled(LOG, **asked)


@pytest.mark.parametrize("as_of, message", [("3/4/25", "year first"), ("2020-01-01", "2020-01-01 or earlier")])
def test_a_wrong_day_is_named(as_of, message):
    with pytest.raises(InputError, match=message):
        roll_up(Whole(table_from_frame(LOG)), RollUp("Customer", "Date"), as_of)


def test_money_in_several_currencies_is_not_fitted():
    rng = np.random.default_rng(0)
    code = rng.choice(["USD", "JPY"], 200)
    amounts = (rng.lognormal(3, 0.5, 200) * np.where(code == "JPY", 150, 1)).round(2)
    lines = pd.DataFrame({"Customer": rng.integers(40, size=200), "Amount": amounts, "Currency": code})
    assert rolled(lines)["monetary"].left_out
