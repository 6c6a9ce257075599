import base64
import re
from dataclasses import replace
from html.parser import HTMLParser
from xml.etree import ElementTree

import altair as alt
import numpy as np
import pandas as pd
import pytest

from gmm_core import __version__, fit_segments
from gmm_core.data.examples import customers
from gmm_core.data.read.tables import table_from_frame
from gmm_core.present.blocks.report import figure
from gmm_core.present.segments.report import segment_report
from gmm_core.present.segments.view import SegmentView
from gmm_core.project import Project
from gmm_core.project.files import InMemory
from gmm_core.segments.describe.description import describe

MARKUP = "\"></style><script src=x>\\'\x01"


@pytest.fixture(scope="module")
def report():
    frame = customers(n=600).rename(
        columns={"Age": f"Age {MARKUP}", "Income": "constructor", "Churned": f"Left {MARKUP}"}
    )
    table = table_from_frame(frame.replace({"Plan": {"Premium": MARKUP}}), f"file {MARKUP}.csv")
    project = Project(InMemory(table)).changed(outcome=f"Left {MARKUP}", k=(3, 4), seed=17, chosen_k=3)
    project = project.renamed(0, f"Top {MARKUP}")
    return segment_report(replace(project.get(project.segmentation), all_rows=9000))


def pictures(report):
    return [base64.b64decode(text) for text in re.findall(r'src(?:set)?="data:image/svg\+xml;base64,(.*?)"', report)]


def test_the_file_is_self_contained_and_the_users_text_stays_text(report):
    tags, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(report)
    assert not {"script", "link", "a", "iframe"} & {tag for tag, _ in tags}
    assert all(attributes.get("src", "data:").startswith("data:") for _, attributes in tags)
    assert "&lt;script src=x&gt;" in report
    drawn = [ElementTree.fromstring(picture) for picture in pictures(report)]
    assert len(drawn) == 4 and not any(element.tag.endswith("script") for svg in drawn for element in svg.iter())
    assert "<th scope=row>constructor</th>" in report


def test_it_holds_no_rows_but_the_members_that_it_shows(report):
    assert 6 <= len(re.findall(r"C\d{5}", re.sub(r'src(set)?="[^"]*"', "", report))) <= 12
    assert not any(re.search(rb"C\d{5}\b[^.,]|aria-label=.(?!Title)", picture) for picture in pictures(report))


def test_a_long_label_of_emoji_can_be_drawn():
    label = "x" * 30 + "😀" * 90
    assert len(pictures(figure(alt.Chart(pd.DataFrame({"y": [label]})).mark_point().encode(y="y:N"), ""))) == 2


def test_it_says_how_the_result_came_about(report):
    expected = [
        "How the number of segments was chosen",
        "Another model was chosen, with 3 segments",
        "a sample of 600 of the file&#x27;s 9,000 rows",
        "stability of these segments was not checked",
        "identifiers, dates or free text: Customer ID",
        "<dt>Seed</dt><dd>17</dd>",
        f"version {__version__}",
    ]
    assert [text for text in expected if text not in report] == []


def test_no_frame_goes_through_the_transformer_that_threads_share():
    points = alt.Chart(pd.DataFrame({"x": [1.0, 2.0], "g": ["a", "b"]})).mark_point().encode(x="x:Q")
    rule = alt.Chart(pd.DataFrame({"x": [1.5]})).mark_rule().encode(x="x:Q")
    seen = []
    alt.data_transformers.register("another_visitors", lambda data: seen.append(data) or {"name": "theirs"})
    with alt.data_transformers.enable("another_visitors"):
        drawn = [figure(chart, "") for chart in (points, points + rule, points | (points + rule), points.facet("g:N"))]
    assert seen == []
    assert all(b"mark-symbol role-mark" in picture and b"<path" in picture for picture in pictures("".join(drawn)))


def test_only_the_grade_says_how_well_tiers_come_back():
    result = fit_segments(pd.DataFrame(np.random.default_rng(0).normal(size=(500, 2)) @ [[1, 1], [0, 0.4]]))
    assert result.model.noun == "tier" and not re.search("comes? back|stable", result.summary["reason"])


def test_a_survey_gets_short_names_and_cards_without_its_idle_measure():
    rng, group = np.random.default_rng(0), np.arange(600) % 2
    scale = np.array(["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"])
    questions = ["I like to try out new products", "I follow the brands online", "I will pay more for quality"]
    answers = {question: scale[3 * group + rng.integers(0, 2, 600)] for question in questions}
    project = Project(InMemory(table_from_frame(pd.DataFrame(answers | {"Height": rng.normal(170, 9, 600)}))))
    chosen = project.get(project.changed(chosen_k=2).segmentation)
    view = SegmentView(
        chosen.table, chosen.model, chosen.assignment, describe(chosen.table, chosen.model, chosen.assignment, None)
    )
    assert all(name.count(":") == 1 for name in chosen.model.names)
    assert questions[0] in view.card(0, None) and "Height" not in view.card(0, None)


def test_a_card_gives_the_share_of_buyers_where_both_medians_are_zero():
    rng, first = np.random.default_rng(0), np.arange(600) < 400
    wine = np.where(np.arange(600) % 10 < np.where(first, 1, 4), rng.uniform(5, 50, 600).round(2), 0)
    project = Project(InMemory(table_from_frame(pd.DataFrame({"Age": rng.normal(30 + 30 * first, 2), "Wine": wine}))))
    chosen = project.get(project.changed(chosen_k=2).segmentation)
    view = SegmentView(
        chosen.table, chosen.model, chosen.assignment, describe(chosen.table, chosen.model, chosen.assignment, None)
    )
    assert "Wine: not 0 10% 20%" in " ".join(re.sub("<[^>]*>", " ", view.card(0, None)).split())
