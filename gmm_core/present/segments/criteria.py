"""The curves of a criterion against the number of components."""

from collections.abc import Mapping

import altair as alt
import pandas as pd

from gmm_core.present.blocks.theme import ACCENT, MUTED, colour, legend
from gmm_core.segments.choose.candidates import pieces, shape_in_words
from gmm_core.segments.result import Segmentation

CRITERIA = {"bic": "BIC", "icl": "ICL", "aic": "AIC", "cv_log_likelihood": "Cross-validated log-likelihood"}
NO_CANDIDATES = pd.DataFrame(columns=["n_components", "shape", "status", "bic"])
MOST_OF_IT = 0.97  # for the first answer only, which no result depends on
_BEST, _OTHERS, _ONLY = "Best shape at each K", "Each shape", "Best fit at each K"
_RINGS = {"Recommended": 5, "Lowest": 2, "In": 9}  # palette slots, by the first word of a mark


def picks(chosen: Segmentation) -> dict[str, tuple[int, str]]:
    """The candidates worth marking, as (K, shape)."""
    marked = {"Recommended": chosen.search.recommended, "Lowest BIC": chosen.search.lowest_bic}
    if chosen.partition != chosen.search.recommended:
        marked["In use"] = chosen.partition
    return {
        label + ("" if p.plain else f" (joined into {p.k})"): (p.candidate.k, p.candidate.shape.name)
        for label, p in marked.items()
    }


def _best_line(sound: pd.DataFrame, criterion: str) -> pd.DataFrame:
    """The best fit at each K, up to the count at which the leading shape was stopped: past it are only worse shapes."""
    ranked = sound.sort_values(criterion, ascending=criterion != "cv_log_likelihood", kind="stable")
    last = ranked.loc[ranked["shape"].isin(ranked["shape"].iloc[:1]), "n_components"].max()
    return ranked[ranked["n_components"] <= last].drop_duplicates("n_components")


def first_answer(candidates: pd.DataFrame, numeric: bool = True) -> str:
    """What the candidates so far suggest, if anything: the fewest components that get most of the gain in BIC."""
    best = _best_line(candidates[candidates["status"] == "ok"], "bic").set_index("n_components")["bic"].sort_index()
    if len(best) < 2:
        return ""
    gain, tried = best.iloc[0] - best, best.index[-1]
    k = int(best.index[gain >= MOST_OF_IT * gain.max()][0])
    if k == tried:
        return f"So far, it takes {pieces(k, numeric)} or more to describe the data."
    return f"So far, {pieces(k, numeric)} describe{'s' * (k == 1)} the data about as well as any number up to {tried}."


def criterion_chart(
    candidates: pd.DataFrame,
    criterion: str = "bic",
    marks: Mapping[str, tuple[int, str]] | None = None,
    height: int = 380,
    numeric: bool = True,
) -> alt.LayerChart:
    """A faint line for each structure and a bold one for the best. `marks` labels (K, shape) pairs."""
    sound = candidates[(candidates["status"] == "ok") & candidates[criterion].notna()]
    frame = pd.DataFrame(
        {
            "k": sound["n_components"],
            "code": sound["shape"],
            "shape": [shape_in_words(name, numeric) for name in sound["shape"]],
            "value": sound[criterion],
        }
    )
    higher = criterion == "cv_log_likelihood"
    best = frame.loc[_best_line(sound, criterion).index]
    labels = pd.DataFrame([(label, *pair) for label, pair in (marks or {}).items()], columns=["label", "k", "code"])
    marked = frame.merge(labels).groupby(list(frame.columns), as_index=False).agg({"label": " · ".join})

    # The worst shapes would flatten the curve that matters, so they run off the chart.
    framed = pd.concat([best["value"], marked["value"]]) if len(marked) else best["value"]
    low, high = (float(framed.min()), float(framed.max())) if len(framed) else (0.0, 1.0)
    room = 0.14 * (high - low) or 10.0
    frame = frame[frame["k"] <= max([*best["k"], *marked["k"]], default=0)]
    ks = sorted(frame["k"].unique().tolist())
    x = alt.X(
        "k:O",
        title="Number of bells (K)" if numeric else "Number of classes (K)",
        scale=alt.Scale(domain=ks),
        axis=alt.Axis(labelAngle=0, labelOverlap=True),
    )
    y = alt.Y(
        "value:Q",
        title=f"{CRITERIA[criterion]} ({'higher' if higher else 'lower'} is better)",
        scale=alt.Scale(domain=[low - room, high + room], nice=False, zero=False),
        axis=alt.Axis(tickCount=5, labels=bool(ks)),
    )
    tooltip = [
        alt.Tooltip("k:O", title="K"),
        alt.Tooltip("shape:N", title="Shape"),
        alt.Tooltip("value:Q", title=CRITERIA[criterion], format=",.1f"),
    ]
    # The rings are named in the key, since labels beside them would run into each other on a phone.
    lines = (_BEST, _OTHERS) if frame["code"].nunique() > 1 else (_ONLY, _ONLY)
    key = {lines[1]: MUTED} | {lines[0]: ACCENT}
    key |= {label: colour(_RINGS[label.split()[0]]) for label in marked["label"]}
    paint = alt.Color("line:N", scale=alt.Scale(domain=list(key), range=list(key.values())), legend=legend())
    others, bold = alt.Chart(frame.assign(line=lines[1])), alt.Chart(best.assign(line=lines[0]))
    layers = [
        others.mark_line(strokeWidth=1, opacity=0.4, clip=True).encode(x, y, paint, detail="code:N"),
        others.mark_circle(size=18, opacity=0.4, clip=True).encode(x, y, paint, tooltip=tooltip),
        bold.mark_line(strokeWidth=2.5, point=True).encode(x, y, paint, tooltip=tooltip),
    ]
    if len(marked):
        rings = alt.Chart(marked.assign(line=marked["label"])).mark_point(size=260, strokeWidth=3, opacity=1)
        layers.append(rings.encode(x, y, paint, tooltip=[alt.Tooltip("label:N", title="Marked as"), *tooltip]))
    return alt.LayerChart(layer=layers, height=height)
