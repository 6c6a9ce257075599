"""The pictures of EM at work."""

from collections.abc import Mapping, Sequence

import altair as alt
import numpy as np
import pandas as pd

from gmm_core.engine.mixture import Mixture
from gmm_core.lessons.steps import Run, deviations
from gmm_core.present.blocks.theme import ACCENT, MUTED, PALETTE, colour, legend, segment_scale
from gmm_core.segments.describe.projection import ellipse


def shares_chart(run: Run, step: int, title: str, names: Sequence[str]) -> alt.Chart:
    """One column's rows, each at its probability of belonging to the first of two components after `step` steps."""
    frame = pd.DataFrame({"x": run.values[:, 0], "p": run.memberships(step)[:, 0]})
    blend = alt.Scale(domain=[0, 1], range=[colour(1), colour(0)], interpolate="rgb")
    return (
        alt.Chart(frame, height=240)
        .mark_circle(size=30, opacity=0.7)
        .encode(
            alt.X("x:Q", title=title, scale=alt.Scale(zero=False)),
            alt.Y("p:Q", title=f"Chance of “{names[0]}”", scale=alt.Scale(domain=[0, 1]), axis=alt.Axis(format="%")),
            alt.Color("p:Q", scale=blend, legend=None),
        )
    )


def moves_chart(run: Run, step: int, title: str, names: Sequence[str]) -> alt.LayerChart:
    """Each component's mean and standard deviation before and after the M-step that follows `step`."""
    frame = pd.DataFrame(
        {
            "name": name,
            "when": f"{name}, {when}",
            "x": mean,
            "low": mean - spread,
            "high": mean + spread,
            "alpha": alpha,
        }
        for index, name in enumerate(names)
        for when, alpha, mixture in (("before", 0.35, run.mixtures[step]), ("after", 1.0, run.mixtures[step + 1]))
        for mean, spread in [(mixture.means[index, 0], deviations(mixture)[index, 0])]
    )
    reach = np.r_[run.values[:, 0], run.mixtures[0].means[:, 0]]
    scale = alt.Scale(domain=[reach.min() - np.ptp(reach) / 20, reach.max() + np.ptp(reach) / 20])
    base = alt.Chart(frame).encode(
        y=alt.Y("when:N", title=None, sort=None),
        color=alt.Color("name:N", scale=segment_scale(names, range(len(names))), legend=None),
        opacity=alt.Opacity("alpha:Q", scale=None),
    )
    ranges = base.mark_rule(strokeWidth=4, clip=True).encode(alt.X("low:Q", title=title, scale=scale), x2="high:Q")
    return alt.LayerChart(layer=[ranges, base.mark_circle(size=170, clip=True).encode(x="x:Q")], height=240)


def plane_chart(
    values: np.ndarray,
    mixture: Mixture,
    memberships: np.ndarray | None = None,
    before: Mixture | None = None,
    height: int = 340,
) -> alt.LayerChart:
    """Rows on two columns, in a blend of their components' colours, under the ellipses. Those `before` are dashed."""
    frame = pd.DataFrame({"x": values[:, 0], "y": values[:, 1], "paint": MUTED})
    if memberships is not None:
        channels = np.array([list(bytes.fromhex(colour(slot)[1:])) for slot in range(mixture.k)])
        frame["paint"] = ["#" + bytes(rgb).hex() for rgb in np.rint(memberships @ channels).astype(np.uint8)]
    x, y = (
        channel(f"{field}:Q", title=field, scale=alt.Scale(domain=[side.min() - 1, side.max() + 1], nice=False))
        for channel, field, side in ((alt.X, "x", values[:, 0]), (alt.Y, "y", values[:, 1]))
    )
    paint = alt.Color("paint:N", scale=None)
    layers = [alt.Chart(frame).mark_circle(size=22, opacity=0.55).encode(x, y, paint)]
    for drawn, dash in ((before, [4, 4]), (mixture, [1, 0])):
        if drawn is not None:
            outlines = pd.concat(
                pd.DataFrame(ellipse(mean, covariance), columns=["x", "y"]).reset_index().assign(paint=colour(slot))
                for slot, (mean, covariance) in enumerate(zip(drawn.means, drawn.covariances, strict=True))
            )
            lines = alt.Chart(outlines).mark_line(strokeDash=dash, strokeWidth=2, clip=True)
            layers.append(lines.encode(x, y, paint, order="index:Q"))
    return alt.LayerChart(layer=layers, height=height)


def trace_chart(trace: np.ndarray, step: int) -> alt.LayerChart:
    """The log-likelihood by step, with a dot at `step`."""
    frame = pd.DataFrame({"step": np.arange(len(trace)), "value": trace})
    x = alt.X("step:Q", title="Step", axis=alt.Axis(format="d", tickMinStep=1))
    y = alt.Y("value:Q", title="Log-likelihood", scale=alt.Scale(zero=False))
    tooltip = [alt.Tooltip("step:Q", title="Step"), alt.Tooltip("value:Q", title="Log-likelihood", format=",.1f")]
    line = alt.Chart(frame).mark_line(color=ACCENT).encode(x, y)
    dot = alt.Chart(frame.iloc[[step]]).mark_circle(color=ACCENT, size=140, opacity=1).encode(x, y, tooltip=tooltip)
    return alt.LayerChart(layer=[line, dot], height=180)


def traces_chart(traces: Mapping[str, np.ndarray], title: str = "Log-likelihood", log: bool = False) -> alt.Chart:
    """Several runs by step, one line each. There is a legend if they are few."""
    frame = pd.concat(
        pd.DataFrame({"step": np.arange(len(trace)), "value": trace, "run": name}) for name, trace in traces.items()
    )
    guide = legend(columns=4) if len(traces) <= 4 else None
    return (
        alt.Chart(frame, height=300)
        .mark_line(strokeWidth=2)
        .encode(
            alt.X("step:Q", title="Step", axis=alt.Axis(format="d", tickMinStep=1)),
            alt.Y(
                "value:Q",
                title=title,
                scale=alt.Scale(zero=False, type="log" if log else "linear"),
                axis=alt.Axis(grid=not log),
            ),
            alt.Color("run:N", scale=alt.Scale(domain=list(traces), range=list(PALETTE)), legend=guide),
            tooltip=[alt.Tooltip("run:N", title="Run"), alt.Tooltip("value:Q", title=title, format=",.5~r")],
        )
    )
