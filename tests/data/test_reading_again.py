"""A later file is read as the fitted one was, and a doubt's other choice takes one step."""

import numpy as np
import pandas as pd
import pytest

from gmm_core import fit_anomalies
from gmm_core.data.levels import level_key
from gmm_core.data.options import ReadOptions
from gmm_core.data.prepare.recipe import Choices, learn_recipe
from gmm_core.data.read.tables import read_as, read_table, table_from_frame
from gmm_core.errors import InputError
from tests.data.found import CASES

RNG = np.random.default_rng(0)


def lines(header, form, *columns):
    return "\n".join([header, *(form.format(*row) for row in zip(*columns, strict=True))])


def later(fitted, text, encoding="utf-8", **options):
    reading = read_table(fitted.encode(encoding), options=ReadOptions(**options)).reading()
    return read_table(text if isinstance(text, bytes) else text.encode(encoding), options=ReadOptions(reading=reading))


AMOUNTS = lines("a,b", "{:.1f},{}", RNG.uniform(10, 30, 40), RNG.integers(10, 60, 40))


def test_no_fill_code_is_guessed_afresh_and_none_is_forgotten():
    small = AMOUNTS + "\n999,20\n999,21\n999,22"
    assert read_table(small.encode())["a"].missing == 3 and later(AMOUNTS, small)["a"].missing == 0
    assert later(small, "a,b\n999,30\n")["a"].missing == 1
    assert read_as(read_table(small.encode()), read_table(AMOUNTS.encode()).reading())["a"].missing == 0


def test_the_decimal_mark_holds_unless_the_file_proves_another():
    fitted = "a;b\n1.250;7\n2.500;9\n3.125;8\n"
    assert later(fitted, "a;b\n4.750;1\n", decimal=",")["a"].numbers[0] == 4750
    assert later(fitted, "a;b\n4.750;1.5\n", decimal=",")["a"].numbers[0] == 4.75
    slip = later(fitted, "a;b\n" + "4.750;1\n" * 20 + "4.5;1\n", decimal=",")["a"]
    assert slip.numbers[0] == 4750 and np.flatnonzero(slip.unread).tolist() == [20]


def test_the_order_of_dates_holds_unless_the_file_proves_another():
    fitted = "day,a\n25/03/2024,1.5\n02/03/2024,2.5\n"
    assert str(later(fitted, "day,a\n01/04/2024,1\n")["day"].dates[0]).startswith("2024-04-01")
    assert str(later(fitted, "day,a\n01/04/2024,1\n01/24/2024,2\n")["day"].dates[0]).startswith("2024-01-04")


def test_levels_ticks_markers_and_roles_hold():
    fitted = lines(
        "market,gym,a,code", "{},{},{},{}", ["DE", "NA", "FR"] * 9, ["Gym", "", ""] * 9, range(0, 270, 10), range(27)
    )
    table = later(fitted, "market,gym,a,code\nNA,,0,5\nNA,,10,5\n", missing=("0",), roles=(("code", "measure"),))
    assert (table["market"].levels, table["gym"].levels, table["gym"].missing) == (("NA",), ("no",), 0)
    assert (table["a"].missing, table["code"].role) == (1, "measure")


def test_another_currency_is_not_read():
    assert later("p,b\n$1.50,1\n$2.25,2\n", "p,b\nUSD 3.00,1\n€4.00,2\n")["p"].unread.tolist() == [False, True]


def test_the_layout_holds_unless_the_file_proves_another():
    fitted = "skip,me\n" + AMOUNTS.replace("a,b", "Сумма,b")
    for text in ("skip,me\nСумма,b\n1,2\n", "Сумма,b\n1,2\n", "Сумма;b\n1;2\n".encode()):
        assert later(fitted, text, "cp1251", header_line=2, separator=",").names == ("Сумма", "b")


def overruled(text, action):
    table = read_table(text.encode())
    (doubt,) = [doubt for doubt in table.doubts if doubt.action == action]
    again = read_table(text.encode(), options=doubt.applied(ReadOptions()))
    assert action not in [doubt.action for doubt in again.doubts]
    return table, again


def test_each_doubt_has_its_other_choice():
    before, after = overruled(AMOUNTS + "\n-500,20\n-500,21", "Count -500 as missing")
    assert (before["a"].missing, after["a"].missing) == (0, 2)
    before, after = overruled(AMOUNTS + "\n-999,20\n-999,21", "Keep -999 as a value")
    assert (before["a"].missing, after["a"].missing) == (2, 0)
    before, after = overruled(lines("n,revenue", "{},{}", range(40), RNG.integers(2e9, 9e9, 40)), "Make it a measure")
    assert (before["revenue"].role, after["revenue"].role) == ("id", "measure")
    before, after = overruled(
        lines("who,a", "P{},{:.2f}", range(40), RNG.uniform(1, 9, 40)) + "\nAverage,2", "Set it aside"
    )
    assert (before.n_rows, after.n_rows) == (41, 40)


