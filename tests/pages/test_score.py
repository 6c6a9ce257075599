from gmm_core import fit_anomalies
from gmm_core.data.examples import customers, sensors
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
