"""Files that are not delimited text."""

import bz2
import gzip
import io
import json
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

from gmm_core.data.read.formats import grids, json_lines
from gmm_core.data.read.tables import read_table
from gmm_core.errors import InputError

RNG, N = np.random.default_rng(0), 60
HEIGHTS = RNG.uniform(20, 40, N).round(1)


@pytest.mark.parametrize("write", [pyreadstat.write_sav, pyreadstat.write_dta])
def test_a_statistics_package_keeps_its_labels(write, tmp_path):
    frame = pd.DataFrame(
        {"height": HEIGHTS, "bed": np.resize([1.0, 2], N), "q1": np.resize([1.0, 2, 3, 4, 5, 6, 7, 9], N)}
    )
    labels = {"bed": {1: "east", 2: "west"}, "q1": {1: "Not at all", 7: "Very", 9: "Refused"}}
    write(frame, tmp_path / "f", column_labels={"q1": "How happy are you?"}, variable_value_labels=labels)
    table = read_table(tmp_path / "f")
    np.testing.assert_array_equal(table["height"].numbers, HEIGHTS)
    assert table["bed"].levels == ("east", "west")
    assert (table["q1"].question, table["q1"].role, np.nanmax(table["q1"].numbers)) == (
        "How happy are you?",
        "measure",
        7,
    )
    with pytest.raises(InputError, match="damaged"):
        read_table((tmp_path / "f").read_bytes()[:300])


def test_what_spss_declares_as_missing_is_missing(tmp_path):
    frame = pd.DataFrame({"age": np.r_[0, 0, RNG.integers(18, 80, N - 2)], "vote": np.resize([1.0, 2, 8], N)})
    labels = {"vote": {1: "Left", 2: "Right", 8: "Undecided"}}
    pyreadstat.write_sav(frame, tmp_path / "f", variable_value_labels=labels, missing_ranges={"age": [0], "vote": [8]})
    table = read_table(tmp_path / "f")
    assert (table["age"].missing, table["vote"].levels, table["vote"].cells[2].as_py()) == (
        2,
        ("Left", "Right"),
        "Undecided",
    )


@pytest.mark.parametrize("form", ["lines", "list", "packed"])
def test_json_records(form, monkeypatch):
    monkeypatch.setattr(json_lines, "_ROWS_AT_ONCE", 25)
    records = [{"id": f"{i:03d}", "size": {"height": float(v)}, "tags": [i]} for i, v in enumerate(HEIGHTS)]
    records[0]["size"]["height"], records[40]["size"]["height"], records[55]["late"] = float("nan"), "tall", 1
    content = (
        json.dumps(records, indent=1) if form == "list" else "\n".join(["# plants", *map(json.dumps, records)])
    ).encode()
    table = read_table(gzip.compress(content) if form == "packed" else content)
    assert table.names == ("id", "size.height", "tags", "late") and table["id"].shown()[7] == "007"
    assert np.flatnonzero(table["size.height"].numbers != HEIGHTS).tolist() == [0, 40]
    assert np.flatnonzero(table["size.height"].unread).tolist() == [40]


REFUSED = {
    "a PDF": b"%PDF-1.7\n1 0 obj\n",
    "bzip2": bz2.compress(b"a,b\n1,2\n"),
    "SQLite": b"SQLite format 3\0" + bytes(100),
    "an R data file": gzip.compress(b"X\n\0\0\0\3" + bytes(50)),
    "Feather": b"ARROW1\0\0" + bytes(50),
    "gzip file is damaged": gzip.compress(b"a,b\n" + b"1,2\n" * 500)[:30],
    "Line 2 is no JSON": b'{"a": 1}\n{"a": }\n',
    "half of a character": b'{"a": "\\ud800"}\n{"a": "b"}\n',
    "sentences": b"Minutes\n\nWe met on Friday, as agreed.\nThe list will follow soon.\nNobody has seen the budget.\n",
}


@pytest.mark.parametrize("cause", REFUSED)
def test_what_is_not_read_is_named(cause):
    with pytest.raises(InputError, match=cause):
        read_table(REFUSED[cause])


def test_gzip_is_unpacked_only_up_to_the_limit(monkeypatch):
    monkeypatch.setattr(grids, "MAX_BYTES", 2**20)
    with pytest.raises(InputError, match="unpacks to more than 1 MB"):
        read_table(gzip.compress(b"1,2\n" * 2**19))


def test_parquet_as_pandas_writes_it():
    coded = np.where(np.arange(N) < 4, -999.9, HEIGHTS)
    frame = pd.DataFrame(
        {
            "single": coded.astype("f4"),
            "exact": [Decimal(f"{v:.2f}") for v in np.where(coded < 0, -99.99, coded)],
            "month": pd.period_range("2001-01", periods=N, freq="M"),
            "band": pd.arrays.IntervalArray.from_tuples([(0, 5), (5, 9)] * (N // 2)),
            "at": pd.date_range("2024-06-01 08:00", periods=N, freq="D", tz="Asia/Tokyo"),
        },
        index=pd.RangeIndex(1000, 1000 + N, name="customer"),
    )
    table = read_table(frame.to_parquet())
    assert (table["single"].fill_codes, table["single"].missing, table["exact"].missing) == ((-999.9,), 4, 4)
    assert (table["customer"].shown()[3], table["month"].cells[0].as_py()) == ("1003", "2001-01")
    assert table["band"].levels == ("(0, 5]", "(5, 9]")
    assert table["at"].dates[0] == read_table(frame.to_csv().encode())["at"].dates[0] == np.datetime64("2024-06-01T08")


def test_old_parquet_stamps_reach_past_2262():
    content, far = io.BytesIO(), np.array(["2024-01-01", "9999-12-31"], "datetime64[us]")
    pq.write_table(pa.table({"until": far}), content, use_deprecated_int96_timestamps=True, store_schema=False)
    np.testing.assert_array_equal(read_table(content.getvalue())["until"].dates, far)
