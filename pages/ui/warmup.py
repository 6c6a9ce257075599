"""Compiles the engine in the background when the server gets its first visitor."""

from importlib import import_module
from threading import Thread

import streamlit as st


def warm_up_note() -> None:
    """Start the compilation if nobody has, and say so while it lasts."""
    if _compiler().is_alive():
        _note()


@st.cache_resource(show_spinner=False)
def _compiler() -> Thread:
    thread = Thread(target=_compile, name="warm-up", daemon=True)
    thread.start()
    return thread


def _compile() -> None:
    from gmm_core.anomalies.warm import warm_up_detector
    from gmm_core.engine.warm import warm_up

    warm_up()
    warm_up_detector()
    for library in ("altair", "scipy.special"):  # which the first answer would wait for
        import_module(library)


@st.fragment(run_every=2)
def _note() -> None:
    if _compiler().is_alive():
        st.caption(
            "⏳ Preparing the engine. The very first start takes about 10 seconds; you can load a file meanwhile."
        )
