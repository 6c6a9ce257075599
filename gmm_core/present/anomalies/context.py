"""Pictures of rows in their context: among their peers, or on a timeline with what was expected."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from gmm_core.anomalies.detection import Detection
from gmm_core.data.cells import spread_rows
from gmm_core.data.prepare.recipe import measure_values
from gmm_core.present.anomalies.charts import STATUS, Picture, along, status
from gmm_core.present.blocks.theme import ACCENT, ALERT, MUTED, number_format, safe_title

MOST_PEERS, MOST_POINTS = 600, 1500
BAND = 2.58  # spreads on either side, which hold 99% of a normal curve
AROUND = 60  # rows at least, on either side of an incident


def measure_at_fault(detection: Detection, row: int) -> str:
    """The measure that a row's reason starts with, or else the first."""
    place = detection.detector.explainer(detection.rows.take(np.array([row]))).reasons()[1][0]
    return detection.recipe.measures[place if 0 <= place < len(detection.recipe.measures) else 0].name


def among_peers(detection: Detection, threshold: float, row: int) -> Picture:
    """One measure of a row beside that of the rows with the same keys, along a given measure, a date or the file."""
    table, setting, name = detection.table, detection.setting, measure_at_fault(detection, row)
    same = np.ones(table.n_rows, bool)
    for key in setting.keys:
        codes = table[key].as_category()[0]
        same &= codes == codes[row]
    peers = np.flatnonzero(same)
    rows = np.union1d(peers[spread_rows(len(peers), MOST_PEERS)], row)
    title, places = "In the order of the file", np.searchsorted(peers, rows) + 1.0
    if setting.conditions:
        title, places = setting.conditions[0], table[setting.conditions[0]].as_numbers()[rows]
    elif dated := [column for column in table.with_role("date") if column.dates is not None and not column.absent[row]]:
        title, places = dated[0].name, dated[0].dates[rows]  # type: ignore[index]
    points, across = along(_points(detection, threshold, name, rows).assign(x=places).dropna(subset="x"), title)
    up = _up(detection, name, points)
    base, tooltip = alt.Chart(points).encode(across), _tooltip(title, name)
    layers = [base.mark_circle(size=40, opacity=0.7).encode(up, alt.Color(**STATUS), tooltip=tooltip)]
    ring = alt.Chart(points[points["row"] == row + 1]).mark_point(size=320, strokeWidth=2.5, color=ACCENT)
    usual = points[points["row"] == row + 1][["expected"]].rename(columns={"expected": "y"})
    layers += [ring.encode(across, up), alt.Chart(usual).mark_rule(color=ACCENT, strokeDash=[5, 4]).encode(up)]
    sample = f", or a sample of {MOST_PEERS} of them" if len(peers) > MOST_PEERS else ""
    whom = f"its {len(peers) - 1:,} peers" if setting.keys else "the other rows"
    caption = f"The ringed row among {whom}{sample}. The dashed line is what was expected of it."
    return alt.LayerChart(layer=layers, height=300), caption


def timeline(detection: Detection, threshold: float, name: str, row: int, close: bool) -> Picture:
    """A measure of the series that `row` is in, with the expected band: all of it, or `close` around its incident."""
    line, series = detection.rows.line, detection.setting.series
    assert line is not None and series is not None
    rows = line.order[line.series[line.order] == line.series[row]]
    numbers = detection.incident_numbers(threshold)
    if close and (own := np.flatnonzero(numbers[rows] == numbers[row] if numbers[row] else rows == row)).size:
        margin = max(own[-1] - own[0], AROUND)
        rows = rows[max(own[0] - margin, 0) : own[-1] + margin + 1]
    drawn, caption = rows, "The band is where 99% of the values were expected, and incidents are shaded."
    if len(rows) > MOST_POINTS:  # each stretch is shown by its strangest row, so that no incident is lost
        stretches = np.arange(len(rows)) * MOST_POINTS // len(rows)
        drawn = rows[pd.Series(np.nan_to_num(detection.scores[rows])).groupby(stretches).idxmax().to_numpy()]
        caption += f" Of every {len(rows) / MOST_POINTS:.2g} rows, the strangest is drawn."
    title, times = series.clock.name, line.times[drawn]
    points, across = along(_points(detection, threshold, name, drawn).assign(x=series.clock.shown(times)), title)
    # A line is not drawn across a missing stretch.
    points["run"] = np.cumsum(np.diff(times, prepend=times[:1]) > 10 * series.step * len(rows) / max(len(drawn), 1))
    flagged = points[numbers[drawn] > 0]
    spans = flagged.groupby(numbers[drawn][numbers[drawn] > 0])["x"].agg(x="first", x2="last")
    up, base = _up(detection, name, points), alt.Chart(points).encode(across, detail="run:N")
    shade = (
        alt.Chart(spans)
        .mark_rect(color=ALERT, stroke=ALERT, opacity=0.14)
        .encode(across, alt.X2("x2:T" if series.clock.dated else "x2:Q"))
    )
    band = base.mark_area(color=ACCENT, opacity=0.25, clip=True).encode(
        _up(detection, name, points, "low"), alt.Y2("high:Q")
    )
    trace = base.mark_line(color=MUTED, strokeWidth=1.2).encode(up)
    dots = (
        alt.Chart(flagged)
        .mark_circle(color=ALERT, size=36, opacity=1)
        .encode(across, up, tooltip=_tooltip(title, name))
    )
    return alt.LayerChart(layer=[shade, band, trace, dots], height=300), caption


def _points(detection: Detection, threshold: float, name: str, rows: np.ndarray) -> pd.DataFrame:
    j = detection.features.index(name)
    measure, scale, residuals = (
        detection.recipe.measures[j],
        detection.detector.ensemble.scales[j],
        detection.rows.residuals,
    )
    sides = scale.centre + scale.spread * BAND * np.array([[0], [-1], [1]])
    expected, low, high = measure.backward(residuals.expected[rows, j] + residuals.units[rows, j] * sides)
    values = measure_values(measure, detection.table)[rows]
    points = {"row": rows + 1, "y": values, "expected": expected, "low": low, "high": high}
    return pd.DataFrame(points | {"status": status(detection.scores[rows], threshold)}).replace(
        [np.inf, -np.inf], np.nan
    )


def _up(detection: Detection, name: str, points: pd.DataFrame, field: str = "y") -> alt.Y:
    """The axis of a measure, as wide as the values and what was expected. Amounts far apart get a log scale."""
    seen = points[["y", "expected"]].to_numpy()
    low, high = (np.nanmin(seen), np.nanmax(seen)) if np.isfinite(seen).any() else (0.0, 1.0)
    scale: dict[str, Any] = {"domain": [low - (high - low) / 20, high + (high - low) / 20]}
    if detection.recipe.measures[detection.features.index(name)].logged and low > 0 and high > 50 * low:
        scale = {"type": "log", "domain": [low / 1.3, high * 1.3]}
    axis = alt.Axis(format=number_format(low, high, ",~f"), tickCount=6, labelOverlap=True)
    return alt.Y(f"{field}:Q", title=safe_title(name), scale=alt.Scale(**scale, nice=False, zero=False), axis=axis)


def _tooltip(title: str, name: str) -> list[alt.Tooltip]:
    return [
        alt.Tooltip("row:Q", title="Row", format="d"),
        alt.Tooltip("label:N", title=safe_title(title)),
        alt.Tooltip("y:Q", title=safe_title(name), format=",~r"),
        alt.Tooltip("expected:Q", title="Expected", format=",.4~r"),
    ]
