import pandas as pd

from gmm_core import fit_segments, load_model
from gmm_core.data.examples import purchases


def test_a_log_is_fitted_and_next_months_is_scored_directly(gmm, tmp_path):
    log, later = purchases(n=300), purchases(1, 200).drop(columns="Newsletter")
    log.to_csv(tmp_path / "log.csv", index=False)
    later.to_csv(tmp_path / "later.csv", index=False)
    options = "--per", "Customer", "--amount", "Quantity", "Price", "--outcome", "Newsletter", "-k", 3
    told = gmm("segment", tmp_path / "log.csv", *options, "--model", tmp_path / "m.json", "--out", tmp_path / "a.csv")
    rows = pd.read_csv(tmp_path / "a.csv")
    assert told["rows"] == log["Customer"].nunique() and not any("--per" in line for line in told["warnings"])
    brought = rows.groupby("segment")["monetary"].sum() / rows["monetary"].sum()
    assert [round(segment["share_of_total"], 9) for segment in told["segments"]] == brought.round(9).tolist()

    gmm("score", tmp_path / "m.json", tmp_path / "later.csv", "--as-of", "2026-01-30", "--out", tmp_path / "b.csv")
    scored, model = pd.read_csv(tmp_path / "b.csv"), load_model(tmp_path / "m.json")
    assert len(scored) == later["Customer"].nunique() and scored["recency_days"].min() >= 30
    assert scored["segment"].tolist() == model.score(later, as_of="2026-01-30")["segment"].tolist()
    assert model.score(rows.iloc[:, :7])["segment"].tolist() == rows["segment"].tolist()
    same = fit_segments(log, 3, per="Customer", outcome="Newsletter")
    assert same.rows["segment"].tolist() == rows["segment"].tolist()


def test_the_example_log_gets_a_warning_and_its_options_need_per(gmm, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    gmm("example", "purchases", status=0)
    assert "exists already" in gmm("example", "purchases", status=2)
    assert '--per "Customer"' in gmm("segment", "purchases.csv", "-k", 1)["warnings"][0]
    for option in (("--amount", "Price"), ("--as-of", "2025-06-01")):
        assert "--per" in gmm("anomalies", "purchases.csv", *option, status=2)
