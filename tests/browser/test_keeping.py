"""Work outlasts a reload and travels in a project file, and no other browser sees it."""

import re

from tests.browser.driver import Visitor
from tests.browser.test_staleness import cards, choose_k, rename, shop


def pages_of(visitor):
    names = cards(visitor.open("segments"))
    return names, visitor.go("Anomalies").main.locator("h3").first.inner_text()


def test_a_reload_a_colleague_and_forgetting(visitor, browser, address, tmp_path):
    shop().to_csv(tmp_path / "shop.csv", index=False)
    visitor.open("data").upload(tmp_path / "shop.csv")
    rename(choose_k(visitor, 2).go("Segments"), 2, "Big spenders").go("Anomalies").main.get_by_text("Top N").click()
    visitor.settle().main.get_by_label("the number of rows to flag").fill("17")
    project = visitor.download("Save project", tmp_path)
    names, flagged = work = pages_of(visitor.settle())
    assert len(names) == 2 and names[1] == "Big spenders" and re.search(r"\b17 ", flagged)

    colleague = Visitor(browser, address)
    colleague.page.goto(visitor.page.url)
    assert "No data yet" in colleague.settle().text and "shop" not in colleague.page.inner_text("body")
    assert pages_of(colleague.go("Data").upload(project)) == work

    visitor.page.get_by_role("button", name="Forget my work").click()
    visitor.page.get_by_role("button", name="Forget it now").click()
    assert "No data yet" in visitor.settle().text and "No data yet" in visitor.open("segments").text
    assert cards(colleague.go("Segments")) == names
    colleague.close()


def test_a_dropped_connection_loses_nothing(visitor):
    sockets = []
    visitor.page.route_web_socket(
        re.compile("/stream"), lambda socket: sockets.append((socket, socket.connect_to_server()))
    )
    rename(visitor.example("apples").go("Segments"), 1, "Coxes")
    for end in sockets[0]:
        end.close()
    while len(sockets) < 2:
        visitor.page.wait_for_timeout(100)
    assert cards(visitor.settle().go("Data").go("Segments"))[0] == "Coxes"
