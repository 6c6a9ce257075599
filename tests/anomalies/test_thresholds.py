import numpy as np
import pytest
from scipy.stats import false_discovery_control

from gmm_core.anomalies.score.calibration import KNOTS, calibrate, find_wild
from gmm_core.anomalies.thresholds import Ranking, Rule
from gmm_core.errors import InputError


def ranking(wild=0, n=5000):
    rng = np.random.default_rng(0)
    clean = rng.exponential(size=n)
    return Ranking(np.r_[clean, np.nan, 7 + rng.exponential(3, wild)], calibrate(clean, None))


def test_the_highest_of_n_scores_has_the_p_value_one_in_n_plus_one():
    calibration = calibrate(np.arange(99.0), None)
    np.testing.assert_allclose(calibration.p_value(np.array([98, 89, 0, -1, np.nan])), [0.01, 0.1, 0.99, 1, np.nan])


def test_the_table_is_bounded_and_its_tail_carries_on():
    calibration = calibrate(np.random.default_rng(1).exponential(2, 300_000), None)
    assert len(calibration.scores) <= KNOTS
    scores = np.array([1.0, 5, 12, 40])
    np.testing.assert_allclose(np.log(calibration.p_value(scores)), -scores / 2, rtol=0.15)
    for rate in (0.5, 0.01, 1e-9):
        assert calibration.p_value(np.array(calibration.threshold(rate))) == pytest.approx(rate)


def test_tied_scores_never_exceed_the_rate():
    scores = np.repeat([0.0, 1.0, 2.0], [900, 95, 5])
    assert (scores >= calibrate(scores, None).threshold(0.05)).sum() == 5


def test_a_weight_counts_as_repeated_rows():
    rng = np.random.default_rng(2)
    scores, weights = rng.exponential(size=2000), rng.integers(1, 4, 2000)
    expected = calibrate(scores.repeat(weights), None).threshold(0.05)
    assert calibrate(scores, weights / 1.0).threshold(0.05) == pytest.approx(expected, abs=0.02)


def test_only_scores_beyond_the_tail_are_wild():
    clean = np.random.default_rng(3).gamma(3, size=3000)
    assert not find_wild(clean).any()
    wild = find_wild(np.r_[clean, np.full(150, 40.0)])
    assert wild[3000:].all() and wild[:3000].sum() < 15


@pytest.mark.parametrize(
    "rule, count",
    [(Rule("top", 7), 7), (Rule("top", 10**9), 5000), (Rule("share", 0.1), 500), (Rule(), 50), (Rule("score", 99), 0)],
)
def test_each_rule_flags_what_it_says(rule, count):
    ranked = ranking()
    threshold = ranked.threshold(rule)
    assert ranked.count(threshold) == (ranked.scores >= threshold).sum() == count


@pytest.mark.parametrize("wild", [0, 40, 200])
def test_the_false_discovery_rate_is_that_of_benjamini_and_hochberg(wild):
    ranked = ranking(wild)
    scores = ranked.rising
    expected = false_discovery_control(ranked.calibration.p_value(scores)) <= 0.1
    np.testing.assert_array_equal(scores >= ranked.threshold(Rule("false_discovery_rate", 0.1)), expected)
    assert expected.any() == bool(wild)


@pytest.mark.parametrize("kind, value", [("top", 0), ("top", 2.5), ("share", 1), ("score", np.nan), ("best", 0.1)])
def test_a_rule_that_means_nothing_is_refused(kind, value):
    with pytest.raises(InputError):
        Rule(kind, value)
