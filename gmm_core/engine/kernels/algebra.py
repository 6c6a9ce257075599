"""Small dense linear algebra and special functions."""

import math

import numpy as np

from gmm_core.engine.jit import inner


@inner
def invert_factor(a: np.ndarray, size: int, floor: np.ndarray, raised: np.ndarray) -> float:
    """Overwrite the lower triangle of a[:size, :size] with its inverse Cholesky factor; return the log-determinant.

    A pivot, the variance of column j given those before it, is raised to floor[j] by adding raised[j] to the diagonal.
    The result is NaN when a pivot is not positive.
    """
    log_det, product = 0.0, 1.0
    for j in range(size):
        for b in range(j + 1):
            value = a[j, b]
            for c in range(b):
                value -= a[j, c] * a[b, c]
            if b < j:
                a[j, b] = value * a[b, b]
                continue
            raised[j] = 0.0
            if value < floor[j]:
                raised[j] = floor[j] - value
                value = floor[j]
            if not value > 0.0:
                return math.nan
            a[j, j] = 1.0 / math.sqrt(value)
            product *= value
            if not 1e-50 < product < 1e50:
                log_det += math.log(product)
                product = 1.0
    for j in range(size):
        for b in range(j):
            value = 0.0
            for c in range(b, j):
                value -= a[j, c] * a[c, b]
            a[j, b] = value * a[j, j]
    return log_det + math.log(product)


@inner
def digamma(x: float) -> float:
    """The derivative of log gamma, by recurrence and the asymptotic series."""
    value = 0.0
    while x < 12.0:
        value -= 1.0 / x
        x += 1.0
    y = 1.0 / (x * x)
    return value + math.log(x) - 0.5 / x - y * (1 / 12 - y * (1 / 120 - y * (1 / 252 - y * (1 / 240 - y / 132))))


@inner
def zeros(a: int, b: int, c: int) -> np.ndarray:
    """Scratch space that starts on a cache line. It always has three axes, so that it compiles once."""
    flat = np.zeros(a * b * c + 8)
    skip = np.int64(flat.ctypes.data) % 64 // 8
    return flat[8 - skip : 8 - skip + a * b * c].reshape(a, b, c)


@inner
def tag_block(rows: np.ndarray, tags: np.ndarray, block: int) -> int:
    """Where a block of rows has its tags."""
    return max(block + tags.shape[0] - rows.shape[0], 0)
