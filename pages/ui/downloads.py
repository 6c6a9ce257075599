"""Downloads that match the page.

A click on Streamlit's own button commits the field that is being typed in, but delivers what the run before it had
prepared. So the visitor clicks a plain button, the run that follows makes the file, and a script fetches it.
"""

import hashlib
import re
import secrets
from collections.abc import Callable
from pathlib import PurePath

import streamlit as st

from gmm_core.progress import Progress
from pages.ui.jobs import background
from pages.ui.visit import Job, visit

MIME = {".csv": "text/csv", ".json": "application/json", ".html": "text/html"}
MIME[".xlsx"] = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
Make = Callable[[Progress], bytes | str]

_FETCH = """<script>(function press(tries) {
    const button = document.querySelector(".st-key-ready-TICKET button")
    if (window.gmmFetched === "TICKET") return
    if (button) { window.gmmFetched = "TICKET"; button.click() }
    else if (tries) setTimeout(press, 50, tries - 1)
})(1200)</script>"""


def download(label: str, name: str, make: Make, primary: bool = False) -> None:
    """A button that downloads `make(progress)` as `name`. `make` runs on another thread, without Streamlit."""
    st.button(label, f"download {name}", on_click=_ask, args=(name,), type="primary" if primary else "secondary")
    wanted, ticket = st.session_state.get("download", (None, None))
    if wanted != name:
        return
    if (job := visit().jobs.get("download")) and job.key == ticket and job.cancelled:
        drop_download()
    elif made := background("download", ticket, lambda job: _made(name, make, job), "Preparing the file"):
        file_name, content = made
        mime = MIME.get(PurePath(name).suffix, "application/octet-stream")
        with st.container(key=f"ready-{ticket}"):  # which the pages' style hides
            st.download_button(file_name, content, file_name, mime, on_click="ignore")
            st.html(_FETCH.replace("TICKET", ticket), unsafe_allow_javascript=True)


def drop_download() -> None:
    """Let go of the file that was last asked for."""
    st.session_state.pop("download", None)
    if job := visit().jobs.pop("download", None):
        job.cancel()


def _ask(name: str) -> None:
    st.session_state["download"] = (name, secrets.token_hex(8))


def _made(name: str, make: Make, job: Job) -> tuple[str, bytes]:
    """The content, under a name with its digest: Streamlit tells large files apart by little more than their names."""
    made, path = make(job), PurePath(re.sub(r"[^\w.-]+", "-", name))
    content = made.encode() if isinstance(made, str) else made
    return f"{path.stem}-{hashlib.sha256(content).hexdigest()[:12]}{path.suffix}", content
