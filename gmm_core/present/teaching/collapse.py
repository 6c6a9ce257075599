"""The pictures of variance collapse."""

from collections.abc import Mapping

import altair as alt
import pandas as pd

from gmm_core.lessons.collapse import Unguarded
from gmm_core.present.blocks.theme import ACCENT, ALERT, MUTED, legend


def climb_chart(likelihoods: Mapping[float, float], current: float) -> alt.LayerChart:
    """The log-likelihood as a component's standard deviation falls, with a dot at the current one."""
    frame = pd.DataFrame({"spread": list(likelihoods), "value": list(likelihoods.values())})
    scale = alt.Scale(type="log", reverse=True, nice=False)
    ticks = alt.Axis(values=[10.0**power for power in range(0, -13, -3)], format="~g")
    x = alt.X("spread:Q", title="Its standard deviation (g), narrowing →", scale=scale, axis=ticks)
    y = alt.Y("value:Q", title="Log-likelihood", scale=alt.Scale(zero=False))
    line = alt.Chart(frame).mark_line(color=ACCENT).encode(x, y)
    dot = alt.Chart(frame[frame["spread"] == current]).mark_circle(color=ALERT, size=160, opacity=1).encode(x, y)
    return alt.LayerChart(layer=[line, dot], height=320)


def trials_chart(sweep: Unguarded) -> alt.LayerChart:
    """BIC by K without a guard, with the collapsed fits marked."""
    frame = pd.DataFrame(
        {"k": trial.k, "bic": trial.bic, "status": "Collapsed" if trial.collapsed else "Sound"}
        for trial in sweep.trials
    )
    states = ["Sound", "Collapsed"]
    x = alt.X("k:O", title="Number of groups (K)", axis=alt.Axis(labelAngle=0))
    y = alt.Y("bic:Q", title="BIC (lower wins)", scale=alt.Scale(zero=False))
    points = alt.Chart(frame).mark_point(filled=True, size=130, opacity=1)
    points = points.encode(
        x,
        y,
        alt.Color("status:N", scale=alt.Scale(domain=states, range=[ACCENT, ALERT]), legend=legend()),
        alt.Shape("status:N", scale=alt.Scale(domain=states, range=["circle", "triangle-down"]), legend=legend()),
        tooltip=[alt.Tooltip("k:O", title="K"), alt.Tooltip("bic:Q", title="BIC", format=",.1f")],
    )
    return alt.LayerChart(layer=[alt.Chart(frame).mark_line(color=MUTED).encode(x, y), points], height=300)
