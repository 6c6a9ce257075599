"""A new file beside the fitted one."""

from collections.abc import Sequence

import altair as alt
import numpy as np
import pandas as pd

from gmm_core.data.phrases import percent
from gmm_core.present.segment_charts import TEXT, name_axis, wrapped
from gmm_core.present.theme import ACCENT, MUTED, legend, safe_title
from gmm_core.saved.drift.columns import ColumnDrift

THEN, NOW = "When fitted", "This file"


def then_and_now(
    labels: Sequence[str], then: np.ndarray, now: np.ndarray, title: str, paints: Sequence[str] = (), step: int = 18
) -> alt.LayerChart:
    """A pair of bars for each label. `paints` colours the new file's bars, which otherwise get a legend."""
    frame = pd.DataFrame(
        {
            "name": [wrapped(label, 30, 2, i) for i, label in enumerate(labels)] * 2,
            "when": np.repeat([THEN, NOW], len(labels)),
            "share": np.r_[then, now],
            "paint": [MUTED] * len(labels) + (list(paints) or [ACCENT] * len(labels)),
        }
    )
    frame["label"] = frame["share"].map(percent) + (" " + frame["when"].str.lower() if paints else "")
    base = alt.Chart(frame).encode(
        x=alt.X("share:Q", axis=None, scale=alt.Scale(domain=[0, 1.3 * frame["share"].max() or 1], nice=False)),
        y=alt.Y("name:N", sort=None, title=None, axis=name_axis(), scale=alt.Scale(paddingInner=0.25)),
        yOffset=alt.YOffset("when:N", sort=[THEN, NOW]),
    )
    keyed = alt.Color("when:N", scale=alt.Scale(domain=[THEN, NOW], range=[MUTED, ACCENT]), legend=legend())
    bars = base.mark_bar(tooltip=None).encode(
        color=alt.Color("paint:N", scale=None) if paints else keyed,
        opacity=alt.when(alt.datum.when == THEN).then(alt.value(0.55)).otherwise(alt.value(1)),
    )
    text = base.mark_text(align="left", dx=5, color=TEXT, fontSize=min(step, 13), tooltip=None).encode(text="label:N")
    heading = alt.Title(safe_title(title), anchor="start", fontSize=14)
    return alt.LayerChart(layer=[bars, text], title=heading, height=alt.Step(step))


def column_chart(column: ColumnDrift) -> alt.LayerChart:
    """The share of rows in each range or at each level of a column, then and now."""
    used = np.flatnonzero(column.fitted + column.now)
    return then_and_now([column.bins[i] for i in used], column.fitted[used], column.now[used], column.name, step=11)
