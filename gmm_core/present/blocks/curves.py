"""Densities over a histogram, for one column."""

from collections.abc import Sequence

import altair as alt
import numpy as np
import pandas as pd

from gmm_core.present.blocks.theme import MUTED, legend, number_format, safe_title, segment_scale
from gmm_core.segments.describe.densities import Densities


def density_chart(
    densities: Densities,
    title: str,
    names: Sequence[str],
    colours: Sequence[int],
    truth: np.ndarray | None = None,
    height: int = 340,
    key: bool = True,
) -> alt.LayerChart:
    """Each component's curve and their sum over the histogram, with the true curve dashed if it is known."""
    edges, grid = densities.edges, densities.grid
    ceiling = 1.35 * densities.counts.max()
    span = alt.Scale(domain=[edges[0], edges[-1]], nice=False, zero=False)
    ticks = alt.Axis(tickCount=8, grid=False, format=number_format(edges[0], edges[-1], ""))
    x = alt.X("x:Q", title=safe_title(title), scale=span, axis=ticks)
    y = alt.Y("y:Q", title="Rows", scale=alt.Scale(domain=[0, ceiling]), stack=None, axis=alt.Axis(tickCount=5))
    bins = pd.DataFrame({"x": edges[:-1], "x2": edges[1:], "y": densities.counts})
    bars = alt.Chart(bins).mark_bar(color=MUTED, opacity=0.3).encode(x, y, x2="x2:Q", y2=alt.datum(0))

    def curves(heights: dict[str, np.ndarray]) -> pd.DataFrame:
        # A collapsed component is far taller than any chart.
        return pd.concat(
            pd.DataFrame({"x": grid, "y": np.minimum(height, 2 * ceiling), "curve": name})
            for name, height in heights.items()
        )

    parts = curves(dict(zip(map(safe_title, names), densities.components.T, strict=True)))
    paint = alt.Color("curve:N", scale=segment_scale(names, colours), legend=legend() if key else None)
    areas = alt.Chart(parts).mark_area(opacity=0.2, clip=True).encode(x, y, paint)
    lines = alt.Chart(parts).mark_line(strokeWidth=2, clip=True).encode(x, y, paint)
    sums = [(densities.components.sum(axis=1), [1, 0])] + ([] if truth is None else [(truth, [5, 4])])
    totals = [
        alt.Chart(curves({"": total})).mark_line(color=MUTED, strokeDash=dash, clip=True).encode(x, y)
        for total, dash in sums
    ]
    return alt.LayerChart(layer=[bars, areas, *totals, lines], height=height)
