"""How can likelihood mislead, and what prevents it?"""

import numpy as np
import pandas as pd
import streamlit as st

from gmm_core.data.examples import apples
from gmm_core.data.wording import counted
from gmm_core.lessons.collapse import FLOOR, cause, narrowed, remedies, unguarded_sweep
from gmm_core.lessons.steps import deviations
from gmm_core.present.blocks.curves import density_chart
from gmm_core.present.teaching.collapse import climb_chart, trials_chart
from gmm_core.present.teaching.steps import traces_chart
from gmm_core.segments.describe.densities import densities
from pages.ui.jobs import wait_for
from pages.ui.navigation import open_page
from pages.ui.state import require_project
from pages.ui.text import answer, safe
from pages.ui.visit import memo
from pages.ui.widgets import chart, choose_view

SPREADS = (20, 10, 5, 2, 1, 0.3, 0.1, 0.01, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7, 1e-8, 1e-9, 1e-10, 1e-11, 1e-12)
NAMES, COLOURS = ("Lighter", "Heavier", "Third group"), (0, 1, 3)
STORIES = {
    "No guard": "The third group closes in on one apple, until its variance is zero and the run breaks down.",
    "Floor": f"No group may be narrower than {FLOOR:g} g, so the third stays a harmless bump.",
    "Restart": "A group left with too few rows starts afresh, on half of the largest group.",
    "Prior": "A belief that groups resemble the data as a whole keeps the third wide, and lets it empty.",
}


def narrowing() -> None:
    st.markdown("These are 500 generated apples of two varieties. A third group sits on one apple: squeeze it.")
    spread = st.select_slider("Standard deviation of the third group (g)", SPREADS, 10, format_func="{:g}".format)
    fits = wait_for("narrowing", None, lambda _: {each: narrowed(each) for each in SPREADS}, "Scoring the apples")
    (mixture, likelihood), (left, right) = fits[spread], st.columns([3, 2])
    with left:
        chart(density_chart(densities(apples()[0], mixture), "Weight (g)", NAMES, COLOURS, height=420))
    with right:
        st.metric("Log-likelihood (higher looks better)", f"{likelihood:,.1f}")
        chart(climb_chart({each: fit[1] for each, fit in fits.items()}, spread))
    st.markdown(
        "The spike explains one apple and nothing about the rest. Yet once it is narrow, each further factor of 1,000 "
        "adds about 6.9 to the log-likelihood, without end. So the highest likelihood is no proof of the best model."
    )


def compare_remedies() -> None:
    st.markdown("Four real EM runs on the apples, from one unlucky start: a narrow third group on a lone apple.")
    runs = wait_for("remedies", None, lambda _: remedies(), "Running EM")
    widths = {name: np.array([deviations(each)[2, 0] for each in run.mixtures]) for name, run in runs.items()}
    for column, (name, run) in zip(st.columns(4, border=True), runs.items(), strict=True):
        with column:
            st.markdown(f"**{name}**")
            chart(
                density_chart(densities(run.values[:, 0], run.mixtures[-1]), "", NAMES, COLOURS, height=170, key=False)
            )
            st.metric("Width of the third group", f"{widths[name][-1]:.2g} g")
            st.caption(f"Log-likelihood {run.trace[-1]:,.1f}. {STORIES[name]}")
    left, right = st.columns(2)
    with left:
        chart(traces_chart(widths, "Width of the third group (g)", log=True))
    with right:
        chart(traces_chart({name: run.trace for name, run in runs.items()}))
    st.markdown("The other pages use a floor and restarts, and never recommend a fit that has collapsed.")


def own_data() -> None:
    project, table = require_project()
    sweep = wait_for(
        "unguarded",
        project.recipe,
        lambda job: unguarded_sweep(table, project.get(project.recipe), job),
        "Fitting unguarded",
    )
    winner, sound, failed = sweep.winner, sweep.sound_winner, [trial for trial in sweep.trials if trial.collapsed]
    if winner.collapsed:
        why = cause(winner, sweep, table.n_rows)
        st.warning(safe(f"Without a guard, BIC would choose K = {winner.k}, a fit that collapsed on {why}."))
    else:
        count = f"{len(failed)} of the {len(sweep.trials)} unguarded fits" if failed else "No unguarded fit"
        st.success(f"{count} collapsed on this table. BIC would choose K = {winner.k}, which did not.")
    remarks = (
        [f"Among the fits that did not collapse, BIC would choose K = {sound.k}."] if sound and winner.collapsed else []
    )
    if project.has(project.search):
        remarks.append(f"Choose K recommends K = {project.get(project.search).recommended.k}.")
    st.markdown(" ".join(remarks))
    left, right = st.columns([2, 3])
    with left:
        chart(trials_chart(sweep))
    lines = pd.DataFrame(
        {"K": trial.k, "BIC": round(trial.bic), "Result": cause(trial, sweep, table.n_rows)} for trial in sweep.trials
    )
    right.dataframe(lines, hide_index=True, column_config={"BIC": st.column_config.NumberColumn(format="localized")})
    sample = "a sample of " if sweep.n_rows < table.n_rows else ""
    st.caption(
        f"Fitted as a plain script would, on {sample}{counted(sweep.n_rows, 'row')} and "
        f"{counted(sweep.n_measures, 'measure')}: "
        "standardised, with full covariances, no logs or weights, and just 0.000001 added to each variance. "
        "So these BICs are not those of Choose K."
    )
    if any(trial.rows for trial in failed):
        worst = min(failed, key=lambda trial: (not trial.rows, trial.bic))
        st.markdown(safe(f"The first rows of the group that collapsed at K = {worst.k}:"))
        order = list(dict.fromkeys([*worst.columns, *table.names[:30]]))
        rows = memo("collapsed rows", project.recipe, lambda: table.frame(list(worst.rows[:100]), order))
        st.dataframe(rows.set_axis(rows.index + 1), height=35 * min(len(rows), 7) + 38, placeholder="")


open_page("collapse")
answer("A group that shrinks onto one value can score as well as you like, and explain nothing.")
choose_view("collapse", {"The trap": narrowing, "Three remedies": compare_remedies, "Your data": own_data})
