import json

import numpy as np
import pandas as pd
import pytest

from gmm_core.cli import main
from gmm_core.data.parts import survey


@pytest.fixture
def gmm(capsys):
    """Runs the command in this process. Gives its JSON, or with `status` what it printed."""

    def run(*arguments, status=None):
        ended = main([*map(str, arguments), *["--json"] * (status is None)])
        out, err = capsys.readouterr()
        assert ended == (status or 0), err
        return json.loads(out) if status is None else err if status else out

    return run


@pytest.fixture
def groups():
    """6,000 rows in three groups, sorted by group so that no single part stands for the whole."""
    rng = np.random.default_rng(0)
    group = np.repeat([0, 1, 2], [3000, 1800, 1200])
    frame = pd.DataFrame((rng.normal(size=(6000, 3)) + 5 * np.eye(3)[group]).round(4), columns=["x", "y", "z"])
    frame.loc[::50, "y"] = np.nan
    frame.insert(0, "row", np.arange(6000) + 1)
    return frame.assign(kind=np.take(["a", "b", "c"], group))


@pytest.fixture
def folder(tmp_path, groups, monkeypatch):
    """The groups as twelve parts of CSV and Parquet, of which only a sample is searched."""
    monkeypatch.setattr(survey, "SAMPLE_ROWS", 2000)
    path = tmp_path / "parts"
    path.mkdir()
    for i in range(12):
        part = groups[500 * i : 500 * (i + 1)]
        if i % 2:
            part.to_parquet(path / f"part{i}.parquet")
        else:
            part.iloc[:, :: -1 if i == 4 else 1].to_csv(path / f"part{i}.csv", index=False)
    (path / "_SUCCESS").touch()
    return path
