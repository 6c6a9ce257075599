"""The ways to divide the rows that the candidates offer, how each is rated, and whether the rows hold groups at all."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from gmm_core.engine.mixture import Mixture
from gmm_core.segments.agreement import adjusted_rands
from gmm_core.segments.choose.borders import Border, Borders
from gmm_core.segments.choose.pool import Candidate, Pool, gain_shares
from gmm_core.segments.model import segment_sums

# The powers and the factor of a rating: see `ratings`. They were set on benchmarks/quality.py's first part.
GAIN, AGREEMENT, DETAIL, DOUBT = 1.5, 0.5, 0.6, 0.7
PLAIN = 0.6  # of a grade: the test for two bells means more where each side is one component
RIVALRY = 4  # a partition with five sixths of the best rating counts half
MOST_COMPARED = 1024  # rows

# Groups are claimed only by a fit that has this share of the best gain over one component. Cruder fits find borders
# in any cloud that is bent.
TRUSTED = 0.65
RELATED = 0.25  # of the information in a partition
LEAST_GAIN = 6.0  # in BIC: strong evidence (Kass and Raftery 1995)


@dataclass(frozen=True)
class Partition:
    """A candidate, with its components joined into segments."""

    candidate: Candidate
    segment_of: tuple[int, ...]
    weakest: Border = field(compare=False)  # of the borders between segments
    mixture: Mixture = field(compare=False, repr=False)  # of the factors, if the shape is factored
    labels: np.ndarray = field(compare=False, repr=False)  # the segment of each row of the sample

    @property
    def k(self) -> int:
        """The number of segments."""
        return max(self.segment_of) + 1

    @property
    def plain(self) -> bool:
        """Whether each segment is one component."""
        return self.k == self.candidate.k

    def likeliest(self, responsibilities: np.ndarray) -> np.ndarray:
        """The segment of each row, from its components' probabilities (n, components)."""
        return segment_sums(responsibilities, self.segment_of, self.k).argmax(1)


def partitions_of(candidate: Candidate, mixture: Mixture, borders: Borders) -> list[Partition]:
    """The components as they are, then the divisions that come of joining them across ever stronger borders."""
    ways = dict.fromkeys([tuple(range(candidate.k)), *(borders.joined(candidate.k, least) for least in Border)])
    return [Partition(candidate, way, borders.weakest(way), mixture, np.array(way)[borders.labels]) for way in ways]


def ratings(partitions: Sequence[Partition], voters: Sequence[Partition], gains: dict[Candidate, float]) -> np.ndarray:
    """Higher is better: powers of the fit's gain, of agreement and of detail, less a share for doubtful borders.

    Agreement is the adjusted Rand index with each shape's nearest voter, on average. Detail is the entropy of the
    segments' shares. Each grade that the weakest border falls short of a dip leaves `DOUBT` of the rating.
    """
    step = 1 + (len(partitions[0].labels) - 1) // MOST_COMPARED
    alike = adjusted_rands([p.labels[::step] for p in partitions], [p.labels[::step] for p in voters])
    shapes = [p.candidate.shape for p in voters]
    agreement = np.mean([alike[:, [own == shape for own in shapes]].max(1) for shape in dict.fromkeys(shapes)], 0)
    detail = np.array([_entropy(p.labels) for p in partitions])
    gain = np.array([max(gains[p.candidate], 1e-3) for p in partitions])
    short = np.array([max(Border.DIP - p.weakest - PLAIN * p.plain, 0) for p in partitions])
    return gain**GAIN * np.maximum(agreement, 0.01) ** AGREEMENT * detail**DETAIL * DOUBT**short


def consensus(ranked: Sequence[Partition], rated: np.ndarray) -> float:
    """How alike the first partition is to all of them, each weighed by how near its rating comes to the first's."""
    step = 1 + (len(ranked[0].labels) - 1) // MOST_COMPARED
    alike = adjusted_rands([ranked[0].labels[::step]], [p.labels[::step] for p in ranked])[0]
    return float(np.average(alike, weights=(rated / rated[0]) ** RIVALRY))


def trusted(pool: Pool) -> set[Candidate]:
    """The fits that are clearly better than one component, and not much worse than the best.

    That may be by BIC or by AIC, since BIC marks down a whole shape for the correlations that it spends parameters on.
    """
    bics = pool.sound
    aics = {c: 2 * (pool.n_parameters(c) - pool.log_likelihood(c)) for c in bics}
    shares = [gain_shares(criteria, min) for criteria in (bics, aics)]
    most = min((bics[c] for c in bics if c.k == 1), default=np.inf) - LEAST_GAIN
    return {c for c in bics if bics[c] <= most and max(share[c] for share in shares) >= TRUSTED}


def holds_groups(partitions: Iterable[Partition], best: Partition) -> bool:
    """Whether these partitions, of trusted fits, show dips between their segments or bells that all stand apart.

    The two weakest such signs, a dip between joined components and a mere two bells, must come from two fits.
    A sign counts only if it is about the `best` partition, and not about some corner that this one passes over.
    """
    signs = [p for p in partitions if p.weakest >= (Border.BELLS if p.plain else Border.DIP)]
    signs = [p for p in signs if _shared(p, best) >= RELATED]
    firm = any(p.weakest == Border.VALLEY or (p.plain and (p.weakest == Border.DIP or p.k > 2)) for p in signs)
    return firm or len({p.candidate for p in signs}) > 1


def _shared(one: Partition, other: Partition) -> float:
    """The information that two partitions have in common, as a share of the second's."""
    own = _entropy(other.labels)
    return (_entropy(one.labels) + own - _entropy(one.labels * other.k + other.labels)) / own


def _entropy(labels: np.ndarray) -> float:
    shares = np.bincount(labels) / len(labels)
    return float(-shares @ np.log(shares + 1e-300))
