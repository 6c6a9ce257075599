import re
from io import BytesIO

import numpy as np
import pandas as pd
import pytest

from gmm_core.anomalies.thresholds import Rule
from gmm_core.data.examples import sensors
from gmm_core.present.anomalies.report import anomaly_report
from gmm_core.project.storage import load_project, project_bytes


def in_use(dashboard):
    return dashboard.result("detection"), dashboard.result("rule")


def by(dashboard, kind):
    return dashboard.set("segmented_control", "Set the threshold by", kind)


def look(dashboard, view):
    (control,) = [control for control in dashboard.app.segmented_control if view in control.options]
    control.set_value(view)
    return dashboard.run()


def test_every_rule_moves_the_threshold_without_a_refit(dashboard):
    dashboard.open("anomalies").click("Try the example").click("Undo that context")
    detection, _ = in_use(dashboard)
    for kind, widget, label, value, rule in [
        ("False alarms", "select_slider", "False-alarm rate", 5, Rule("false_alarm_rate", 0.05)),
        ("Top N", "number_input", "Review budget", 12, Rule("top", 12)),
        ("Share", "select_slider", "Review budget", 2, Rule("share", 0.02)),
        ("False discoveries", "select_slider", "False-discovery rate", 20, Rule("false_discovery_rate", 0.2)),
        ("Score", "slider", "Score", 4.0, Rule("score", 4.0)),
    ]:
        by(dashboard, kind).set(widget, label, value)
        assert in_use(dashboard) == (detection, rule)
        count = detection.flags(rule).sum()
        assert f"Flagged rows: {count}" in dashboard.text and len(dashboard.app.dataframe[0].value) == min(count, 200)


def test_the_cheapest_threshold_can_be_taken_and_the_report_agrees(dashboard):
    dashboard.example("sensors").open("anomalies").set("radio", "What do you know", "Its normal rows are known good")
    look(dashboard, "Against the outcome").set("number_input", "Cost of a miss", 50.0).click("Use this threshold")
    detection, rule = in_use(dashboard)
    assert detection.known_good and rule == detection.least_cost_rule(50, 1)

    report = anomaly_report(detection, rule, costs=(50, 1), recall_by="Fault kind")
    tiles = re.findall(r"<b>([^<]*)</b><span class=quiet>([^<]*)", report)
    assert {label: value for value, label in tiles} == {metric.label: metric.value for metric in dashboard.app.metric}
    assert "If a miss costs 50" in report and report.count("<img") == 10

    dashboard.open("data").open("anomalies")
    assert in_use(dashboard) == (detection, rule)


def test_scores_over_time_and_the_plain_likelihood(dashboard):
    dashboard.upload(sensors(n=500)).open("anomalies")
    assert len(look(dashboard, "Over time").app.get("vega_lite_chart")) == 4
    assert "The model from Choose K has" in look(dashboard, "Plain likelihood").text


def test_a_clean_file_may_have_no_discoveries(dashboard):
    dashboard.upload(pd.DataFrame(np.random.default_rng(0).uniform(size=(120, 2)), columns=["a", "b"])).open(
        "anomalies"
    )
    assert "too few to support" in dashboard.text
    assert "None of the 120 rows is flagged" in by(dashboard, "False discoveries").text
    assert "these rows come closest" in dashboard.text


@pytest.mark.parametrize("name", ["Score", "![x](y) <b id=marker>"])
def test_a_column_name_stays_text(dashboard, name):
    frame = pd.DataFrame({name: np.r_[40, np.random.default_rng(1).normal(size=299)], "Row": np.arange(300)})
    dashboard.upload(frame).open("anomalies")
    assert f"{name} is 40; other rows run from" in dashboard.text
    assert not any("![x]" in element.value for element in dashboard.app.markdown)
    assert "<b id=marker>" not in anomaly_report(*in_use(dashboard))


def test_too_few_rows_get_a_message(dashboard):
    dashboard.upload(pd.DataFrame({"a": [1.5, 2.7, 3.1, 9.4, 4.4]})).open("anomalies")
    assert "at least 10 rows" in dashboard.app.error[0].value


def test_a_context_is_undone_in_one_click_and_marks_stay_in_the_project(dashboard):
    assert "same Vendor" in dashboard.example("ledger").open("anomalies").text
    assert "same Vendor" not in dashboard.click("Undo that context").text
    assert "same Vendor" in dashboard.set("multiselect", "Judge the other columns given", ["Vendor"]).text
    look(dashboard, "Tune by review")
    for label in ("Real anomaly", "False alarm") * 3:
        dashboard.click(label)
    assert "6 rows marked" in dashboard.text and "By your marks" in dashboard.text
    assert load_project(project_bytes(dashboard.project)).plan.marks == dashboard.project.plan.marks
    assert pd.read_csv(BytesIO(dashboard.download("Download the rows")))["verdict"].count() == 6
