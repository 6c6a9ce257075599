"""Numbers, missing cells, dates and roles, column by column."""

import numpy as np
import pandas as pd
import pytest

from gmm_core.data.options import ReadOptions
from gmm_core.data.read.tables import read_table, table_from_frame
from gmm_core.errors import InputError

RNG, N = np.random.default_rng(0), 300


def read(cells, name="x", sep=",", **options):
    """A table with these cells, after a column of words."""
    frame = pd.DataFrame({"kind": np.resize(["a", "b"], len(cells)), name: cells})
    return read_table(frame.to_csv(index=False, sep=sep).encode(), options=ReadOptions(**options))


def whole(low, high):
    return RNG.integers(low, high + 1, N)


ROLES = [
    ("n", np.arange(N), "id"),
    ("place", RNG.permutation(N) + 1, "id"),
    ("CustomerID", whole(1, 5000), "id"),
    ("CLIENTNUM", whole(1000, 9000), "id"),
    ("Employee Number", RNG.permutation(5000)[:N], "id"),
    ("ZIP Code", whole(10_000, 99_999), "id"),
    ("contact", whole(2 * 10**9, 9 * 10**9), "id"),
    ("account", [f"{v:05d}" for v in whole(1, 5000)], "id"),
    ("InvoiceNo", [f"{'C' * (i % 40 == 0)}{536_000 + i // 3}" for i in range(N)], "id"),
    ("Time (s)", np.arange(N) * 0.25, "id"),
    ("ref", [f"X-{v}" for v in RNG.permutation(N)], "id"),
    ("store_id", whole(1, 20), "category"),
    ("flag", whole(0, 1), "category"),
    ("region", whole(1, 12), "category"),
    ("children", whole(0, 2), "category"),
    ("built", whole(2018, 2024), "category"),
    ("years_education", whole(6, 20), "measure"),
    ("spend_to_date", whole(33_000, 51_000), "measure"),
    ("Date paid", RNG.uniform(40_000, 46_000, N).round(2), "measure"),
    ("revenue", whole(10**6, 10**7 - 1), "measure"),
    ("contact", [f"+{v}" for v in whole(10**9, 10**12)], "id"),
    ("Mobile", [f"{v:,}".replace(",", " ") for v in whole(5 * 10**8, 8 * 10**8)], "id"),
    ("Order total", [f"${v:,}" for v in whole(10**9, 9 * 10**9)], "measure"),
    ("price", [f"{'$¥'[v % 2]}{v}" for v in whole(100, 9000)], "text"),
    ("Uses the pool", RNG.choice(["Swimming pool", ""], N), "category"),
    ("Q4_3", RNG.choice(["3", ""], N), "category"),
    ("hour", whole(0, 23), "category"),
    ("dependants", RNG.choice(["0", "1", "2", "3+"], N, p=[0.5, 0.25, 0.2, 0.05]), "category"),
    ("index", np.arange(N) % 50 + 1, "category"),
    ("rating", whole(1, 5), "measure"),
    ("Year of birth", whole(1940, 2000), "measure"),
    ("visits per month", whole(0, 12), "measure"),
    ("Number of calls", RNG.permutation(5000)[:N], "measure"),
    ("NO", RNG.permutation(5000)[:N], "measure"),
    ("paid", whole(1, 5000), "measure"),
    ("income", np.sort(whole(10_000, 99_999)), "measure"),
    ("time", np.sort(RNG.exponential(30, N)), "measure"),
    ("timestamp", 1_700_000_000 + np.sort(whole(0, 10**6)), "date"),
    ("day", pd.date_range("2024-01-01", periods=N).strftime("%Y%m%d"), "date"),
    ("Order date", whole(45_000, 45_400), "date"),
    ("comment", [f"it took {v} minutes to arrive" for v in range(N)], "text"),
    ("version", np.full(N, 3), "constant"),
    ("card_last4", whole(1, 9999), "id"),
    ("Last four digits", whole(1000, 9999), "id"),
    ("Card No.", RNG.choice([4821, 977, 9034, 1177, 6602, 3318], N), "category"),
    ("Customer", whole(10_000, 15_000), "id"),
    ("Product", whole(10_000, 10_080), "id"),
    ("Invoice", 20 + RNG.permutation(40_000)[:N], "measure"),
    ("Order", 50_001 + np.arange(N) * 2 // 5, "id"),
    ("Invoice", 1000 * whole(10, 99), "measure"),
    ("Card", whole(10_000, 99_999), "measure"),
    ("Visit number", whole(1, 40), "measure"),
    ("Ending", whole(1000, 9999), "measure"),
    ("Spend last 4", whole(1000, 9999), "measure"),
    ("Código cliente", whole(1, 5000), "id"),
    ("gold", RNG.choice(["10K", "14K", "18K", "22K", "24K"], N), "category"),
    ("batch", [f"Set-{v}" for v in whole(10, 20)], "category"),
    ("race", RNG.choice(["5K", "10K", "21K"], N), "category"),
    ("term", RNG.choice(["1M", "3M", "6M", "9M", "12M", "24M"], N), "category"),
    ("lamp", RNG.choice(["2700K", "3000K", "4000K", "5000K", "6500K"], N), "category"),
    ("nothing", np.full(N, np.nan), "constant"),
]


@pytest.mark.parametrize("name, cells, role", ROLES, ids=[name for name, _, _ in ROLES])
def test_roles(name, cells, role):
    column = read(cells, name)[name]
    assert column.role == role and column.reason


def test_a_rating_that_nobody_gave_low_marks_stays_a_measure():
    frame = pd.DataFrame({"plan": whole(1, 3), "food": whole(1, 5), "staff": whole(3, 5), "price": whole(1, 5)})
    assert [column.role for column in table_from_frame(frame).columns] == ["category"] + ["measure"] * 3


@pytest.mark.parametrize("role", ["measure", "category", "id", "text", "constant"])
def test_a_role_can_be_chosen(role):
    column = read(whole(1, 3), roles=(("x", role),))["x"]
    assert (column.role, column.reason) == (role, "your choice")
    assert column.as_category()[1] == ("1", "2", "3")


@pytest.mark.parametrize("roles, cause", [("kind=measure", "no numbers"), ("kind=date", "no known"), ("y=id", "'y'")])
def test_an_impossible_role_is_refused(roles, cause):
    with pytest.raises(InputError, match=cause):
        read(whole(1, 9), roles=(tuple(roles.split("=")),))


@pytest.mark.parametrize(
    "low, high, extreme, is_code",
    [(2, 1500, -200, False), (-10, 40, -999, True), (18, 90, 9999, True), (1, 5, 99, True), (18, 90, -1, True)]
    + [(18, 90, 99, False), (0, 9000, 9999, False), (0, 30, -1, False), (1, 9, 500, False), (500, 900, 0, False)],
)
def test_only_a_code_far_outside_the_range_is_set_aside(low, high, extreme, is_code):
    cells = np.r_[whole(low, high), [extreme] * 7]
    table = read(cells)
    assert table["x"].missing == 7 * is_code
    assert any(f"fill code {extreme} as missing, in 7 cells" in note for note in map(str, table.notes)) == is_code
    assert read(cells, keep_fill_codes=True)["x"].missing == read(cells, not_missing=(str(extreme),))["x"].missing == 0


def test_a_lone_extreme_is_a_code_only_if_other_columns_use_it():
    once, often = np.r_[whole(1, 50), 9999, 5], np.r_[whole(1, 50), 9999, 9999]
    assert read(once)["x"].missing == 0
    assert table_from_frame(pd.DataFrame({"x": once, "y": often}))["x"].missing == 1


def test_markers_can_be_added_and_taken_away():
    assert read([0, 3.5, 0, 4.5, 6], missing=("0",))["x"].missing == 2
    assert read(["red", "?", "tbd", "red"], missing=("TBD",), not_missing=("?",))["x"].levels == ("?", "red")


def test_an_accounting_dash_is_zero_and_a_footnote_mark_hides_no_number():
    assert read([" $-   ", " $(1,200.50)", "$7.25"])["x"].numbers.tolist() == [0, -1200.5, 7.25]
    assert read(["1.5 p", "2.5*", "3.5", "4.5 e"])["x"].numbers.tolist() == [1.5, 2.5, 3.5, 4.5]


@pytest.mark.parametrize(
    "cells, values",
    [
        (["950", "1.1K", "15K", "2M", "3.25B"], [950, 1100, 15_000, 2e6, 3.25e9]),
        (["£850k", "£1.2m", "(£4k)", "£2bn", "£700"], [850e3, 1.2e6, -4000, 2e9, 700]),
        (["1,5 Mio.", "800 k", "2,25 Mrd.", "12,5"], [1.5e6, 800e3, 2.25e9, 12.5]),
        (["45000", "52k", "61000", "38500", "47250"], [45_000, 52_000, 61_000, 38_500, 47_250]),
        (["293.5 K", "301 K", "288.25 K"], [293.5, 301, 288.25]),
        (["12B", *range(3, 60, 3)], [np.nan, *range(3, 60, 3)]),
        (["1.5k", "800m", *range(3, 60, 3)], [1500, np.nan, *range(3, 60, 3)]),
    ],
)
def test_letters_mean_thousands_and_millions_only_where_the_column_shows_it(cells, values):
    np.testing.assert_array_equal(read(cells)["x"].numbers, values)


def test_a_later_file_is_read_in_full_if_the_fitted_one_was():
    reading = read(["950", "1.1K", "15K", "2M", "30"]).reading()
    assert read(["3M", "7"], reading=reading)["x"].numbers.tolist() == [3e6, 7]


def test_scattered_numbers_that_recur_are_asked_about_and_prices_are_not():
    assert [d.action for d in read(RNG.choice([4821, 9034, 1177, 6602, 3318], N)).doubts] == ["Make it a category"]
    assert not read(RNG.choice([1299, 4999, 2500, 7995, 1980], N)).doubts


@pytest.mark.parametrize(
    "cells",
    [
        ["1. März 2024", "14. Dezember 2024"],
        ["1er mars 2024", "14 déc. 2024"],
        ["1 de marzo de 2024", "14 de diciembre de 2024"],
        ["01-mrt-24", "14-dec-24"],
        ["1 de março de 2024", "14/DEZ/2024"],
    ],
)
def test_months_in_other_languages(cells):
    assert read(cells)["x"].dates.astype("datetime64[D]").astype(str).tolist() == ["2024-03-01", "2024-12-14"]


def test_stray_words_are_missing_and_named():
    table = read([*RNG.normal(size=50).round(3), "about 7", "n/a", "ERR"])
    assert (table["x"].role, table["x"].missing) == ("measure", 3)
    assert any("2 cells" in note and "'about 7', 'ERR' (first in row 51)" in note for note in map(str, table.notes))


def test_a_column_that_is_nearly_all_markers_still_holds_numbers():
    cells = np.full(30_000, "NA", object)
    cells[7:17] = RNG.normal(size=10)
    assert read(cells)["x"].role == "measure"


def test_na_is_a_country_among_countries_and_none_is_an_answer():
    assert read(["DE", "NA", "FR"] * 9)["x"].levels == ("DE", "FR", "NA")
    assert read(["male", "NA", "None"] * 9)["x"].levels == ("male", "None")


def test_spellings_merge_unless_kept():
    cells = ["North", "North", " north", "NORTH", "South"] * 5
    assert read(cells)["x"].levels == ("North", "South")
    assert len(read(cells, keep_spellings=True)["x"].levels) == 4


def test_a_number_that_reads_two_ways_is_said_to():
    cells = ["1,234", "2,500", "7,125"]
    assert read(cells)["x"].numbers[0] == 1234
    table = read(cells, sep=";")
    assert table["x"].numbers[0] == 1.234
    assert any(note.startswith("Ambiguous: '1,234' in 'x'") for note in map(str, table.notes))
    chosen = read(cells, sep=";", decimal=".")
    assert chosen["x"].numbers[0] == 1234 and not any("Ambiguous" in note for note in map(str, chosen.notes))


def test_other_columns_and_bare_hundreds_settle_the_decimal_mark():
    assert read_table(b"a;b\n1.234;0,5\n2.500;1,25\n")["a"].numbers.tolist() == [1234, 2500]
    grouped = [f"{v:,}".replace(",", ".") for v in range(500, 5000, 130)]
    assert read(grouped, sep=";")["x"].numbers[-1] == 4920
    assert read([f"{v:.3f}" for v in RNG.uniform(1, 9, 30)] + ["-200"] * 5)["x"].numbers[0] < 9


def test_the_order_of_day_and_month():
    assert str(read(["01/02/2024", "25/02/2024"])["x"].dates[0]).startswith("2024-02-01")
    table = read(["01/02/2024 3:30 PM", "03/04/2024 12:05 AM"])
    assert table["x"].dates.astype("datetime64[m]").astype(str).tolist() == ["2024-01-02T15:30", "2024-03-04T00:05"]
    assert any(note.startswith("Ambiguous: dates") for note in map(str, table.notes))
    assert str(read(["01/02/2024", "03/04/2024"], day_first=True)["x"].dates[0]).startswith("2024-02-01")


def test_infinities_are_counted_and_never_among_the_numbers():
    cells = [1.5, np.inf, 2.5, -np.inf, 4.0]
    column = read(cells)["x"]
    assert column.infinite == 2 and np.nansum(column.numbers) == 8
    assert read(cells, missing=("inf",))["x"].infinite == 0


def test_a_frame_keeps_every_row_whatever_its_types():
    frame = pd.DataFrame(
        {
            "mixed": [1, "2.5", None, 4.0],
            "count": pd.array([1, 7, None, 9], "Int64"),
            "kind": pd.Categorical(["a", "b", None, "a"]),
            "yes": pd.array([True, False, None, True]),
            "when": pd.to_datetime(["2024-01-01", "2024-01-02", None, "2024-01-04"], utc=True),
            "list": [[1], [2], None, [1]],
            "wait": pd.to_timedelta([1, 5, None, 9], "s"),
        }
    )
    table = table_from_frame(frame)
    assert [column.absent.tolist() for column in table.columns] == [[False, False, True, False]] * 7
    assert [column.role for column in table.columns[:5]] == ["measure", "measure", "category", "category", "date"]
    assert table.digest == table_from_frame(frame.copy()).digest != table_from_frame(frame[::-1]).digest


def test_a_missing_column_comes_with_a_hint():
    with pytest.raises(InputError, match="Did you mean 'income'"):
        read([1.5, 2.5], "income")["incme"]


def test_a_tick_or_nothing_is_a_category():
    column = read(np.resize(["x", "", "", ""], N))["x"]
    assert (column.role, column.levels, column.missing) == ("category", ("no", "x"), 0)
    assert column.codes[:4].tolist() == [1, 0, 0, 0]
