"""Fit the weights with which partitions are rated, and measure what each term adds.

python -m benchmarks.rating [FOLDER ...]

The weights maximise the mean ARI of a partition that is drawn by its rating. The tables are the part `set` of the
generated ones, and each labelled file in the folders, whole and as random parts. Each folder or kind weighs the same. A
table is scored with weights that were fitted without it, and without other parts of its file.
"""

import sys
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax
from sklearn.metrics import adjusted_rand_score

from benchmarks import tables
from benchmarks.common import heading, line
from benchmarks.quality import drawn, labelled
from gmm_core import read_table
from gmm_core.data.prepare.recipe import Choices
from gmm_core.segments.choose.rating import WEIGHTS
from gmm_core.segments.search import search_segments

FOLDS, PENALTY, PARTS = 4, 5e-4, 5


def offered(frame, truth):
    """Each partition's terms and its ARI with the truth, or None if no groups show."""
    search = search_segments(read_table(frame), Choices())
    chooser, truth = search.chooser, np.asarray(truth)[search.population.rows(search.pool.sample.n)]
    if not chooser.has_groups:
        return None
    right = np.array([adjusted_rand_score(truth, partition.labels) for partition in chooser.partitions])
    return chooser.rater.terms(chooser.partitions, chooser.pool), right


def fitted(cases, kept):
    spread = np.vstack([terms for _, (terms, _) in cases])[:, kept].std(0)

    def loss(weights):
        value, slope = PENALTY * weights @ weights, 2 * PENALTY * weights
        for share, (terms, right) in cases:
            chances = softmax(terms[:, kept] / spread @ weights)
            value -= share * chances @ right
            slope -= share * (chances * (right - chances @ right)) @ terms[:, kept] / spread
        return value, slope

    return minimize(loss, np.zeros(len(kept)), jac=True).x / spread


def main():
    folders, rng = {path.name: list(labelled(path)) for path in map(Path, sys.argv[1:])}, np.random.default_rng(0)
    files = [each for pairs in folders.values() for each in enumerate(pairs)]
    kinds = {name: enumerate(pairs) for name, pairs in folders.items()} | {
        "Their parts": ((i, tables.part_of(rng, *pair)) for i, pair in files for _ in range(PARTS)),
        "Convex groups": enumerate(drawn(tables.groups, 160, "set")),
        "Patches": enumerate(drawn(tables.patches, 80, "set")),
        "Curves": enumerate(drawn(tables.shapes, 60, "set")),
    }
    found = {name: [(i % FOLDS, case) for i, pair in kind if (case := offered(*pair))] for name, kind in kinds.items()}
    found = {name: kind for name, kind in found.items() if kind}

    def without(fold):
        return [(1 / len(kind) / len(found), case) for kind in found.values() for own, case in kind if own != fold]

    everything = list(range(len(WEIGHTS)))
    print(dict(zip(WEIGHTS, fitted(without(None), everything).round(1).tolist(), strict=True)))
    heading("Mean ARI of the chosen partition", "Terms", *(f"{name} ({len(kind)})" for name, kind in found.items()))
    for left_out, name in enumerate([*(f"Without {term}" for term in WEIGHTS), "All"]):
        kept = [j for j in everything if j != left_out]
        weights = [fitted(without(fold), kept) for fold in range(FOLDS)]
        means = (
            np.mean([right[(terms[:, kept] @ weights[fold]).argmax()] for fold, (terms, right) in kind])
            for kind in found.values()
        )
        line(name, *(f"{mean:.3f}" for mean in means))


if __name__ == "__main__":
    main()
