import io

import numpy as np
import pandas as pd
import pytest


def shoppers(n=120):
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "id": np.arange(1, n + 1),
            "age": rng.normal(40, 8, n).round(1),
            "spend": rng.lognormal(4, 1.2, n).round(2),
            "visits": rng.integers(1, 30, n),
            "plan": rng.choice(["a", "b"], n),
        }
    )


def columns(dashboard):
    return dashboard.app.dataframe[0].value.set_index("Column")


def test_an_upload_shows_each_columns_role_and_use(dashboard):
    dashboard.upload(shoppers())
    assert "120 rows and 5 columns" in dashboard.text
    assert list(columns(dashboard)["Role"]) == ["id", "measure", "measure", "measure", "category"]
    assert list(columns(dashboard)["Use"]) == ["–", "✓ fitted", "✓ fitted, log", "✓ fitted", "✓ fitted"]
    assert sum(columns(dashboard)["Distribution"]["age"]) == 120


def test_choices_take_effect_and_survive_a_change_of_page(dashboard):
    dashboard.upload(shoppers())
    dashboard.set("multiselect", "On a log scale", ["age"])
    dashboard.set("selectbox", "Sampling weight", "visits")
    dashboard.set("multiselect", "Columns that make", ["age", "spend", "plan"])
    expected = ["–", "✓ fitted, log", "✓ fitted", "weight", "✓ fitted"]
    assert list(columns(dashboard)["Use"]) == expected
    dashboard.open("em_steps").open("data")
    assert list(columns(dashboard)["Use"]) == expected
    assert dashboard.widget("selectbox", "Sampling weight").value == "visits"


def test_the_outcome_is_never_a_feature(dashboard):
    dashboard.upload(shoppers()).set("selectbox", "Outcome", "spend")
    assert dashboard.widget("multiselect", "Columns that make").value == ["age", "visits", "plan"]
    assert columns(dashboard.set("multiselect", "Columns that make", ["age", "visits"]))["Use"]["plan"] == "describes"


def test_a_count_is_chosen_apart_from_a_weight(dashboard):
    dashboard.upload(shoppers()).set("selectbox", "Row count", "visits")
    assert columns(dashboard)["Use"]["visits"] == "count" and dashboard.result("recipe").weight is None


def test_another_file_clears_the_choices(dashboard):
    dashboard.upload(shoppers()).set("selectbox", "Outcome", "plan").upload(shoppers(90))
    assert "90 rows" in dashboard.text
    assert dashboard.widget("selectbox", "Outcome").value is None


@pytest.mark.parametrize("content", [b"", b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 9, b"PK\x03\x04 broken workbook"])
def test_a_bad_file_is_named_and_the_loaded_data_stays(dashboard, content):
    dashboard.upload(shoppers()).set("selectbox", "Outcome", "plan").upload(content, "bad.csv")
    assert "bad.csv was not loaded" in dashboard.text
    assert "120 rows" in dashboard.text
    assert dashboard.widget("selectbox", "Outcome").value == "plan"


def test_an_infinity_is_named_and_can_be_left_out(dashboard):
    frame = shoppers()
    frame.loc[3, "spend"] = np.inf
    dashboard.upload(frame)
    assert "'spend' holds 1 infinite value" in dashboard.text
    dashboard.set("multiselect", "Columns that make", ["age", "visits"])
    assert not dashboard.app.error


def test_a_reading_decision_can_be_overridden(dashboard):
    dashboard.upload(shoppers()).set("selectbox", "Outcome", "plan")
    dashboard.widget("number_input", "Line of the column names").set_value(0)
    dashboard.click("Read again")
    assert dashboard.result("table").n_rows == 121
    assert dashboard.result("choices").outcome is None


def test_the_encoding_can_be_changed(dashboard):
    dashboard.upload(shoppers().rename(columns={"age": "возраст"}).to_csv(index=False).encode("cp1251"))
    dashboard.widget("selectbox", "Encoding").set_value("cp1251")
    assert "возраст" in columns(dashboard.click("Read again")).index


def test_a_workbooks_sheet_can_be_chosen(dashboard):
    book = io.BytesIO()
    with pd.ExcelWriter(book) as writer:
        shoppers().to_excel(writer, sheet_name="May", index=False)
        shoppers(70).to_excel(writer, sheet_name="June", index=False)
    dashboard.upload(book.getvalue(), "months.xlsx")
    assert "120 rows" in dashboard.text
    assert "70 rows" in dashboard.set("selectbox", "Sheet", "June").text


def test_a_doubt_a_row_and_a_table_are_each_one_step_away(dashboard):
    rows = "".join(f"P{i},{-20 - i * 1.25 if i % 10 else -900:.2f},{i * 7 % 13}.5\n" for i in range(30))
    content = f"who,paid,größe\n{rows}Total,-3735.00,\n\nBy town\ntown,x,y\n{rows}".encode("cp1252")
    page = dashboard.upload(content)
    assert "has 30 rows" in page.text and "which gives 'größe'" in page.text and "Kept -900 in 'paid'" in page.text
    assert page.app.dataframe[1].value["Column"][0] == "paid"
    assert "the fill code -900 as missing" in page.click("Count").text
    put_back = page.widget("selectbox", "Put back")
    assert "has 31 rows" in page.set("selectbox", "Put back", put_back.options[0]).text
    aside = page.widget("selectbox", "Set aside")
    assert "1 row of your choice: 'P0 " in page.set("selectbox", "Set aside", aside.options[0]).text
    page.set("selectbox", "Table", "Table 2 (town, x, y)")
    assert page.result("table").names == ("town", "x", "y")
