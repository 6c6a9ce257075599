import json

import numpy as np
import pandas as pd
import pytest

from gmm_core import AnomalyDetector
from gmm_core.anomalies.context.framing import Framing
from gmm_core.anomalies.detection import detect
from gmm_core.anomalies.score import fitting
from gmm_core.anomalies.score.cells import Cells
from gmm_core.anomalies.score.reasons import worded
from gmm_core.anomalies.summary import anomaly_summary
from gmm_core.anomalies.thresholds import Rule
from gmm_core.data.examples import sensors
from gmm_core.data.prepare.recipe import Choices
from gmm_core.data.read.tables import table_from_frame
from gmm_core.errors import InputError
from gmm_core.present.anomalies.words import headline
from gmm_core.progress import Cancelled

FAULT, PLAIN = Choices(outcome="Fault"), Framing(no_context=True)


@pytest.fixture(scope="module")
def good():
    return detect(table_from_frame(sensors()), FAULT, known_good=True, framing=PLAIN)


@pytest.mark.parametrize("known_good", [False, True])
def test_no_row_is_scored_by_a_mixture_that_saw_it(monkeypatch, known_good):
    seen, fit_mixture = {}, fitting.fit_mixture

    def watched(data, design, rng):
        mixture = fit_mixture(data, design, rng)
        seen[id(mixture)] = data.weights
        return mixture

    monkeypatch.setattr(fitting, "fit_mixture", watched)
    values, weights = np.random.default_rng(0).normal(size=(300, 2)), np.linspace(0.5, 1.5, 300)  # each names its row
    fitted = fitting.fit_detector(Cells.new(values), (), weights, known_good)
    for member in fitted.ensemble.members:
        for group, weight in zip(fitted.groups, weights, strict=True):
            (mixture,) = member.strangers_to(group)
            assert len(seen[id(mixture)]) == 200 and np.abs(seen[id(mixture)] - weight).min() > 1e-9
    np.testing.assert_allclose(
        fitted.ensemble.score(Cells(values, np.empty((300, 0)), fitted.groups)).overall, fitted.scores
    )


def test_both_situations_find_the_faults(good):
    unlabelled = detect(good.table, FAULT, framing=PLAIN)
    assert good.evaluation.average_precision > 0.75 and unlabelled.evaluation.average_precision > 0.65
    assert good.ranking.calibration.rows == (sensors()["Fault"] == "No").sum()
    np.testing.assert_array_equal(
        unlabelled.scores, detect(good.table, Choices(exclude=("Fault",)), framing=PLAIN).scores
    )


def test_the_table_and_the_estimator_give_the_same_scores():
    frame = sensors(n=800).select_dtypes("number")
    scores = detect(table_from_frame(frame), Choices()).scores
    np.testing.assert_allclose(scores, AnomalyDetector().fit(frame).anomaly_scores_, atol=1e-5)


@pytest.mark.parametrize(
    "kind, column", [("Overheating", "Temp"), ("Worn bearing", "Vibration"), ("Overload", "Torque")]
)
def test_reasons_name_the_column_that_the_fault_moved(good, kind, column):
    reasons = good.columns(Rule())["reason"].to_pandas()[sensors()["Fault kind"] == kind].dropna()
    assert len(reasons) >= 8 and reasons.str.startswith(column).mean() >= 0.9


def test_the_export_the_summary_and_the_breakdown_agree(good):
    rule = Rule("top", 40)
    columns, summary = good.columns(rule), anomaly_summary(good, rule, (10, 1), "Fault kind")
    flagged, truth = columns["flagged"], sensors()["Fault"] == "Yes"
    assert flagged.sum() == summary["flagged"] == 40
    np.testing.assert_array_equal(columns["reason"].is_valid(), flagged)
    assert columns["p_value"][flagged].max() == pytest.approx(summary["false_alarm_rate"])
    assert summary["outcome"]["caught"] == (flagged & truth).sum()
    assert summary["outcome"]["caught"] == sum(level["caught"] for level in summary["recall_by"]["levels"])
    assert "40 of 3,000 rows are flagged" in headline(json.loads(json.dumps(summary, allow_nan=False)))
    for row, reason in good.strangest(5)["reason"].items():
        first = good.breakdown(row).iloc[0]
        assert reason == columns["reason"][row].as_py()
        assert f"{first['column']} is {first['actual']}, expected {first['expected']}" in reason


