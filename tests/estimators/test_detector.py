import numpy as np
import pandas as pd
import pytest

from gmm_core import AnomalyDetector, InputError


def groups(rng, n, d=4):
    """Three correlated groups of unequal size."""
    shapes = np.random.default_rng(0)
    group, X = rng.choice(3, n, p=(0.55, 0.3, 0.15)), rng.normal(size=(n, d))
    for k in range(3):
        axes = np.linalg.qr(shapes.normal(size=(d, d)))[0] * shapes.uniform(0.4, 1.4, d)
        X[group == k] = X[group == k] @ axes.T + shapes.normal(0, 5, d)
    return X


def with_gaps(rng, n):
    X = groups(rng, n)
    X[:, 1:][rng.random((n, 3)) < 0.25] = np.nan
    return X


CLEAN = {
    "normal": lambda rng, n: rng.normal(size=(n, 8)),
    "heavy tails": lambda rng, n: rng.standard_t(3, (n, 3)),
    "skewed": lambda rng, n: rng.lognormal(size=(n, 3)),
    "gaps": with_gaps,
}


@pytest.mark.parametrize("known_good", [False, True])
@pytest.mark.parametrize("draw", CLEAN.values(), ids=CLEAN)
def test_the_false_alarm_rate_holds_on_new_rows(draw, known_good):
    rates = []
    for seed in range(5):
        X = draw(np.random.default_rng(seed), 4000)
        rates.append(AnomalyDetector(false_alarm_rate=0.02, known_good=known_good).fit(X[:1000]).flag(X[1000:]).mean())
    assert 0.013 < np.mean(rates) < 0.027


@pytest.mark.parametrize("count, spread", [(1, 0), (8, 0.1), (25, 0.1), (25, 0)], ids=["one", "few", "many", "copies"])
def test_wild_rows_cannot_hide_in_a_component_of_their_own(count, spread):
    rng = np.random.default_rng(1)
    found = AnomalyDetector().fit(np.r_[groups(rng, 500), rng.normal(40, spread, (count, 4))])
    assert found.anomaly_scores_[500:].min() > found.anomaly_scores_[:500].max()
    assert found.flags_[500:].all() and found.flags_[:500].mean() < 0.02


@pytest.mark.parametrize("wild", [0, 40, 100, 200])
def test_the_flagged_share_follows_the_data(wild):
    rng = np.random.default_rng(2)
    far = rng.normal(size=(wild, 4))
    far *= rng.uniform(30, 60, (wild, 1)) / np.linalg.norm(far, axis=1, keepdims=True)
    flags = AnomalyDetector().fit(np.r_[groups(rng, 2000), far]).flags_
    assert flags[2000:].all() and 0.005 < flags[:2000].mean() < 0.015


def test_a_smaller_group_does_not_outrank_real_anomalies():
    rng = np.random.default_rng(3)
    X = rng.normal(size=(2000, 3))
    X[:20] *= 7 / np.linalg.norm(X[:20], axis=1, keepdims=True)
    X[1600:] += 30
    assert (np.argsort(-AnomalyDetector().fit(X).anomaly_scores_)[:20] < 20).sum() >= 18


@pytest.mark.parametrize("known_good", [False, True])
def test_fewer_cells_neither_flag_nor_spare_a_row(known_good):
    rng = np.random.default_rng(4)
    X = groups(rng, 9000, 6) * [1, 1000, 0.001, 1, 50, 1]
    detector = AnomalyDetector(false_alarm_rate=0.02, known_good=known_good).fit(X[:3000])
    for gaps in range(5):
        blanked = np.where(rng.random((6000, 6)).argsort(1) < gaps, np.nan, X[3000:])
        assert 0.012 < detector.flag(blanked).mean() < 0.03


def test_units_and_the_order_of_rows_change_nothing():
    rng = np.random.default_rng(5)
    X, order = with_gaps(rng, 600), rng.permutation(600)
    first = AnomalyDetector().fit(X).anomaly_scores_
    second = AnomalyDetector().fit((X * [1e-6, 3, 1e9, 1] + [0, 1000, 0, -5])[order]).anomaly_scores_
    np.testing.assert_allclose(second, first[order], atol=1e-5)


def test_the_order_of_columns_changes_nothing():
    X = with_gaps(np.random.default_rng(5), 600)
    first, second = (AnomalyDetector().fit(values).anomaly_scores_ for values in (X, X[:, [2, 0, 3, 1]]))
    np.testing.assert_allclose(second, first, atol=1e-5)


def test_a_row_scores_the_same_in_any_company():
    X = with_gaps(np.random.default_rng(6), 700)
    detector = AnomalyDetector().fit(X[:400])
    np.testing.assert_allclose(detector.anomaly_score(X[400::7]), detector.anomaly_score(X[400:])[::7], atol=1e-9)


