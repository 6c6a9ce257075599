"""What a page shows, and what it hands over, follows from the choices as they stand."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect


def shop(seed=0, spend=(100, 400, 700), visits=(10, 40, 70), n=240):
    rng = np.random.default_rng(seed)
    group = rng.choice(3, n, p=[0.5, 0.3, 0.2])
    return pd.DataFrame(
        {
            "spend": rng.normal(np.take(spend, group), 20).round(2),
            "visits": rng.normal(np.take(visits, group), 2).round(1),
            "age": rng.normal(45, 9, n).round(1),
            "till": rng.choice([3.5, 7.5, 11.5, 20.5], n),
            "note": [f"called on day {day} about the order" for day in range(n)],
        }
    )


@pytest.fixture
def shopper(visitor, tmp_path):
    shop().drop(columns="till").to_csv(tmp_path / "shop.csv", index=False)
    return visitor.open("data").upload(tmp_path / "shop.csv")


@pytest.fixture
def book(tmp_path):
    with pd.ExcelWriter(tmp_path / "months.xlsx") as writer:
        shop().to_excel(writer, sheet_name="May", index=False)
        shop(visits=(70, 40, 10)).to_excel(writer, sheet_name="June", index=False)
    return tmp_path / "months.xlsx"


def cards(visitor):
    return [title.split(". ", 1)[1] for title in visitor.main.locator(".card h3").all_inner_texts()]


def type_name(visitor, segment, name):
    visitor.main.get_by_role("button", name="Rename").nth(segment - 1).click()
    field = visitor.page.get_by_label(f"Name of segment {segment}")
    field.fill(name)
    return field


def rename(visitor, segment, name):
    type_name(visitor, segment, name).press("Enter")
    visitor.settle().page.keyboard.press("Escape")
    return visitor.settle()


def choose_k(visitor, k):
    return visitor.go("Choose K").select("Or choose the number", str(k))


def features(visitor):
    return visitor.main.get_by_test_id("stMultiSelect").filter(has_text="Columns that make")


def fitted(visitor):
    return features(visitor).inner_text().partition("\n")[2].split()


def leave_out(visitor, column):
    features(visitor).get_by_role("button", name=re.compile(f"Remove {column}")).click()
    visitor.settle().page.mouse.click(1340, 400)  # closes the list
    return visitor.settle()


def test_a_download_has_what_was_typed_without_enter(shopper, tmp_path):
    shopper.go("Anomalies").main.get_by_text("Top N").click()
    shopper.settle().main.get_by_label("the number of rows to flag").fill("25")
    assert pd.read_csv(shopper.download("Download the rows", tmp_path))["flagged"].sum() == 25
    shopper.settle().main.get_by_label("the number of rows to flag").fill("7")
    assert json.loads(shopper.download("Save the model", tmp_path).read_text())["model"]["rule"]["value"] == 7

    shopper.go("Segments")
    for name, button in (("Regulars", "Download the rows"), ("Old friends", "Download the report")):
        type_name(shopper, 1, name)
        assert name in shopper.download(button, tmp_path).read_text("utf-8")
        assert cards(shopper.settle())[0] == name


def test_a_chosen_k_outlasts_a_wider_search_a_new_role_and_a_file_that_is_no_table(shopper, tmp_path):
    choose_k(shopper, 4).main.get_by_text("Search settings").click()
    shopper.main.get_by_role("slider").last.press("ArrowRight")
    assert len(cards(shopper.click("Search again").go("Segments"))) == 4
    assert len(cards(shopper.go("Data").set_role("note", "id").go("Segments"))) == 4

    before = cards(shopper)
    (tmp_path / "notes.txt").write_text(
        "To do\n\nRing the printer about the posters.\nOrder more cups.\nPay the rent.\n"
    )
    text = shopper.go("Data").upload(tmp_path / "notes.txt").text
    assert "notes.txt was not loaded" in text and "shop.csv has 240 rows" in text
    assert cards(shopper.go("Segments")) == before


def test_a_cancelled_search_starts_again_while_the_last_result_stays(visitor, tmp_path):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(4000, 60)) + 9 * rng.integers(2, size=(4000, 1))
    pd.DataFrame(values.round(3)).add_prefix("x").to_csv(tmp_path / "wide.csv", index=False)
    main = visitor.open("data").upload(tmp_path / "wide.csv").go("Choose K").main
    headline, cancel = main.locator("h3").first.inner_text(), main.locator(".st-key-cancel-search button")
    main.get_by_text("Search settings").click()
    shapes = main.get_by_test_id("stMultiSelect").filter(has_text="Shapes to try").locator("input")
    for code in ("EVE", "VVE"):  # slow shapes leave time to cancel
        visitor.pick(shapes, visitor.page.get_by_role("option").filter(has_text=f"({code})"), typed=code)
    shapes.press("Escape")
    for _ in range(2):
        main.get_by_role("button", name="Search again").click()
        cancel.wait_for()
        expect(main.locator("h3").first).to_have_text(headline)
        cancel.click()
        assert "cancelled" in visitor.settle().text and headline in visitor.text
    assert len(cards(visitor.go("Segments"))) == 2


def test_each_sheet_has_its_own_choices_and_names(visitor, book, tmp_path):
    visitor.open("data").upload(book).set_role("till", "id")
    in_may = fitted(leave_out(visitor, "age"))
    names_in_may = cards(visitor.go("Segments"))
    assert in_may == ["spend", "visits"] and len(names_in_may) == 3

    assert {"age", "till"} < set(fitted(visitor.go("Data").select("Sheet", "June")))
    leave_out(visitor.set_role("till", "id"), "age").go("Segments")
    alone = pd.read_csv(visitor.download("Download the rows", tmp_path))
    busiest = alone.groupby("segment_name")["visits"].median().idxmax()
    assert "high visits" in busiest.lower() and busiest not in names_in_may

    visitor.go("Data").set_role("spend", "id")
    assert fitted(visitor.select("Sheet", "May")) == in_may
    assert cards(visitor.go("Segments")) == names_in_may


def test_the_order_of_leaving_out_and_correcting_a_role_does_not_matter(visitor, tmp_path):
    found = []
    for name in ("first.csv", "second.csv"):
        shop().assign(code=np.arange(240) + 1).to_csv(tmp_path / name, index=False)
        (visitor if found else visitor.open("data")).upload(tmp_path / name)
        steps = [
            lambda: leave_out(visitor, "age"),
            lambda: visitor.set_role("code", "measure").set_role("till", "category"),
        ]
        for step in reversed(steps) if found else steps:
            step()
        found.append(fitted(visitor))
    assert found[0] == found[1] and "code" in found[0] and "age" not in found[0]


def test_the_current_threshold_scores_with_the_current_columns(shopper, tmp_path):
    shop(1)[["spend", "visits"]].to_csv(tmp_path / "later.csv", index=False)
    leave_out(shopper.go("Anomalies").go("Data"), "age").go("Score new data")
    shopper.main.get_by_text("My current anomaly threshold").click()
    assert re.search(r"Flagged \d+ of the 240 rows of later.csv", shopper.settle().upload(tmp_path / "later.csv").text)


def test_the_latest_name_holds_and_the_charts_keep_the_cards_order(shopper):
    rename(shopper.go("Segments"), 1, "Early")
    assert cards(choose_k(shopper, 2).select("Or choose the number", "3").go("Segments"))[0] == "Early"
    names = cards(rename(shopper, 1, "Latest"))
    assert names[0] == "Latest"
    lines = shopper.main.locator("table").first.locator("th[scope=row]").all_inner_texts()
    assert [line.split(maxsplit=1)[1] for line in lines] == names
    assert cards(shopper.open("segments")) == names
