"""Which features separate the segments, and which add nothing."""

from dataclasses import dataclass

import numpy as np

from gmm_core.data.wording import quoted
from gmm_core.engine.chunks import Data
from gmm_core.segments.agreement import contingency
from gmm_core.segments.model import SegmentModel

IDLE = 0.02  # of a column's variation: Cohen's (1988) bound for a small effect
CHANCE = 3.0  # times what unrelated segments would explain


@dataclass(frozen=True)
class Separation:
    shares: dict[str, float]  # of each feature's variation that the segments explain, the largest first
    idle: tuple[str, ...]

    @property
    def text(self) -> str:
        if len(self.shares) < 2:
            return ""
        telling = [name for name in self.shares if name not in self.idle]
        said = [f"What separates them most: {quoted(telling[:5], 5)}."] if telling else []
        if self.idle:
            said.append(f"About the same in all, and so adding nothing: {quoted(self.idle, 8)}.")
        return " ".join(said)


def separation(model: SegmentModel, sample: Data) -> Separation:
    """For a measure, the R² of its value or of its distance from the mean. For a category, Goodman-Kruskal's τ."""
    labels, recipe = model.by_segment(model.mixture.score(sample).responsibilities).argmax(1), model.recipe
    shares = {}
    for name, column in zip(recipe.numeric, sample.values.T, strict=True):
        seen = ~np.isnan(column)
        centred = column[seen] - (column[seen].mean() if seen.any() else 0.0)
        shares[name] = max(_explained(values, labels[seen]) for values in (centred, np.abs(centred)))
    for category, codes in zip(recipe.unordered, sample.codes.T, strict=True):
        counts = contingency(labels, codes, (model.k, len(category.levels)), None) + 1e-12
        overall = ((counts.sum(0) / counts.sum()) ** 2).sum()
        within = (counts**2 / counts.sum(1, keepdims=True)).sum() / counts.sum()
        shares[category.name] = float((within - overall) / max(1 - overall, 1e-12))
    shares = dict(sorted(shares.items(), key=lambda item: -item[1]))
    least = max(IDLE, CHANCE * (model.k - 1) / sample.n)
    return Separation(shares, tuple(name for name in shares if shares[name] < least and model.k > 1))


def _explained(values: np.ndarray, labels: np.ndarray) -> float:
    if len(values) < 2 or not values.var():
        return 0.0
    sums = np.bincount(labels, values - values.mean())
    return float((sums**2 / np.maximum(np.bincount(labels), 1)).sum() / (len(values) * values.var()))
