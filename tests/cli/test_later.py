import duckdb
import pandas as pd
import pytest

from gmm_core.data.examples import purchases


@pytest.fixture
def model(gmm, groups, tmp_path):
    groups.to_csv(tmp_path / "first.csv", index=False)
    gmm("segment", tmp_path / "first.csv", "-k", 3, "--exclude", "kind", "--model", tmp_path / "model.json")
    return tmp_path / "model.json"


def test_a_refit_names_what_vanished_and_writes_who_moved(gmm, groups, model, tmp_path):
    groups[3000:].to_csv(tmp_path / "second.csv", index=False)
    files = {name: tmp_path / name for name in ("second.csv", "first.csv", "moves.csv", "report.html")}
    asked = ["segment", files["second.csv"], "--like", model, "-k", 2, "--earlier", files["first.csv"]]
    told = gmm(*asked, "--moves", files["moves.csv"], "--report", files["report.html"])
    assert told["since"]["kept"] == [2, 3] and [gone["segment"] for gone in told["since"]["vanished"]] == [1]
    assert told["moves"]["left"] == 3000 == (pd.read_csv(files["moves.csv"])["move"] == "left").sum()
    assert "(vanished)" in files["report.html"].read_text("utf-8")
    assert "Vanished: 1 (" in (printed := gmm(*asked, status=0)) and "From 1" in printed
    assert "the earlier model" in gmm(*asked, "--model", model, status=2)


def test_moves_are_found_in_parts_too(gmm, model, folder, tmp_path):
    moves = gmm("score", model, folder, "--earlier", tmp_path / "first.csv", "--id", "row")["moves"]
    assert (moves["stayed"], moves["moved"], moves["arrived"], moves["left"]) == (6000, 0, 0, 0)


def test_one_log_holds_both_months(gmm, tmp_path):
    log, model = tmp_path / "log.csv", tmp_path / "model.json"
    purchases(n=400).to_csv(log, index=False)
    first = gmm("segment", log, "--per", "Customer", "--as-of", "2025-11-30", "-k", 3, "--model", model)
    for asked in (("segment", log, "--like", model), ("score", model, log)):
        told = gmm(*asked, "--earlier-as-of", "2025-11-30")
        moves = told["moves"]
        assert moves["id"] == "Customer" and moves["stayed"] + moves["moved"] == first["rows"]
        assert moves["arrived"] == told["rows"] - first["rows"] > 0


def test_drift_stops_a_pipeline_after_the_outputs_are_written(gmm, groups, model, tmp_path):
    gmm("score", model, tmp_path / "first.csv", "--fail-on-drift")
    groups.assign(x=groups["x"] + 3).to_csv(tmp_path / "second.csv", index=False)
    gmm("score", model, tmp_path / "second.csv")
    gmm("score", model, tmp_path / "second.csv", "--fail-on-drift", "--out", tmp_path / "rows.csv", status=3)
    assert len(pd.read_csv(tmp_path / "rows.csv")) == 6000


def test_the_printed_query_runs(gmm, groups, model):
    with duckdb.connect() as database:
        database.register("my rows", groups)
        found = database.sql(gmm("sql", model, "--table", '"my rows"', status=0)).df()
    assert found.groupby("kind")["segment"].median().tolist() == [1, 2, 3]
