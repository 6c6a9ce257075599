"""Which division of a sample to show as segments. docs/methods.md states the rule."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from gmm_core.engine.threads import each
from gmm_core.errors import InputError
from gmm_core.segments.agreement import adjusted_rands
from gmm_core.segments.choose.borders import Border, Judge
from gmm_core.segments.choose.evidence import shows_groups, trusted
from gmm_core.segments.choose.partitions import Partition, partitions_of
from gmm_core.segments.choose.pool import TIERS, USUAL, Candidate, Pool
from gmm_core.segments.choose.rating import Rater, best_first
from gmm_core.segments.choose.tiers import tier_count, tiers

SAME = 0.95  # an adjusted Rand index
ENOUGH_ROWS = 1000
DECIDED, RESEMBLES = 0.68, 0.2  # adjusted Rand indices. Lumpy customer tables have a consensus of about 0.6


class Chooser:
    """Rates the partitions of a pool that has climbed. With `cuts`, one cloud may be cut into tiers."""

    def __init__(self, pool: Pool, cuts: bool = True) -> None:
        self.pool, self.cuts = pool, cuts
        one_each = {shape.factored: shape for shape in pool.shapes}
        self._judges = {factored: Judge(pool.searcher(shape).data) for factored, shape in one_each.items()}
        lowest, bics = pool.lowest(), pool.sound
        judged = [c for c in bics if c.k > 1 and (c.k <= min(lowest[c.shape].k + 1, USUAL) or c == lowest[c.shape])]
        self.partitions = [p for found in each(self._divisions, judged, pool.threaded) for p in found]
        self._trusted = trusted(pool)
        self.rater = Rater(pool, self.partitions)
        self.has_groups = any(
            shows_groups(p, self.rater.mixing) for p in self.partitions if p.candidate in self._trusted
        )

    def _divisions(self, candidate: Candidate, pool: Pool | None = None) -> list[Partition]:
        """Those of a fit's partitions that have two or more segments, and rows in each."""
        return [p for p in self._partitions(candidate, pool or self.pool) if 1 < p.k == len(np.unique(p.labels))]

    def _partitions(self, candidate: Candidate, pool: Pool) -> list[Partition]:
        mixture, shape = pool.fits[candidate].mixture, candidate.shape
        judge = self._judges.get(shape.factored) or Judge(pool.searcher(shape).data)
        return partitions_of(candidate, mixture, judge.borders(mixture))

    @cached_property
    def _ratings(self) -> np.ndarray:
        return self.rater.ratings(self.partitions, self.pool)

    @cached_property
    def ranked(self) -> list[Partition]:
        """The best first."""
        return best_first(self.partitions, self._ratings)

    @cached_property
    def recommended(self) -> Partition:
        if self.has_groups and not self._undecided():
            return self._simplest(self.ranked)
        k = tier_count(self.pool.sample, self.pool.seed) if self.cuts else 1
        cut = self._tiers(k) if k > 1 else self._single()
        if self.has_groups and not self._serves(cut):
            return self._simplest(self.ranked)
        return cut

    @staticmethod
    def _simplest(ranked: Sequence[Partition]) -> Partition:
        """Of the partitions that are as good as the same as the first, that with firm borders and few components."""
        peers = [p for p in ranked if p.k == ranked[0].k]
        alike = adjusted_rands([ranked[0].labels], [p.labels for p in peers])[0]
        same = (p for p, index in zip(peers, alike, strict=True) if index >= SAME)
        return min(same, key=lambda p: (-min(p.weakest, Border.DIP), p.candidate.k))

    def _undecided(self) -> bool:
        """Whether unlike partitions rate about the same, though the rows are enough for a real one to stand out.

        Which of them leads is then a matter of chance, and a plain cut that resembles it serves better, unless the
        rows may lie on curves.
        """
        if self.pool.sample.n < ENOUGH_ROWS or self.rater.curved:
            return False
        return self.rater.consensus(self._ratings) < DECIDED

    def _serves(self, cut: Partition) -> bool:
        """Whether a plain cut resembles the best partition, and hides none of the valleys between its components."""
        best = self.ranked[0]
        if best.plain and best.weakest == Border.VALLEY and best.k > cut.k:
            return False
        return adjusted_rands([cut.labels], [best.labels])[0, 0] >= RESEMBLES

    def _single(self) -> Partition:
        bics = self.pool.sound
        return self.as_fitted(min(bics, key=lambda c: (c.k, bics[c])), self.pool)

    def within(self, ks: Iterable[int]) -> Partition:
        """The recommendation if it has one of these numbers of segments, and else the best that has."""
        ks, best = set(ks), self.recommended
        if best.k in ks:
            return best
        if self.has_groups and (inside := [p for p in self.ranked if p.k in ks]):
            return self.with_k(inside[0].k)
        return self.with_k(min(ks, key=lambda k: abs(k - best.k)))

    def with_k(self, k: int) -> Partition:
        """The best partition into k segments, fitted now if need be."""
        if self.has_groups and self.recommended.k == k:
            return self.recommended
        if k == 1:
            return self._single()
        pool, asked = self.pool.copy(), [Candidate(k, shape) for shape in self.pool.shapes]
        pool.fit(asked)
        bics = pool.sound
        sound = sorted(filter(bics.__contains__, asked), key=bics.__getitem__)
        found = dict.fromkeys(p for p in self.partitions if p.k == k)
        known = {p.candidate for p in self.partitions}
        found |= dict.fromkeys(p for c in sound if c not in known for p in self._divisions(c, pool) if p.k == k)
        ranked = best_first(list(found), self.rater.ratings(list(found), pool))
        likely = bool(ranked) and ranked[0].weakest >= Border.LIKELY and ranked[0].candidate in self._trusted
        if ranked and (self.has_groups or likely or not self.cuts):
            return self._simplest(ranked)
        if self.cuts and 1 < k < pool.sample.n and len(np.unique((cut := self._tiers(k)).labels)) == k:
            return cut
        raise InputError(f"No sound model with {k} segment{'s' if k > 1 else ''} was found. Try fewer.")

    def as_fitted(self, candidate: Candidate, pool: Pool) -> Partition:
        """One of the fits of this pool or of a copy, with each component a segment."""
        return self._partitions(candidate, pool)[0]

    def evidence(self, partition: Partition) -> str:
        if not self.has_groups:
            return "none"
        weakest = (partition if partition.k > 1 else self.recommended).weakest
        return "distinct" if weakest >= Border.DIP else "overlapping"

    def _tiers(self, k: int) -> Partition:
        mixture = tiers(self.pool.sample, k, self.pool.seed)
        labels = mixture.score(self.pool.sample).responsibilities.argmax(1)
        return Partition(Candidate(k, TIERS), tuple(range(k)), Border.NONE, mixture, labels)
