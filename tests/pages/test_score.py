import re
from datetime import date

from gmm_core import fit_anomalies, fit_segments
from gmm_core.data.examples import customers, purchases, sensors
from gmm_core.project.storage import load_project, project_bytes
from gmm_core.saved.storage import model_json


def upload(dashboard, label, content, name):
    content = content if isinstance(content, bytes) else content.to_csv(index=False).encode()
    return dashboard.set("file_uploader", label, (name, content, "text/plain"))


def test_the_example_shows_a_column_that_moved(dashboard):
    text = dashboard.open("score").click("Try the example").text
    assert "all 800 rows" in text and "'Yearly spend' has moved" in text


def test_the_current_segments_score_a_file_under_their_new_names(dashboard):
    dashboard.example("customers").open("segments").set("text_input", "Name of segment 1", "Regulars").open("score")
    upload(dashboard, "Upload the new file", customers(1, 300), "later.csv")
    assert "looks like the one" in dashboard.text
    assert "Regulars" in set(dashboard.app.dataframe[0].value["segment_name"])
    assert dashboard.result("table").n_rows == 2000


def test_bad_input_is_named_and_the_model_stays(dashboard):
    saved, later = fit_anomalies(customers(n=500)), customers(1, 300)
    upload(dashboard.open("score"), "Upload a saved model", model_json(saved), "model.json")
    assert "'Income'" in upload(dashboard, "Upload the new file", later.drop(columns="Income"), "a.csv").app.error[
        0
    ].value.replace("\\", "")
    assert upload(dashboard, "Upload the new file", b"\x89PNG\r\n\x1a\n\0", "b.csv").app.error
    assert "damaged" in upload(dashboard, "Upload a saved model", model_json(saved)[:900], "cut.json").text
    upload(dashboard, "Upload the new file", later, "c.csv")
    assert f"Flagged {saved.score(later)['flagged'].sum()} of the 300 rows" in dashboard.open("data").open("score").text


def test_the_threshold_being_tuned_can_score_a_file(dashboard):
    dashboard.example("sensors").open("anomalies").open("score")
    later = sensors(1, 400)
    upload(dashboard, "Upload the new file", later.assign(**{later.select_dtypes("number").columns[0]: 1e5}), "a.csv")
    assert "Flagged 400 of the 400 rows" in dashboard.text and "has moved" in dashboard.text


def test_a_refit_on_the_new_file_keeps_a_typed_name_and_shows_who_moved(dashboard):
    dashboard.example("customers").open("segments").set("text_input", "Name of segment 1", "Regulars").open("score")
    before = dashboard.result("segmentation").model
    upload(dashboard, "Upload the new file", customers(1, 1800), "later.csv")
    assert "Of the 1,800 in both files" in dashboard.text and "200 left" in dashboard.text
    dashboard.click("Fit again on this file").open("segments")
    after = dashboard.result("segmentation").model
    assert dashboard.project.file.name == "later.csv" and after.names[0] == "Regulars"
    assert (after.numbers, after.colours) == (before.numbers, before.colours)
    assert "carry on, under the same numbers" in dashboard.text and "200 left" in dashboard.text
    assert len(dashboard.download("Download who moved").splitlines()) == 2001
    assert b"'Regulars'" in dashboard.download("Download the SQL")
    again = load_project(project_bytes(dashboard.project))
    assert (again.plan, again.earlier) == (dashboard.project.plan, dashboard.project.earlier)


def test_a_model_of_a_log_scores_the_next_log(dashboard):
    saved = fit_segments(purchases(n=200), 2, per="Customer")
    upload(dashboard.open("score"), "Upload a saved model", model_json(saved), "model.json")
    whole = upload(dashboard, "Upload the new file", purchases(1, 150), "log.csv").text
    assert re.search(r"all 1\d\d customers of log.csv", whole)
    assert dashboard.set("date_input", "Count up to", date(2025, 3, 1)).text != whole


def test_a_saved_threshold_is_shown_can_be_changed_and_meets_the_outcome(dashboard):
    saved = fit_anomalies(sensors(n=800), outcome="Fault", top=20)
    upload(dashboard.open("score"), "Upload a saved model", model_json(saved), "model.json")
    assert "from a review budget of 20 rows" in upload(dashboard, "Upload the new file", sensors(1, 400), "a.csv").text
    dashboard.set("selectbox", "Set the threshold by", "Top N").set("selectbox", "Check against an outcome", "Fault")
    assert "Flagged 50 of the 400 rows" in dashboard.text and "Precision" in dashboard.text
