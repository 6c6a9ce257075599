import io
import re
from html import unescape

import numpy as np
import pandas as pd
import pytest

from gmm_core.data.examples import customers
from gmm_core.data.phrases import percent
from gmm_core.engine.search.searcher import Searcher


def cards(html):
    """Each card's name, its large figures with their labels, and its lines."""
    found = []
    for card in re.split(r"<div class=card ", html)[1:]:
        card = card.split("</section>")[0]
        name = re.search(r"<h3>\d+\. (.*?)</h3>", card)[1]
        tiles = re.findall(r"<b>(.*?)</b><span class=quiet>(.*?)</span>", card)
        lines = re.findall(r"<tr><td>(.*?)</td><td>(.*?)</td><td>(.*?)</td></tr>", card)
        found.append((unescape(name), tiles, lines, re.findall(r"<p class=quiet>(.*?)</p>", card)))
    return found


def html_of(dashboard):
    return "".join(element.proto.body for element in dashboard.app.get("html"))


def view(dashboard, name):
    dashboard.state["view segments"] = name
    return dashboard.run()


def test_the_page_the_report_and_the_export_agree_on_every_figure(dashboard):
    dashboard.example("customers").open("segments").set("text_input", "Name of segment 2", "Young & <b>thrifty")
    page, report = cards(html_of(dashboard)), dashboard.download("Download the report").decode()
    rows = pd.read_csv(io.BytesIO(dashboard.download("Download the rows")))
    assert len(page) == 4 and page == cards(report)
    assert dashboard.app.subheader[0].value.replace("\\", "") in unescape(report)

    def shown(frame, label):
        column, _, level = label.partition(": ")
        return 100 * (frame[column] == level).mean() if level else frame[column].median()

    for (name, (size, total, outcome), lines, _), (_, own) in zip(page, rows.groupby("segment"), strict=True):
        assert set(own["segment_name"]) == {name}
        assert size == (percent(len(own) / len(rows)), f"{len(own):,} rows")
        assert total == (percent(own["Yearly spend"].sum() / rows["Yearly spend"].sum()), "of all yearly spend")
        assert outcome[0] == percent((own["Churned"] == "Yes").mean())
        assert percent((rows["Churned"] == "Yes").mean()) in outcome[1]
        assert len(lines) >= 4
        for label, *figures in lines:
            figures = [float(figure.strip("%").replace(",", "")) for figure in figures]
            assert figures == pytest.approx([shown(own, label), shown(rows, label)], abs=0.51)

    rules = re.search(
        r"<table>.*?</table>", html_of(view(dashboard, "Rules of thumb")).rsplit("<div class=blocks>")[-1]
    )
    assert "Rule" in rules[0] and rules[0] in report
    between = f"{(rows['segment_probability'] < 0.7).sum():,} row"
    assert between in view(dashboard, "Map").text and between in report
    members = re.findall(r"<td>(C\d{5})</td>.*?<td>([^<]*%)</td>", html_of(view(dashboard, "Members")))
    exported = rows.set_index("Customer ID").loc[[name for name, _ in members]]
    assert len(members) >= 5 and set(exported["segment"]) == {1}
    probabilities = [float(unescape(said).strip(">%")) / 100 for _, said in members]
    assert probabilities == pytest.approx(exported["segment_probability"].to_numpy(), abs=0.0051)


def test_renaming_and_changing_the_view_refit_nothing(dashboard, monkeypatch):
    dashboard.example("customers").open("segments")
    jobs = dict(dashboard.state["visit"].jobs)
    monkeypatch.setattr(Searcher, "race", lambda *_, **__: pytest.fail("A model was fitted."))
    dashboard.set("text_input", "Name of segment 1", "Regulars")
    for name in ("Map", "Rules of thumb", "Members", "Where would this one go?", "What sets them apart"):
        assert cards(html_of(view(dashboard, name)))[0][0] == "Regulars"
    assert all(dashboard.state["visit"].jobs[name] is job for name, job in jobs.items())
    assert "already called" in dashboard.set("text_input", "Name of segment 2", "regulars").text


