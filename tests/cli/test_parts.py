"""A folder, or a large file, read in parts."""

import tempfile

import numpy as np
import pandas as pd
import pytest

from gmm_core.cli.terminal import Terminal
from gmm_core.data.parts import cutting as parts
from gmm_core.data.parts import source, survey
from gmm_core.saved.storage import load_model

QUICK = ["-k", 3, "--covariance", "full"]


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(parts, "PIECE_CELLS", 1000)


@pytest.fixture
def whole(tmp_path, groups):
    groups.to_csv(tmp_path / "whole.csv", index=False)
    return tmp_path / "whole.csv"


def test_roles_come_from_all_parts_and_counts_from_every_row(gmm, folder, whole):
    for found, wanted in zip(gmm("inspect", folder)["columns"], gmm("inspect", whole)["columns"], strict=True):
        assert found == pytest.approx(wanted)


def test_a_sample_is_fitted_and_every_row_is_assigned(gmm, folder, whole, groups, tmp_path):
    means = []
    for path in (whole, folder):
        told = gmm("segment", path, *QUICK, "--model", tmp_path / "m.json", "--out", tmp_path / "o.csv")
        model = load_model(tmp_path / "m.json").model
        means.append([m.backward(x) for m, x in zip(model.recipe.measures, model.mixture.means.T, strict=True)])
    np.testing.assert_allclose(*means, atol=0.2)  # four standard errors of the smallest group in the sample
    rows = pd.read_csv(tmp_path / "o.csv")
    pd.testing.assert_frame_equal(rows[groups.columns], groups)
    assert rows["segment"].value_counts().tolist() == [segment["size"] for segment in told["segments"]]


def test_parts_that_the_sample_can_hold_give_the_result_of_the_whole(gmm, folder, groups, tmp_path, monkeypatch):
    monkeypatch.setattr(survey, "SAMPLE_ROWS", 10_000)
    far = groups[:30].assign(row=range(6001, 6031), z=groups["z"][:30] + 40)
    far.to_csv(folder / "part12.csv", index=False)
    pd.concat([groups, far]).to_csv(tmp_path / "whole.csv", index=False)
    whole, in_parts = (gmm("segment", path, "--exclude", "kind") for path in (tmp_path / "whole.csv", folder))
    assert in_parts["segments"] == whole["segments"] and (whole["k"], whole["segments"][-1]["size"]) == (4, 30)


def test_a_folder_of_output_replaces_only_an_earlier_one(gmm, folder, whole, tmp_path):
    model, out = tmp_path / "m.json", tmp_path / "scored"
    gmm("segment", whole, *QUICK, "--model", model, "--out", tmp_path / "o.csv")
    for _ in range(2):
        gmm("score", model, folder, "--out", out)
    rows = pd.concat(map(pd.read_csv, sorted(out.iterdir())), ignore_index=True)
    pd.testing.assert_frame_equal(rows, pd.read_csv(tmp_path / "o.csv"))
    (out / "mine.txt").touch()
    assert "other files" in gmm("score", model, folder, "--out", out, status=2)
    assert "the input" in gmm("score", model, folder, "--out", folder / "o.csv", status=2)


def test_a_review_budget_and_the_outcome_are_counted_over_all_rows(gmm, folder, tmp_path):
    told = gmm("anomalies", folder, "--top", 5, "--outcome", "kind", "--out", tmp_path / "o.csv")
    rows = pd.read_csv(tmp_path / "o.csv")
    assert told["flagged"] == rows["flagged"].sum() == rows["reason"].notna().sum() == 5
    assert rows["anomaly_score"].nlargest(5).min() == pytest.approx(told["threshold"])
    assert told["outcome"]["caught"] + told["outcome"]["missed"] == 3000
    assert 20 < gmm("anomalies", folder)["flagged"] < 130


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
def test_a_large_file_is_cut_between_rows(gmm, groups, tmp_path, monkeypatch, encoding):
    path, frame = tmp_path / "in.csv", groups[:1500].assign(note='größer,\n"oder" nicht')
    text = "Umsätze\n\n" + frame.to_csv(index=False, sep=";", decimal=",") + "Total;;;;;\n"
    path.write_bytes(text.encode(encoding))
    gmm("segment", path, *QUICK, "--out", tmp_path / "whole.csv")
    monkeypatch.setattr(source, "WHOLE_BYTES", 1000)
    monkeypatch.setattr(parts, "PART_BYTES", 20_000)
    told = gmm("segment", path, *QUICK, "--out", tmp_path / "parts.csv")
    assert told["rows"] == 1500 and "parts" in told["notes"][0]
    assert (tmp_path / "parts.csv").read_bytes() == (tmp_path / "whole.csv").read_bytes()


BAD_PARTS = {
    "bad.parquet": (b"PAR1 cut short", "damaged"),
    "other.csv": (b"row,x,y,w,kind\n1,2,3,4,a\n", "lacks 'z' and adds 'w'"),
    "words.csv": (b"row,x,y,z,kind\n" + b"9001,1,2,high,a\n" * 30, "'z' holds numbers in the other parts"),
    "infinite.csv": (b"row,x,y,z,kind\n9001,1,2,inf,a\n", "infinite"),
    "empty.csv": (b"", "empty"),
}


@pytest.mark.parametrize("name", BAD_PARTS)
def test_a_bad_part_is_named_and_leaves_no_result(gmm, folder, tmp_path, name):
    content, cause = BAD_PARTS[name]
    (folder / f"z_{name}").write_bytes(content)
    said = gmm("segment", folder, *QUICK, "--out", tmp_path / "o.csv", "--model", tmp_path / "m.json", status=2)
    assert name in said and cause in said
    assert list(tmp_path.iterdir()) == [folder]


def test_a_part_without_rows_and_other_files_do_no_harm(gmm, folder):
    (folder / "none.csv").write_text("row,x,y,z,kind\n")
    (folder / "README.md").write_text("About these parts")
    told = gmm("inspect", folder)
    assert told["rows"] == 6000 and any("README.md" in note for note in told["notes"])


def test_ctrl_c_leaves_nothing_behind(gmm, folder, tmp_path, monkeypatch):
    def interrupt(self, done, step):
        if step == "Scoring" and done > 0.9:
            assert list(tmp_path.glob(".o.csv*/part-*"))
            raise KeyboardInterrupt

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(Terminal, "progress", interrupt)
    said = gmm("segment", folder, *QUICK, "--out", tmp_path / "o.csv", "--model", tmp_path / "m.json", status=130)
    assert said == "gmm: Stopped.\n" and list(tmp_path.iterdir()) == [folder]
