"""Words and pictures for the comparison with k-means."""

from collections.abc import Sequence

import numpy as np

from gmm_core.data.phrases import number, percent
from gmm_core.present.blocks.grids import Head, Html, Line, heading, shaded_table
from gmm_core.segments.comparison import Accuracy, Comparison


def verdict(comparison: Comparison) -> str:
    """The answer in a sentence. It speaks of accuracy only where there are known labels."""
    agree = f"The mixture and k-means agree on {percent(comparison.agreement)} of the rows"
    known = comparison.known
    if known is None:
        return f"{agree}."
    ours, theirs = known.mixture, known.kmeans
    if known.unrelated:
        return f"{agree}. Neither comes close to reproducing “{known.name}”."
    if known.winner is None:
        return f"Neither does clearly better. {_figures('The mixture', ours, 'k-means', theirs, known.name)}"
    if known.winner == "mixture":
        return f"The mixture does better. {_figures('It', ours, 'k-means', theirs, known.name)}"
    return f"k-means does better. {_figures('It', theirs, 'the mixture', ours, known.name)}"


def _figures(first: str, one: Accuracy, second: str, other: Accuracy, outcome: str) -> str:
    return f"{first} matches “{outcome}” on {one.accuracy:.1%} of the rows, against {other.accuracy:.1%} for {second}."


def cluster_names(k: int) -> list[str]:
    return [f"Cluster {j + 1}" for j in range(k)]


def cross_table(
    counts: np.ndarray, matched: np.ndarray, down: tuple[str, Sequence[str]], across: tuple[str, Sequence[str]]
) -> Html:
    """Counts shaded by their share of the line, with the matched cells outlined. Each side is (title, labels)."""
    shares = counts / np.maximum(counts.sum(1, keepdims=True), 1e-300)
    lines = [
        Line(f"{down[0]}: {label}" if down[0] else label, [*map(number, own)], -share, np.flatnonzero(same).tolist())
        for label, own, share, same in zip(down[1], counts, shares, matched, strict=True)
    ]
    return Html(heading(across[0]) + shaded_table([Head(label) for label in across[1]], lines))