def test_a_table_of_categories_flags_the_odd_combination():
    rng = np.random.default_rng(1)
    place = rng.integers(3, size=900)
    frame = pd.DataFrame({"country": np.take(["France", "Japan", "Peru"], place)})
    frame["currency"] = np.take(["euro", "yen", "sol"], place)
    frame["language"] = np.take(["French", "Japanese", "Spanish"], place)
    frame["channel"] = rng.choice(["shop", "web"], 900)
    frame.loc[5, "currency"] = "yen" if place[5] != 1 else "sol"
    frame.loc[6, "language"] = None
    detection = detect(table_from_frame(frame), Choices())
    assert detection.flags(Rule())[5] and not detection.flags(Rule())[6] and detection.flags(Rule()).sum() < 10
    usual = ["euro", "yen", "sol"][place[5]]
    assert detection.strangest(1)["reason"][5].startswith(f"currency is '{frame['currency'][5]}', expected '{usual}'")
    assert pd.Series(detection.scores).groupby([frame[name] for name in frame]).nunique().max() == 1


def test_a_category_that_disagrees_with_the_measures_is_the_reason():
    frame = sensors(n=1500).query("Fault == 'No'").reset_index(drop=True)
    row = frame["Mode"].eq("Heavy").idxmax()
    frame.loc[row, "Mode"] = "Idle"
    detection = detect(table_from_frame(frame), Choices(columns=("Mode", "Speed (rpm)", "Torque (Nm)", "Power (kW)")))
    assert detection.columns(Rule())["reason"][row].as_py().startswith("Mode is 'Idle', expected 'Heavy'")


def test_a_row_with_nothing_to_go_on_has_no_score():
    frame = sensors(n=400)
    frame.iloc[7, 2:7] = np.nan
    detection = detect(table_from_frame(frame), FAULT)
    columns = detection.columns(Rule("top", 400))
    assert np.isnan(columns["p_value"][7]) and columns["flagged"].sum() == 399
    assert "No score for 1 row" in detection.warnings[0].text


@pytest.mark.parametrize(
    "choices, options, message",
    [
        (FAULT, {"normal": "Maybe"}, "never 'Maybe'"),
        (Choices(), {"normal": "No"}, "needs an outcome"),
        (Choices(outcome="Speed (rpm)"), {"known_good": True}, "no usual value"),
        (Choices(outcome="Fault kind"), {"known_good": True, "normal": "overload"}, "at least 10 rows"),
    ],
)
def test_an_outcome_that_cannot_serve_says_why(choices, options, message):
    with pytest.raises(InputError, match=message):
        detect(table_from_frame(sensors(n=400)), choices, **options)


def test_the_work_can_be_cancelled(good):
    def cancel(done, step):
        if "fitting" in step:
            raise Cancelled

    with pytest.raises(Cancelled):
        detect(good.table, FAULT, progress=cancel)


@pytest.mark.parametrize(
    "numbers, words",
    [
        ((47943, 6289.4, 1), ("47,943", "about 6,290")),
        ((300.12, 300.0712, 0.01), ("300.12", "about 300.07")),
        ((9, 2.4, 1), ("9", "about 2")),
        ((0.00031, 0.0001234, 0), ("0.00031", "about 0.000123")),
        ((np.nan, 12.345, 0.1), ("missing", "about 12.3")),
        ((0, 0, 0), ("0", "about 0")),
    ],
)
def test_numbers_have_the_digits_that_matter(numbers, words):
    assert worded(*numbers) == words
