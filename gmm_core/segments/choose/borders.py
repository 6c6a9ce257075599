"""What lies between neighbouring components, judged on their rows along the direction that parts them best."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from gmm_core.engine.chunks import Data
from gmm_core.engine.factors import leading_factors
from gmm_core.engine.mixture import Mixture
from gmm_core.segments.choose.pool import FACTORS
from gmm_core.segments.choose.valleys import BINS, REACH, two_bells, valley

LEAST_ROWS = 5  # a component with fewer goes with its nearest neighbour
NEIGHBOURS = 1e-3  # the overlap (Bhattacharyya's) from which two components are neighbours
LIKELY, SURE = 3.0, 4.5  # a valley's depth in standard errors. The deepest of many windows can pass 3 by chance
STRONG = 3.0  # a log Bayes factor that Kass and Raftery (1995) call strong
MOST_TILTED = 64  # columns, past which the direction ignores their correlations
MOST_MISSING = 0.3  # of what parts two components. A row that lacks more would lie between them for that reason alone
FLANK = 1.7  # standard deviations beyond each side's middle in which its peak is looked for


class Border(IntEnum):
    """From the weakest to the strongest."""

    NONE = 0  # one cloud fits far better
    UNLIKELY = 1
    LIKELY = 2
    BELLS = 3  # two bells fit far better than any one cloud
    DIP = 4  # and the rows seem to thin out between them
    VALLEY = 5  # the rows thin out beyond doubt


@dataclass(frozen=True, eq=False)
class Borders:
    labels: np.ndarray  # (n,) each row's component
    pairs: np.ndarray  # (m, 2) neighbouring components, which link them all
    grades: np.ndarray  # (m,) a `Border` for each, or -1 for a component that is too small to stand alone
    bells: float  # the least log Bayes factor, among the pairs, of two bells against one cloud

    def joined(self, k: int, least: int) -> tuple[int, ...]:
        """The segment of each of k components, when those with a border weaker than `least` are joined."""
        segment_of = np.arange(k)
        for a, b in self.pairs[self.grades < least]:
            segment_of[segment_of == segment_of[b]] = segment_of[a]
        return tuple(np.unique(segment_of, return_inverse=True)[1].tolist())

    def weakest(self, segment_of: tuple[int, ...]) -> np.ndarray:
        """Each segment's weakest border with another (K,)."""
        sides, weakest = np.array(segment_of)[self.pairs], np.full(max(segment_of) + 1, int(Border.VALLEY))
        between = sides[:, 0] != sides[:, 1]
        np.minimum.at(weakest, sides[between], np.maximum(self.grades[between, None], 0))
        return weakest