def test_any_row_can_be_set_aside_or_put_back():
    text = b"Sales\n\nwho,a\nAnn,1.5\n\nBo,2.25\nCy,4\nDi,8\nTotal,15.75\n"
    assert [(row.line, row.kind) for row in read_table(text).aside] == [(9, "total row")]
    table = read_table(text, options=ReadOptions(set_aside=(6,), put_back=(9,)))
    assert (list(table["who"].shown()), table.lines.tolist()) == (["Ann", "Cy", "Di", "Total"], [4, 7, 8, 9])
    with pytest.raises(InputError, match="lines 4 to 9"):
        read_table(text, options=ReadOptions(set_aside=(3,)))


def test_any_of_several_tables_can_be_chosen():
    text = (AMOUNTS + "\n\nBy town\n" + lines("town,x,y", "T{},{},2", range(20), range(20))).encode()
    first = read_table(text)
    assert (first.n_rows, first.sheets) == (40, ("Table 1 (a, b)", "Table 2 (town, x, y)"))
    assert [note.kind for note in first.notes if note.warns] == ["tables"]
    for options in (ReadOptions(sheet="2"), ReadOptions(sheet=first.sheets[1]), ReadOptions(header_line=44)):
        second = read_table(text, options=options)
        assert (second.names, second.lines[0]) == (("town", "x", "y"), 45) and not any(n.warns for n in second.notes)


def test_own_columns_are_left_out_only_beside_their_sign():
    def left_out(header):
        table = read_table(lines(header, "{},{},{}", *RNG.integers(1, 4, (3, 30))).encode())
        return [column.name for column in table.columns if column.left_out]

    assert left_out("x,segment,segment_probability") == ["segment", "segment_probability"]
    assert left_out("p_value,anomaly_score_new,x") == ["p_value", "anomaly_score_new"]
    assert left_out("segment,duration,p_value") == []


def test_a_column_answers_to_each_row_of_its_header():
    table = read_table(b"id,How was it?,,,Age\n,Food,Music,Queues,Response\n" + b"a,1,2,3,40\nb,2,3,4,50\n" * 4)
    found = [table[name].name for name in ("How was it?", "Music", "Column 4")]
    assert found == ["How was it? Food", "How was it? Music", "How was it? Queues"]


def test_a_wide_title_adds_no_columns():
    table = read_table(CASES["a_logger_with_units_and_processing"](np.random.default_rng(0)).content)
    assert table.names == ("TIMESTAMP", "RECORD", "BattV", "AirT")


def test_single_precision_levels_are_shown_as_typed():
    table = table_from_frame(pd.DataFrame({"dose": np.float32([0.1, 0.7] * 6)}))
    assert table["dose"].levels == ("0.1", "0.7")
    assert level_key("0.10000000149011612") == level_key("0.1") != level_key("0.10000000149")


def test_amounts_in_several_currencies_make_no_segments_but_are_watched():
    rng = np.random.default_rng(0)
    code = rng.choice(["USD", "JPY"], 300)
    amounts = (rng.lognormal(4, 0.3, 300) * np.where(code == "JPY", 150, 1)).round()
    amounts[0], code[0] = 8000, "USD"  # ordinary in yen
    frame = pd.DataFrame({"amount": amounts, "currency": code, "weight": rng.normal(9, 1, 300)})
    table = table_from_frame(frame)
    assert table["amount"].priced_by == "currency" and not table["weight"].left_out
    assert "amount" not in learn_recipe(table, Choices()).features
    assert not table_from_frame(frame, options=table.doubts[0].applied(ReadOptions()))["amount"].left_out
    assert fit_anomalies(frame).rows["anomaly_score"].idxmax() == 0


def test_currencies_in_words_are_known_by_their_column():
    code, dollars = np.array(["Yen", "US Dollar"] * 30), np.random.default_rng(0).uniform(5, 90, 60)
    frame = pd.DataFrame({"paid": dollars * np.where(code == "Yen", 150, 1), "Currency": code, "net": dollars})
    assert [column.name for column in table_from_frame(frame).columns if column.left_out] == ["paid"]


def test_a_column_with_little_proof_of_a_new_mark_does_not_veto_it():
    earlier = read_table(b"a;b\n1,5;2,25\n3,75;4,5\n")
    later = b"a,b\n" + b"1.5,17.125\n" * 9 + b"2.5,18.71\n"
    assert read_table(later, options=ReadOptions(reading=earlier.reading()))["b"].numbers.max() == 18.71


def test_tables_in_a_large_file_are_told_apart():
    first = b"a,b,c\n" + b"1.5,2.5,3.5\n" * 400_000
    assert read_table(first + b"\nx,y\n" + b"1,2\n" * 9).n_rows == 400_000
