"""The search's settings, and the ways to pick among its candidates."""

from dataclasses import replace
from functools import partial

import pandas as pd
import streamlit as st

from gmm_core.data.wording import counted
from gmm_core.engine.structures import STRUCTURES, equivalent
from gmm_core.present.criteria import criterion_chart
from gmm_core.project import Project
from gmm_core.segments.result import Segmentation
from gmm_core.segments.search import Candidate, Search
from pages.ui import state
from pages.ui.segmentation import choose, search_with
from pages.ui.tables import rows_table
from pages.ui.text import safe
from pages.ui.widgets import chart

MOST_GROUPS = 30
FAMILIES = {
    "gaussian": "Gaussian: bell-shaped segments",
    "student": "Student-t: segments with heavy tails",
    "bayesian": "Bayesian: empties the segments it does not need",
}
CRITERIA = {
    "BIC": ("bic", "BIC rewards a close fit and charges for each parameter. It finds the best density."),
    "ICL": ("icl", "ICL is BIC plus a charge for overlap, so it favours segments that are distinct."),
    "AIC": ("aic", "AIC charges less for a parameter than BIC does, and tends to pick more segments."),
    "Cross-validation": ("cv_log_likelihood", "How well each model predicts rows that it was not fitted on."),
}


def settings_form() -> None:
    """The range of K, the family, the structures and the seed."""
    settings = state.current().plan.search
    with st.form(f"settings {hash(settings)}", border=False):
        ends = min(settings.k), max(settings.k)
        left, middle, right = st.columns([2, 2, 1])
        low, high = left.slider("Numbers of segments to try", 1, max(MOST_GROUPS, *ends), ends)
        index = list(FAMILIES).index(settings.family)
        family = middle.selectbox("Kind of mixture", list(FAMILIES), index, format_func=FAMILIES.__getitem__)
        seed = right.number_input("Seed", 0, max(2**31, settings.seed), settings.seed)
        some = settings.structures if len(settings.structures) < len(STRUCTURES) else ()
        shapes = st.multiselect("Shapes to try", list(STRUCTURES), some, format_func=_shape, placeholder="All of them")
        if st.form_submit_button("Search again"):
            structures = tuple(code for code in STRUCTURES if code in shapes or not shapes)
            ks = tuple(range(low, high + 1))
            search_with(replace(settings, k=ks, structures=structures, family=family, seed=seed))
            st.rerun()


def widen_button() -> None:
    settings = state.current().plan.search
    wider = replace(settings, k=tuple(range(min(settings.k), min(max(settings.k) + 6, MOST_GROUPS) + 1)))
    if wider != settings:
        st.button(f"Try up to {max(wider.k)} segments", on_click=search_with, args=(wider,))


def option_cards(segmentation: Segmentation) -> None:
    """The recommendation and its alternatives, and a choice of any sound candidate."""
    search, current = segmentation.search, segmentation.candidate
    options = {search.recommended: "Recommended."}
    for candidate, why in search.alternatives:
        options.setdefault(candidate, why)
    options.setdefault(search.lowest_bic, "The lowest BIC: the closest description of the data's density.")
    options.setdefault(current, "Your own choice.")
    for column, (candidate, why) in zip(st.columns(max(len(options), 3)), options.items(), strict=False):
        with column.container(border=True, height="stretch", vertical_alignment="distribute"):
            with st.container(gap=None):
                st.markdown(f"**{counted(candidate.k, 'segment')}**")
                if search.recipe.measures:
                    st.caption(STRUCTURES[candidate.structure].capitalize())
                st.markdown(safe(why))
            used = candidate == current
            st.button(
                "✓ In use" if used else "Use this",
                f"use {candidate}",
                disabled=used,
                on_click=choose,
                args=(None,) if candidate == search.recommended else (candidate.k, candidate.structure),
            )
    _override(search, current)


