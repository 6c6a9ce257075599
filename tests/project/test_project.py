from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from threading import Event

import numpy as np
import pandas as pd
import pytest

from gmm_core.anomalies.thresholds import Rule
from gmm_core.errors import InputError
from gmm_core.progress import Cancelled
from gmm_core.project import Project
from gmm_core.project.files import Upload
from gmm_core.project.plan import GROUPS, Plan
from gmm_core.project.steps import Cache, Step

STEPS = ("table", "recipe", "search", "fitted", "segmentation", "stability", "detection", "rule")


@pytest.fixture(scope="module")
def content():
    rng = np.random.default_rng(0)
    centres = np.array([[0, 0], [40, 0], [40, 12]])[rng.choice(3, 400, p=[0.5, 0.3, 0.2])]
    frame = pd.DataFrame(centres + rng.normal(size=(400, 2)), columns=["a", "b"]).assign(c=rng.normal(size=400))
    return frame.round(3).to_csv(index=False).encode()


@pytest.fixture
def project(content):
    return Project(Upload.of(content, "table.csv")).changed(k=(2, 3, 4))


def names(project):
    return project.get(project.segmentation).model.names


@pytest.mark.parametrize(
    "change, redone",
    [
        ({"rule": Rule("top", 5)}, {"rule"}),
        ({"known_good": True}, {"detection", "rule"}),
        ({"chosen_k": 2}, {"fitted", "segmentation", "stability"}),
        ({"family": "student"}, {"search", "fitted", "segmentation", "stability"}),
        ({"exclude": ("c",)}, set(STEPS) - {"table"}),
        ({"decimal": "."}, set(STEPS)),
    ],
)
def test_a_choice_changes_just_the_results_that_depend_on_it(project, change, redone):
    changed = project.changed(**change)
    assert {name for name in STEPS if getattr(changed, name) != getattr(project, name)} == redone


def test_no_two_fields_of_a_plan_share_a_name():
    fields = [name for kind in (Plan, *GROUPS.values()) for name in kind.__dataclass_fields__]
    assert len(fields) == len(set(fields))


def test_cancelled_work_does_not_displace_a_result():
    def cancel(done, step):
        raise Cancelled

    cache, first, second = Cache(), Step(sorted, "ba"), Step(sorted, "dc")
    result = cache.get(first)
    with pytest.raises(Cancelled):
        cache.get(second, cancel)
    assert cache.get(first) is result and second not in cache


def test_a_name_follows_its_segment_and_no_other(project):
    project = project.changed(chosen_k=3).renamed(0, "West").renamed(2, "North-east")
    assert project.has(project.fitted) and names(project)[::2] == ("West", "North-east")
    assert project.get(project.segmentation).model.typed == (True, False, True)
    coarser = project.changed(chosen_k=2)
    assert "West" in names(coarser) and "North-east" not in names(coarser)
    assert names(project.changed(exclude=("c",), seed=3))[::2] == ("West", "North-east")
    with pytest.raises(InputError, match="already called"):
        project.renamed(1, "west")


def test_a_name_outlasts_a_row_that_is_gone(project, content):
    header, _, rest = content.split(b"\n", 2)
    project = project.changed(chosen_k=3).renamed(1, "East")
    assert names(replace(project, file=Upload.of(header + b"\n" + rest, "table.csv")))[1] == "East"


def test_a_chosen_k_is_fitted_on_request_and_one_that_cannot_be_is_said_so(project):
    beyond, impossible = (project.get(project.changed(chosen_k=k).segmentation) for k in (8, 400))
    assert beyond.model.k == 8 and "8 segments" in beyond.own_choice
    assert impossible.partition == impossible.search.recommended and impossible.warnings[0].kind == "choice"


def test_each_sheet_keeps_its_choices(project):
    june = project.changed(exclude=("a",)).on_sheet("June", "May")
    assert june.plan == Plan().changed(sheet="June")
    may = june.changed(seed=4).on_sheet("May", "June")
    assert may.plan.features.exclude == ("a",) and may.on_sheet("June", "May").plan.search.seed == 4


@pytest.mark.parametrize("gives_up", [False, True])
def test_a_step_under_way_is_waited_for_and_taken_over_if_it_is_cancelled(gives_up):
    cache, started, awaited, calls = Cache(), Event(), Event(), []

    def work():
        calls.append(1)
        started.set()
        assert awaited.wait(60)
        if gives_up and len(calls) == 1:
            raise Cancelled
        return len(calls)

    with ThreadPoolExecutor(1) as pool:
        pool.submit(cache.get, Step(work))
        assert started.wait(60)
        assert cache.get(Step(work), lambda *_: awaited.set()) == 1 + gives_up
