import re

from gmm_core.data.examples import purchases
from pages.ui.text import label


def test_a_log_goes_from_the_offer_to_a_report_and_back(dashboard):
    log = purchases(n=300)
    assert "This looks like a log" in dashboard.upload(log).text
    assert dashboard.widget("multiselect", "Amount").value == ["Quantity", "Price"]
    dashboard.set("selectbox", "Mix", "Category")
    assert "share_Tools" in dashboard.app.dataframe[0].value
    dashboard.set("selectbox", "Mix", None).click("Use one row for each customer")
    assert f"has {log['Customer'].nunique()} customers" in dashboard.text and "based on 3 columns" in dashboard.text

    assert "of all spend" in dashboard.open("segments").app.subheader[0].value
    names = " ".join(re.findall("<h3>(.*?)</h3>", dashboard.download("Download the report").decode())).lower()
    assert "lapsed" in names and "recency" not in names

    assert f"has {len(log):,} rows" in dashboard.open("data").click("Use the lines as they are").text


def test_a_label_is_inert_without_backslashes():
    assert [label(name) for name in ("Income (k$)", "a_b_c.d")] == ["Income (k$)", "a_b_c.d"]
    inert = label("![x](u) $a$ *b* _c_ `d` a\\b :red[e] www.f.org")
    assert not re.search(r"\]\(|[$*_`\\]|:red|www\.", inert)
