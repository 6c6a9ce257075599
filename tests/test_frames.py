import json
import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gmm_core import GaussianMixture, InputError, fit_anomalies, fit_segments, flag_anomalies, read_table, save_model
from gmm_core.cli import main
from gmm_core.cli.parser import build_parser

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
    recipe = fit_segments(frame, 2).model.recipe
    assert [measure.name for measure in recipe.measures] == ["0", "1", "2"]
    (bins,) = recipe.categories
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


@pytest.mark.parametrize("command, fit", [("segment", fit_segments), ("anomalies", fit_anomalies)])
def test_every_option_is_a_keyword(command, fit):
    options = vars(build_parser().parse_args([command, "file.csv"])).keys() - {"command", "file", "json"}
    for name in options:
        with pytest.raises((InputError, TypeError)) as refusal:
            fit(FRAME[:0], **{name: object()})
        assert "no option" not in str(refusal.value) and "unexpected keyword" not in str(refusal.value)


def test_a_result_has_the_command_lines_figures(tmp_path, capsys):
    frame = FRAME.add_prefix("x").assign(side=np.where(FRAME[0] > 3, "yes", "no"))
    frame.to_csv(tmp_path / "in.csv", index=False, sep=";", decimal=",")
    assert main(["segment", str(tmp_path / "in.csv"), "--outcome", "side", "-k", "2", "--json"]) == 0
    told = json.loads(capsys.readouterr().out)
    result = fit_segments(read_table(tmp_path / "in.csv", decimal=","), 2, outcome="side", out=tmp_path / "out.csv")
    assert result.summary["segments"] == told["segments"] and len(result.candidates) == len(told["candidates"])
    assert result.rows["segment"].tolist() == pd.read_csv(tmp_path / "out.csv")["segment"].tolist()

    medians = result.profiles.query("figure == 'median' and column == 'x1'")["value"]
    np.testing.assert_allclose(medians, result.rows.groupby("segment")["x1"].median(), atol=0.05)
    assert result.rules["precision"].min() > 0.9 and set(result.stability()["grade"]) == {"stable"}
    assert result.compare()["outcome_accuracy"].min() > 0.98
    result.report(tmp_path / "report.html")
    assert "lowest BIC" not in (tmp_path / "report.html").read_text("utf-8") + told["reason"]

    copy = pickle.loads(pickle.dumps(result))
    assert copy.score(frame).equals(result.score(frame)) and not hasattr(copy, "project")


def test_another_threshold_fits_nothing_again(tmp_path):
    frame = FRAME.set_axis(FRAME.index + 100)
    found = fit_anomalies(frame)
    before, top = found.rows["flagged"].sum(), found.with_threshold(top=17)
    assert top.project.get(top.project.detection) is found.project.get(found.project.detection)
    assert top.rows["flagged"].sum() == top.summary["flagged"] == 17 and top.rows.index.equals(frame.index)
    assert found.summary["flagged"] == before and top.model.threshold < found.model.threshold
    top.report(tmp_path / "report.html")
    assert "17 rows" in (tmp_path / "report.html").read_text("utf-8")


def test_read_table_rolls_up_a_log():
    log = pd.DataFrame(
        {"who": list("aab"), "day": ["2026-01-01", "2026-01-05", "2026-01-02"], "paid": [1.5, 2.5, 7.25]}
    )
    customers = read_table(log, per="who", amount="paid").frame()
    assert customers[["who", "monetary", "recency_days"]].to_numpy().tolist() == [["a", 4.0, 0], ["b", 7.25, 3]]
