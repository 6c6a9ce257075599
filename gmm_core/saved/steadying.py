"""Keeping a refit close to the earlier segments, where the new rows give no reason to change them.

A search on nearly the same rows may cut one cloud elsewhere, or prefer another of several good divisions. That would
move many rows from one month to the next for no cause in the data.
"""

from dataclasses import replace

import numpy as np

from gmm_core.data.cells import spread_rows
from gmm_core.data.table import Table
from gmm_core.saved.drift.verdict import check_drift
from gmm_core.saved.scoring import SavedModel, score_table
from gmm_core.saved.succession import MOST_ROWS, parts_of, with_blanks
from gmm_core.segments.agreement import contingency, matched_share
from gmm_core.segments.choose.borders import Border
from gmm_core.segments.choose.partitions import Partition
from gmm_core.segments.choose.pool import TIERS, Candidate
from gmm_core.segments.choose.tiers import tier_centres, tiers
from gmm_core.segments.membership import row_weights
from gmm_core.segments.model import SegmentModel, packed
from gmm_core.segments.search import Search

ALIKE = 0.85  # of the rows keep their segment: the overlap from which stability calls a segment stable
SHRUNK = 1 / 3  # of its fitted share. A segment with less is gone, and is not kept alive as a tier


def steadied(search: Search, table: Table, like: SavedModel) -> Search:
    """The search, recommending the earlier model's segments as these rows have them, if they still hold."""
    earlier, ks = like.model, search.settings.k
    if not isinstance(earlier, SegmentModel) or earlier.k == 1 or (ks and earlier.k not in ks):
        return search
    table = with_blanks(table.take(spread_rows(table.n_rows, MOST_ROWS)), earlier.recipe.features)
    before, weights, chooser = earlier.assign(table).segment, row_weights(search.recipe, table), search.chooser
    rows = packed(search.recipe.apply(table), weights)

    def labels(partition: Partition) -> np.ndarray:
        chances = search.pool.whole(partition.candidate.shape, partition.mixture).score(rows).responsibilities
        return partition.likeliest(chances)

    def agreement(partition: Partition) -> float:
        return matched_share(contingency(before, labels(partition), (earlier.k, partition.k), weights))

    held = np.bincount(before + 1, weights, earlier.k + 1)[1:]
    if not (held > SHRUNK * like.baseline.shares * held.sum()).all():
        return search
    best, offers = search.recommended, list[Partition]()
    if search.settings.cuts and chooser.evidence(best) != "distinct":
        cut = tiers(search.pool.sample, earlier.k, 0, tier_centres(rows, before, earlier.k))
        own = cut.score(search.pool.sample).responsibilities.argmax(1)
        offers.append(Partition(Candidate(earlier.k, TIERS), tuple(range(earlier.k)), Border.NONE, cut, own))
    if chooser.has_groups:
        known = sum(map(len, parts_of(earlier, table, labels(best), weights, best.k).values()))
        if known < best.k or _drifted(like, table):
            return search
        firm = [p for p in chooser.ranked if p.weakest >= min(best.weakest, Border.BELLS)]
        offers = [p for p in (best, *firm, *offers) if p.k == earlier.k and agreement(p) >= ALIKE]
    if not offers or offers[0] is best or len(np.unique(offers[0].labels)) < earlier.k:
        return search
    return replace(search, recommended=offers[0], passed_over=best)


def _drifted(like: SavedModel, table: Table) -> bool:
    return bool(check_drift(like.model, like.baseline, score_table(like, table).counts).findings)