def _override(search: Search, current: Candidate) -> None:
    sound = _distinct(search, current).query("status == 'ok'")
    left, right, _ = st.columns(3)
    left.selectbox(
        "Or choose the number of segments",
        sound["n_components"].unique().tolist(),
        **state.bound("chosen k", current.k, choose),
    )
    if not search.recipe.measures:
        return
    right.selectbox(
        "Shape of the segments",
        sound.loc[sound["n_components"] == current.k, "covariance_type"].tolist(),
        format_func=_shape,
        help="Whether segments may differ in size and shape, and tilt, which lets their columns go together.",
        **state.bound("chosen shape", current.structure, partial(choose, current.k)),
    )


def evidence(project: Project, segmentation: Segmentation) -> None:
    """The criteria as curves and as a table. Cross-validation is run only when it is asked for."""
    search, frame = segmentation.search, _distinct(segmentation.search, segmentation.candidate)
    name = st.segmented_control("Criterion", list(CRITERIA), default="BIC", required=True, key="criterion")
    criterion, meaning = CRITERIA[name or "BIC"]
    if criterion not in frame:
        scores = state.result(project, project.cross_validated, "Cross-validating")
        frame = frame if scores is None else frame.merge(scores, how="left")
    marks = {"Recommended": search.recommended, "Lowest BIC": search.lowest_bic}
    if segmentation.candidate != search.recommended:
        marks["In use"] = segmentation.candidate
    if criterion in frame:
        chart(criterion_chart(frame, criterion, marks), f"{meaning} Rejected fits are left out.")
        ranked = frame.sort_values(criterion, ascending=criterion != "cv_log_likelihood", kind="stable")
        _table(ranked, marks, bool(search.recipe.measures))


def _table(frame: pd.DataFrame, marks: dict[str, Candidate], shapes: bool) -> None:
    pairs = list(zip(frame["n_components"], frame["covariance_type"], strict=True))
    figures = {
        "bic": "BIC",
        "icl": "ICL",
        "aic": "AIC",
        "cv_log_likelihood": "Cross-validated",
        "log_likelihood": "Log-likelihood",
    }
    shown = pd.DataFrame(
        {
            "Pick": [", ".join(label for label, marked in marks.items() if marked == pair) for pair in pairs],
            "K": frame["n_components"],
            **({"Shape": frame["covariance_type"].map(_shape)} if shapes else {}),
            **{title: frame[name] for name, title in figures.items() if name in frame},
            "Parameters": frame["n_parameters"],
            "Status": frame["status"],
            "Remark": frame["reason"],
        }
    )
    rejected = shown[shown["Status"] != "ok"]
    shown = pd.concat([shown[shown["Pick"] != ""], shown[(shown["Pick"] == "") & (shown["Status"] == "ok")], rejected])
    formats = {title: st.column_config.NumberColumn(format="%,.1f") for title in figures.values()}
    for words in ("Pick", "Remark"):
        formats[words] = st.column_config.TextColumn(width=max(32 + 6 * int(shown[words].str.len().max()), 70))
    st.dataframe(shown, hide_index=True, column_config=formats, height=35 * min(len(shown), 8) + 38, placeholder="")
    st.caption(
        f"{counted(len(shown), 'candidate')}, with figures in the file's units. A fit that could not win was stopped "
        "early, and may look a little worse than it is."
    )
    if len(rejected):
        with st.expander(f"Why {len(rejected):,} of them could not be used"):
            rows_table(rejected.filter(["K", "Shape", "Status", "Remark"]).sort_values("K", kind="stable"))


def _distinct(search: Search, current: Candidate) -> pd.DataFrame:
    """The candidates, without the repeats that arise because one measure, or none, has few shapes."""
    table, d = search.table, len(search.recipe.measures)
    if d > 1:
        return table
    pairs = [Candidate(*pair) for pair in zip(table["n_components"], table["covariance_type"], strict=True)]
    picks = [current, search.recommended, search.lowest_bic]
    kept = {(c.k, equivalent(c.structure, c.k, d)): c for c in reversed([*picks, *pairs])}
    return table[[pair in picks or pair in kept.values() for pair in pairs]]


def _shape(code: str) -> str:
    return f"{STRUCTURES[code].capitalize()} ({code})"
