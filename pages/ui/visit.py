"""What the server holds for one visitor, and when it lets go."""

import gc
import time
import weakref
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from threading import Event, Lock, Thread
from typing import Any, TypeVar

import pyarrow as pa
import streamlit as st
from streamlit.runtime import Runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

from gmm_core.progress import Cancelled

T = TypeVar("T")
_SWEEP_DUE = Lock()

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
    """One visitor's results, by name. Each name holds its latest result only, which bounds the memory."""

    memos: dict[str, tuple[Hashable, Any]] = field(default_factory=dict)
    jobs: dict[str, Job] = field(default_factory=dict)

    def forget(self) -> None:
        """Stop the work in hand and drop every result."""
        for job in list(self.jobs.values()):
            job.cancel()
        self.jobs.clear()
        self.memos.clear()


def visit() -> Visit:
    """The current visitor's results."""
    if "visit" not in st.session_state:
        st.session_state["visit"] = new = Visit()
        context = get_script_run_ctx()
        if context and Runtime.exists():
            arguments = (Runtime.instance(), context.session_id, weakref.ref(new))
            Thread(target=_release_when_gone, args=arguments, name="visit", daemon=True).start()
    return st.session_state["visit"]


def memo(name: str, key: Hashable, compute: Callable[[], T]) -> T:
    """The result of quick work, computed again only when `key` or the visitor's table changes."""
    memos = visit().memos
    if name not in memos or memos[name][0] != key:
        memos.pop(name, None)
        memos[name] = (key, compute())
    return memos[name][1]


def _release_when_gone(runtime: Runtime, session: str, reference: "weakref.ref[Visit]") -> None:
    # Streamlit drops an expired session only when another visitor leaves, and never stops its threads.
    # A session must be closed before it expires, and not at once, for the visitor may reconnect.
    patience = st.get_option("server.disconnectedSessionTTL") / 2
    last_seen = time.monotonic()
    while time.monotonic() - last_seen < patience:
        time.sleep(1)
        if reference() is None:
            return
        if runtime.is_active_session(session):
            last_seen = time.monotonic()
    if gone := reference():
        gone.forget()
        del gone
    runtime.stopped.get_loop().call_soon_threadsafe(_close, runtime, session)  # type: ignore[attr-defined]
    give_back_memory()


def _close(runtime: Runtime, session: str) -> None:
    # The server's loop keeps hold of the last session that it served, closed or not.
    if info := runtime._session_mgr.get_session_info(session):
        runtime.close_session(session)
        info.session.session_state.clear()
        info.session._fragment_storage.clear()


def give_back_memory() -> None:
    """Return what has been let go to the system, once cancelled work has had a moment to stop."""

    def sweep() -> None:
        time.sleep(2)
        _SWEEP_DUE.release()
        gc.collect()
        pa.system_memory_pool().release_unused()

    if _SWEEP_DUE.acquire(blocking=False):
        Thread(target=sweep, name="sweep", daemon=True).start()
