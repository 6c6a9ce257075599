import numba
import numpy as np

from gmm_core.engine.kernels.lanes import LANES, exp, load, log, store


@numba.njit
def exp_and_log(values):
    for i in range(0, values.shape[1], LANES):
        store(values, (0, i), exp(load(values, (0, i))))
        store(values, (1, i), log(load(values, (1, i))))


def test_exp_and_log_match_numpy():
    x = np.r_[np.linspace(-690, 690, 50 * LANES), np.linspace(-1, 1, 50 * LANES)]
    values = np.array([x, np.exp(x)])
    exp_and_log(values)
    np.testing.assert_allclose(values[0], np.exp(x), rtol=1e-13)
    np.testing.assert_allclose(values[1], np.log(np.exp(x)), rtol=1e-14, atol=1e-15)
