"""One step of EM as the lessons show it: the fit so far, then the E-step and the M-step apart."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import streamlit as st

from gmm_core.engine.mixture import Mixture
from gmm_core.lessons.steps import Run, deviations
from gmm_core.present.blocks.curves import density_chart
from gmm_core.present.teaching.steps import moves_chart, plane_chart, shares_chart, trace_chart
from gmm_core.segments.describe.densities import densities, true_curve
from pages.ui.widgets import chart

E_STEP = "**E-step.** Each row is shared between the groups, by how well each explains it."
M_STEP = "**M-step.** Each group moves to the mean and spread of its share of the rows."


def one_column(run: Run, step: int, truth: Mixture, title: str, names: Sequence[str], digits: int) -> None:
    """The curves beside the estimates, and under them the two halves of the step that comes next."""
    mixture = run.mixtures[step]
    curves = densities(run.values[:, 0], mixture)
    left, right = st.columns([3, 2])
    with left:
        note = "The solid grey line is the fitted mixture, and the dashed one the truth."
        chart(density_chart(curves, title, names, (0, 1), true_curve(curves, truth), height=360), note)
    with right:
        st.dataframe(_estimates(mixture, truth, names, digits), hide_index=True)
        _likelihood(run, step)
    step = min(step, len(run.trace) - 2)
    st.markdown(f"##### From step {step} to step {step + 1}", anchors=False)
    left, right = st.columns(2, border=True)
    with left:
        st.markdown(E_STEP)
        chart(shares_chart(run, step, title, names))
    with right:
        st.markdown(M_STEP)
        chart(moves_chart(run, step, title, names))


def two_columns(run: Run, step: int) -> None:
    """The two halves of the step that led to `step`, as ellipses."""
    before = max(step - 1, 0)
    shares = run.memberships(before) if step else None
    left, right = st.columns(2, border=True)
    with left:
        st.markdown(E_STEP if step else "**The start.** The ellipses are guesses, and no row has a group yet.")
        chart(plane_chart(run.values, run.mixtures[before], shares), "A blend of colours is a row in doubt.")
    with right:
        st.markdown(M_STEP if step else "Press **Play** or **Next** to see the ellipses move.")
        chart(plane_chart(run.values, run.mixtures[step], shares, run.mixtures[before]), "Dashed: where it was.")
    _likelihood(run, step)


def _likelihood(run: Run, step: int) -> None:
    st.markdown(f"Log-likelihood: **{run.trace[step]:,.1f}**. It never falls.")
    chart(trace_chart(run.trace, step))


def _estimates(mixture: Mixture, truth: Mixture, names: Sequence[str], digits: int) -> pd.DataFrame:
    def cells(of: Mixture, index: int) -> list[str]:
        return [
            f"{of.weights[index]:.3f}",
            f"{of.means[index, 0]:.{digits}f}",
            f"{deviations(of)[index, 0]:.{digits}f}",
        ]

    # EM does not know which group is which, so each is set beside the true group of the same rank.
    ranks = np.argsort(np.argsort(mixture.means[:, 0], kind="stable"))
    columns = {
        name: [f"{fit} ({true})" for fit, true in zip(cells(mixture, index), cells(truth, ranks[index]), strict=True)]
        for index, name in enumerate(names)
    }
    return pd.DataFrame({"Fit (truth)": ["Share", "Mean", "Std. dev."], **columns})
