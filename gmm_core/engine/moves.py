"""New starts made from a mixture, by splitting, merging and adding components."""

import numpy as np

from gmm_core.engine.kernels.layout import MEAN, SHARE
from gmm_core.engine.mixture import Mixture

APART = 0.8  # standard deviations between a component's mean and its halves'


def split(mixture: Mixture, chosen: np.ndarray, directions: np.ndarray, rng: np.random.Generator) -> Mixture:
    """Halve the chosen components along directions (m, d), each one standard deviation long."""
    halves = mixture.with_table(np.vstack([mixture.table, mixture.table[chosen]]))
    added, step = np.arange(mixture.k, halves.k), APART * directions
    narrowing = step[:, :, None] * (step[:, None, :] if mixture.width > 1 else step[:, :, None])
    # As good as random for each level, and yet the same in any order of columns.
    tilt = 0.7 * np.sin(rng.uniform(100, 1000) * mixture.probabilities[chosen])
    for half, sign in (chosen, 1), (added, -1):
        halves.weights[half] /= 2
        halves.means[half] += sign * step
        halves.spreads[half] -= narrowing
        if mixture.levels:
            halves.probabilities[half] = _renormalised(halves.probabilities[half] * (1 + sign * tilt), mixture.levels)
    return halves


def _renormalised(chances: np.ndarray, levels: tuple[int, ...]) -> np.ndarray:
    return chances / np.add.reduceat(chances, np.cumsum((0, *levels[:-1])), axis=1).repeat(levels, axis=1)


def principal_axes(mixture: Mixture, scale: np.ndarray) -> np.ndarray:
    """Each component's longest and shortest axis on columns of this scale, one standard deviation long: (2, K, d)."""
    axes = np.zeros((2, mixture.k, mixture.d))
    if mixture.width > 1:
        lengths, vectors = np.linalg.eigh(mixture.spreads / np.outer(scale, scale))
        axes[:] = (vectors * np.sqrt(abs(lengths))[:, None, :])[:, :, [-1, 0]].transpose(2, 0, 1)
        axes *= np.copysign(scale, (axes**3).sum(2, keepdims=True))  # a sign that the order of columns does not sway
    elif mixture.d:
        deviations, components = np.sqrt(mixture.variances), np.arange(mixture.k)
        for axis, columns in zip(axes, np.argsort(deviations / scale)[:, [-1, 0]].T, strict=True):
            axis[components, columns] = deviations[components, columns]
    return axes


def with_core(mixture: Mixture, chosen: int) -> Mixture:
    """Part a component into a narrow core and a wide rim."""
    parted = mixture.with_table(np.vstack([mixture.table, mixture.table[chosen]]))
    parted.weights[[chosen, -1]] /= 2
    parted.spreads[chosen] *= 1.7
    parted.spreads[-1] *= 0.3
    return parted


def with_components(
    mixture: Mixture, parents: np.ndarray, means: np.ndarray, narrowing: float, share: float
) -> Mixture:
    """Add narrowed copies of the parents at these means (m, d), each with this share."""
    grown = mixture.with_table(np.vstack([mixture.table, mixture.table[parents]]))
    new = slice(mixture.k, None)
    grown.weights[new] = share
    grown.weights[:] /= grown.weights.sum()
    grown.means[new] = np.where(np.isnan(means), grown.means[new], means)
    grown.spreads[new] *= narrowing
    return grown


def without(mixture: Mixture, component: int) -> Mixture:
    rest = mixture.with_table(np.delete(mixture.table, component, axis=0))
    rest.weights[:] /= rest.weights.sum()
    return rest


def restarted(mixture: Mixture, component: int) -> Mixture:
    """Give a component half of the largest of the others. All keep their places."""
    rest = without(mixture, component)
    largest = rest.weights.argmax(0, keepdims=True)
    scale = np.sqrt(rest.weights @ rest.variances)
    halves = split(rest, largest, principal_axes(rest, scale)[0, largest], np.random.default_rng(0))
    return mixture.with_table(np.insert(halves.table[:-1], component, halves.table[-1], axis=0))


