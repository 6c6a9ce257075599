import csv
import io

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from gmm_core.data.cells import as_text
from gmm_core.data.read.tables import read_table, table_from_frame
from gmm_core.data.write import delimited
from gmm_core.data.write.export import rows_csv, rows_workbook, write_rows
from gmm_core.data.write.output import whole_file
from gmm_core.errors import InputError


def cells(table, added=None, filled=None, measures=()):
    content = rows_csv(table, added or {}, filled, measures)
    assert content.startswith(b"\xef\xbb\xbf")
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def test_identifiers_stay_as_typed_and_numbers_keep_their_value():
    text = "id;card;sum\n007;4000123412341234567;1.234,50 €\n008;4000123412341234568;(2,25)\n"
    text += "009;4000123412341234569;n/a\n010;1;soon\n011;2;3\n012;3;4\n013;4;5\n"
    table = read_table(text.encode())
    assert cells(table) == [line.split(";") for line in text.splitlines()]
    assert cells(table, measures=["sum"])[1:5] == [
        ["007", "4000123412341234567", "1234.5"],
        ["008", "4000123412341234568", "-2.25"],
        ["009", "4000123412341234569", "n/a"],
        ["010", "1", "soon"],
    ]


def test_no_text_can_run_as_a_formula():
    risky = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t=1", '=HYPERLINK("x","y")']
    table = table_from_frame(pd.DataFrame({"=name": [*risky, "-5", 'a,"b"\nc']}))
    rows = cells(table, {"reason": np.array([*risky, "-5", None], object)})
    assert rows[:8] == [["'=name", "reason"], *([f"'{cell}"] * 2 for cell in risky)]
    assert rows[8:] == [["-5", "-5"], ['a,"b"\nc', ""]]


def test_a_full_width_formula_alone_is_made_inert():
    assert cells(table_from_frame(pd.DataFrame({"a": ["＝1", "b"]}))) == [["a"], ["'＝1"], ["b"]]


def test_an_original_column_keeps_its_name_and_values():
    table = table_from_frame(pd.DataFrame({"segment": ["old"], "segment_new": ["older"]}))
    assert cells(table, {"segment": np.array([1])}) == [
        ["segment", "segment_new", "segment_new_new"],
        ["old", "older", "1"],
    ]


def test_added_columns_of_any_kind_stay_with_their_rows(monkeypatch):
    monkeypatch.setattr(delimited, "CELLS_AT_ONCE", 35)
    x = np.random.default_rng(0).normal(size=200)
    names = pa.DictionaryArray.from_arrays(pa.array(np.arange(200) % 2), ["even", "odd"])
    added = {"p": np.where(x > 0, x, np.nan), "flag": x > 0, "name": names, "k": pa.array(np.arange(200), mask=x > 0)}
    back = pd.read_csv(io.BytesIO(rows_csv(table_from_frame(pd.DataFrame({"x": x})), added)))
    np.testing.assert_array_equal(back[["x", "p"]].T, [x, added["p"]])
    assert back["flag"].equals(back["k"].isna()) and list(back["name"]) == ["even", "odd"] * 100


def test_only_the_gaps_are_filled():
    table = read_table(b"a,b\n1.50,x\nNA,x\n2.50,y\n")
    assert [row[0] for row in cells(table, filled={"a": np.array([9, 2.25, 9])})] == ["a", "1.5", "2.25", "2.5"]


def test_a_file_is_written_whole_or_not_at_all(tmp_path):
    path = tmp_path / "rows.csv"
    path.write_text("before")
    with pytest.raises(KeyboardInterrupt), whole_file(path) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert path.read_text() == "before" and list(tmp_path.iterdir()) == [path]
    with pytest.raises(InputError, match="Cannot write"):
        write_rows(tmp_path / "absent" / "rows.csv", read_table(b"a\n1\n"), {})


def test_probabilities_get_six_places_and_other_numbers_all_their_digits():
    shares = np.r_[0, 1, 1e-6, np.nan, np.random.default_rng(0).random(500).round(6)]
    added = {"p": shares, "finer": shares / 7, "outside": 3 * shares.round(1) - 1}
    content = rows_csv(table_from_frame(pd.DataFrame({"x": np.arange(504)})), added)
    assert [line.split(b",")[1] for line in content.splitlines()[1:5]] == [b"0.000000", b"1.000000", b"0.000001", b""]
    back = pd.read_csv(io.BytesIO(content))
    for name, values in added.items():
        np.testing.assert_array_equal(back[name], values)


TYPED = {
    "code": ["01", "02", "17", "n/a"],
    "version": ["1.10", "1.1", "2.0", "3"],
    "grade": ["1", "2", "3-", "4"],
    "paid": ["-$3.64", "$12.00", "$7.15", "-$9.99"],
    "count": ["1", "20", "300", "4000"],
    "note": ["=1+1", " <b>&amp;\r\n", "\x01_x0041_", "ok"],
}


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet"])
def test_only_the_fitted_measures_are_rewritten(tmp_path, suffix):
    frame = pd.DataFrame({name: cells * 5 for name, cells in TYPED.items()})
    frame["fitted"] = ["soon", *(f"{1000 + i:,}.50" for i in range(19))]
    path = tmp_path / f"rows{suffix}"
    write_rows(path, table_from_frame(frame), {"flag": np.arange(20) > 3}, measures=["fitted", "grade"])
    back = {column.name: as_text(column.cells).to_pylist() for column in read_table(path).columns}
    assert back.pop("fitted")[:2] == ["soon", "1000.5"] and len(set(back.pop("flag"))) == 2
    if suffix == ".csv":
        frame["note"] = frame["note"].replace("=1+1", "'=1+1")
    assert back == frame.drop(columns="fitted").to_dict("list")
    assert suffix != ".parquet" or pq.read_schema(path).field("count").type == pa.int64()


def test_a_workbook_holds_numbers_and_dates_as_such_and_no_formula():
    when = pd.to_datetime(["2024-03-01 09:30", None, "1850-01-01 00:00"])
    frame = pd.DataFrame(
        {"x": [1.5, np.nan, np.inf], "card": [4000123412341234567, 2, 3], "when": when, "=note": ["=1+1"] * 3}
    )
    sheet = openpyxl.load_workbook(io.BytesIO(rows_workbook(table_from_frame(frame), {}))).active
    assert list(sheet.values)[1:] == [
        (1.5, "4000123412341234567", when[0], "=1+1"),
        (None, 2, None, "=1+1"),
        ("inf", 3, "1850-01-01", "=1+1"),
    ]
    assert (sheet["D1"].data_type, sheet["D2"].data_type, sheet["D2"].quotePrefix) == ("s", "s", True)


def test_too_many_rows_for_a_workbook_are_refused(tmp_path):
    with pytest.raises(InputError, match="1,048,575 rows"):
        write_rows(tmp_path / "rows.xlsx", read_table(b"a\n1\n").take(np.zeros(2**20, int)), {})
