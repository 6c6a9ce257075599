"""Long work with a progress bar and a cancel button. Moving between pages neither stops nor repeats it."""

import logging
from collections.abc import Callable, Hashable
from threading import Thread
from typing import Any, TypeVar

import streamlit as st

from gmm_core.errors import InputError
from gmm_core.progress import Cancelled
from pages.ui.text import safe
from pages.ui.visit import Job, give_back_memory, visit

T = TypeVar("T")

QUICK = 0.4  # Seconds. Work that ends sooner shows no progress bar.


def background(
    name: str, key: Hashable, work: Callable[[Job], T], label: str, so_far: Callable[[Any], None] | None = None
) -> T | None:
    """The result of `work(progress)`, or None while its progress, or why it stopped, is drawn here.

    A new `key` cancels the work of the same `name`. `work` runs on another thread, so it must not touch Streamlit.
    `so_far` draws whatever `work` last passed to `progress.show`, which is None at first.
    """
    job = start(name, key, work)
    if job.cancelled:
        _stopped(name, st.info, f"{label}: cancelled.")
    elif not job.finished.is_set():
        _watch(name, label, so_far)
    elif isinstance(job.error, InputError):
        st.error(safe(str(job.error)))
    elif isinstance(job.error, MemoryError):
        _stopped(name, st.error, f"{label}: the server ran out of memory. Try fewer columns, or the command line.")
    elif job.error:
        _stopped(name, st.error, f"{label}: this failed, and the server's log says why. Your data is still loaded.")
    else:
        return job.result
    return None


def wait_for(
    name: str, key: Hashable, work: Callable[[Job], T], label: str, so_far: Callable[[Any], None] | None = None
) -> T:
    """As `background`, but the page ends here until the result is ready."""
    result = background(name, key, work, label, so_far)
    if result is None:
        st.stop()
    return result


def start(name: str, key: Hashable, work: Callable[[Job], Any]) -> Job:
    """The job for `name` and `key`, started if need be. Draws nothing."""
    jobs = visit().jobs
    if name in jobs and jobs[name].key == key:
        return jobs[name]
    if name in jobs:
        jobs[name].cancel()
        give_back_memory()
    jobs[name] = job = Job(key)
    Thread(target=_run, args=(job, work), name=name, daemon=True).start()
    job.finished.wait(QUICK)
    return job


def retry(name: str) -> None:
    """Let work that was cancelled, or that failed, start again when it is next asked for."""
    jobs = visit().jobs
    if name in jobs and (jobs[name].cancelled or jobs[name].error):
        del jobs[name]


def _run(job: Job, work: Callable[[Job], Any]) -> None:
    try:
        job.result = work(job)
    except Cancelled:
        pass
    except Exception as error:
        if not isinstance(error, InputError):
            logging.getLogger(__name__).exception("Background work failed")
        # The traceback would keep the work's arrays alive.
        job.error = error.with_traceback(None)
    finally:
        job.finished.set()


@st.fragment(run_every=0.5)
def _watch(name: str, label: str, so_far: Callable[[Any], None] | None) -> None:
    job = visit().jobs.get(name)
    if job is None or job.cancelled or job.finished.is_set():
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.progress(min(max(job.done, 0.0), 1.0), safe(f"{label} · {job.step}" if job.step else f"{label}…"))
        st.button("Cancel", key=f"cancel {name}", on_click=_cancel, args=(name,))
    if so_far:
        so_far(job.so_far)


def _cancel(name: str) -> None:
    # Streamlit keeps every widget's callback for the whole session, so a callback must not hold a result.
    if job := visit().jobs.get(name):
        job.cancel()


def _stopped(name: str, box: Callable[[str], Any], message: str) -> None:
    box(safe(message))
    st.button("Start again", key=f"restart {name}", on_click=retry, args=(name,))
