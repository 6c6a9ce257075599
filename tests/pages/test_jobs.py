import gc
import threading
import weakref

import pytest

from gmm_core.segments.search import search_segments
from pages.ui.navigation import PAGES
from pages.ui.text import safe


@pytest.fixture
def gate(monkeypatch):
    """Holds each search, once begun, until it is set."""
    opened = threading.Event()
    opened.searches = 0

    def held(table, choices, settings, progress, *others):
        opened.searches += 1
        while not opened.wait(0.01):
            progress(0.5, "held")
        return search_segments(table, choices, settings, progress, *others)

    monkeypatch.setattr("gmm_core.project.search_segments", held)
    yield opened
    opened.set()


def look_at(dashboard, page):
    dashboard.app.switch_page(f"pages/{page}.py").run()


def test_moving_between_pages_neither_stops_nor_repeats_a_search(dashboard, gate):
    dashboard.example("apples")
    for page in ("choose_k", "data", "segments"):
        look_at(dashboard, page)
    assert dashboard.widget("button", "Cancel")
    gate.set()
    assert "2 segments" in dashboard.open("choose_k").text
    assert gate.searches == 1


def test_a_cancelled_search_stays_so_until_it_is_started_again(dashboard, gate):
    look_at(dashboard.example("apples"), "choose_k")
    dashboard.widget("button", "Cancel").click().run()
    assert "cancelled" in dashboard.open("segments").text and gate.searches == 1
    gate.set()
    assert "2 segments" in dashboard.open("choose_k").click("Start again").text


def test_replacing_the_file_stops_its_search(dashboard, gate):
    look_at(dashboard.example("apples"), "choose_k")
    job = dashboard.state["visit"].jobs["search"]
    look_at(dashboard, "data")
    dashboard.app.button(key="example elongated").click().run()
    while "incoming" in dashboard.state["visit"].kept:
        dashboard.app.run()
    assert job.finished.wait(30) and job.result is None


def test_replacing_the_file_releases_all_that_came_from_it(dashboard):
    dashboard.example("sensors")
    for page in PAGES:
        dashboard.open(page)
    held = [weakref.ref(dashboard.result("table")), weakref.ref(dashboard.state["visit"].jobs["search"].result)]
    dashboard.example("apples")
    gc.collect()
    assert [reference() for reference in held] == [None, None]


@pytest.mark.parametrize("page", ["choose_k", "segments", "compare", "anomalies"])
def test_an_empty_page_offers_an_example(dashboard, page):
    assert "No data yet" in dashboard.open(page).text
    dashboard.click("Try the example")
    assert dashboard.app.title[0].value == PAGES[page][1]
    assert dashboard.app.get("html" if page == "segments" else "vega_lite_chart")


def test_text_is_escaped():
    assert safe("![x](u) $a$\n*b*") == r"\!\[x\]\(u\) \$a\$ \*b\*"
