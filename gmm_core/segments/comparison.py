"""A segmentation beside k-means on the same prepared rows."""

from dataclasses import dataclass

import numpy as np

from gmm_core.data.table import Column, Table
from gmm_core.data.write.export import rows_csv
from gmm_core.engine.kmeans import kmeans
from gmm_core.progress import Progress, silent
from gmm_core.segments.agreement import adjusted_rand, best_matching, contingency, matched_share
from gmm_core.segments.membership import segment_columns
from gmm_core.segments.model import Assignment, SegmentModel, packed
from gmm_core.segments.search import Search

MOST_LABELS = 50
UNRELATED = 0.1  # an adjusted Rand index below this is little better than chance
TIED = 0.02  # in matched accuracy


@dataclass(frozen=True, eq=False)
class Accuracy:
    """One method against the known labels."""

    counts: np.ndarray  # (labels, K)
    order: np.ndarray  # (K,) the groups, arranged so that the matched ones follow the order of their labels
    matched: np.ndarray  # (labels, K) bool: the pairs that count as right
    accuracy: float
    adjusted_rand: float


@dataclass(frozen=True, eq=False)
class Known:
    """Both methods against an outcome column."""

    name: str
    labels: tuple[str, ...]
    mixture: Accuracy
    kmeans: Accuracy

    @property
    def winner(self) -> str | None:
        """Which method, unless both figures are close, they disagree, or neither method beats chance."""
        ours, theirs = self.mixture, self.kmeans
        leads = (ours.accuracy - theirs.accuracy, ours.adjusted_rand - theirs.adjusted_rand)
        if self.unrelated or (abs(leads[0]) < TIED and abs(leads[1]) < 3 * TIED) or leads[0] * leads[1] < 0:
            return None
        return "mixture" if sum(leads) > 0 else "kmeans"

    @property
    def unrelated(self) -> bool:
        return max(self.mixture.adjusted_rand, self.kmeans.adjusted_rand) < UNRELATED


@dataclass(frozen=True, eq=False)
class Comparison:
    kmeans: np.ndarray  # (n,): each cluster has the number of the segment that it is matched to
    overlap: np.ndarray  # (K, K) weight by segment and cluster
    agreement: float
    adjusted_rand: float
    differ: np.ndarray  # row numbers, first those that the mixture is surest of
    known: Known | None  # None without an outcome that has a few distinct labels


def compare(
    table: Table, search: Search, assignment: Assignment, outcome: str | None, progress: Progress = silent
) -> Comparison:
    """Run k-means with as many clusters as there are segments, on the very rows and weights that the mixture had."""
    segment, k, weights = assignment.segment, assignment.probabilities.shape[1], search.rows.weights
    progress(0.1, "running k-means")
    rows = packed(search.rows, ~search.wild * (1.0 if weights is None else weights))
    clusters = np.where(segment >= 0, kmeans(rows, k, search.settings.seed).labels, -1)
    progress(0.8, "matching the two")
    overlap = contingency(segment, clusters, (k, k), weights)
    match = best_matching(overlap)[1]
    clusters, overlap = np.append(np.argsort(match), -1)[clusters], overlap[:, match]
    differ = np.flatnonzero(clusters != segment)
    differ = differ[np.argsort(-assignment.probabilities[differ, segment[differ]], kind="stable")]

    known = None
    if outcome and _holds_labels(table[outcome]):
        codes, labels = table[outcome].as_category()
        tables = (contingency(codes, found, (len(labels), k), weights) for found in (segment, clusters))
        if 1 < len(labels) <= MOST_LABELS and (counts := list(tables))[0].any():
            known = Known(table[outcome].name, labels, *map(_accuracy, counts))
    return Comparison(clusters, overlap, matched_share(overlap), adjusted_rand(overlap), differ, known)


def _holds_labels(column: Column) -> bool:
    """Anything but a measure does, and so do whole numbers with few values that repeat, such as 1 to 5."""
    if column.role != "measure":
        return True
    numbers = column.as_numbers()[~column.absent]
    return not (numbers % 1).any() and len(np.unique(numbers)) <= min(MOST_LABELS, len(numbers) / 5)


def differences_csv(table: Table, model: SegmentModel, assignment: Assignment, comparison: Comparison) -> bytes:
    """The rows on which the two differ, with the segment's columns and the cluster."""
    rows = comparison.differ
    added = segment_columns(model, Assignment(*(part[rows] for part in assignment)))
    return rows_csv(table.take(rows), {**added, "kmeans_cluster": comparison.kmeans[rows] + 1})


def _accuracy(counts: np.ndarray) -> Accuracy:
    labels, groups = best_matching(counts)
    matched = np.zeros(counts.shape, bool)
    matched[labels, groups] = True
    order = np.r_[groups, np.flatnonzero(~matched.any(0))]
    return Accuracy(counts, order, matched, matched_share(counts), adjusted_rand(counts))
