from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from gmm_core.data.read.tables import read_table, table_from_frame
from gmm_core.data.wording import without_noise
from gmm_core.present.blocks.cells import cells
from gmm_core.present.blocks.curves import density_chart
from gmm_core.present.blocks.vega import picture


def test_years_have_no_thousands_mark_and_days_no_time():
    days = pd.to_datetime(["2024-03-01", None, "2024-03-09"])
    frame = pd.DataFrame({"born": [1893, 1950, 1996], "paid": [1893, np.nan, 0.1 + 0.2], "on": days})
    table = table_from_frame(frame.assign(at=days + pd.Timedelta(hours=9)))
    assert [cells(column, np.arange(2)) for column in table.columns] == [
        ["1893", "1950"],
        ["1,893", ""],
        ["2024-03-01", ""],
        ["2024-03-01 09:00:00", ""],
    ]


def test_the_receipt_shows_a_total_without_float_noise():
    lines = "".join(f"n{i},{i}.1,{i}.7\n" for i in range(10))
    table = read_table(f"name,a,b\n{lines}Total,46.00000000000001,51.99999999999999\n".encode())
    assert any("'Total 46 52'" in note.text for note in table.notes)
    assert without_noise("3031,910000000002 0.0000001 1.0000005") == "3031,91 0.0000001 1.0000005"


@pytest.mark.parametrize("low, high, tick", [(1900, 2000, ">1960<"), (190, 370, ">240<"), (1000, 9000, ">4,000<")])
def test_an_axis_writes_years_and_amounts_as_people_do(low, high, tick):
    edges, flat = np.linspace(low, high, 5), np.ones(5)
    curves = SimpleNamespace(edges=edges, grid=edges, counts=flat[1:], components=flat[:, None])
    assert tick in picture(density_chart(curves, "x", ["All"], [0])).svg(600)
