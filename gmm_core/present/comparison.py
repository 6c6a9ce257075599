"""Words and pictures for the comparison with k-means."""

from collections.abc import Sequence

import altair as alt
import numpy as np
import pandas as pd

from gmm_core.data.phrases import number, percent
from gmm_core.present.segment_charts import INK, LEVEL, LOW, name_axis, wrapped
from gmm_core.present.theme import safe_title
from gmm_core.segments.comparison import Accuracy, Comparison

UNRELATED = 0.1  # an adjusted Rand index below this is little better than chance
TIED = 0.02


def verdict(comparison: Comparison) -> str:
    """The answer in a sentence. It speaks of accuracy only where there are known labels."""
    agree = f"The mixture and k-means agree on {percent(comparison.agreement)} of the rows"
    known = comparison.known
    if known is None:
        return f"{agree}."
    ours, theirs = known.mixture, known.kmeans
    if max(ours.adjusted_rand, theirs.adjusted_rand) < UNRELATED:
        return f"{agree}. Neither comes close to reproducing “{known.name}”."
    leads = (ours.accuracy - theirs.accuracy, ours.adjusted_rand - theirs.adjusted_rand)
    if abs(leads[0]) < TIED and abs(leads[1]) < 3 * TIED or leads[0] * leads[1] < 0:
        return f"Neither does clearly better. {_figures('The mixture', ours, 'k-means', theirs, known.name)}"
    if sum(leads) > 0:
        return f"The mixture does better. {_figures('It', ours, 'k-means', theirs, known.name)}"
    return f"k-means does better. {_figures('It', theirs, 'the mixture', ours, known.name)}"


def _figures(first: str, one: Accuracy, second: str, other: Accuracy, outcome: str) -> str:
    return f"{first} matches “{outcome}” on {one.accuracy:.1%} of the rows, against {other.accuracy:.1%} for {second}."


def cluster_names(k: int) -> list[str]:
    return [f"Cluster {j + 1}" for j in range(k)]


def cross_table(
    counts: np.ndarray, matched: np.ndarray, down: tuple[str, Sequence[str]], across: tuple[str, Sequence[str]]
) -> alt.LayerChart:
    """Counts shaded by their share of the line, with the matched cells outlined. Each side is (title, labels)."""
    lines, columns = np.indices(counts.shape).reshape(2, -1)
    frame = pd.DataFrame(
        {
            "line": [wrapped(down[1][i], 26, 2, i) for i in lines],
            "head": [wrapped(across[1][j], 12, 1, j) for j in columns],
            "label": [number(count) for count in counts.ravel()],
            "shade": (counts / np.maximum(counts.sum(1, keepdims=True), 1e-300)).ravel(),
            "matched": matched.ravel(),
        }
    )
    base = alt.Chart(frame).encode(
        x=alt.X(
            "head:N",
            sort=None,
            title=safe_title(across[0]),
            axis=name_axis(frame["head"].tolist()),
            scale=alt.Scale(paddingInner=0.06),
        ),
        y=alt.Y("line:N", sort=None, title=safe_title(down[0]), axis=name_axis(), scale=alt.Scale(paddingInner=0.12)),
    )
    cells = base.mark_rect(cornerRadius=3, stroke="#3F73C4", tooltip=None).encode(
        color=alt.Color("shade:Q", scale=alt.Scale(domain=[0, 1], range=[LEVEL, LOW], interpolate="rgb"), legend=None),
        strokeWidth=alt.when("datum.matched").then(alt.value(2.5)).otherwise(alt.value(0)),
    )
    text = base.mark_text(color=INK, fontSize=13, tooltip=None).encode(text="label:N")
    return alt.LayerChart(layer=[cells, text], height=alt.Step(38))
