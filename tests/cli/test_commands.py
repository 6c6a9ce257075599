import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from gmm_core import launch
from gmm_core.cli import main
from gmm_core.data.examples import EXAMPLES, customers, sensors


@pytest.fixture
def people(tmp_path):
    customers(n=600).to_csv(tmp_path / "people.csv", index=False)
    return tmp_path / "people.csv"


@pytest.fixture
def machine(tmp_path):
    sensors(n=1200).to_csv(tmp_path / "machine.csv", index=False)
    return tmp_path / "machine.csv"


def test_help_loads_no_heavy_library():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "gmm_core", "--help"], capture_output=True, text=True
    )
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "segment" in done.stdout and "argparse" in loaded
    assert loaded.isdisjoint({"numpy", "pandas", "pyarrow", "numba", "streamlit", "altair", "dask"})


def test_app_passes_its_options_on(monkeypatch):
    passed = []
    monkeypatch.setattr(launch, "launch", passed.append)
    assert main(["app", "--server.port", "8600"]) == 0 and passed == [["--server.port", "8600"]]


def test_inspect_tells_roles_gaps_and_means_and_takes_overrides(gmm, people):
    income = pd.read_csv(people)["Income"]
    told = {column["name"]: column for column in gmm("inspect", people, "--role", "Age=category")["columns"]}
    assert (told["Income"]["missing"], told["Income"]["mean"]) == (income.isna().sum(), pytest.approx(income.mean()))
    assert (told["Customer ID"]["role"], told["Age"]["role"]) == ("id", "category")
    assert gmm("inspect", people, "--header-line", 0)["rows"] == 601
    assert "600 rows, 9 columns" in gmm("inspect", people, status=0)


def test_a_cell_cannot_steer_the_terminal(gmm, tmp_path):
    (tmp_path / "in.csv").write_text("a,b\x1b[2J\n1.5,2.5\n2.5,3.5\n")
    assert "\x1b" not in gmm("inspect", tmp_path / "in.csv", status=0)


def test_segment_writes_rows_a_model_and_a_report_that_agree(gmm, people, tmp_path):
    out, again, filled, model, report = (tmp_path / name for name in ("o.csv", "a.csv", "f.csv", "m.json", "r.html"))
    told = gmm("segment", people, "-k", 4, "--out", out, "--filled", filled, "--model", model, "--report", report)
    rows, sizes = pd.read_csv(out), [segment["size"] for segment in told["segments"]]
    assert rows["segment"].value_counts().sort_index().tolist() == sizes == sorted(sizes, reverse=True)
    pd.testing.assert_frame_equal(rows.iloc[:, :9], pd.read_csv(people))
    assert pd.read_csv(filled)["Income"].between(15_000, 200_000).all()
    assert all(segment["name"] in report.read_text("utf-8") for segment in told["segments"])
    assert not gmm("score", model, people, "--out", again)["drift"]["found"]
    assert again.read_bytes() == out.read_bytes()
    assert told["segments"][0]["name"] in gmm("score", model, people, status=0)


def test_segment_follows_its_options(gmm, people):
    options = ["--k-range", 2, 3, "--covariance", "diag", "--family", "student", "--columns", "Age", "Income", "Plan"]
    told = gmm("segment", people, *options, "--log", "Income", "--weight", "Visits per year")
    listed = {(c["n_components"], c["covariance_type"]) for c in told["candidates"]}
    assert told["k"] in (2, 3) and listed == {(k, "VVI") for k in (2, 3, told["components"])}
    assert (told["family"], told["features"]) == ("student", ["Age", "Income", "Plan"])
    assert any("log scale" in note and "Income" in note for note in told["notes"])
    assert "Stability" in gmm("segment", people, "-k", 2, "--stability", status=0)


def test_segment_compares_with_kmeans_and_cross_validates(gmm, tmp_path):
    EXAMPLES["elongated"].frame().to_csv(tmp_path / "in.csv", index=False)
    options = [
        "segment",
        tmp_path / "in.csv",
        "--k-range",
        2,
        3,
        "--covariance",
        "full",
        "--compare",
        "--cross-validate",
    ]
    told = gmm(*options, "--outcome", "Group")
    known = told["kmeans"]["outcome"]
    assert known["mixture"]["accuracy"] > 0.98 > 0.8 > known["kmeans"]["accuracy"]
    two, three = told["candidates"][:2]
    assert two["cv_log_likelihood"] < three["cv_log_likelihood"] < three["log_likelihood"]
    assert known["winner"] == "mixture"
    text = gmm(*options, status=0)
    assert "agree on" in text and "accuracy" not in text and "Cross-validated" in text


