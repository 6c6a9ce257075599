"""Keeps users' text as text wherever Streamlit would read Markdown."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import streamlit as st

from gmm_core.errors import InputError

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Streamlit looks for addresses, :names: and arrows after the escapes are gone. An invisible joiner breaks them up.
_STILL_MARKUP = re.compile(
    r"(?<=www)(?=\.)|(?<=:)(?=[^\s\d]|\d+:(?!\d))|(?<=\S)(?=@)|(?<=[-<>~])(?=[-=>])", re.IGNORECASE
)
_JOINER = "\u2060"
# Marks that work in pairs become their wide twins. All other syntax is parted by a character that has no width.
_PAIRED = {mark: re.compile(re.escape(mark)) for mark in "*`$~"} | {"_": re.compile(r"(?<![^\W_])_|_(?![^\W_])")}
_FULL_WIDTH = ord("\N{FULLWIDTH ASTERISK}") - ord("*")
_OPENER = re.compile(r"^(?=[-+*#>\[]|\d+[.)])|[\]<&@]|:(?=\S)|(?i:www)|-(?=[->])|>(?==)|~(?==)")


def safe(text: object) -> str:
    """`text` on one line with its punctuation escaped, so that it makes no image, formula, link or formatting."""
    return _PUNCTUATION.sub(r"\\\g<0>", _STILL_MARKUP.sub(_JOINER, " ".join(str(text).split())))


def label(text: object) -> str:
    """As `safe`, for a control's label. Screen readers are given that as it is, so it must do without backslashes."""
    words = " ".join(str(text).split())
    for mark, paired in _PAIRED.items():
        if len(paired.findall(words)) > 1:
            words = paired.sub(chr(ord(mark) + _FULL_WIDTH), words)
    return _OPENER.sub("\\g<0>\N{WORD JOINER}", words.replace("\\", "\N{REVERSE SOLIDUS OPERATOR}"))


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
