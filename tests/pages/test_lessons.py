import numpy as np
import pandas as pd


def view(dashboard, page, name):
    return dashboard.open(page).set("button_group", "View", name)


def test_stepping_through_the_apples(dashboard):
    view(dashboard, "em_steps", "Apples")
    assert "-3,106.2" in dashboard.text
    assert "-2,529.1" in dashboard.click("Next").text
    assert list(dashboard.app.dataframe[0].value["Lighter"]) == ["0.678 (0.600)", "255.6 (250.0)", "26.8 (20.0)"]
    assert "-2,517.4" in dashboard.set("slider", "Step", 50).text
    assert "Lighter: 63.5%" in dashboard.text
    assert "Lighter: 7.5%" in dashboard.set("slider", "Weight of the apple", 300).text


def test_the_simulator_follows_its_controls(dashboard):
    dashboard.open("em_steps").set("number_input", "Number of steps", 12).set("slider", "Starting mean of A", 3.0)
    assert "stay alike" in dashboard.text
    estimates = dashboard.set("slider", "Step", 12).app.dataframe[0].value
    assert estimates["A"][1].split()[0] == estimates["B"][1].split()[0]


def test_the_other_lessons_open(dashboard):
    assert "-3,419.7" in view(dashboard, "em_steps", "Two columns").set("slider", "Step", 8).text
    assert "-3,419.7, 99.2% of rows right" in view(dashboard, "em_steps", "Many starts").text
    coins, answers = (table.value for table in view(dashboard, "em_steps", "Yes/no data").app.dataframe)
    assert coins["Shares of A and B"][1:].nunique() == 5 and coins["Log-likelihood"][1:].nunique() == 1
    assert answers["Chances in A"][1:].nunique() == 1


def test_narrowing_raises_the_likelihood(dashboard):
    assert "-2,518.7" in dashboard.open("collapse").text
    assert "-2,510.7" in dashboard.set("select_slider", "Standard deviation", 1e-6).text


def test_the_remedies_stand_beside_the_unguarded_run(dashboard):
    widths = [float(metric.value.split()[0]) for metric in view(dashboard, "collapse", "Three remedies").app.metric]
    assert len(widths) == 4 and widths[0] < 0.01 and min(widths[1:]) >= 5


def test_a_collapse_in_the_visitors_own_data_is_named(dashboard):
    assert "No data yet" in view(dashboard, "collapse", "Your data").text
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"age": rng.normal(40, 8, 600), "fee": rng.normal(80, 10, 600)})
    frame.loc[::4, "fee"] = 25.0
    dashboard.upload(frame).open("collapse")
    assert "rows with fee = 25" in dashboard.app.warning[0].value.replace("\\", "")
    assert (dashboard.app.dataframe[1].value["fee"] == 25).all()
