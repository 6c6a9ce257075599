import numpy as np
import pandas as pd

from gmm_core.data.read.tables import read_table, table_from_frame
from gmm_core.data.wording import without_noise
from gmm_core.present.blocks.cells import cells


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
