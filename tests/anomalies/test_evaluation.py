import numpy as np
import pytest
from sklearn import metrics

from gmm_core.anomalies.evaluation import evaluate, recall_by
from gmm_core.errors import InputError


def scored(shift=1.5, n=2000, seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.random(n) < 0.1
    scores = (rng.normal(size=n) + shift * truth).round(1)
    return truth, scores, evaluate(scores, truth, ~truth)


def test_the_figures_agree_with_scikit_learn_under_ties():
    truth, scores, evaluation = scored()
    counts, flags = evaluation.at(1.2), scores >= 1.2
    assert [[counts.passed, counts.false_alarms], [counts.missed, counts.caught]] == (
        metrics.confusion_matrix(truth, flags).tolist()
    )
    expected = metrics.precision_recall_fscore_support(truth, flags, average="binary")[:3]
    assert (counts.precision, counts.recall, counts.f1) == pytest.approx(expected)
    assert evaluation.roc_auc == pytest.approx(metrics.roc_auc_score(truth, scores))
    assert evaluation.average_precision == pytest.approx(metrics.average_precision_score(truth, scores))
    curves = evaluation.curves
    assert np.trapezoid(curves["recall"], curves["false_alarm_rate"]) == pytest.approx(evaluation.roc_auc, abs=0.002)


@pytest.mark.parametrize("costs", [(1, 1), (10, 1), (1000, 1), (1, 1000)])
def test_no_threshold_is_cheaper_than_the_cheapest(costs):
    _, scores, evaluation = scored()
    cheapest = min(evaluation.at(threshold).cost(*costs) for threshold in [*np.unique(scores), 99])
    assert evaluation.at(evaluation.least_cost(*costs).threshold).cost(*costs) == cheapest


def test_held_out_costs_do_not_flatter_a_useless_score():
    own, held_out = 0, 0
    for seed in range(10):
        truth, _, evaluation = scored(shift=0, n=300, seed=seed)
        best = evaluation.least_cost(9, 1)
        assert best.held_out.caught + best.held_out.missed == truth.sum()
        own, held_out = own + evaluation.at(best.threshold).cost(9, 1), held_out + best.held_out.cost(9, 1)
    assert held_out > 1.05 * own


def test_one_kind_of_row_is_no_evaluation_and_free_mistakes_are_refused():
    assert evaluate(np.array([1.0, np.nan]), np.array([False, True]), np.array([True, False])) is None
    with pytest.raises(InputError, match="above zero"):
        scored()[2].least_cost(0, 1)


def test_recall_by_category():
    frame = recall_by(np.array([2, 2, 2, 0, -1]), ("a", "b", "c"), np.array([True, True, False, False, True]))
    assert frame.to_numpy().tolist() == [["c", 3, 2, 2 / 3], ["(missing)", 1, 1, 1], ["a", 1, 0, 0]]