def test_weights_say_which_rows_are_common():
    rng = np.random.default_rng(7)
    X = np.r_[rng.normal(0, 1, (500, 2)), rng.normal(10, 1, (500, 2))]
    weights = np.repeat([1, 0.002], 500)
    flags = AnomalyDetector(known_good=True).fit(X, sample_weight=weights).flags_
    assert np.average(flags, weights=weights) == pytest.approx(0.01, abs=0.003)
    assert flags[500:].mean() > 5 * flags[:500].mean()


def test_the_reason_names_the_broken_relation_and_not_the_largest_value():
    rng = np.random.default_rng(8)
    load = rng.normal(size=500)
    frame = pd.DataFrame(
        {"noise": rng.normal(size=500), "load": load, "heat": 50 + 10 * load + rng.normal(0, 0.5, 500)}
    )
    detector = AnomalyDetector(known_good=True).fit(frame)
    rows = pd.DataFrame({"heat": [35, 150, np.nan], "load": [0.5, 10, np.nan], "noise": [2.0, 1.5, np.nan]})
    broken, both_far, empty = detector.explain(rows)
    name, _, actual, _, _, expected, *_ = broken.split()
    assert (name, actual) == ("heat", "35,") and float(expected) == pytest.approx(55, abs=1.5)
    assert "heat is 150" in both_far and "load is 10" in both_far and "noise" not in both_far
    assert empty == "" and np.isnan(detector.p_value(rows)[2]) and list(detector.flag(rows)) == [True, True, False]


def test_a_value_between_two_groups_is_not_what_was_expected():
    X = np.random.default_rng(9).normal(np.repeat([0, 100], 300), 2)
    (reason,) = AnomalyDetector().fit(X).explain([[45]])
    assert abs(float(reason.split()[-1])) < 6


@pytest.mark.parametrize("shape", [(40, 60), (30, 400)])
def test_more_columns_than_rows(shape):
    X = np.random.default_rng(10).normal(size=shape)
    X[3, 17] = 60
    detector = AnomalyDetector(false_alarm_rate=0.1).fit(X)
    assert detector.anomaly_scores_.argmax() == 3 and detector.explain(X[[3]])[0].startswith("x17 is 60")


def test_a_column_that_was_constant_counts_when_it_moves():
    X = np.c_[np.random.default_rng(11).normal(size=300), np.full(300, 5.0)]
    assert list(AnomalyDetector(known_good=True).fit(X).flag([[0, 5], [0, 9]])) == [False, True]


def test_too_few_rows_for_the_rate_are_warned_of():
    with pytest.warns(UserWarning, match="too few to support a false-alarm rate of 1%"):
        AnomalyDetector().fit(np.random.default_rng(12).normal(size=(50, 2)))


@pytest.mark.parametrize(
    "use, message",
    [
        (lambda X: AnomalyDetector().fit(X[:5]), "at least 10 rows"),
        (lambda X: AnomalyDetector(false_alarm_rate=5).fit(X), "between 0 and 1"),
        (lambda X: AnomalyDetector().flag(X), "not fitted"),
        (lambda X: AnomalyDetector().fit(X).flag(X[:, :2]), "expecting 4"),
        (lambda X: AnomalyDetector().fit(np.r_[X, [[np.inf] * 4]]), "infinite"),
    ],
)
def test_bad_input_names_the_cause(use, message):
    with pytest.raises(InputError, match=message):
        use(groups(np.random.default_rng(13), 300))


@pytest.mark.parametrize("known_good", [False, True])
def test_a_few_enormous_cells_do_not_blunt_the_detector(known_good):
    rng = np.random.default_rng(14)
    X = rng.normal(size=(1500, 1)) + rng.normal(0, 0.1, (1500, 3))
    X[:5] *= [1e9, 1e80, 1]
    assert AnomalyDetector(known_good=known_good).fit(X).flag([[0, 0.8, 0], [1, 1, 1]]).tolist() == [True, False]


def test_rows_are_not_wild_just_because_most_rows_are_all_zero():
    rng = np.random.default_rng(15)
    X = rng.lognormal(size=(2000, 3)) * (rng.random((2000, 1)) < 0.13)
    assert AnomalyDetector().fit(X).flags_.mean() < 0.02


def test_a_cell_outside_a_bounded_column_is_not_lost_among_long_tails():
    rng = np.random.default_rng(16)
    X = np.c_[rng.random(3000), rng.lognormal(0, 1, (3000, 3))]
    X[0, 0] = 4
    assert 0 in np.argsort(-AnomalyDetector().fit(X).anomaly_scores_)[:3]


def test_an_enormous_cell_does_not_make_the_other_rows_look_alike():
    X = np.r_[-1e30, 9, np.random.default_rng(17).normal(size=400)]
    assert list(np.argsort(-AnomalyDetector().fit(X).anomaly_scores_)[:2]) == [0, 1]
