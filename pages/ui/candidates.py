"""The candidates of a search, as curves and as a table."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from gmm_core.data.wording import counted
from gmm_core.present.segments.criteria import criterion_chart, picks
from gmm_core.project import Project
from gmm_core.segments.choose.candidates import shape_in_words
from gmm_core.segments.choose.pool import TIERS
from gmm_core.segments.result import Segmentation
from pages.ui import state
from pages.ui.segmentation import search_with
from pages.ui.tables import rows_table
from pages.ui.widgets import chart

CRITERIA = {
    "BIC": ("bic", "BIC rewards a close fit and charges for each parameter. It finds the best density."),
    "ICL": ("icl", "ICL is BIC plus a charge for overlap, so it favours components that lie apart."),
    "AIC": ("aic", "AIC charges less for a parameter than BIC does, and tends to pick more components."),
    "Cross-validation": ("cv_log_likelihood", "How well each model predicts rows that it was not fitted on."),
}


def criterion_curve(project: Project, segmentation: Segmentation) -> tuple[pd.DataFrame, str]:
    """Returns the candidates and the criterion on show. Cross-validation is run only when it is asked for."""
    search, frame = segmentation.search, segmentation.search.table
    name = st.segmented_control("Criterion", list(CRITERIA), default="BIC", required=True, key="criterion")
    criterion, meaning = CRITERIA[name or "BIC"]
    if criterion not in frame:
        if (scores := state.result(project, project.cross_validated, "Cross-validating")) is None:
            return frame, "bic"
        frame = frame.merge(scores, how="left")
    if segmentation.partition.candidate.shape == TIERS:
        meaning += f" The {segmentation.model.noun}s in use are a plain cut, and none of these fits."
    chart(criterion_chart(frame, criterion, picks(segmentation), numeric=bool(search.recipe.numeric)), meaning)
    return frame, criterion


def ratio_test(project: Project) -> None:
    on_test = "Simulates tables from the model in use, to see how much one more component gains by chance alone."
    if st.toggle("Test K against K + 1", help=on_test):
        test = state.result(project, project.ratio_test, "Simulating")
        st.markdown(test.text if test else "")


def candidates_table(segmentation: Segmentation, frame: pd.DataFrame, criterion: str) -> None:
    search, marks = segmentation.search, picks(segmentation)
    frame = frame.sort_values(criterion, ascending=criterion != "cv_log_likelihood", kind="stable")
    pairs = list(zip(frame["n_components"], frame["shape"], strict=True))
    shapes = [f"{shape_in_words(name).capitalize()} ({name})" for name in frame["shape"]]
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
            **({"Shape": shapes} if search.recipe.numeric else {}),
            **{title: frame[name] for name, title in figures.items() if name in frame},
            "Entropy": frame["entropy"],
            "Parameters": frame["n_parameters"],
            "Status": frame["status"],
            "Remark": frame["reason"],
        }
    )
    rejected = shown[shown["Status"] != "ok"]
    shown = pd.concat([shown[shown["Pick"] != ""], shown[(shown["Pick"] == "") & (shown["Status"] == "ok")], rejected])
    formats = {title: st.column_config.NumberColumn(format="%,.1f") for title in figures.values()}
    on_entropy = "0 if every row is sure of its component, and 1 if none has any idea."
    formats["Entropy"] = st.column_config.NumberColumn(format="%.2f", help=on_entropy)
    for words in ("Pick", "Remark"):
        formats[words] = st.column_config.TextColumn(width=max(32 + 6 * int(shown[words].str.len().max()), 70))
    st.dataframe(shown, hide_index=True, column_config=formats, height=35 * min(len(shown), 8) + 38, placeholder="")
    rows, everyone = search.pool.sample.n, search.population.size
    sample = f" They are for a sample of {rows:,} rows." if rows < everyone else ""
    counts = f"K counts {'bells' if search.recipe.numeric else 'classes'}."
    st.caption(f"{counted(len(shown), 'candidate')}, with figures in the file's units. {counts}{sample}")
    if len(rejected):
        with st.expander(f"Why {len(rejected):,} of them were stopped or could not be used"):
            rows_table(rejected.filter(["K", "Shape", "Status", "Remark"]).sort_values("K", kind="stable"))
    if not search.settings.all_candidates:
        everything = replace(search.settings, all_candidates=True)
        label = "Fit all 14 shapes at every K" if search.recipe.numeric else "Fit every K"
        st.button(label, on_click=search_with, args=(everything,), help="For the table only.")