def merged(mixture: Mixture, k: int) -> Mixture:
    """Join the pairs that lose the least likelihood, by Runnalls' (2007) bound, until k components are left."""
    while mixture.k > k:
        a, b = _near_pairs(mixture)
        joined = _joined(mixture, a, b)
        own = _entropy(mixture)
        table, used = mixture.table.copy(), set[int]()
        keep, cheapest = np.ones(mixture.k, bool), np.argsort(_entropy(joined) - own[a] - own[b])
        # Half of what is left to join goes in one round: the cheapest pairs, where they share no component.
        for pair in cheapest[: (mixture.k - k + 1) // 2].tolist():
            if not used & (both := {int(a[pair]), int(b[pair])}):
                used |= both
                table[a[pair]], keep[b[pair]] = joined.table[pair], False
        mixture = mixture.with_table(table[keep])
    return mixture


def traded(mixture: Mixture, doubled: Mixture) -> list[Mixture]:
    """Join the two components that overlap most, and replace another by its halves in `doubled`, K and K apart.

    That is the one whose halves lie farthest apart (after Ueda et al. 2000), so two components give no start. Unlike
    `merged`, this ignores their sizes, and so parts two small groups at the expense of a large one that is cut in two.
    """
    k, (a, b) = mixture.k, _near_pairs(mixture)
    pair = _apart(mixture, a, b).argmin(0, keepdims=True)
    if not len(others := np.setdiff1d(np.arange(k), [a[pair], b[pair]])):
        return []
    j = others[_apart(doubled, others, others + k).argmax()]
    lines = [mixture.table[others[others != j]], doubled.table[[j, j + k]], _joined(mixture, a[pair], b[pair]).table]
    start = mixture.with_table(np.vstack(lines))
    start.weights[:] /= start.weights.sum()
    return [start]


def _apart(mixture: Mixture, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """What a row of each pair would lose if the pair were joined, less what its labels cost."""
    joined, own = _joined(mixture, a, b), _entropy(mixture)
    part = np.clip(mixture.weights[a] / joined.weights, 1e-12, 1 - 1e-12)
    return (_entropy(joined) - own[a] - own[b]) / joined.weights + part * np.log(part) + (1 - part) * np.log(1 - part)


def _near_pairs(mixture: Mixture) -> tuple[np.ndarray, np.ndarray]:
    """All pairs, or among many components the nearest few for each."""
    a, b = np.nonzero(np.tri(mixture.k, k=-1, dtype=bool))
    if mixture.k > 12 and mixture.d:
        means, variances = mixture.means, mixture.variances
        nearest = np.argsort(((means[a] - means[b]) ** 2 / (variances[a] + variances[b])).sum(1))[: 5 * mixture.k]
        a, b = a[nearest], b[nearest]
    return a, b


def _joined(mixture: Mixture, a: np.ndarray, b: np.ndarray) -> Mixture:
    """Each pair as one component with the same moments."""
    first, second = mixture.table[a], mixture.table[b]
    share = first[:, SHARE] + second[:, SHARE]
    part = (first[:, SHARE] / share)[:, None]
    joined = mixture.with_table(part * first + (1 - part) * second)
    joined.weights[:] = share
    apart = (first - second)[:, MEAN : MEAN + mixture.d] * np.sqrt(part * (1 - part))
    joined.spreads[:] += apart[:, :, None] * (apart[:, None, :] if mixture.width > 1 else apart[:, :, None])
    return joined


def _entropy(mixture: Mixture) -> np.ndarray:
    """Each component's share times its entropy, up to a constant."""
    log_det = np.linalg.slogdet(mixture.spreads)[1] if mixture.width > 1 else np.log(mixture.variances).sum(1)
    chances = mixture.probabilities
    return mixture.weights * (0.5 * log_det - (chances * np.log(chances)).sum(1))
