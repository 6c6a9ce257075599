"""Outputs in every format, and what happens when the disk, the paths or the report fail."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import numba
import pandas as pd
import pytest

from gmm_core.cli.terminal import Terminal
from gmm_core.engine import jit
from gmm_core.project import segments

QUICK = ["-k", 3, "--covariance", "full"]


@pytest.fixture
def small(tmp_path, groups):
    groups[::20].to_csv(tmp_path / "in.csv", index=False)
    return tmp_path / "in.csv"


@pytest.fixture
def model(gmm, small, tmp_path):
    gmm("segment", small, *QUICK, "--model", tmp_path / "m.json")
    return tmp_path / "m.json"


def test_parts_become_one_workbook_or_parquet_file(gmm, folder, model, tmp_path):
    for name in ("o.csv", "o.xlsx", "o.parquet"):
        gmm("score", model, folder, "--out", tmp_path / name)
    wanted = pd.read_csv(tmp_path / "o.csv")
    for found in (pd.read_excel(tmp_path / "o.xlsx", engine="openpyxl"), pd.read_parquet(tmp_path / "o.parquet")):
        pd.testing.assert_frame_equal(found, wanted, check_dtype=False)


def test_unread_cells_are_never_under_an_all_clear(gmm, small, model):
    assert gmm("score", model, small)["warnings"] == []
    rows = pd.read_csv(small, dtype=str)
    rows.loc[3, "x"] = "15..2"
    rows.to_csv(small, index=False)
    told = gmm("score", model, small)
    assert told["unread"] == [{"name": "x", "cells": 1, "examples": ["15..2"]}]
    assert "could not be read" in told["drift"]["verdict"] and "'15..2'" in told["warnings"][1]


def test_parts_with_different_decimal_marks_are_each_read_right(gmm, tmp_path):
    (tmp_path / "a.csv").write_text("x;y\n1.25;1.500\n2.5;2.500\n")
    (tmp_path / "b.csv").write_text("x;y\n3,25;3,500\n4,5;4,500\n")
    told = gmm("inspect", tmp_path)
    assert [column["mean"] for column in told["columns"]] == [2.875, 3] and "decimal marks" in told["notes"][1]
    (tmp_path / "a.csv").write_text("x,y\n1.250,1.500\n2.500,2.500\n")
    assert [column["mean"] for column in gmm("inspect", tmp_path)["columns"]] == [2.875, 3]
    (tmp_path / "a.csv").write_text("x;y\n1.25;1.500\n")
    (tmp_path / "c.csv").write_text("x;y\n1,250;1\n")
    assert "c.csv" in gmm("inspect", tmp_path, status=2)


def test_a_file_manager_does_not_block_an_output_folder(gmm, folder, model, tmp_path):
    (tmp_path / "scored").mkdir()
    (tmp_path / "scored/.DS_Store").touch()
    gmm("score", model, folder, "--out", tmp_path / "scored")
    assert (tmp_path / "scored/part-000000.csv").exists()


def test_bad_paths_are_named(gmm, small, tmp_path):
    (tmp_path / "loop").symlink_to(tmp_path / "loop")
    for path in (tmp_path / "loop", tmp_path / ("x" * 300)):
        assert "Cannot read" in gmm("segment", path, "--out", tmp_path / "o.csv", status=2)
        assert "Cannot write" in gmm("segment", small, "--out", path, status=2)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a full device")
def test_printing_to_a_full_device_gives_a_message(small):
    with open("/dev/full", "w") as full:
        done = subprocess.run([sys.executable, "-m", "gmm_core", "inspect", small], stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (2, b"gmm: Cannot print the result: No space left on device.\n")


def test_a_hangup_leaves_no_drafts(gmm, folder, model, tmp_path, monkeypatch):
    def hang_up(self, done, step):
        if step == "Scoring":
            assert list(tmp_path.glob(".o.csv*")) and signal.getsignal(signal.SIGHUP) != signal.SIG_DFL
            os.kill(os.getpid(), signal.SIGHUP)

    monkeypatch.setattr(Terminal, "progress", hang_up)
    previous = signal.signal(signal.SIGHUP, signal.SIG_DFL)
    try:
        gmm("score", model, folder, "--out", tmp_path / "o.csv", status=130)
    finally:
        signal.signal(signal.SIGHUP, previous)
    assert not list(tmp_path.glob("*o.csv*"))


def test_a_report_that_fails_costs_neither_the_rows_nor_the_model(gmm, small, tmp_path, monkeypatch):
    monkeypatch.setattr(segments, "report", lambda project: 1 / 0)
    out, saved, report = (tmp_path / name for name in ("o.csv", "m.json", "r.html"))
    said = gmm("segment", small, *QUICK, "--out", out, "--model", saved, "--report", report, status=2)
    assert "report was not written" in said and out.exists() and saved.exists() and not report.exists()


@pytest.mark.parametrize("fault", ["*.nbi", "*.nbc", "full disk"])
def test_a_broken_compile_cache_stops_nothing(tmp_path, monkeypatch, fault):
    def compiled():
        return jit.kernel(lambda x: x + 1)

    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    if fault == "full disk":
        monkeypatch.setattr(jit.FunctionCache, "save_overload", full)
    assert compiled()(1) == 2
    damaged = [path.write_bytes(b"") for path in tmp_path.rglob(fault)]
    assert compiled()(1) == 2 and (damaged or fault == "full disk")
