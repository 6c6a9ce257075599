import pandas as pd

from gmm_core import load_model
from gmm_core.data.examples import customers
from tests.browser.driver import Visitor

NAME = "Regulars ![x](/nothing.png) <img src=/nothing.png> $1 & $2"


def test_rename_save_score_and_read_the_report_offline(visitor, browser, address, tmp_path):
    visitor.example("customers").go("Segments").click("Rename")
    field = visitor.page.get_by_label("Name of segment 1")
    field.fill(NAME)
    field.press("Enter")
    visitor.settle().page.keyboard.press("Escape")
    cards = visitor.main.locator(".card").all_inner_texts()
    assert len(cards) == 4 and NAME in cards[0] and not visitor.main.locator("img").count()
    assert visitor.main.locator(".bars i").count() == 12 and visitor.main.locator(".heat").count() == 2
    model, report = (visitor.download(label, tmp_path) for label in ("Save the model", "Download the report"))

    later = customers(1, 500).iloc[:, ::-1]
    later.to_csv(tmp_path / "later.csv", index=False, sep=";", decimal=",")
    colleague = Visitor(browser, address).open("score").upload(model, 0).upload(tmp_path / "later.csv", 1)
    assert "all 500 rows" in colleague.text and "looks like the one" in colleague.text
    assert colleague.main.locator(".track").count() >= 16
    scored = pd.read_csv(colleague.download("Download the scored rows", tmp_path))
    colleague.close()
    assert scored["segment_name"].tolist() == load_model(model).score(later)["segment_name"].tolist()
    assert scored["segment_name"].mode()[0] == NAME

    offline = browser.new_context(offline=True)
    page, requests = offline.new_page(), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(report.as_uri())
    assert page.locator(".card").all_inner_texts() == cards
    widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
    assert len(widths) == 2 and min(widths) > 500
    assert [url for url in requests if not url.startswith("data:")] == [report.as_uri()]
    offline.close()
