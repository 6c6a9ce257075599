"""Context and thresholds on the command line, for whole files and for parts."""

import numpy as np
import pandas as pd
import pytest

from gmm_core.anomalies import streaming
from gmm_core.data.anomaly_examples import ledger, web_traffic
from gmm_core.data.parts import survey


def in_parts(frame, path, monkeypatch, sample):
    monkeypatch.setattr(survey, "SAMPLE_ROWS", sample)
    path.mkdir()
    for i, rows in enumerate(np.array_split(np.arange(len(frame)), 3)):
        frame.iloc[rows].to_csv(path / f"{i}.csv", index=False)
    return path


def test_a_series_in_parts_is_the_same_as_a_whole_one(gmm, tmp_path, monkeypatch):
    frame = web_traffic(weeks=13).assign(Shop="Main")
    frame.to_csv(tmp_path / "whole.csv", index=False)
    folder, model = in_parts(frame, tmp_path / "parts", monkeypatch, 300), tmp_path / "m.json"
    whole = gmm("anomalies", tmp_path / "whole.csv", "--out", tmp_path / "a.csv", "--model", model)
    assert gmm("anomalies", folder, "--time", "Time", "--out", tmp_path / "b.csv")["incidents"] == whole["incidents"]
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "a.csv"), pd.read_csv(tmp_path / "b.csv"))
    assert gmm("score", model, folder)["incidents"] == gmm("score", model, tmp_path / "whole.csv")["incidents"]
    assert any("--time" in warning for warning in gmm("anomalies", folder)["warnings"])
    assert "Incident  Start" in gmm("anomalies", tmp_path / "whole.csv", status=0)
    monkeypatch.setattr(streaming, "SERIES_CELLS", 1000)
    assert "may have 1,000 cells" in gmm("anomalies", folder, "--time", "Time", status=2)


def test_a_ledger_in_parts_is_judged_by_vendor_and_watched_outside_the_sample(gmm, tmp_path, monkeypatch):
    folder = in_parts(ledger(), tmp_path / "parts", monkeypatch, 2000)
    told, rows = gmm("anomalies", folder, "--out", tmp_path / "o.csv"), pd.read_csv(tmp_path / "o.csv")
    assert told["given"] == ["Vendor"] and told["flagged"] == rows["flagged"].sum() < 130
    assert rows["flagged"][(rows["Currency"] != "EUR") | (rows["Gross"] < 1.1 * rows["Net"])].all()


@pytest.mark.parametrize("parts", [False, True])
def test_score_takes_another_threshold_and_an_outcome(gmm, groups, folder, tmp_path, parts):
    groups[:3000].to_csv(tmp_path / "good.csv", index=False)
    groups.to_csv(tmp_path / "all.csv", index=False)
    model, later = tmp_path / "m.json", folder if parts else tmp_path / "all.csv"
    gmm("anomalies", tmp_path / "good.csv", "--exclude", "kind", "--known-good", "--model", model)
    assert "from a false-alarm rate of 1%" in gmm("score", model, later, status=0)
    told = gmm("score", model, later, "--top", 40, "--outcome", "kind", "--normal", "a", "--out", tmp_path / "o.csv")
    assert told["flagged"] == pd.read_csv(tmp_path / "o.csv")["flagged"].sum() == 40 and told["rule"]["kind"] == "top"
    assert (told["outcome"]["caught"], told["outcome"]["missed"]) == (40, 2960)
