import numpy as np
import pandas as pd
import pytest

from gmm_core import InputError, fit_segments, matched_accuracy

GROUP = np.repeat([0, 1, 2], [300, 200, 100])
FRAME = pd.DataFrame(
    np.random.default_rng(0).normal(size=(600, 2)) + np.array([[0, 0], [9, 0], [0, 9]])[GROUP], columns=["a", "b"]
)


@pytest.fixture(scope="module")
def plain():
    return fit_segments(FRAME)


def edited(plain, *edits):
    project = plain.project.changed(edits=edits)
    return project.get(project.segmentation)


def test_joined_segments_add_their_probabilities_and_the_others_stay(plain):
    joined = fit_segments(FRAME, join=(1, 2))
    assert joined.model.numbers == (1, 3) and joined.rows["segment"].tolist() == np.where(GROUP < 2, 1, 3).tolist()
    both = plain.rows["probability_1"] + plain.rows["probability_2"]
    np.testing.assert_allclose(joined.rows["probability_1"], both, atol=1e-5)
    assert (joined.model.names[1], joined.model.colours[1]) == (plain.model.names[2], plain.model.colours[2])
    assert "2 segments" in joined.summary["headline"]


def test_a_split_cuts_one_segment_and_is_no_longer_distinct(plain):
    split = edited(plain, (1,))
    segment = split.assignment.segment
    assert split.model.numbers == (1, 2, 3, 4) and split.model.evidence == "overlapping"
    assert set(segment[:300]) == {0, 3} and 100 < np.sum(segment == 3) < 200
    assert (segment[300:] == GROUP[300:]).all() and len(set(split.model.names)) == 4


def test_a_split_undoes_a_join(plain):
    assert matched_accuracy(GROUP, edited(plain, (2, 3), (2,)).assignment.segment) == 1


def test_an_edit_that_cannot_be_made_says_so(plain):
    kept = edited(plain, (2, 7))
    assert kept.model.k == 3 and [note.kind for note in kept.warnings if note.warns] == ["edit"]
    with pytest.raises(InputError, match="two or more"):
        fit_segments(FRAME, join=(2, 2))
