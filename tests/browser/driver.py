"""Starts the dashboard on loopback and uses it as a visitor would, in headless Chromium."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import TimeoutError as TimedOut
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).resolve().parents[2]
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
PATIENCE = 120_000

_IDLE = """() => document.querySelector('[data-testid=stApp]')?.dataset.testScriptState === 'notRunning'
    && document.querySelector('h1, [data-testid=stException]')
    && !document.querySelector('[class*=st-key-cancel], [data-testid=stSkeleton], [data-testid=stSpinner]')
    && !document.querySelector('[data-testid=stMain] [data-stale=true]')"""

# Charts are SVG, or a canvas when they have many marks. On a canvas, coloured pixels stand in for marks.
_MARKS = """chart => {
    const canvas = chart.querySelector('canvas');
    if (!canvas) return chart.querySelectorAll('g.role-mark > :is(path, line, text)').length;
    const pixels = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height * 0.8).data;
    let coloured = 0;
    for (let i = 0; i < pixels.length; i += 4) coloured += Math.abs(pixels[i] - pixels[i + 2]) > 40;
    return Math.floor(coloured / 20);
}"""


@contextmanager
def serve(*options, command=(sys.executable, "-m", "streamlit", "run", "app.py"), folder=ROOT, **environment):
    """Run the dashboard, and yield its address and process."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    fixed = ["--server.address=127.0.0.1", f"--server.port={port}", "--server.headless=true"]
    process = subprocess.Popen([*command, *fixed, *options], cwd=folder, env=os.environ | environment)
    try:
        deadline = time.monotonic() + 60
        while not _listening(port):
            assert process.poll() is None and time.monotonic() < deadline, "The dashboard did not start."
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}", process
    finally:
        process.kill()
        process.wait()


def _listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=os.fspath(CHROMIUM), args=FLAGS)
        try:
            yield browser
        finally:
            browser.close()


class Visitor:
    """One browser tab with a session of its own. Requests that would leave loopback are stopped and listed."""

    def __init__(self, browser, address, width=1366, height=800, dark=False):
        self.address, self.outside = address, []
        self.context = browser.new_context(
            viewport={"width": width, "height": height}, color_scheme="dark" if dark else "light"
        )
        self.context.route(lambda url: urlsplit(url).hostname not in ("127.0.0.1", None), self._refuse)
        self.page = self.context.new_page()
        self.page.set_default_timeout(PATIENCE)
        self.main = self.page.get_by_test_id("stMain")

    def _refuse(self, route):
        self.outside.append(route.request.url)
        route.abort()

    def open(self, page=""):
        """Follow a direct link, or load the page again. The tab keeps its work."""
        self.page.goto(f"{self.address}/{page}")
        return self.settle()

    def go(self, title, wait=True):
        """Move to a page by the menu."""
        self.page.get_by_test_id("stSidebarNav").get_by_text(title, exact=True).click()
        expect(self.main.locator("h1")).to_have_text(title, timeout=PATIENCE)
        return self.settle() if wait else self

    def settle(self):
        """Wait until the page and its background work are done, and fail on an error box."""
        calm = 0
        while calm < 3:
            self.page.wait_for_function(_IDLE)
            self.page.wait_for_timeout(150)
            calm = calm + 1 if self.page.evaluate(_IDLE) else 0
        assert not self.page.get_by_test_id("stException").count(), "The page raised: see the server's log."
        return self

    def upload(self, path, index=0):
        with self.page.expect_response(lambda response: response.request.method == "PUT"):
            self.main.locator("input[type=file]").nth(index).set_input_files(path)
        return self.settle()

    def click(self, name):
        self.main.get_by_role("button", name=name).first.click()
        return self.settle()

    def example(self, name):
        """Load a generated example on the Data page."""
        self.open("data").main.locator(f".st-key-example-{name} button").click()
        return self.settle()

    def select(self, label, option):
        """Pick an option of a select box."""
        box = self.main.get_by_test_id("stSelectbox").filter(has_text=label).first.locator("input")
        return self.pick(box, self.page.get_by_role("option", name=option, exact=True))

    def pick(self, box, option, typed=None):
        """Open a list and click an option. Scrolling closes the list, as when an expander is still unfolding."""
        for _ in range(5):
            box.scroll_into_view_if_needed()
            self.settle()
            box.click()
            if typed:
                box.fill(typed)
            with suppress(TimedOut):
                option.click(timeout=4000)
                return self.settle()
            box.blur()
        raise AssertionError("The list did not stay open, or lacks the option.")

    def set_role(self, column, role):
        """Change a role on the Data page. The table is a canvas, with a copy in text for screen readers."""
        table = self.main.get_by_test_id("stDataFrame").first
        cells = table.locator("[data-testid^=glide-cell-0-]")
        table.evaluate("table => table.scrollIntoView({block: 'center'})")
        expect(cells.filter(has_text=column).first).to_be_attached(timeout=PATIENCE)
        names = cells.all_text_contents()
        place = {"x": 90 + 8 * max(map(len, names)), "y": 35 * (names.index(column) + 1.5)}
        for _ in range(10):  # the second click may open the list, or close it again, or on a busy machine do neither
            table.dblclick(position=place)
            self.page.wait_for_timeout(200)
            if not self.page.get_by_role("option").count():
                self.page.keyboard.press("Enter" if not self.page.locator(".gdg-clip-region").count() else "ArrowDown")
            with suppress(TimedOut):
                self.page.get_by_role("option", name=role, exact=True).click(timeout=2000)
                return self.settle()
            self.page.keyboard.press("Escape")
        raise AssertionError("The list of roles did not open.")

    def download(self, name, folder):
        """Click a download button, and return the saved file's path."""
        with self.page.expect_download() as started:
            self.page.get_by_role("button", name=name).first.click()
        path = Path(folder) / started.value.suggested_filename
        started.value.save_as(path)
        return path

    def marks(self):
        """The number of marks in each visible chart."""
        charts = self.main.locator("[data-testid=stVegaLiteChart]:visible").all()
        for chart in charts:
            chart.locator("svg.marks, canvas").wait_for()
        return [chart.evaluate(_MARKS) for chart in charts]

    @property
    def text(self):
        return self.main.inner_text()

    def screenshot(self, path):
        """Save the whole page, which scrolls inside the window and so needs a taller one."""
        size = self.page.viewport_size
        self.page.set_viewport_size({**size, "height": max(self.main.evaluate("e => e.scrollHeight"), size["height"])})
        self.page.wait_for_timeout(700)
        self.page.screenshot(path=path)
        self.page.set_viewport_size(size)

    def close(self):
        self.context.close()
