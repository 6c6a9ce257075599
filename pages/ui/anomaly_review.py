"""Marking rows or incidents as real or false, and what the marks say about the threshold."""

from collections.abc import Hashable
from functools import partial

import streamlit as st

from gmm_core.anomalies.thresholds import Rule
from gmm_core.present.anomalies.view import AnomalyView
from gmm_core.present.anomalies.words import precision_words, review_sentence
from pages.ui.anomaly_row import show_row
from pages.ui.state import change
from pages.ui.text import safe
from pages.ui.visit import memo


def review(view: AnomalyView, key: Hashable) -> None:
    """The item whose mark would teach most, beside what the marks have taught so far."""
    figures, unit = view.summary.get("review"), view.unit
    with st.container(border=True):
        if figures:
            if figures["precision"] is not None:
                st.markdown(safe(f"Of the {figures['flagged']:,} flagged, {precision_words(figures)} are real."))
            st.markdown(safe(review_sentence(figures)))
        else:
            st.markdown(f"No labels? Judge a few {unit}s near the threshold, and see how many of the flags are real.")
        with st.container(horizontal=True):
            if figures and figures["supported_flagged"]:
                rule = Rule("score", figures["supported_threshold"])
                st.button(
                    "Use that threshold", on_click=partial(change, rule=rule, costs=None), disabled=view.rule == rule
                )
    offered = memo("to review", (key, view.threshold, view.marks), lambda: view.review.to_review(1))
    if len(offered):
        show_row(view, key, int(offered[0]), "next")
    else:
        st.markdown(f"Every {unit} near the threshold is marked.")
