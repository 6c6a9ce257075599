import json
import re

import pandas as pd


def flagged(visitor):
    return int(re.search(r"(\d+) of 3,000 rows", visitor.text)[1])


def choose(visitor, text):
    visitor.main.get_by_text(text, exact=True).first.click()
    return visitor.settle()


def test_tuning_a_threshold_on_the_sensors(visitor, tmp_path):
    visitor.open("anomalies").click("Try the example").click("Undo that context")
    choose(visitor, "Its normal rows are known good")
    before = flagged(visitor)
    assert len(visitor.marks()) == 2 and min(visitor.marks()) > 20

    visitor.main.get_by_role("slider").press("ArrowRight")
    assert "a false-alarm rate of 1.5%" in visitor.settle().text and flagged(visitor) > before

    first = re.search(r"Row [\d,]+ · Time", visitor.text)[0]
    visitor.main.get_by_test_id("stDataFrame").first.click(position={"x": 16, "y": 35 * 2.5})
    second = int(re.search(r"Row ([\d,]+) · Time", visitor.settle().text)[1].replace(",", ""))
    assert first not in visitor.text

    choose(visitor, "Against the outcome").select("Recall by", "Fault kind")
    assert len(visitor.marks()) == 5 and min(visitor.marks()) > 0
    count = flagged(visitor.click("Use this threshold"))
    assert "flagged at a score of" in visitor.text

    rows = pd.read_csv(visitor.download("Download the rows", tmp_path))
    assert rows["flagged"].sum() == rows["reason"].notna().sum() == count
    assert rows["anomaly_score"].nlargest(2).index[1] == second - 1
    assert f"{(rows['flagged'] & (rows['Fault'] == 'Yes')).sum()} caught" in visitor.text
    report = visitor.download("Download the report", tmp_path).read_text("utf-8")
    assert f"{count} of 3,000 rows" in report and "If a miss costs 10" in report and "Fault kind" in report
    model = json.loads(visitor.download("Save the model", tmp_path).read_text("utf-8"))["model"]
    assert (rows["anomaly_score"] >= model["threshold"]).sum() == count

    assert visitor.marks() and choose(visitor, "Over time").marks()[2] > 20
    assert flagged(visitor.go("Data").go("Anomalies")) == count


def test_incidents_on_a_timeline_and_marks_that_outlast_a_reload(visitor, tmp_path):
    visitor.example("traffic").go("Anomalies")
    assert "daily and weekly pattern" in visitor.text and "the peak of incident" in visitor.text
    assert len(visitor.marks()) == 4 and min(visitor.marks()) > 5
    visitor.click("Real anomaly")
    assert "By your marks" in visitor.open("anomalies").text
    rows = pd.read_csv(visitor.download("Download the rows", tmp_path))
    assert rows["verdict"].eq("real").groupby(rows["incident"]).all().sum() == 1