class Judge:
    """Judges the borders of any mixture on one set of unweighted rows."""

    def __init__(self, rows: Data) -> None:
        self.rows, missing = rows, np.isnan(rows.values)
        self.missing = missing.astype(np.float32) if missing.any() else None
        self.values = leading_factors(rows.values, FACTORS).filled(rows.values) if missing.any() else rows.values
        self.starts = np.cumsum((0, *rows.levels))  # of each category's levels
        self.slots = np.where(rows.codes < 0, self.starts[-1], rows.codes + self.starts[:-1])  # missing comes last
        self.chances: np.ndarray = np.random.default_rng(1).random(size=(rows.n,))
        self.noise: np.ndarray = np.random.default_rng(0).standard_normal((rows.n,))

    def borders(self, mixture: Mixture) -> Borders:
        shares = mixture.score(self.rows).responsibilities
        labels = shares.argmax(1)
        sizes = np.bincount(labels, minlength=mixture.k)
        pairs, attached = _neighbours(shares, mixture, sizes >= min(LEAST_ROWS, sizes.max()))
        grades, bells = self._grades(mixture, shares, pairs) if len(pairs) else (np.zeros(0), np.zeros(0))
        grades, least = np.r_[grades, [-1] * len(attached)].astype(int), bells.min(initial=np.inf)
        return Borders(labels, np.vstack([pairs, attached]), grades, -np.inf if len(attached) else float(least))

    def _grades(self, mixture: Mixture, shares: np.ndarray, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each pair's grade, and its log Bayes factor of two bells.

        A pair's rows are drawn by their probabilities: a third component that took all of some would cut a gap.
        """
        labels, drawn = shares.argmax(1), (shares.cumsum(1)[:, :-1] < self.chances[:, None]).sum(1)
        members, own = ([np.flatnonzero(each == k) for k in range(mixture.k)] for each in (labels, drawn))
        sizes = np.array([len(rows) for rows in members])[pairs]
        row = np.concatenate([own[k] for k in pairs.ravel()])
        pair = np.arange(len(pairs)).repeat(np.array([len(rows) for rows in own])[pairs].sum(1))
        side = 2 * pair + (shares[row, pairs[pair, 1]] > shares[row, pairs[pair, 0]])
        places, weights = self._places(members, pairs, sizes, row, side)

        count, middle, spread = (a.reshape(-1, 2) for a in _moments(places, weights, side, pairs.size))
        low, high = (middle + FLANK * spread * [-1, 1]).T
        apart = (middle[:, 1] > middle[:, 0]) & (count.min(1) >= 3)
        width = np.where(apart, high - low, 1.0) / BINS
        counts = _histograms((places - low[pair]) / width[pair] + 1, weights, pair, len(pairs), BINS + 2)[:, 1:-1]
        depth = valley(counts, (middle - low[:, None]) / width[:, None]) * apart
        for _ in range(2):  # the second time without the pull of wild rows
            _, centre, scale = _moments(places, weights, pair, len(pairs))
            places = np.clip((places - centre[pair]) / scale[pair], -5, 5)
        bells = two_bells(_histograms((places / REACH + 1) * BINS / 2, weights, pair, len(pairs), BINS))

        grades = np.digitize(bells, [-STRONG, 0, STRONG]) * apart
        grades[(depth > LIKELY) & (bells > STRONG)] = Border.DIP
        grades[depth > SURE] = Border.VALLEY
        if mixture.structure[1] == "V" and mixture.d > 1:
            close = middle[:, 1] - middle[:, 0] < spread.sum(1)
            for i in np.flatnonzero(close & (sizes.min(1) > 3 * mixture.d)):
                if self._crossing(mixture, pairs[i], row[pair == i]) > SURE:
                    grades[i] = Border.VALLEY
        return grades, np.where(apart, bells, -np.inf)

    def _places(
        self, members: list[np.ndarray], pairs: np.ndarray, sizes: np.ndarray, row: np.ndarray, side: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """For each row of each pair, its log odds of the second component, and 1 or 0 for whether it counts.

        `side` is twice the pair's place, and one more for the second component. Each side is moved toward the other
        by as much as its own rows have pulled the direction their way: about where a row would lie if left out.
        """
        pair, weights = side // 2, np.ones(len(row))
        places, optimism, scarcity = np.zeros(len(row)), np.zeros(len(pairs)), (1 / sizes).sum(1)
        if self.rows.d:
            directions, parts, freedom, slack = _discriminants(self.values, members, pairs, sizes)
            places += (self.values @ directions.T)[row, pair]
            optimism += freedom * scarcity + slack * parts.sum(1) / sizes.sum(1)
            if self.missing is not None:
                parts = np.abs(parts) / (np.abs(parts).sum(1, keepdims=True) + 1e-300)
                lost = (self.missing @ parts.T.astype(np.float32))[row, pair]
                usual = _moments(lost, weights, pair, len(pairs))[1]
                weights[lost > np.maximum(MOST_MISSING, usual[pair])] = 0.0
        if self.rows.levels:
            odds, blur, freedom = _level_odds(self.slots, self.starts, members, pairs)
            places += odds[pair[:, None], self.slots[row]].sum(1) + blur[pair] * self.noise[row]
            optimism += freedom * scarcity
        return places + optimism[pair] * (0.5 - side % 2), weights

    def _crossing(self, mixture: Mixture, pair: np.ndarray, rows: np.ndarray) -> float:
        """The valley among the rows' angles, in the plane where each of two components is widest against the other.

        The angles of one cloud are even, whatever its tails. Those of two bars that cross are not.
        """
        first, second = mixture.covariances[pair]
        whiten = np.linalg.inv(np.linalg.cholesky(first + second))
        axes = whiten.T @ np.linalg.eigh(whiten @ first @ whiten.T)[1][:, [0, -1]]
        plane = (self.values[rows] - mixture.means[pair].mean(0)) @ axes
        angles = np.arctan2(*np.abs(plane / plane.std(0)).T)
        return float(valley(np.histogram(angles, BINS, (0, np.pi / 2))[0][None], np.array([[0, BINS]]))[0])


def _neighbours(shares: np.ndarray, mixture: Mixture, large: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The pairs of large components that overlap or that link them all most closely; and each small one's nearest."""
    roots = np.sqrt(shares)
    overlap = roots.T @ roots
    overlap /= np.sqrt(np.outer(overlap.diagonal(), overlap.diagonal())) + 1e-300
    distance = ((mixture.means[:, None] - mixture.means) ** 2).sum(2)
    closeness = np.where(overlap > NEIGHBOURS, overlap, -distance)
    first, second = np.nonzero(np.triu(large & large[:, None], 1))
    pairs, island = [], np.arange(mixture.k)
    for i in np.argsort(-closeness[first, second], kind="stable").tolist():
        a, b = first[i], second[i]
        if overlap[a, b] > NEIGHBOURS or island[a] != island[b]:
            pairs.append((a, b))
            island[island == island[b]] = island[a]
    small = np.flatnonzero(~large)
    return np.array(pairs, int).reshape(-1, 2), np.c_[np.where(large, closeness[small], -np.inf).argmax(1), small]


def _discriminants(
    values: np.ndarray, members: list[np.ndarray], pairs: np.ndarray, sizes: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Fisher's direction for each pair (m, d), each column's part in the squared distance, and the degrees of freedom
    (m,) with which the means and the covariance can follow the rows.

    The covariance is drawn toward its diagonal where the rows are few for the columns.
    """
    d = values.shape[1]
    groups = [values[rows] if len(rows) else np.zeros((1, d)) for rows in members]
    means = np.array([group.mean(0) for group in groups])
    groups = [(group - mean) / np.sqrt(max(len(group) - 1, 1)) for group, mean in zip(groups, means, strict=True)]
    apart, blend = means[pairs[:, 1]] - means[pairs[:, 0]], np.sqrt(sizes) / np.sqrt(sizes).sum(1, keepdims=True)
    if d > MOST_TILTED:
        variances = np.einsum("ms,msa->ma", blend, np.array([(group**2).sum(0) for group in groups])[pairs])
        directions = apart / (variances + 1e-12)
        return directions, directions * apart, np.full(len(pairs), float(d)), np.full(len(pairs), 2.0)
    within = np.einsum("ms,msab->mab", blend, np.array([group.T @ group for group in groups])[pairs])
    shrinkage = 2 * np.minimum(d / sizes.sum(1), 1) ** 1.5
    ridge = shrinkage[:, None] * within.diagonal(0, 1, 2) + 1e-12
    inverse = np.linalg.inv(within + ridge[:, None] * np.eye(d))
    directions = (inverse @ apart[..., None])[..., 0]
    freedom = d - (inverse.diagonal(0, 1, 2) * ridge).sum(1)
    return directions, directions * apart, freedom, freedom


def _level_odds(
    slots: np.ndarray, starts: np.ndarray, members: list[np.ndarray], pairs: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """What each level adds to each pair's log odds (m, all levels + 1), the noise to add, and the degrees of freedom.

    A segment must be more than one category said again, so the most telling category is left out. The noise is as
    large as the next one, and so fills the steps that the levels would leave.
    """
    counts = np.array([np.bincount(slots[own].ravel(), minlength=starts[-1] + 1)[:-1] for own in members])[pairs]

    def by_category(values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, starts[:-1], -1)

    def by_level(values: np.ndarray) -> np.ndarray:
        return values.repeat(np.diff(starts), -1)

    both = (counts.sum(1) + 1e-9) / by_level(by_category(counts.sum(1) + 1e-9))
    chances = (counts + 2 * both[:, None]) / (by_level(by_category(counts)) + 2)  # as if with two rows of the pair
    odds = np.log(chances[:, 1] / chances[:, 0])
    odds -= by_level(by_category(both * odds))
    spreads = np.sqrt(by_category(both * odds**2))
    kept = np.arange(slots.shape[1]) != spreads.argmax(1)[:, None]
    freedom = ((by_category(1 * (counts.sum(1) > 0)) - 1) * kept).sum(1)
    return np.pad(odds * by_level(kept), ((0, 0), (0, 1))), (spreads * kept).max(1), np.maximum(freedom, 0)


def _moments(values: np.ndarray, weights: np.ndarray, group: np.ndarray, groups: int) -> tuple[np.ndarray, ...]:
    """Each group's weight, mean and standard deviation."""
    count = np.bincount(group, weights, groups) + 1e-300
    mean = np.bincount(group, weights * values, groups) / count
    return count, mean, np.sqrt(np.bincount(group, weights * (values - mean[group]) ** 2, groups) / count) + 1e-100


def _histograms(places: np.ndarray, weights: np.ndarray, group: np.ndarray, groups: int, bins: int) -> np.ndarray:
    """Counts (groups, bins) of places that are given in bins. Those outside go to the first and the last."""
    slots = group * bins + np.clip(places, 0, bins - 1).astype(np.intp)
    return np.bincount(slots, weights, groups * bins).reshape(-1, bins)
