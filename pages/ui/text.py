"""Keeps users' text as text wherever Streamlit would read Markdown."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import streamlit as st

from gmm_core.errors import InputError

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")


def safe(text: object) -> str:
    """`text` on one line with its punctuation escaped, so that it makes no image, formula or formatting."""
    return _PUNCTUATION.sub(r"\\\g<0>", " ".join(str(text).split()))


def answer(sentence: str) -> None:
    """Draw the sentence that a page opens with."""
    st.subheader(safe(sentence), anchor=False)


def bullets(lines: Iterable[str]) -> None:
    """Draw plain sentences as a list."""
    st.markdown("\n".join(f"- {safe(line)}" for line in lines))


@contextmanager
def input_errors(stop: bool = True) -> Iterator[None]:
    """Show bad input as a message, and end the page there unless told otherwise."""
    try:
        yield
    except InputError as error:
        st.error(safe(error))
        if stop:
            st.stop()
