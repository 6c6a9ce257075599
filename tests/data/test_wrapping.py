"""The quotes that spreadsheets add around rows, and around cells as formulas."""

import pandas as pd
import pytest

from gmm_core.data.options import AUTOMATIC
from gmm_core.data.parts import cutting
from gmm_core.data.parts.source import open_source
from gmm_core.data.read.tables import read_table
from gmm_core.progress import silent

ROWS = [["zip", "name", "paid"]]
ROWS += [[f"0{1000 + 7 * i}", "Smith, Ann" if i % 5 == 0 else "Lee", f"{i * 1.37:.2f}"] for i in range(200)]


def quoted(text):
    return '"' + text.replace('"', '""') + '"'


def plain(row):
    return ",".join(quoted(cell) if "," in cell else cell for cell in row)


FORMS = {
    "every row": lambda row: quoted(plain(row)),
    "every row, with semicolons": lambda row: quoted(";".join(row)),
    "rows with quotes": lambda row: quoted(plain(row)) if '"' in plain(row) else plain(row),
    "formulas": lambda row: ",".join(f'="{cell}"' for cell in row),
    "quoted formulas": lambda row: ",".join(quoted(f'="{cell}"') for cell in row),
}


def file(form, end="\n"):
    return "".join(form(row) + end for row in ROWS).encode()


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("form", FORMS)
def test_a_wrapped_file_reads_as_the_plain_one(form, end):
    pd.testing.assert_frame_equal(read_table(file(FORMS[form], end)).frame(), read_table(file(plain)).frame())


@pytest.mark.parametrize("form", FORMS)
def test_also_in_parts(form, tmp_path, monkeypatch):
    monkeypatch.setattr(cutting, "PART_BYTES", 1500)
    (tmp_path / "rows.csv").write_bytes(file(FORMS[form]))
    with open_source(tmp_path, AUTOMATIC, None, silent) as source:
        pd.testing.assert_frame_equal(source.table.frame(), read_table(file(plain)).frame())


@pytest.mark.parametrize("cell", ["Smith, Ann", "1,234,567", "Jan 5, 2024, 10:00"])
def test_a_single_column_with_commas_stays_one(cell):
    assert read_table(("x\n" + f'"{cell}"\n' * 20).encode()).names == ("x",)


def test_a_quoted_title_is_no_row():
    table = read_table(b'"Sales, north, 2024"\n' + file(plain))
    assert (table.names, table.n_rows) == (("zip", "name", "paid"), 200)
