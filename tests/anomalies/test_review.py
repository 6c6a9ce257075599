import numpy as np
import pandas as pd
import pytest

from gmm_core import InputError, fit_anomalies
from gmm_core.data.anomaly_examples import web_traffic
from gmm_core.present.anomalies.words import headline


@pytest.fixture(scope="module")
def found():
    values = np.random.default_rng(0).normal(size=(4000, 3))
    values[:60] *= np.linspace(3.5, 12, 60)[:, None] / np.linalg.norm(values[:60], axis=1, keepdims=True)
    return fit_anomalies(pd.DataFrame(values, columns=["a", "b", "c"]), top=150)


def test_thirty_marks_give_the_precision_and_a_better_threshold(found):
    for _ in range(6):
        rows = found.to_review(5).index
        found = found.with_marks(real=rows[rows < 60], false=rows[rows >= 60])
    review, flagged = found.summary["review"], found.rows["flagged"]
    low, high = review["precision_interval"]
    assert review["marks"] == 30 and low <= flagged[:60].sum() / 150 <= high < low + 0.3
    assert 40 <= review["supported_flagged"] <= 80 and "By your marks" in headline(found.summary)
    assert (
        found.with_threshold(threshold=review["supported_threshold"]).summary["flagged"] == review["supported_flagged"]
    )
    again = fit_anomalies(found.rows, top=150, verdicts="verdict")
    assert again.summary["review"] == review


def test_once_every_flag_is_marked_the_precision_is_exact(found):
    few = found.with_threshold(top=4)
    rows = np.flatnonzero(few.rows["flagged"])
    assert few.with_marks(rows[:3], rows[3:]).summary["review"]["precision_interval"] == [0.75, 0.75]


def test_a_mark_on_an_incident_goes_to_all_its_rows():
    found = fit_anomalies(web_traffic())
    first = found.incidents.iloc[0]
    marked = found.with_marks(real=[first.name])
    assert marked.rows["verdict"].eq("real").sum() == first["rows"] > 1
    assert (marked.summary["review"]["marks"], marked.summary["review"]["flagged"]) == (1, len(found.incidents))
    assert first.name not in marked.to_review(50).index


def test_bad_marks_are_refused(found):
    with pytest.raises(InputError, match="one of the table's"):
        found.with_marks(real=[4000])
    with pytest.raises(InputError, match="'real', 'false' or empty"):
        fit_anomalies(found.rows[["a", "b"]].assign(seen="maybe"), verdicts="seen")


def test_the_headline_leads_with_rows_beyond_chance_and_counts_known_false_alarms(found):
    assert headline(found.summary).split(". ")[0].endswith("far beyond chance")
    labelled = fit_anomalies(found.rows[["a", "b", "c"]].assign(bad=np.arange(4000) < 60), outcome="bad").summary
    assert f"with {labelled['outcome']['false_alarms']} false alarms" in headline(labelled)
    assert "hance alone" not in headline(labelled)