def test_a_customer_is_placed_from_some_values(dashboard):
    view(dashboard.example("customers").open("segments"), "Where would this one go?")
    assert "With nothing known" in dashboard.text
    dashboard.set("number_input", "Yearly spend", 5200.0)
    richest = max(
        cards(html_of(dashboard)),
        key=lambda card: float({a: b for a, b, _ in card[2]}["Yearly spend"].replace(",", "")),
    )
    assert f"Most likely: **{richest[0]}**" in dashboard.text and not dashboard.app.warning
    assert "Outside the file's range: 'Age'" in dashboard.set("number_input", "Age", 15.0).text
    assert "Untypical." in dashboard.set("number_input", "Age", 400.0).text and "Most likely" not in dashboard.text


@pytest.mark.parametrize("kind", ["no groups", "one column", "categories"])
def test_every_view_and_download_works_on_unusual_tables(dashboard, kind):
    rng = np.random.default_rng(0)
    second = rng.random((300, 1)) < 0.4
    frame = {
        "no groups": pd.DataFrame(rng.normal(size=(300, 3))).add_prefix("x"),
        "one column": pd.DataFrame({"Row": rng.normal(8 * second[:, 0]).round(3)}),
        "categories": pd.DataFrame(np.where(rng.random((300, 6)) < 0.1 + 0.8 * second, "y", "n")).add_prefix("q"),
    }[kind]
    dashboard.upload(frame).open("segments")
    assert len(cards(html_of(dashboard))) == (1 if kind == "no groups" else 2)
    for name in ("Map", "Rules of thumb", "Members", "Where would this one go?"):
        view(dashboard, name)
    assert cards(dashboard.download("Download the report").decode()) == cards(html_of(dashboard))
    assert b'"kind":"segments"' in dashboard.download("Save the model")
    dashboard.open("compare")
    assert ("nothing to compare" if kind == "no groups" else "agree on") in dashboard.text


def test_a_cut_that_is_forced_on_data_without_groups_says_so(dashboard):
    dashboard.upload(pd.DataFrame(np.random.default_rng(0).normal(size=(300, 2))).add_prefix("x")).open("choose_k")
    dashboard.set("selectbox", "Or choose the number", 3).open("segments")
    assert "tiers are cuts" in dashboard.text
    assert "tiers are cuts" in dashboard.download("Download the report").decode()


def test_tiers_are_called_so_on_every_page_and_in_the_report(dashboard):
    rng = np.random.default_rng(0)
    cloud = pd.DataFrame(rng.normal(size=(400, 1)) + rng.normal(0, 0.3, (400, 2)), columns=["a", "b"])
    dashboard.upload(cloud.assign(left=rng.choice(["yes", "no"], 400))).set("selectbox", "Outcome", "left")
    texts = [dashboard.open(page).text + html_of(dashboard) for page in ("choose_k", "compare", "segments")]
    for name in ("Map", "Rules of thumb", "Members", "Where would this one go?"):
        texts.append(view(dashboard, name).text + html_of(dashboard))
    texts.append(dashboard.download("Download the report").decode())
    for text in texts:
        text = re.sub(r"(?s)<style>.*?</style>|<[^>]*>|^Segments\n|distinct groups|How many groups", " ", text)
        assert re.findall(r"(?i).{0,30}\b(?:segment|group)s?\b", text) == [] and "tier" in text


def test_an_untypical_row_is_shown_as_such(dashboard):
    frame = customers(n=500)
    frame.loc[7, "Age"] = 400
    dashboard.upload(frame).open("segments")
    chosen = dashboard.result("segmentation")
    assert "Untypical, and only counted with the nearest segment: 1 row" in dashboard.text
    view(dashboard, "Members").set("selectbox", "Segment", chosen.model.names[chosen.assignment.segment[7]])
    assert "Untypical members" in dashboard.text and "<td>untypical</td>" in html_of(dashboard)
    assert "<td>untypical</td>" in dashboard.download("Download the report").decode()


def test_accuracy_is_only_spoken_of_against_known_labels(dashboard):
    text = dashboard.open("compare").click("Try the example").text
    assert "The mixture does better" in text and "Mixture: matched accuracy: 99." in text
    differing = pd.read_csv(io.BytesIO(dashboard.download("Download the rows on which they differ")))
    assert f"Rows on which they differ: {len(differing)}" in text
    assert (differing["segment"] != differing["kmeans_cluster"]).all()
    text = dashboard.upload(customers(n=400)).open("compare").text
    assert "Agreement" in text and "accuracy" not in text.lower()
