import numpy as np
import pandas as pd
import pytest

from gmm_core import fit_anomalies


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(400, 3)).round(3), columns=list("abc")).assign(n=rng.integers(1, 9, 400))
    frame.loc[0, ["a", "n"]] = 9, 300
    frame.loc[1, ["b", "n"]] = 9, 1
    return frame


def test_a_count_is_the_row_repeated(frame):
    counted = fit_anomalies(frame, count="n").rows
    repeated = fit_anomalies(frame.loc[frame.index.repeat(frame["n"])].drop(columns="n")).rows.groupby(level=0).first()
    np.testing.assert_allclose(counted["p_value"], repeated["p_value"], atol=0.03)
    assert (counted["flagged"] != repeated["flagged"]).sum() <= 1


def test_huge_counts_are_fitted_in_proportion(frame):
    rows = fit_anomalies(frame.assign(n=frame["n"] * 10**7), count="n").rows
    assert rows["anomaly_score"].idxmax() == 1 and not rows["flagged"][0]


def test_weights_add_no_evidence(frame):
    plain, weighed = fit_anomalies(frame, exclude="n").rows, fit_anomalies(frame.assign(n=500), weight="n").rows
    np.testing.assert_allclose(weighed["p_value"], plain["p_value"])
