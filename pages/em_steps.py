"""How does the fit come about?"""

import pandas as pd
import streamlit as st

from gmm_core.lessons import steps as lessons
from gmm_core.present.teaching.steps import plane_chart, traces_chart
from pages.ui.jobs import wait_for
from pages.ui.lessons import one_column, two_columns
from pages.ui.navigation import open_page
from pages.ui.player import player
from pages.ui.text import answer
from pages.ui.widgets import chart, choose_view

FORMULAS = {
    "K groups, each with a share, a mean and a covariance.": r"p(x) = \sum_k \pi_k \, N(x \mid \mu_k, \Sigma_k)",
    "E-step: the responsibility of group k for row i.": r"r_{ik} = \frac{\pi_k \, N(x_i \mid \mu_k, \Sigma_k)}{p(x_i)}",
    "M-step: weighted averages, with the responsibilities as weights.": (
        r"n_k = \sum_i r_{ik} \qquad \pi_k = \frac{n_k}{n} \qquad \mu_k = \frac{1}{n_k} \sum_i r_{ik} x_i \qquad "
        r"\Sigma_k = \frac{1}{n_k} \sum_i r_{ik} (x_i - \mu_k)(x_i - \mu_k)^\top"
    ),
    "The log-likelihood, which no step lowers.": r"\ell = \sum_i \log p(x_i)",
    "For yes/no answers, chances take the place of the normal curve.": (
        r"p(x) = \sum_k \pi_k \prod_j \theta_{kj}^{x_j} (1 - \theta_{kj})^{1 - x_j}"
    ),
}


def simulator() -> None:
    st.markdown(
        "200 points are drawn from two groups. Choose where EM starts: 1 and 3 find the truth; equal means never part."
    )
    a, b, c, d = st.columns(4)
    first = a.slider("Starting mean of A", -4.0, 8.0, 1.0, 0.5, "%.1f", key="first mean", persist_state="session")
    second = b.slider("Starting mean of B", -4.0, 8.0, 3.0, 0.5, "%.1f", key="second mean", persist_state="session")
    steps = c.number_input("Number of steps", 1, 200, 30, key="simulator steps", persist_state="session")
    seed = d.number_input("Seed of the data", 0, 9999, 0, key="simulator seed", persist_state="session")
    run = wait_for(
        "simulator",
        (first, second, steps, seed),
        lambda _: lessons.simulator_run(first, second, steps, seed),
        "Running EM",
    )
    if first == second:
        st.info("The two groups start alike, so every row is shared equally and they stay alike for ever.")
    player(
        "simulator", len(run.trace) - 1, lambda step: one_column(run, step, lessons.SIMULATOR, "Value", ("A", "B"), 2)
    )


def apples() -> None:
    st.markdown(
        "500 generated apples of two varieties got mixed. From their weights alone, and a bad start, EM finds both."
    )
    run, names = wait_for("apples", None, lambda _: lessons.apples_run(), "Running EM"), ("Lighter", "Heavier")
    player("apples", 50, lambda step: one_column(run, step, lessons.APPLES, "Weight (g)", names, 1))
    st.markdown("##### Which variety is this apple, by the finished fit?", anchors=False)
    slider, *results = st.columns([2, 1, 1])
    weight = slider.slider("Weight of the apple (g)", 150, 420, 280)
    for column, name, chance in zip(results, names, lessons.chances(run.mixtures[-1], [weight]), strict=True):
        column.metric(name, f"{chance:.1%}")


def ellipses() -> None:
    st.markdown("With two columns, a group is an ellipse that can move, stretch and turn. Each holds 90% of its group.")
    runs = {"Three long groups": lessons.elongated_run, "Two round groups": lessons.diagonal_run}
    name = st.radio("Generated data", list(runs), horizontal=True, label_visibility="collapsed")
    run = wait_for("ellipses", name, lambda _: runs[name](), "Running EM")
    player(name, len(run.trace) - 1, lambda step: two_columns(run, step))


def starts() -> None:
    values, endings = wait_for("starts", None, lambda _: lessons.many_starts(), "Running EM")
    found = sum(ending.trace[-1] > endings[0].trace[-1] - 0.1 for ending in endings)
    st.markdown(
        f"EM only climbs, so it ends on the nearest hilltop. Of {len(endings)} random starts, **{found} "
        "reach the best fit**. "
        "That is why the other pages race many starts of several kinds, and keep the winner."
    )
    rank = st.slider("Show the run ranked", 1, len(endings), len(endings))
    for column, title, ending in zip(
        st.columns(2, border=True), ("The best run", f"Run ranked {rank}"), (endings[0], endings[rank - 1]), strict=True
    ):
        with column:
            st.markdown(f"**{title}:** log-likelihood {ending.trace[-1]:,.1f}, {ending.accuracy:.1%} of rows right")
            chart(plane_chart(values, ending.mixture, ending.memberships))
    chart(traces_chart({f"Run ranked {index + 1}": ending.trace for index, ending in enumerate(endings)}))


def yes_no() -> None:
    stories = {
        lessons.COINS: "**Two coins, one toss a row.** Each start ends elsewhere, with the same likelihood. One toss "
        "shows only the overall rate of heads, so the data cannot identify the model's three parameters.",
        lessons.ANSWERS: "**Six yes/no answers a row.** Answers that go together give the groups away, and every start "
        "ends near the truth.",
    }
    endings = wait_for("yes/no", None, lambda _: [lessons.yes_no_fits(*truth) for truth in stories], "Running EM")
    for ((shares, chances), story), fits in zip(stories.items(), endings, strict=True):
        st.markdown(story)
        lines: list[tuple] = [("Truth", shares, chances, "")]
        lines += [
            (f"Start {n}", fit.shares, fit.chances, f"{fit.log_likelihood:,.1f}") for n, fit in enumerate(fits, 1)
        ]
        cells = [
            [
                name,
                *("  ".join(f"{x:.2f}" for x in part) for part in (pair, *rates)),
                f"{lessons.overall(pair, rates):.3f}",
                score,
            ]
            for name, pair, rates, score in lines
        ]
        heads = ["", "Shares of A and B", "Chances in A", "Chances in B", "Overall rate", "Log-likelihood"]
        st.dataframe(pd.DataFrame(cells, columns=heads), hide_index=True)
    st.caption("Each table rests on 2,000 generated rows.")


open_page("em_steps")
answer("EM guesses the groups, shares the rows out between them, refits each group, and repeats.")
choose_view(
    "lesson",
    {"Simulator": simulator, "Apples": apples, "Two columns": ellipses, "Many starts": starts, "Yes/no data": yes_no},
)
with st.expander("The formulas"):
    for words, formula in FORMULAS.items():
        st.markdown(words)
        st.latex(formula)
