from itertools import permutations

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from gmm_core.errors import InputError
from gmm_core.segments.agreement import adjusted_rand, contingency, matched_accuracy


@pytest.mark.parametrize("seed", range(10))
def test_matched_accuracy_is_the_best_over_every_permutation(seed):
    truth, labels = np.random.default_rng(seed).integers(0, 4, (2, 40))
    best = max(np.mean(np.array(order)[labels] == truth) for order in permutations(range(4)))
    assert matched_accuracy(truth, labels) == pytest.approx(best)


def test_labels_may_be_of_any_type_and_number():
    assert matched_accuracy(list("aaaabbbb"), [2, 2, 2, 0, 1, 1, 1, 1]) == 7 / 8
    assert matched_accuracy([1, "1", (2, 3), 1], np.array([["x"], ["y"], ["z"], ["x"]])) == 1
    assert matched_accuracy([0, 1, 2, 3], [-1] * 4) == 1 / 4


def test_unknown_truth_is_left_out_and_a_missing_label_is_wrong():
    assert matched_accuracy(["a", "b", None], [0, 1, 1]) == 1
    assert matched_accuracy(["a", "b"], [0, np.nan]) == 0.5


@pytest.mark.parametrize(("truth", "labels"), [([1, 2], [1]), ([], []), ([1, 2], np.eye(2))])
def test_labels_that_cannot_be_compared_are_refused(truth, labels):
    with pytest.raises(InputError):
        matched_accuracy(truth, labels)


@pytest.mark.parametrize("shape", [(1, 1), (1, 3), (3, 5)])
def test_adjusted_rand_equals_scikit_learn_and_a_weight_repeats_a_row(shape):
    rng = np.random.default_rng(0)
    first, second, weights = rng.integers(0, shape[0], 90), rng.integers(0, shape[1], 90), rng.integers(1, 4, 90)
    expected = adjusted_rand_score(first.repeat(weights), second.repeat(weights))
    assert adjusted_rand(contingency(first, second, shape, weights)) == pytest.approx(expected)
