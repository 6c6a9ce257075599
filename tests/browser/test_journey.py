import numpy as np
import pandas as pd
import pytest

from gmm_core.data.examples import customers
from pages.ui.navigation import PAGES
from tests.browser.driver import Visitor, serve


def draws_marks(visitor):
    marks = visitor.marks() or [visitor.main.locator(".track i").count()]  # a page may have only bars in HTML
    return len(marks) > 0 and min(marks) > 0


def test_upload_sweep_compare_flag_and_download(visitor, tmp_path):
    frame = customers(n=600)
    frame.loc[41, "Yearly spend"] = 250_000
    frame.to_csv(tmp_path / "shop.csv", sep=";", decimal=",", index=False)

    visitor.open().upload(tmp_path / "shop.csv")
    assert "shop.csv has 600 rows and 9 columns" in visitor.text
    visitor.select("Outcome", "Churned")

    assert "4 distinct segments" in visitor.go("Choose K").main.locator("h3").first.inner_text()
    assert visitor.marks()[0] > 500 and draws_marks(visitor)
    visitor.select("Or choose the number", "3")

    assert "matched accuracy" in visitor.go("Compare with k-means").text and draws_marks(visitor)

    assert draws_marks(visitor.go("Anomalies"))
    rows = pd.read_csv(visitor.download("rows", tmp_path))
    assert list(rows["Customer ID"]) == list(frame["Customer ID"])
    assert rows["anomaly_score"].idxmax() == 41 and rows["flagged"][41]
    assert rows["reason"][41].startswith("Yearly spend")

    assert draws_marks(visitor.go("Segments"))
    assert set(pd.read_csv(visitor.download("Download the rows", tmp_path))["segment"]) == {1, 2, 3}

    visitor.go("Data")
    assert visitor.main.get_by_test_id("stSelectbox").get_by_role("combobox", name="Outcome").input_value() == "Churned"
    filled = pd.read_csv(visitor.download("gaps filled", tmp_path))["Income"]
    gaps = frame["Income"].isna()
    assert (
        gaps.any()
        and filled[gaps].between(20_000, 120_000).all()
        and filled[~gaps].equals(frame["Income"][~gaps].astype(filled.dtype))
    )


@pytest.mark.parametrize("page", PAGES)
def test_each_page_opens_from_a_direct_link(visitor, page):
    assert visitor.open(page).main.locator("h1").inner_text() == PAGES[page][1]
    assert not visitor.page.get_by_text("Page not found").count()


def test_a_servers_first_visit_can_be_a_direct_link(browser):
    with serve() as (address, _):
        first = Visitor(browser, address).open("collapse")
        menu = first.page.get_by_test_id("stSidebarNav").inner_text()
        assert all(title in menu for _, title, _, _ in PAGES.values()) and draws_marks(first)
        first.close()


def test_play_runs_to_the_last_step_and_stops(visitor):
    visitor.open("em_steps").main.get_by_text("Two columns", exact=True).click()
    visitor.settle().click("Play")
    visitor.main.get_by_role("button", name="Play").wait_for()
    assert "-3,419.7" in visitor.settle().text and visitor.marks()[0] > 900


def test_a_role_can_be_changed_in_the_table(visitor):
    assert "based on 1 column." in visitor.example("elongated").set_role("x", "id").text


def test_awkward_names_stay_text_and_their_charts_draw(visitor, tmp_path):
    rng, side = np.random.default_rng(0), np.repeat([0, 1], 150)
    picture = f"![x]({visitor.address}/picture.png)"
    names = ["constructor", "a\\b [kg].x", "it's $1 vs $2", picture]
    frame = pd.DataFrame(rng.normal(size=(300, 4)) + 7 * side[:, None], columns=names)
    frame["image"] = np.take([picture, "toString"], side)
    frame.to_csv(tmp_path / "odd.csv", index=False)
    asked = []
    visitor.page.on("request", lambda request: asked.append(request.url))

    visitor.open().upload(tmp_path / "odd.csv").select("Outcome", "image").go("Choose K")
    visitor.main.get_by_text("Two columns", exact=True).click()
    for title in ("Choose K", "Segments", "Compare with k-means", "Anomalies"):
        assert draws_marks(visitor.go(title))
        assert not visitor.main.locator("img, .katex").count()
    assert not [url for url in asked if "picture" in url]
