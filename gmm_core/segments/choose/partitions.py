"""The ways to divide the rows that the candidates offer."""

from dataclasses import dataclass, field

import numpy as np

from gmm_core.engine.mixture import Mixture
from gmm_core.segments.choose.borders import Border, Borders
from gmm_core.segments.choose.pool import Candidate
from gmm_core.segments.model import segment_sums

# Times the cube root of the rows: the log Bayes factor that shows groups without a valley. No real cloud has exactly
# one of the shapes that the bells are tested against, and more rows make more of the difference.
CLEAR_BELLS = 0.8


@dataclass(frozen=True)
class Partition:
    """A candidate, with its components joined into segments."""

    candidate: Candidate
    segment_of: tuple[int, ...]
    weakest: Border = field(compare=False)  # of the borders between segments
    mixture: Mixture = field(compare=False, repr=False)  # of the factors, if the shape is factored
    labels: np.ndarray = field(compare=False, repr=False)  # the segment of each row of the sample
    bells: float = field(default=-np.inf, compare=False)  # the least log Bayes factor between neighbouring components
    doubt: float = field(default=0.0, compare=False)  # grades by which a row's segment falls short of a dip, on average

    @property
    def k(self) -> int:
        """The number of segments."""
        return max(self.segment_of) + 1

    @property
    def plain(self) -> bool:
        """Whether each segment is one component."""
        return self.k == self.candidate.k

    @property
    def clear_bells(self) -> bool:
        """Whether each segment is one bell, which stands clearly apart from its neighbours."""
        return self.plain and self.bells >= CLEAR_BELLS * len(self.labels) ** (1 / 3)

    def likeliest(self, responsibilities: np.ndarray) -> np.ndarray:
        """The segment of each row, from its components' probabilities (n, components)."""
        return segment_sums(responsibilities, self.segment_of, self.k).argmax(1)


def partitions_of(candidate: Candidate, mixture: Mixture, borders: Borders) -> list[Partition]:
    """The components as they are, then the divisions that come of joining them across ever stronger borders."""
    ways = dict.fromkeys([tuple(range(candidate.k)), *(borders.joined(candidate.k, least) for least in Border)])
    partitions = []
    for way in ways:
        weakest, labels = borders.weakest(way), np.array(way)[borders.labels]
        doubt = float(np.maximum(Border.DIP - weakest, 0)[labels].mean())
        partitions.append(Partition(candidate, way, Border(weakest.min()), mixture, labels, borders.bells, doubt))
    return partitions
