"""From each component's own covariance to one of the 14 structures (Celeux and Govaert 1995).

A structure fixes axes (the columns, one shared set, or a set each) and a rule for the variances along them.
Where there is no closed form, plane rotations improve on the last step's axes, so the likelihood still never falls.
"""

import math

import numpy as np

from gmm_core.engine.jit import inner
from gmm_core.engine.kernels.layout import EQUAL, IDENTITY, MEAN, SHARE, VARIABLE

SWEEPS = 2


@inner
def constrain(
    table: np.ndarray, code: tuple[int, int, int], d: int, width: int, axes: np.ndarray, work: np.ndarray
) -> None:
    """Constrain the spreads in the table, in place. axes (K, d x d) has an axis a line; work is (4, K, d x width)."""
    volume, shape, orientation = code
    components, spread = table.shape[0], MEAN + d
    if volume == shape == orientation:
        for j in range(spread, spread + d * width if volume == EQUAL else 0):
            pooled = 0.0
            for k in range(components):
                pooled += table[k, SHARE] * table[k, j]
            for k in range(components):
                table[k, j] = pooled
        return

    found, fitted, turned = work[0], work[1], work[3]
    if orientation == IDENTITY:
        step = d + 1 if width > 1 else 1
        for k in range(components):
            for j in range(d):
                found[k, j] = table[k, spread + j * step]
                for b in range(width):
                    table[k, spread + j * width + b] = 0.0
        _variances(table, d, volume, shape, found, fitted, work[2])
        for k in range(components):
            for j in range(d):
                table[k, spread + j * step] = fitted[k, j]
        return

    half = work[2]
    for k in range(components):
        _product(axes[k], d, 1, table[k, spread:], half[k], d)
        for a in range(d):
            for b in range(a):
                half[k, a * d + b], half[k, b * d + a] = half[k, b * d + a], half[k, a * d + b]
        _product(axes[k], d, 1, half[k], turned[k], d)
    for k in range(components if orientation == VARIABLE else 0):
        for j in range(d):
            fitted[k, j] = j + 1.0  # any rising variances make this Jacobi's method, with sorted eigenvalues
        for _ in range(30):
            if _rotate(table, d, k, k + 1, fitted, turned, axes) < 1e-4:
                break
    for left in range(SWEEPS if orientation == EQUAL else 0, -1, -1):
        for k in range(components):
            for j in range(d):
                found[k, j] = turned[k, j * d + j]
        _variances(table, d, volume, shape, found, fitted, work[2])
        if left:
            _rotate(table, d, 0, components, fitted, turned, axes)
    for k in range(components):
        for j in range(d):
            for b in range(d):
                half[k, j * d + b] = fitted[k, j] * axes[k, j * d + b]
        _product(axes[k], 1, d, half[k], turned[k], d)
        for a in range(d):
            for b in range(a + 1):
                table[k, spread + a * d + b] = table[k, spread + b * d + a] = turned[k, a * d + b]


@inner
def _product(left: np.ndarray, down: int, across: int, right: np.ndarray, out: np.ndarray, d: int) -> None:
    """The product of flat d x d matrices. The left one's strides are given, so that it can be transposed."""
    for a in range(d):
        for b in range(d):
            out[np.uint64(a * d + b)] = 0.0
        for j in range(d):
            factor = left[a * down + j * across]
            for b in range(d):
                out[np.uint64(a * d + b)] += factor * right[np.uint64(j * d + b)]


@inner
def _variances(
    table: np.ndarray, d: int, volume: int, shape: int, found: np.ndarray, fitted: np.ndarray, work: np.ndarray
) -> None:
    """The most likely variances along the axes, (K, d), given those found there."""
    components, profile = table.shape[0], work[0]
    if shape == VARIABLE:
        common = 0.0
        for k in range(components):
            logs = 0.0
            for j in range(d if volume == EQUAL else 0):
                logs += math.log(found[k, j])
            size = math.exp(logs / d)
            common += table[k, SHARE] * size
            for j in range(d):
                fitted[k, j] = found[k, j] / size
        for k in range(components if volume == EQUAL else 0):
            for j in range(d):
                fitted[k, j] *= common
        return

    # Each variance is a component's size times a shared profile. Alternate between the two.
    for k in range(components):
        fitted[k, 0] = 1.0
    for _ in range(200):
        overall = 0.0
        for j in range(d):
            profile[j] = 0.0
            for k in range(components):
                profile[j] += table[k, SHARE] * found[k, j] / fitted[k, 0]
            overall += profile[j] / d
        for j in range(d if shape == IDENTITY else 0):
            profile[j] = overall
        change = 0.0
        for k in range(components if volume == VARIABLE else 0):
            size = 0.0
            for j in range(d):
                size += found[k, j] / (profile[j] * d)
            change += abs(size / fitted[k, 0] - 1.0)
            fitted[k, 0] = size
        if not change > 1e-7:
            break
    for k in range(components):
        size = fitted[k, 0]
        for j in range(d):
            fitted[k, j] = size * profile[j]


@inner
def _rotate(
    table: np.ndarray, d: int, first: int, stop: int, fitted: np.ndarray, turned: np.ndarray, axes: np.ndarray
) -> float:
    """Turn each pair of axes of these components by the one angle that most raises their likelihood.

    Returns the largest sine.
    """
    largest = 0.0
    for a in range(d):
        for b in range(a):
            along, across = 0.0, 0.0
            for k in range(first, stop):
                gain = table[k, SHARE] * ((1.0 + 1e-12) / fitted[k, b] - 1.0 / fitted[k, a])
                along += gain * 0.5 * (turned[k, a * d + a] - turned[k, b * d + b])
                across += gain * turned[k, a * d + b]
            if along >= 0.0 and abs(across) <= 1e-14 * along:
                continue
            length = math.sqrt(along * along + across * across)
            if not length > 0.0:
                continue
            # Half of the angle of (along, across), taking the larger of cosine and sine first for accuracy.
            larger = math.sqrt(0.5 + 0.5 * abs(along) / length)
            smaller = 0.5 * across / (length * larger)
            cos, sin = (larger, smaller) if along >= 0.0 else (smaller, larger)
            largest = max(largest, abs(sin))
            for k in range(first, stop):
                _turn(axes, k, a * d, b * d, d, cos, sin)
                _turn(turned, k, a * d, b * d, d, cos, sin)
                # By symmetry the two columns equal the two lines, but for the cells where they cross.
                aa = cos * turned[k, a * d + a] + sin * turned[k, a * d + b]
                bb = cos * turned[k, b * d + b] - sin * turned[k, b * d + a]
                ab = cos * turned[k, a * d + b] - sin * turned[k, a * d + a]
                for j in range(d):
                    turned[k, np.uint64(j * d + a)] = turned[k, np.uint64(a * d + j)]
                    turned[k, np.uint64(j * d + b)] = turned[k, np.uint64(b * d + j)]
                turned[k, a * d + a], turned[k, b * d + b] = aa, bb
                turned[k, a * d + b] = turned[k, b * d + a] = ab
    return largest


@inner
def _turn(flat: np.ndarray, k: int, first: int, second: int, d: int, cos: float, sin: float) -> None:
    for j in range(d):
        p, q = np.uint64(first + j), np.uint64(second + j)
        flat[k, p], flat[k, q] = cos * flat[k, p] + sin * flat[k, q], cos * flat[k, q] - sin * flat[k, p]
