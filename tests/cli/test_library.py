import pandas as pd
import pytest

from gmm_core import InputError, fit_anomalies, fit_segments, read_table


def test_the_library_fits_parts_and_never_passes_a_sample_off_as_the_rows(folder, groups, tmp_path):
    result = fit_segments(folder, 2, out=tmp_path / "rows.csv")
    assert result.summary["rows"] == len(pd.read_csv(tmp_path / "rows.csv")) == len(groups)
    assert fit_anomalies(folder).with_threshold(top=9).summary["flagged"] == 9
    for whole in (lambda: result.rows, lambda: read_table(folder)):
        with pytest.raises(InputError, match="read in parts"):
            whole()
