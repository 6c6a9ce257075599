import io
import re
import zipfile
from datetime import timedelta

import numpy as np
import openpyxl
import pandas as pd
import pytest

from gmm_core.data.options import ReadOptions
from gmm_core.data.read.formats import workbook
from gmm_core.data.read.tables import read_table, sheet_names
from gmm_core.data.write.export import rows_csv
from gmm_core.errors import InputError

ROWS = [["account", "amount"], *([4_000_000_000_000 + 37 * i, i + 0.25] for i in range(30))]


def book(stray=None, **sheets):
    made = openpyxl.Workbook()
    made.remove(made.active)
    for name, rows in sheets.items():
        sheet = made.create_sheet(name)
        for row in rows:
            sheet.append(row)
        if stray:
            sheet[stray] = "x"
    content = io.BytesIO()
    made.save(content)
    return content.getvalue()


def test_a_cover_sheet_is_passed_over_and_any_sheet_can_be_chosen():
    content = book(About=[["Read me first"]], May=ROWS, June=ROWS[:20])
    table = read_table(content)
    assert (table.decided["sheet"], table.n_rows, table["account"].shown()[1]) == ("May", 30, "4000000000037")
    assert table.sheets == sheet_names(content) == ("About", "May", "June")
    assert read_table(content, options=ReadOptions(sheet="June")).n_rows == 19
    with pytest.raises(InputError, match="'About', 'May', 'June'"):
        read_table(content, options=ReadOptions(sheet="July"))


def test_titles_totals_and_numbers_typed_as_text():
    rows = [["Sales"], [], *ROWS, [1, "2,5"], ["Total", 445.0]]
    np.testing.assert_array_equal(read_table(book(Sales=rows))["amount"].numbers, [*(np.arange(30) + 0.25), 2.5])


@pytest.mark.parametrize("stray, cause", [("XFD1048576", "16,384 columns"), ("ZZ1048576", "1,048,576 rows")])
def test_a_cell_far_away_is_refused_before_the_sheet_is_filled(stray, cause):
    with pytest.raises(InputError, match=cause):
        read_table(book(stray, Sales=ROWS))


def test_the_unpacked_size_is_bounded(monkeypatch):
    monkeypatch.setattr(workbook, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="unpacks to"):
        read_table(book(Sales=ROWS))


def test_one_long_text_in_many_cells_counts_for_each():
    content = io.BytesIO()
    pd.DataFrame({"a": ["x" * 32_000] * 20_000}, dtype=object).to_excel(content, engine="xlsxwriter", index=False)
    with pytest.raises(InputError, match="unpacks to 6"):
        read_table(content.getvalue())


def test_a_cut_workbook_and_another_archive_are_refused():
    with pytest.raises(InputError, match="damaged"):
        read_table(book(Sales=ROWS)[:2000])
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("table.csv", "a,b\n1,2\n")
    with pytest.raises(InputError, match="Unpack it"):
        read_table(content.getvalue())


def test_durations_in_cells_without_addresses():
    plain, bare = (
        book(Calls=[["who", "took"], *([f"A{i}", timedelta(hours=6 * i, minutes=30)] for i in range(9))]),
        io.BytesIO(),
    )
    with zipfile.ZipFile(io.BytesIO(plain)) as parts, zipfile.ZipFile(bare, "w") as archive:
        for name in parts.namelist():
            archive.writestr(name, re.sub(rb'<(c|row) r="\w+"', rb"<\1", parts.read(name)))
    table = read_table(bare.getvalue())
    np.testing.assert_allclose(table["took"].numbers * 24, np.arange(9) * 6 + 0.5)
    assert table["took"].role == "measure" and rows_csv(table, {}).endswith(b"A8,48:30:00\r\n")


def test_a_sheet_with_two_tables_offers_each():
    content = book(
        May=[*ROWS, [], ["By town"], ["town", "n", "m"], *([f"T{i}", i * i, 2.5] for i in range(12))], June=ROWS
    )
    table = read_table(content)
    assert (table.n_rows, table.sheets) == (30, ("May, table 1 (account, amount)", "May, table 2 (town, n, m)", "June"))
    assert read_table(content, options=ReadOptions(sheet="May, table 2")).names == ("town", "n", "m")
