import numpy as np
import pandas as pd

from gmm_core.data.read.tables import table_from_frame
from gmm_core.present.cells import cells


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
