"""Knots, ordered answers, factors and joined components, through every use of a saved model."""

import numpy as np
import pandas as pd
import pytest

from gmm_core import fit_segments, load_model
from gmm_core.project import Project
from gmm_core.project.files import InMemory
from gmm_core.saved.storage import model_json
from tests.saved.test_sql import DATABASES, assert_alike, run

ANSWERS = ["Disagree", "Neutral", "Agree"]


def people(seed, measures):
    rng, group = np.random.default_rng(seed), np.arange(450) % 3
    frame = pd.DataFrame(rng.normal(size=(450, measures)) + 5 * (group[:, None] == np.arange(measures) % 3))
    frame = frame.add_prefix("x").assign(
        tips=(rng.lognormal(2, 1, 450) * (rng.random(450) < 0.1 + 0.3 * group)).round(2),
        visits=rng.poisson(1 + 2 * group),
        opinion=np.take(ANSWERS, rng.binomial(2, 0.2 + 0.3 * group)),
        town=rng.choice(["north", "south", "west"], 450),
    )
    return frame.mask(rng.random(frame.shape) < 0.04)


@pytest.fixture(scope="module", params=[2, 13], ids=["narrow", "factored"])
def case(request):
    project = Project(InMemory(people(0, request.param)))
    project = project.changed(chosen_k=3, chosen_structure="VVV-f" if request.param > 2 else None, edits=((2, 3),))
    assert project.get(project.fitted).partition.candidate.shape.factored == (request.param > 2)
    return project.get(project.segment_model), people(1, request.param)


def test_the_file_scores_and_fills_as_the_fit_does(case):
    found, later = case
    saved = load_model(model_json(found))
    recipe = saved.model.recipe
    assert {m.name for m in recipe.measures if m.knots} == {"tips", "visits"}
    assert [c.levels for c in recipe.ordered] == [tuple(ANSWERS)] and saved.model.mixture.k > saved.model.k == 2
    pd.testing.assert_frame_equal(saved.score(later), found.score(later))
    assert model_json(saved) == model_json(found) and not saved.drift(later)["drift"]["found"]


@pytest.mark.parametrize("database", DATABASES)
def test_a_database_assigns_alike(case, database):
    found, later = case
    later = later.assign(tips=later["tips"] * 3, visits=later["visits"] - 1)  # beyond the knots at either end
    assert_alike(run(found, later, database), found.score(later))


def test_gaps_are_filled_within_the_values_that_occur(tmp_path):
    frame = people(0, 2)
    fit_segments(frame, filled=tmp_path / "filled.csv")
    filled = pd.read_csv(tmp_path / "filled.csv")
    for name in ("tips", "visits"):
        gaps = frame[name].isna()
        assert filled[name][gaps].between(0, frame[name].max()).all()
        assert filled[name][gaps].mean() == pytest.approx(frame[name].mean(), rel=0.5)
        np.testing.assert_allclose(filled[name][~gaps], frame[name][~gaps])
