import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gmm_core import GaussianMixture, InputError, fit_anomalies, fit_segments, flag_anomalies, save_model
from gmm_core.cli import main

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(RNG.normal(size=(200, 3)) + 6 * (np.arange(200) % 2)[:, None])


def test_the_manuals_examples_run(tmp_path, monkeypatch, capsys):
    manual = (Path(__file__).parents[1] / "docs" / "library.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    for example in re.findall(r"```python\n(.*?)```", manual, re.DOTALL):
        exec(example, {})
    assert "looks like the one" in capsys.readouterr().out


@pytest.mark.parametrize("fit", [fit_segments, fit_anomalies])
def test_an_outcome_labelled_by_a_number_is_no_feature(fit):
    assert fit(FRAME, outcome=0).model.recipe.features == ("1", "2")


def test_bins_and_periods_are_not_taken_for_amounts():
    frame = FRAME.assign(bin=pd.cut(FRAME[0], 3), month=pd.period_range("2020-01", periods=200, freq="M"))
    assert fit_segments(frame, 2).model.recipe.features == ("0", "1", "2")
    (bins,) = fit_segments(frame, 2, columns=[1, "bin"]).model.recipe.categories
    assert set(bins.levels) == set(frame["bin"].astype("str"))


def test_masked_cells_are_missing():
    gaps = RNG.random(FRAME.shape) < 0.1
    masked, blank = np.ma.masked_array(FRAME.mask(gaps, -999), gaps), FRAME.mask(gaps)
    np.testing.assert_allclose(GaussianMixture(2).fit(masked).means_, GaussianMixture(2).fit(blank).means_)


@pytest.mark.parametrize(
    "call, cause",
    [
        (lambda: fit_segments(5), "must be a data frame"),
        (lambda: fit_segments(FRAME, 2.5), "k must be a whole number"),
        (lambda: fit_anomalies(FRAME, seed=-1), "seed must be a whole number"),
        (lambda: save_model(GaussianMixture(), "model.json"), "not a GaussianMixture"),
    ],
)
def test_a_wrong_argument_is_named(call, cause):
    with pytest.raises(InputError, match=cause):
        call()


def test_a_duration_is_a_measure_in_days():
    days = (FRAME[0] + 40).mask(FRAME.index == 3)
    (measure,) = fit_segments(pd.DataFrame({"recency": pd.to_timedelta(days, "D")}), 2).model.recipe.measures
    assert measure.centre == pytest.approx(days.median())


def test_the_fitted_rows_get_the_command_lines_held_out_scores(tmp_path):
    frame = FRAME.add_prefix("x")
    frame.to_csv(tmp_path / "in.csv", index=False)
    assert main(["anomalies", str(tmp_path / "in.csv"), "--out", str(tmp_path / "out.csv")]) == 0
    written, flagged = pd.read_csv(tmp_path / "out.csv"), flag_anomalies(frame)
    np.testing.assert_allclose(flagged["anomaly_score"], written["anomaly_score"], atol=1e-6)
    assert flagged["flagged"].tolist() == written["flagged"].tolist() and flagged["flagged"].any()
