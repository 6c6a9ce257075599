import copy
import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gmm_core import InputError, fit_anomalies, fit_segments, load_model, save_model
from gmm_core.data.examples import customers
from gmm_core.data.prepare.recipe import Choices
from gmm_core.data.read.tables import table_from_frame
from gmm_core.saved import storage
from gmm_core.saved.provenance import Provenance
from gmm_core.saved.scoring import with_baseline
from gmm_core.saved.storage import model_json
from gmm_core.segments.search import Settings, search_segments

# Each was written by the release of its version. If a test of these files fails, mend the code, never the files.
VERSION_1 = Path(__file__).parents[1] / "models"
KEPT = sorted(VERSION_1.rglob("*.json"))
TRIALS = 100


def kept(kind):
    return json.loads((VERSION_1 / f"{kind}-v1.json").read_bytes())


def kept_name(path):
    return path.relative_to(VERSION_1).as_posix()


def rows_for(path):
    return pd.read_csv(VERSION_1 / "rows.csv" if path.parent == VERSION_1 else path.with_name(f"{path.stem}-rows.csv"))


def loaded(document):
    return load_model(json.dumps(document).encode())


def places(value, path=()):
    """The path to every value of a document, following only the ends of each list."""
    keys = value if isinstance(value, dict) else {0, len(value) - 1} if isinstance(value, list) and value else ()
    for key in keys:
        yield (*path, key)
        yield from places(value[key], (*path, key))


def changed(document, path, value):
    document = inner = copy.copy(document)
    for key in path[:-1]:
        inner[key] = inner = copy.copy(inner[key])
    if value is ...:
        del inner[path[-1]]
    else:
        inner[path[-1]] = value
    return document


@pytest.mark.parametrize("path", KEPT, ids=kept_name)
def test_a_file_of_any_version_still_gives_its_scores(path):
    expected = pd.read_csv(path.with_name(f"{path.stem}-scores.csv"))
    scored = load_model(path).score(rows_for(path))[expected.columns]
    assert scored.to_numpy(float, na_value=np.nan) == pytest.approx(expected.to_numpy(float), abs=2e-6, nan_ok=True)


@pytest.mark.parametrize("path", KEPT, ids=kept_name)
def test_a_kept_file_is_written_alike_again_and_every_field_is_documented(path):
    content = model_json(load_model(path))
    document = json.loads(content)
    assert document["version"] == storage.VERSION and model_json(load_model(content)) == content
    manual = (Path(__file__).parents[2] / "docs" / "model-format.md").read_text("utf-8")
    assert {key for *_, key in places(document) if isinstance(key, str) and f"`{key}`" not in manual} == set()


@pytest.mark.parametrize(
    ("columns", "settings"),
    [
        (("Age",), {}),
        (("Plan", "Channel", "Region", "Churned"), {}),
        (("Age", "Income", "Plan"), {"structures": ("VVI",)}),
        (("Age", "Income"), {"family": "student", "structures": ("VVV",)}),
        (("Age", "Income"), {"family": "bayesian", "structures": ("VVV",)}),
    ],
)
def test_saving_and_loading_changes_nothing(tmp_path, columns, settings):
    frame = customers(n=400)
    table = table_from_frame(frame)
    search = search_segments(table, Choices(columns), Settings(k=(2,), **settings))
    provenance = Provenance.of(table, Choices(columns), settings=search.settings, k=2)
    model = search.model(search.recommended)
    saved = with_baseline(model, table, model.assign(table).segment, provenance)
    save_model(saved, tmp_path / "model.json")
    again = load_model(str(tmp_path / "model.json"))
    pd.testing.assert_frame_equal(again.score(frame), saved.score(frame), check_exact=True)
    assert again.provenance == provenance
    assert again.drift(frame[:100]) == saved.drift(frame[:100])


@pytest.mark.parametrize("fit", [lambda frame: fit_segments(frame, 3), fit_anomalies])
def test_a_model_holds_no_rows(fit):
    frame = customers(n=3000)
    saved = fit(frame)
    content = model_json(saved)
    pd.testing.assert_frame_equal(load_model(content).score(frame), saved.score(frame), check_exact=True)
    numbers = set()
    json.loads(content, parse_float=lambda text: numbers.add(float(text)))
    assert b"C00" not in content and len(numbers & set(frame["Yearly spend"])) < 30


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not a saved model"),
        (b"a,b\n1,2\n", "not a saved model"),
        (b'{"version": 1}', "not a saved model"),
        (b"[" * 100_000, "not a saved model"),
        (pickle.dumps({"format": 1}), "not a saved model"),
        (b'{"format":"gmm-model","version":1,"kind":"segm', "cut short"),
        (b'{"format":"gmm-model","version":3,"other":[]}', "newer"),
        (b'{"format":"gmm-model","version":true}', "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_foreign_damaged_or_newer_file_is_told_apart(content, cause):
    with pytest.raises(InputError, match=cause):
        load_model(content)


def test_a_missing_or_oversized_file_is_refused(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="Cannot read"):
        load_model(tmp_path / "absent.json")
    saved = load_model(VERSION_1 / "segments-v1.json")
    monkeypatch.setattr(storage, "MAX_BYTES", 1000)
    with pytest.raises(InputError, match="at most"):
        load_model(VERSION_1 / "segments-v1.json")
    with pytest.raises(InputError, match="fewer columns"):
        save_model(saved, tmp_path / "model.json")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("path", "value", "cause"),
    [
        (("mixture", "covariances", "values", 0), -1.0, "positive definite"),
        (("mixture", "covariances", "values", 1), 50.0, "symmetric"),
        (("mixture", "means", "values", 0), 1e300, "means"),
        (("mixture", "weights", "values", 0), 0.99, "add up to 1"),
        (("recipe", "measures", 0), ..., "does not match the columns"),
        (("recipe", "measures", 0, "scale"), 0, "scale"),
        (("names", 0), ..., "one name"),
        (("names", 0), "\ud800", "damaged"),
        (("surplus",), 1, "unknown field"),
    ],
)
def test_damage_is_named(path, value, cause):
    with pytest.raises(InputError, match=cause):
        loaded(changed(kept("segments"), ("model", *path), value))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("file", KEPT, ids=kept_name)
def test_a_file_changed_anywhere_is_refused_or_still_works(file):
    document, rows, rng = json.loads(file.read_bytes()), rows_for(file), np.random.default_rng(0)
    values = [..., None, -1, 0, 7, 1e200, "text", [], {}, True]
    trials = [(path, value) for path in places(document) for value in values]
    refused = 0
    for i in rng.choice(len(trials), TRIALS, replace=False):
        try:
            assert loaded(changed(document, *trials[i])).drift(rows)["rows"] > 0
        except InputError:
            refused += 1
    assert refused > TRIALS / 2
