import io
import json
import zipfile
from pathlib import Path

import pytest

from gmm_core.anomalies.thresholds import Rule
from gmm_core.data.examples import customers
from gmm_core.errors import InputError
from gmm_core.project import Project, storage
from gmm_core.project.files import Upload
from gmm_core.project.storage import is_project, load_project, project_bytes

FILE = Upload.of(customers(n=60).to_csv(index=False).encode(), "kunden ä.csv")
PROJECT = (
    Project(FILE)
    .changed(roles=(("Age", "category"),), outcome="Churned", logs=(("Income", True),), k=(2, 3), chosen_k=3)
    .changed(rule=Rule("top", 25), costs=(5.0, 1.0))
    .on_sheet("June", "May")
    .on_sheet("May", "June")
)


def repacked(edit=lambda record: None, data=FILE.content, method=zipfile.ZIP_DEFLATED):
    record = json.loads(zipfile.ZipFile(io.BytesIO(project_bytes(PROJECT))).read("project.json"))
    edit(record)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        archive.writestr("project.json", json.dumps(record))
        archive.writestr("data", data)
    return packed.getvalue()


def test_a_project_comes_back_whole():
    content = project_bytes(PROJECT)
    assert is_project(content, "renamed.zip") and not is_project(FILE.content, FILE.name)
    assert load_project(content) == PROJECT == load_project(repacked())
    assert load_project(content).file.content == FILE.content


def test_a_file_of_version_1_opens_with_its_choices():
    project = load_project((Path(__file__).parent / "version-1.gmmproject").read_bytes())
    assert project.get(project.segmentation).model.names[0] == "Coxes"
    assert project.get(project.detection).flags(project.get(project.rule)).sum() == 12
    assert project.plan.features.outcome == "Variety" and project.plan.chosen_k == 2


@pytest.mark.parametrize(
    "content, cause",
    [
        (lambda: b"a,b\n1,2\n", "not a whole project"),
        (lambda: project_bytes(PROJECT)[:-200], "not a whole project"),
        (lambda: repacked(method=zipfile.ZIP_BZIP2), "not a whole project"),
        (lambda: repacked(data=b"a,b\n1,2\n"), "not what was saved"),
        (lambda: repacked(lambda r: r.update(version=2, plan=7)), "newer than this program"),
        (lambda: repacked(lambda r: r.update(format="gmm-model")), "no known format"),
        (lambda: repacked(lambda r: r["plan"].update(chosen_k="three")), r"plan.chosen_k"),
        (lambda: repacked(lambda r: r["plan"]["features"].update(magic=1)), "'magic'"),
        (lambda: repacked(lambda r: r["plan"]["rule"].update(value=-1)), "whole number from 1"),
        (lambda: repacked(lambda r: r["plan"]["search"].update(k=[10**6])), "from 1 to"),
        (lambda: repacked(lambda r: r["plan"]["search"].update(family="cauchy")), "cauchy"),
        (lambda: repacked(lambda r: r["plan"]["search"].update(seed=2**60)), "too large"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(content, cause):
    with pytest.raises(InputError, match=cause):
        load_project(content())


def test_a_damaged_byte_anywhere_is_refused_or_harmless():
    content = project_bytes(PROJECT)
    for place in [*range(60), *range(60, len(content) - 150, 97), *range(len(content) - 150, len(content))]:
        damaged = bytearray(content)
        damaged[place] ^= 0xA5
        try:
            assert load_project(bytes(damaged)) == PROJECT
        except InputError:
            continue


def test_data_past_the_limit_is_not_unpacked(monkeypatch):
    monkeypatch.setattr(storage, "MAX_BYTES", 2**20)
    with pytest.raises(InputError, match="the limit is 1 MB"):
        load_project(repacked(data=bytes(3 * 2**20)))
