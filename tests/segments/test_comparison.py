import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from gmm_core import matched_accuracy
from gmm_core.data.examples import EXAMPLES
from gmm_core.data.prepare.recipe import Choices
from gmm_core.data.read.tables import table_from_frame
from gmm_core.present.segments.comparison import verdict
from gmm_core.segments.comparison import compare
from gmm_core.segments.search import Settings, search_segments

FRAME, OUTCOME = EXAMPLES["elongated"].frame(), EXAMPLES["elongated"].outcome


def compared(frame=FRAME, outcome=OUTCOME, weight=None):
    table = table_from_frame(frame)
    search = search_segments(table, Choices(exclude=(OUTCOME,), outcome=outcome, weight=weight), Settings(k=(3,)))
    assignment = search.model(search.recommended).assign(table)
    return compare(table, search, assignment, outcome), assignment.segment


def test_the_mixture_wins_on_elongated_groups_and_every_figure_follows_from_the_labels():
    found, segment = compared()
    assert found.known.mixture.accuracy == pytest.approx(0.992, abs=0.002)
    assert found.known.kmeans.accuracy == pytest.approx(matched_accuracy(FRAME[OUTCOME], found.kmeans))
    assert found.known.kmeans.adjusted_rand == pytest.approx(adjusted_rand_score(FRAME[OUTCOME], found.kmeans))
    assert found.agreement == pytest.approx(np.mean(found.kmeans == segment))
    assert found.agreement == pytest.approx(matched_accuracy(segment, found.kmeans))
    assert sorted(found.differ) == np.flatnonzero(found.kmeans != segment).tolist()
    side = found.known.kmeans
    assert np.trace(side.counts[:, side.order]) == side.counts[side.matched].sum() == round(900 * side.accuracy)
    assert verdict(found).startswith("The mixture does better")


def test_without_labels_it_is_agreement_and_a_measure_is_no_label():
    assert "agree on" in verdict(compared(outcome=None)[0])
    assert compared(FRAME.assign(value=np.random.default_rng(0).random(900)), "value")[0].known is None


def test_labels_may_be_coded_as_numbers():
    codes = FRAME[OUTCOME].factorize()[0] * 2 + 1
    known = compared(FRAME.assign(code=codes), "code")[0].known
    assert known.labels == ("1", "3", "5") and known.mixture.accuracy > 0.98


def test_it_says_so_when_k_means_wins():
    found = compared()[0]
    found = compared(FRAME.assign(cut=found.kmeans + 1), "cut")[0]
    assert found.known.winner == "kmeans" and verdict(found).startswith("k-means does better")


def test_rows_without_a_segment_are_in_no_cluster():
    frame = FRAME.copy()
    frame.loc[:9, [name for name in frame if name != OUTCOME]] = np.nan
    found, _ = compared(frame)
    assert (found.kmeans[:10] == -1).all() and found.overlap.sum() == 890