def test_tiers_are_never_called_segments(gmm, tmp_path):
    rng, path, model = np.random.default_rng(0), tmp_path / "in.csv", tmp_path / "m.json"
    cloud = pd.DataFrame(rng.normal(size=(400, 1)) + rng.normal(0, 0.3, (400, 2)), columns=["a", "b"])
    cloud.assign(left=rng.choice(["yes", "no"], 400)).to_csv(path, index=False)
    said = gmm("segment", path, "--outcome", "left", "--model", model, "--stability", "--compare", status=0)
    (cloud + 1).to_csv(path, index=False)
    for text in (said, gmm("score", model, path, status=0)):
        assert "Tier" in text and "segment" not in text.lower() and "group" not in text.replace("distinct groups", "")


def test_a_second_export_keeps_the_first_one_and_says_so(gmm, people, tmp_path):
    gmm("segment", people, "-k", 2, "--out", tmp_path / "one.csv")
    told = gmm("segment", tmp_path / "one.csv", "-k", 3, "--columns", "Age", "Income", "--out", tmp_path / "two.csv")
    assert pd.read_csv(tmp_path / "two.csv")[["segment", "segment_new"]].max().tolist() == [2, 3]
    assert any("'segment_new'" in warning for warning in told["warnings"])


@pytest.mark.parametrize("rule, flagged", [(["--top", 7], 7), (["--share", "5%"], 60), (["--threshold", 1e9], 0)])
def test_anomalies_flags_what_the_rule_says(gmm, machine, tmp_path, rule, flagged):
    told = gmm("anomalies", machine, *rule, "--out", tmp_path / "o.csv")
    rows = pd.read_csv(tmp_path / "o.csv")
    assert told["flagged"] == rows["flagged"].sum() == rows["reason"].notna().sum() == flagged


def test_anomalies_with_known_faults(gmm, machine, tmp_path):
    options = ["--known-good", "--outcome", "Fault", "--costs", 10, 1, "--recall-by", "Fault kind"]
    files = ["--model", tmp_path / "m.json", "--report", tmp_path / "r.html"]
    text = gmm("anomalies", machine, *options, *files, status=0)
    assert "Overheating" in text and "expected about" in text and (tmp_path / "r.html").stat().st_size > 1000
    assert 10 < gmm("score", tmp_path / "m.json", machine)["flagged"] < 200


MISTAKES = {
    "segment --columns Incom": "Did you mean 'Income'",
    "segment -k 5000": "from 1 to",
    "segment --k-range 5 2": "low end first",
    "segment --covariance round": "Unknown covariance",
    "segment --weight Income": "weight column",
    "segment --out {file}": "the input",
    "segment --out {tmp}/same --model {tmp}/same": "--out",
    "segment --report {tmp}/absent/r.html": "no folder",
    "anomalies --false-alarm-rate 5": "between 0 and 1",
    "anomalies --costs 5 1": "needs --outcome",
    "inspect --role Age=number": "no role",
    "score {file}": "not a saved model",
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_is_named_and_writes_nothing(gmm, people, tmp_path, mistake):
    command, *options = (word.format(file=people, tmp=tmp_path) for word in mistake.split())
    before = people.read_bytes()
    assert MISTAKES[mistake] in gmm(command, people, *options, status=2)
    assert list(tmp_path.iterdir()) == [people] and people.read_bytes() == before


def test_a_link_to_the_input_is_not_overwritten(gmm, people, tmp_path):
    (tmp_path / "link.csv").hardlink_to(people)
    assert "the input" in gmm("segment", people, "--out", tmp_path / "link.csv", status=2)


def test_infinities_and_absent_files_are_named(gmm, tmp_path):
    assert "No such file" in gmm("segment", tmp_path / "in.csv", status=2)
    pd.DataFrame({"x": [np.inf, *np.random.default_rng(0).normal(size=50)]}).to_csv(tmp_path / "in.csv", index=False)
    assert "'x' holds 1 infinite value" in gmm("segment", tmp_path / "in.csv", status=2)
    assert gmm("segment", tmp_path / "in.csv", "--missing", "inf")["unassigned"] == 1


def test_segment_tells_the_outcome_in_each_segment(gmm, people, tmp_path):
    arguments = ("segment", people, "-k", 3, "--outcome", "Churned")
    told = [segment["outcome"]["value"] for segment in gmm(*arguments, "--out", tmp_path / "rows.csv")["segments"]]
    rows = pd.read_csv(tmp_path / "rows.csv")
    assert told == pytest.approx((rows["Churned"] == "Yes").groupby(rows["segment"]).mean().tolist())
    assert f"Segment 1, Churned rate: {told[0]:.0%}" in gmm(*arguments, status=0)
    assert "holds no amounts or labels" in gmm("segment", people, "-k", 3, "--outcome", "Customer ID")["warnings"][-1]


def test_inspect_does_not_load_the_engine(tmp_path):
    path = tmp_path / "rows.csv"
    path.write_text("a,b\n1,2\n3,5\n")
    command = [sys.executable, "-X", "importtime", "-m", "gmm_core", "inspect", path]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "pyarrow" in imported and "gmm_core.engine" not in imported
