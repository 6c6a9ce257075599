"""A step slider with a play button."""

from collections.abc import Callable

import streamlit as st

PACE = 0.8  # seconds a step


def player(name: str, last: int, draw: Callable[[int], None]) -> None:
    """Draw the controls for steps 0 to `last`, and under them `draw(step)`."""
    state, key = st.session_state, f"step {name} {last}"
    playing = state.get("playing") == key

    def move(by: int) -> None:
        state[key] = min(max(state[key] + by, 0), last)

    @st.fragment(run_every=PACE if playing else None)
    def frame() -> None:
        step = state.get(key, 0)
        if playing:
            step = 0 if state.pop("rewind", False) else min(step + 1, last)
        state[key] = step
        with st.container(horizontal=True, vertical_alignment="center"):
            pressed = st.button("Pause" if playing else "Play", type="primary", width=80, key=f"play {name}")
            st.button("Back", on_click=move, args=(-1,), disabled=playing)
            st.button("Next", on_click=move, args=(1,), disabled=playing)
            st.slider("Step", 0, last, key=key, persist_state="session")
        if pressed or (playing and step == last):
            # Only a run of the whole page starts or stops the timer.
            state.update(playing=None if playing else key, rewind=not playing and step == last)
            st.rerun()
        draw(step)

    frame()
