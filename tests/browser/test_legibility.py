import re

import numpy as np
import pandas as pd
import pytest

from gmm_core import fit_anomalies, fit_segments
from gmm_core.data.examples import sensors
from gmm_core.present.segments.report import segment_report
from tests.browser.legibility import faults, report_faults

WIDTHS = (390, 1024, 1920)
PRINTED = 680  # pixels: A4 within its margins
ANSWERS = np.array(["Strongly disagree", "Disagree", "Neither agree nor disagree", "Agree", "Strongly agree"])


def crowded():
    """Nine segments, long names, large numbers, a block of ratings and an outcome with several values."""
    rng, kind = np.random.default_rng(0), np.arange(540) % 9
    frame = pd.DataFrame(
        {
            "Yearly household revenue before tax ($)": (2 + kind // 3 + rng.normal(0, 0.08, 540)) * 1e6,
            "Distance_to_the_nearest_branch_office": 2 + kind % 3 + rng.normal(0, 0.08, 540),
            "Year of birth": rng.integers(1940, 2005, 540),
            "Health": rng.choice(["poor", "average", "excellent"], 540),
            "Preferred way to be contacted": np.where(kind < 3, "Letter by registered post", "E-mail"),
        }
    )
    for question in ("The staff are friendly and helpful", "Prices are fair", "I would come back"):
        frame[question] = ANSWERS[rng.binomial(4, 0.1 + kind / 10)]
    return frame


def faults_at_all_widths(visitor):
    found = []
    for width in WIDTHS:
        visitor.page.set_viewport_size({"width": width, "height": 900})
        visitor.page.wait_for_timeout(400)
        visitor.marks()
        found += [(width, fault) for fault in faults(visitor.page)]
    return found


def check_report(browser, html):
    page = browser.new_context().new_page()
    for width, media in (*((width, "screen") for width in WIDTHS), (PRINTED, "print")):
        page.set_viewport_size({"width": width, "height": 900})
        page.emulate_media(media=media)
        page.set_content(html)
        assert report_faults(page) == [], (width, media)
    sheets = len(re.findall(rb"/Type /Page\b", page.pdf(format="A4")))
    height = page.evaluate("document.body.scrollHeight")
    page.context.close()
    assert sheets <= 1 + height / 750  # of the 1,009 pixels of a sheet: none is left half empty


def test_the_text_of_nine_segments_fits_on_every_page_and_in_the_report(visitor, browser, tmp_path):
    crowded().to_csv(tmp_path / "crowded.csv", index=False)
    visitor.open().upload(tmp_path / "crowded.csv").select("Outcome", "Health").go("Choose K")
    visitor.select("Or choose the number", "9")
    assert faults_at_all_widths(visitor) == []
    assert visitor.go("Segments").main.locator(".card").count() == 9 and len(visitor.marks()) == 1
    assert faults_at_all_widths(visitor) == []
    check_report(browser, visitor.download("Download the report", tmp_path).read_text("utf-8"))
    for view in ("Map", "Where would this one go?"):
        visitor.main.get_by_text(view, exact=True).click()
        assert faults_at_all_widths(visitor.settle()) == [], view
    labels = visitor.main.locator("[aria-label]").evaluate_all("all => all.map(each => each.ariaLabel)")
    assert "Yearly household revenue before tax ($)" in labels and not any("\\" in label for label in labels)
    for title in ("Compare with k-means", "Anomalies", "EM step by step", "Variance collapse"):
        assert faults_at_all_widths(visitor.go(title)) == [], title


def test_a_report_of_seventy_segments_is_drawn_and_fits(browser):
    places = np.random.default_rng(0).normal(0, 0.05, (700, 2)) + np.c_[divmod(np.arange(700) % 70, 10)]
    project = fit_segments(pd.DataFrame(places, columns=["across", "up"]), 70, covariance="EII").project
    html = segment_report(project.get(project.segmentation))
    assert html.count("<div class=card ") == 70
    check_report(browser, html)


def test_the_report_of_anomalies_fits(browser, tmp_path):
    fit_anomalies(sensors(n=600), outcome="Fault", recall_by="Fault kind").report(tmp_path / "report.html")
    check_report(browser, (tmp_path / "report.html").read_text("utf-8"))


@pytest.mark.parametrize(
    "texts, fault",
    [
        ('<text x="9" y="20">Loyal</text><text x="30" y="22">Lapsed</text>', "overlap"),
        ('<text x="-9" y="20">Loyal</text>', "clipped"),
        ('<text x="9" y="20">Loyal and…</text>', "cut short"),
        ('<text x="9" y="20" transform="scale(0.4)">Loyal</text>', "too small"),
    ],
)
def test_the_check_sees_each_kind_of_fault(browser, texts, fault):
    page = browser.new_page()
    page.set_content(f'<svg class="marks" width="200" height="40" font-size="12">{texts}</svg>')
    assert [found.partition(":")[0] for found in faults(page)] == [fault]
    page.close()


def test_pause_stops_the_player_whenever_it_is_pressed(visitor):
    visitor.open("em_steps").main.get_by_text("Apples", exact=True).click()
    play, pause = (visitor.settle().main.get_by_role("button", name=name) for name in ("Play", "Pause"))
    for delay in (700, 780):  # around the timer's beat
        play.click()
        pause.wait_for()
        visitor.page.wait_for_timeout(delay)
        pause.click()
        play.wait_for()
    step = visitor.settle().main.get_by_test_id("stSlider").filter(has_text="Step").get_by_test_id("stSliderThumbValue")
    assert 0 < int(step.inner_text()) < 50  # the last step
