import re
import time

import numpy as np
import pandas as pd
import psutil
import pytest

from tests.browser.driver import Visitor, serve


def groups(k, n):
    rng = np.random.default_rng(k)
    group = rng.integers(k, size=n)
    return pd.DataFrame({"owner": f"visitor {k}", "pad": "-" * 300, "group": np.take(list("abcdef"), group)}).assign(
        x=(rng.normal(size=n) + 14 * (group % 3)).round(3), y=(rng.normal(size=n) + 14 * (group // 3)).round(3)
    )


def test_five_visitors_at_once_each_get_their_own_result(browser, address, tmp_path):
    visitors = {k: Visitor(browser, address) for k in range(2, 7)}
    for k, visitor in visitors.items():
        # One name and one size for all, and large enough that Streamlit would mix up the downloads.
        (tmp_path / str(k)).mkdir()
        groups(k, 4000).to_csv(tmp_path / str(k) / "table.csv", index=False)
        visitor.open("data").upload(tmp_path / str(k) / "table.csv")
    for visitor in visitors.values():
        visitor.go("Segments", wait=False)
    for k, visitor in visitors.items():
        rows = pd.read_csv(visitor.settle().download("Download the rows", tmp_path / str(k)))
        assert set(rows["owner"]) == {f"visitor {k}"}
        assert rows["segment"].nunique() == k == len(rows.drop_duplicates(["group", "segment"]))
    for visitor in visitors.values():
        visitor.close()


def test_a_download_outlasts_other_visitors_clicks(browser, address, visitor):
    visitor.example("apples").go("Anomalies")
    with visitor.page.expect_download() as started:
        visitor.main.get_by_role("button", name="Download the rows").click()
    Visitor(browser, address).open("data").go("Choose K").go("Data").close()
    assert len(visitor.page.request.get(started.value.url).text().splitlines()) == 501


def test_work_expires_and_its_memory_is_released_when_a_visitor_leaves(browser, tmp_path):
    notes = np.char.add("note " * 400, np.arange(50_000).astype(str))
    groups(2, len(notes)).assign(notes=notes).to_csv(tmp_path / "large.csv", index=False)
    with serve(GMM_KEEP_MINUTES="0.1") as (address, process):
        memory = lambda: psutil.Process(process.pid).memory_info().rss  # noqa: E731
        visitor = Visitor(browser, address).example("apples")
        before = memory()
        visitor.upload(tmp_path / "large.csv")
        held = memory() - before
        visitor.page.goto("about:blank")
        deadline = time.monotonic() + 30
        while memory() - before > held / 3 and time.monotonic() < deadline:
            time.sleep(0.5)
        assert held > 100e6 and memory() - before <= held / 3
        assert "large.csv" not in visitor.open("data").text
        visitor.close()


def test_a_report_and_another_visitors_lesson_keep_to_themselves(browser, address, visitor, tmp_path):
    groups(3, 900).assign(group=lambda rows: "classified " + rows["group"]).to_csv(tmp_path / "table.csv", index=False)
    visitor.open("data").upload(tmp_path / "table.csv").go("Segments")
    pictures = lambda: re.findall(r"base64,(.*?)\"", visitor.download("Download the report", tmp_path).read_text())  # noqa: E731
    alone = [len(picture) for picture in pictures()]
    other, received = Visitor(browser, address), []
    other.page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: received.append(frame)))
    other.open("em_steps").main.get_by_role("button", name="Play").click()
    for _ in range(3):
        assert [len(picture) for picture in pictures()] == pytest.approx(alone, rel=0.05)
    other.close()
    assert received and not any(b"classified" in frame for frame in received)
