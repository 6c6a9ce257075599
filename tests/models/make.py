"""Writes this release's model files, and the scores that every later release must give with them.

Run `python -m tests.models.make` from the root when the format's version goes up. Once a version is released its
files never change: if a test of them fails, mend the code. All the rows are generated.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from gmm_core import fit_anomalies, fit_segments, load_model, save_model
from gmm_core.data.anomaly_examples import ledger, web_traffic
from gmm_core.data.examples import customers, purchases
from gmm_core.saved.storage import VERSION

FOLDER = Path(__file__).parent
ANSWERS = ["Strongly disagree", "Disagree", "Neither agree nor disagree", "Agree", "Strongly agree"]


def survey(seed, n):
    """Logs, a half-zero amount, a fill code, ordered answers, a category and weights."""
    rng, rows = np.random.default_rng(seed), customers(seed, n)[["Age", "Income", "Yearly spend", "Plan"]]
    rows.loc[::17, "Age"] = -999
    refunds = (rng.random(n) < 0.5) * rng.lognormal(2, 1, n).round(2)
    answers = np.take(ANSWERS, rng.binomial(4, rows["Income"].rank(pct=True).fillna(0.5)))
    return rows.assign(Refunds=refunds, Satisfied=answers, Weight=rng.uniform(0.5, 2, n).round(2))


def cases():
    """By name, a model and the rows to keep its scores for."""
    joined = fit_segments(survey(0, 600), 4, weight="Weight", family="student", join=[2, 3])
    return {
        "segments": (joined, survey(1, 30)),
        "log": (fit_segments(purchases(n=150), 3, per="Customer", mix="Category"), purchases(1, 12)),
        "context": (fit_anomalies(ledger(n=600), given="Vendor", exclude="Date"), ledger(1, 600)[:30]),
        "series": (fit_anomalies(web_traffic(weeks=10)[:336]), web_traffic(weeks=10)[336:366]),
    }


def main():
    folder = FOLDER / f"v{VERSION}"
    folder.mkdir(exist_ok=True)
    for name, (model, rows) in cases().items():
        save_model(model, folder / f"{name}.json")
        rows.to_csv(folder / f"{name}-rows.csv", index=False)
        scored = load_model(folder / f"{name}.json").score(pd.read_csv(folder / f"{name}-rows.csv"))
        scores = scored.filter(regex="^(segment|probability_.*|anomaly_score|p_value|flagged)$")
        scores.to_csv(folder / f"{name}-scores.csv", index=False, float_format="%.9g")


if __name__ == "__main__":
    main()
