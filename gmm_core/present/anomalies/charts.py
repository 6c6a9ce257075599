"""Charts of anomaly scores and of a threshold's performance."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from gmm_core.present.blocks.theme import ACCENT, ALERT, MUTED, legend, safe_title

SCORE_BEND = 2.0  # the score axis is linear up to about here, and logarithmic beyond
SCORE_TITLE = "Anomaly score (higher is stranger)"
_SCORE_TICKS = (-20, -10, -5, -2, -1, 0, 1, 2, 3, 5, 10, 20, 50, 100, 200, 500, 1000, 10_000, 100_000)
STATUS: dict[str, Any] = {
    "field": "status",
    "type": "nominal",
    "scale": alt.Scale(domain=["Not flagged", "Flagged"], range=[MUTED, ALERT]),
    "legend": legend(),
}
Picture = tuple[alt.LayerChart, str]  # with its caption


def status(scores: np.ndarray, threshold: float) -> np.ndarray:
    return np.where(scores >= threshold, "Flagged", "Not flagged")


def along(points: pd.DataFrame, title: str) -> tuple[pd.DataFrame, alt.X]:
    """The axis for `x`, which holds dates or numbers, and the points ready for it, with a `label` each."""
    if points["x"].dtype.kind == "M":  # shown as written, whatever the viewer's time zone
        points = points.assign(label=points["x"].astype(str), x=points["x"].dt.strftime("%Y-%m-%dT%H:%M:%SZ"))
        return points, alt.X("x:T", title=safe_title(title), scale=alt.Scale(type="utc"))
    across = alt.X("x:Q", title=safe_title(title), scale=alt.Scale(zero=False), axis=alt.Axis(tickCount=8))
    return points.assign(label=points["x"].round(2)), across


def histogram(bins: pd.DataFrame, threshold: float, height: int = 340) -> alt.LayerChart:
    """Rows by score, from bins with `low`, `high`, `rows` and `status`. Counts are on a log scale, to show the tail."""
    axis = _score_axis(min(bins["low"].min(), threshold), max(bins["high"].max(), threshold))
    ticks = [0, *(10**power for power in range(len(str(bins["rows"].max()))))]
    counts = alt.Y("rows:Q", title="Rows (log scale)", scale=alt.Scale(type="symlog"), axis=alt.Axis(values=ticks))
    tooltip = [
        alt.Tooltip("low:Q", title="From", format=".3~r"),
        alt.Tooltip("high:Q", title="To", format=".3~r"),
        alt.Tooltip("rows:Q", title="Rows", format=","),
    ]
    bars = alt.Chart(bins).mark_rect()
    bars = bars.encode(
        alt.X("low:Q", **axis), alt.X2("high:Q"), counts, alt.Y2(datum=0), alt.Color(**STATUS), tooltip=tooltip
    )
    line = alt.Chart(pd.DataFrame({"low": [threshold]})).encode(alt.X("low:Q", **axis))
    label = line.mark_text(text=f"Threshold {threshold:.3g}", color=ALERT, y=-8, fontWeight="bold")
    return alt.LayerChart(layer=[bars, _dashed(line), label], height=height)


def scores_against(points: pd.DataFrame, title: str, threshold: float) -> alt.LayerChart:
    """Each row's `score` against `x`, a date or a number, with its `row` and `status`."""
    axis = _score_axis(min(points["score"].min(), threshold), max(points["score"].max(), threshold))
    points, across = along(points, title)
    tooltip = [
        alt.Tooltip("row:Q", title="Row", format="d"),
        alt.Tooltip("label:N", title=safe_title(title)),
        alt.Tooltip("score:Q", title="Anomaly score", format=".3~r"),
    ]
    dots = alt.Chart(points).mark_circle(size=26, opacity=0.7)
    dots = dots.encode(across, alt.Y("score:Q", **axis), alt.Color(**STATUS), tooltip=tooltip)
    line = alt.Chart(pd.DataFrame({"score": [threshold]})).encode(alt.Y("score:Q", **axis))
    return alt.LayerChart(layer=[dots, _dashed(line)], height=340)


def curve(
    points: pd.DataFrame, now: tuple[float, float], titles: tuple[str, str], chance: tuple[float, float]
) -> alt.LayerChart:
    """A curve of `y` against `x`, both shares, by `threshold`. `chance` gives the ends of the line for random flags."""
    scale, axis = alt.Scale(domain=[0, 1]), alt.Axis(format="%", tickCount=5)
    place = alt.X("x:Q", title=titles[0], scale=scale, axis=axis), alt.Y("y:Q", title=titles[1], scale=scale, axis=axis)
    tooltip = [alt.Tooltip(f"{field}:Q", title=title, format=".1%") for field, title in zip("xy", titles, strict=True)]
    line = alt.Chart(points).mark_line(color=ACCENT, point=alt.OverlayMarkDef(opacity=0))
    line = line.encode(
        *place,
        alt.Order("threshold:Q", sort="descending"),
        tooltip=[*tooltip, alt.Tooltip("threshold:Q", title="Threshold", format=".3~r")],
    )
    guess = alt.Chart(pd.DataFrame({"x": [0, 1], "y": chance})).mark_line(color=MUTED, strokeDash=[3, 4])
    dot = alt.Chart(pd.DataFrame([now], columns=["x", "y"]).dropna()).mark_circle(color=ALERT, size=160, opacity=1)
    return alt.LayerChart(layer=[guess.encode(*place), line, dot.encode(*place, tooltip=tooltip)], height=280)


def recall_bars(levels: pd.DataFrame) -> alt.LayerChart:
    """The `recall` of each `level`, with how many of its `anomalies` were `caught`."""
    said = levels["caught"].map("{:,}".format) + " of " + levels["anomalies"].map("{:,}".format)
    base = alt.Chart(levels.assign(level=levels["level"].map(safe_title), said=said)).encode(
        alt.Y("level:N", title=None, sort=None, axis=alt.Axis(labelLimit=240, labelOverlap=False)),
        alt.X(
            "recall:Q",
            title="Recall",
            scale=alt.Scale(domain=[0, 1.15], nice=False),
            axis=alt.Axis(format="%", values=[0, 0.25, 0.5, 0.75, 1]),
        ),
    )
    labels = base.mark_text(align="left", dx=5, color=MUTED).encode(text="said:N")
    return alt.LayerChart(layer=[base.mark_bar(color=ACCENT), labels], height=30 * len(levels) + 60)


def _score_axis(low: float, high: float) -> dict[str, Any]:
    domain = [low - 0.05 * (abs(low) + SCORE_BEND), high + 0.1 * (abs(high) + SCORE_BEND)]
    ticks = [tick for tick in _SCORE_TICKS if domain[0] <= tick <= domain[1]]
    return {
        "title": SCORE_TITLE,
        "scale": alt.Scale(type="symlog", constant=SCORE_BEND, domain=domain, nice=False),
        "axis": alt.Axis(values=ticks, format=",~r", labelOverlap=True),
    }


def _dashed(line: alt.Chart) -> alt.Chart:
    return line.mark_rule(color=ALERT, strokeWidth=2, strokeDash=[6, 4])
