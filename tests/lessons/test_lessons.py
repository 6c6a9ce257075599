import numpy as np
import pytest
from numpy.testing import assert_allclose

from gmm_core.data.examples import elongated
from gmm_core.lessons import steps as lessons
from gmm_core.segments.agreement import matched_accuracy

APPLE_STEPS = {
    0: ((0.500, 0.500), (200.0, 400.0), (50.0, 50.0), -3106.2),
    1: ((0.678, 0.322), (255.6, 323.5), (26.8, 24.9), -2529.1),
    2: ((0.668, 0.332), (254.1, 324.5), (25.0, 22.8), -2523.3),
    5: ((0.646, 0.354), (251.8, 324.2), (22.6, 21.5), -2519.4),
    10: ((0.623, 0.377), (250.3, 322.3), (21.4, 22.4), -2518.1),
    50: ((0.587, 0.413), (248.3, 318.9), (19.9, 24.5), -2517.4),
}


@pytest.mark.parametrize("step", APPLE_STEPS)
def test_the_apples_take_the_known_steps(step):
    run, (shares, means, deviations, likelihood) = lessons.apples_run(), APPLE_STEPS[step]
    assert_allclose(run.mixtures[step].weights, shares, atol=5e-4)
    assert_allclose(run.mixtures[step].means[:, 0], means, atol=0.05)
    assert_allclose(lessons.deviations(run.mixtures[step])[:, 0], deviations, atol=0.05)
    assert run.trace[step] == pytest.approx(likelihood, abs=0.05)


def test_the_chance_that_an_apple_is_of_the_lighter_variety():
    final = lessons.apples_run().mixtures[-1]
    found = [lessons.chances(final, [grams])[0] for grams in (240, 280, 290, 300, 340)]
    assert_allclose(found, [0.997, 0.635, 0.281, 0.075, 0.000], atol=5e-4)


def test_the_m_step_shown_follows_from_the_e_step_shown():
    run = lessons.simulator_run(1, 3)
    shares = run.memberships(3)
    assert_allclose(run.mixtures[4].means, shares.T @ run.values / shares.sum(axis=0)[:, None])


@pytest.mark.parametrize("seed", range(4))
def test_the_simulator_climbs_to_the_truth(seed):
    run = lessons.simulator_run(1, 3, seed=seed)
    assert run.values.shape == (200, 1) and len(run.trace) == 31
    assert np.diff(run.trace).min() > -1e-9
    assert_allclose(run.mixtures[-1].means[:, 0], (0, 4), atol=0.45)
    assert_allclose(run.mixtures[-1].weights, (0.4, 0.6), atol=0.08)


def test_equal_starting_means_never_separate():
    assert all(np.ptp(mixture.means) == 0 for mixture in lessons.simulator_run(2, 2, steps=200).mixtures)


@pytest.mark.parametrize("means", [(-4, 8), (8, 7.5), (-4, -3.5), (8, 0)])
def test_the_likelihood_never_falls_from_a_far_start(means):
    for seed in range(5):
        assert np.diff(lessons.simulator_run(*means, steps=60, seed=seed).trace).min() > -1e-9


def test_the_ellipses_find_the_elongated_groups():
    run = lessons.elongated_run()
    assert run.trace[-1] == pytest.approx(-3419.7, abs=0.05)
    assert matched_accuracy(elongated()[1], run.memberships(-1).argmax(axis=1)) == pytest.approx(0.992, abs=5e-4)


def test_the_diagonal_mixture_is_found_and_is_soft_between_its_centres():
    assert_allclose(lessons.diagonal_run().mixtures[-1].means, lessons.DIAGONAL.means, atol=0.15)
    assert lessons.DIAGONAL.restructured("VVI").n_parameters == 9
    assert 0.05 < lessons.chances(lessons.DIAGONAL, [0.1, 0.22])[0] < 0.95


def test_many_starts_end_at_different_optima():
    _, endings = lessons.many_starts()
    assert endings[0].trace[-1] == pytest.approx(-3419.7, abs=0.05)
    assert endings[-1].trace[-1] < -3800 and endings[-1].accuracy < 0.85


def test_one_toss_identifies_only_the_overall_rate():
    fits = lessons.yes_no_fits(*lessons.COINS)
    assert np.ptp([fit.log_likelihood for fit in fits]) < 1e-6
    assert np.ptp([fit.chances[0, 0] for fit in fits]) > 0.1
    assert_allclose([lessons.overall(fit.shares, fit.chances) for fit in fits], 0.65 * 0.82 + 0.35 * 0.28, atol=0.03)


def test_six_answers_identify_the_groups():
    for fit in lessons.yes_no_fits(*lessons.ANSWERS):
        assert_allclose(fit.shares, (0.55, 0.45), atol=0.04)
        assert_allclose(fit.chances, lessons.ANSWERS[1], atol=0.05)
