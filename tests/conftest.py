"""Fixtures for the tests of pages."""

from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]


class Dashboard:
    """One visitor under Streamlit's AppTest. Every step waits for background work, and fails on a traceback."""

    def __init__(self):
        from streamlit.testing.v1 import AppTest

        self.app = AppTest.from_file(str(ROOT / "app.py"), default_timeout=120).run()

    def open(self, page):
        self.app.switch_page(f"pages/{page}.py")
        return self.run()

    def run(self):
        seen = None
        while True:
            jobs = self._jobs()
            for job in jobs:
                assert job.finished.wait(120)
            self.app.run()
            assert not self.app.exception, "The page raised: see the captured output."
            seen, jobs = {id(job) for job in jobs}, self._jobs()
            if {id(job) for job in jobs} <= seen:
                break
        failures = [job.error for job in jobs if job.error and not isinstance(job.error, ValueError)]
        assert not failures
        return self

    def _jobs(self):
        return list(self.state["visit"].jobs.values()) if "visit" in self.state else []

    def upload(self, content, name="table.csv"):
        """Load bytes, or a data frame, on the Data page."""
        if not isinstance(content, bytes):
            content = content.to_csv(index=False).encode()
        self.open("data").app.file_uploader[0].set_value((name, content, "text/csv"))
        return self.run()

    def example(self, name):
        self.open("data").app.button(key=f"example {name}").click()
        return self.run()

    def widget(self, kind, label):
        """The one widget of a kind, such as "slider", whose label starts with `label`."""
        (found,) = [widget for widget in getattr(self.app, kind) if widget.label.startswith(label)]
        return found

    def set(self, kind, label, value):
        self.widget(kind, label).set_value(value)
        return self.run()

    def click(self, label):
        self.widget("button", label).click()
        return self.run()

    @property
    def project(self):
        return self.state["visit"].project

    def result(self, name):
        """The result of one of the project's steps."""
        return self.project.get(getattr(self.project, name))

    def download(self, label):
        self.click(label)
        return self.state["visit"].jobs["download"].result[1]

    @property
    def state(self):
        return self.app.session_state

    @property
    def text(self):
        """The page's prose and metrics, without Markdown's escapes."""
        kinds = ("title", "header", "subheader", "markdown", "caption", "text", "info", "success", "warning", "error")
        lines = [element.value for kind in kinds for element in getattr(self.app, kind)]
        lines += [f"{metric.label}: {metric.value}" for metric in self.app.metric]
        return "\n".join(lines).replace("\\", "").replace("\u2060", "")


@pytest.fixture
def dashboard():
    visitor = Dashboard()
    yield visitor
    if "visit" in visitor.state:
        visitor.state["visit"].forget()
