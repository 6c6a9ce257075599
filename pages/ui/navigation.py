"""The list of pages, and how each one opens."""

from pathlib import Path
from typing import Any

import streamlit as st

from pages.ui.downloads import drop_download
from pages.ui.sidebar import work_in_hand
from pages.ui.visit import recognise
from pages.ui.warmup import warm_up_note

FOLDER = Path(__file__).resolve().parents[1]
STYLE = """<style>
[data-testid=stMainBlockContainer] {padding: 3.5rem min(3rem, 4vw) 5rem; max-width: 1500px}
[data-testid=stCaptionContainer] {opacity: 0.78}
[class*=st-key-ready-], div:has(> [class*=st-key-ready-]) {display: none}
</style>"""

# File name, which is also the address: section, title, icon and the question that the page answers.
PAGES = {
    "data": ("Segment", "Data", "📄", "Was my file read right, and which columns are used?"),
    "choose_k": ("Segment", "Choose K", "🔢", "How many groups are there, and how sure is that?"),
    "segments": ("Segment", "Segments", "👥", "Who is in each, and what sets them apart?"),
    "compare": ("Segment", "Compare with k-means", "⚖️", "Does the mixture do better than k-means, and on which rows?"),
    "anomalies": ("Monitor", "Anomalies", "🚩", "Which rows are unlikely, why, and where should the threshold sit?"),
    "score": ("Monitor", "Score new data", "📥", "What does a saved model say about a new file?"),
    "em_steps": ("Learn", "EM step by step", "👣", "How does the fit come about?"),
    "collapse": ("Learn", "Variance collapse", "🕳️", "How can likelihood mislead, and what prevents it?"),
}


def navigation() -> Any:
    """Draw the menu and return the page that the visitor asked for."""
    st.session_state["navigated"] = True
    st.set_page_config(layout="wide", page_icon="📊", initial_sidebar_state=250)
    st.html(STYLE)
    # The default page has no address of its own, so a hidden one leads to /data.
    sections = {"Segment": [st.Page(_home, title="Data", default=True, visibility="hidden")]}
    for name, (section, title, icon, _) in PAGES.items():
        sections.setdefault(section, []).append(st.Page(FOLDER / f"{name}.py", title=title, icon=icon))
    return st.navigation(sections, expanded=True)


def open_page(name: str) -> None:
    """Start a page with its title. Every page calls this first."""
    if "navigated" not in st.session_state:
        # The server's first visit, if it comes straight to a page, bypasses app.py.
        navigation()
        st.rerun()
    recognise()
    if st.session_state.get("page") != name:
        st.session_state["page"] = name
        drop_download()
    _, title, _, question = PAGES[name]
    with st.container(gap=None):
        st.title(title, anchor=False)
        st.caption(question)
    with st.sidebar:
        work_in_hand()
        warm_up_note()


def link(name: str, label: str) -> None:
    """Draw a link to another page."""
    st.page_link(FOLDER / f"{name}.py", label=label, icon=PAGES[name][2])


def _home() -> None:
    st.switch_page(FOLDER / "data.py")
