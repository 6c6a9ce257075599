"""What the server holds for one browser tab, how it knows the tab again after a reload, and when it lets go."""

import gc
import os
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from threading import Event, Lock, Thread
from typing import TYPE_CHECKING, Any, TypeVar

import pyarrow as pa
import streamlit as st

from gmm_core.progress import Cancelled

if TYPE_CHECKING:
    from gmm_core.project import Project

T = TypeVar("T")
KEEP_MINUTES = float(os.environ.get("GMM_KEEP_MINUTES", 60))  # after a tab was last open
_RESULTS_MINUTES = min(KEEP_MINUTES, 10)  # results are large and can be computed again, so they go sooner
_PULSE_SECONDS = min(60 * _RESULTS_MINUTES / 10, 60)
_SWEEP_DUE = Lock()

# The secret stays in the tab's own storage. An address can be passed on, and a cookie goes to every port of a host.
_SECRET_BYTES = 32
_TELL_SECRET = f"""export default ({{setStateValue}}) => {{
    const bytes = crypto.getRandomValues(new Uint8Array({_SECRET_BYTES}))
    let secret = Array.from(bytes, byte => byte.toString(16).padStart(2, "0")).join("")
    try {{ secret = sessionStorage.gmmVisit ??= secret }} catch {{ /* storage is off, so a reload starts afresh */ }}
    setStateValue("secret", secret)
}}"""

# Arrow's own allocator keeps much of what threads that have ended once used.
pa.set_memory_pool(pa.system_memory_pool())


@dataclass
class Job:
    """Long work on a thread of its own, which outlives the page that started it."""

    key: Hashable
    done: float = 0.0
    step: str = ""
    so_far: Any = None
    result: Any = None
    error: Exception | None = None
    cancelled: bool = False
    finished: Event = field(default_factory=Event)

    def __call__(self, done: float, step: str) -> None:
        """Take a report of progress, and stop the work if it is no longer wanted."""
        if self.cancelled:
            raise Cancelled
        self.done, self.step = done, step

    def show(self, so_far: Any) -> None:
        """Offer a partial result to the page."""
        self.so_far = so_far

    def cancel(self) -> None:
        self.cancelled = True


@dataclass
class Visit:
    """One tab's work. Each name in `memos` and `jobs` holds its latest result only, which bounds the memory."""

    project: "Project | None" = None
    kept: dict[str, Any] = field(default_factory=dict)  # what is no part of the project, such as a file to score
    memos: dict[str, tuple[Hashable, Any]] = field(default_factory=dict)
    jobs: dict[str, Job] = field(default_factory=dict)
    seen: float = field(default_factory=time.monotonic)

    def stop(self) -> None:
        """Stop the work in hand, and let go of what the pages computed."""
        for job in list(self.jobs.values()):
            job.cancel()
        self.jobs, self.memos = {}, {}
        give_back_memory()

    def rest(self) -> None:
        """Let go of all that can be computed again."""
        self.stop()
        if project := self.project:
            self.project = replace(project, cache=type(project.cache)())

    def forget(self) -> None:
        self.project, self.kept = None, {}
        self.stop()


def visit() -> Visit:
    return st.session_state["visit"]


def recognise() -> None:
    """Find the tab's work. A new session ends its first run here, and runs again once the tab has told its secret."""
    state = st.session_state
    if "visit" not in state and st.context.url is None:  # no browser
        state["visit"] = Visit()
    elif "visit" not in state:
        ask = st.components.v2.component("visit", js=_TELL_SECRET)
        secret = ask(key="tab", on_secret_change=lambda: None).get("secret")
        if not isinstance(secret, str) or len(secret) != 2 * _SECRET_BYTES:
            st.stop()
        state.update(secret=secret, visit=_visits().setdefault(secret, Visit()))
        st.rerun()
    with st.sidebar:
        _pulse()


@st.fragment(run_every=_PULSE_SECONDS)
def _pulse() -> None:
    state = st.session_state
    if "secret" in state:
        visit().seen = time.monotonic()
        state["visit"] = _visits().setdefault(state["secret"], visit())  # it may have expired while the tab slept


@st.cache_resource(show_spinner=False)
def _visits() -> dict[str, Visit]:
    """Every tab's work, by its secret."""
    visits: dict[str, Visit] = {}
    Thread(target=_expire, args=(visits,), name="expiry", daemon=True).start()
    return visits


def _expire(visits: dict[str, Visit]) -> None:
    while True:
        time.sleep(_PULSE_SECONDS)
        for secret, each in list(visits.items()):
            away = (time.monotonic() - each.seen) / 60
            if away > KEEP_MINUTES:
                visits.pop(secret).forget()
            elif away > _RESULTS_MINUTES and (each.jobs or each.memos):
                each.rest()


def memo(name: str, key: Hashable, compute: Callable[[], T]) -> T:
    """The result of quick work for one page. `key` must cover all that it depends on, as the project's steps do."""
    memos = visit().memos
    if name not in memos or memos[name][0] != key:
        memos.pop(name, None)
        memos[name] = (key, compute())
    return memos[name][1]


def give_back_memory() -> None:
    """Return what has been let go to the system, once cancelled work has had a moment to stop."""

    def sweep() -> None:
        time.sleep(2)
        _SWEEP_DUE.release()
        gc.collect()
        pa.system_memory_pool().release_unused()

    if _SWEEP_DUE.acquire(blocking=False):
        Thread(target=sweep, name="sweep", daemon=True).start()
