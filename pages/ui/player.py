"""A step slider with a play button."""

from collections.abc import Callable

import streamlit as st

PACE = 0.8  # seconds a step


def player(name: str, last: int, draw: Callable[[int], None]) -> None:
    """Draw the controls for steps 0 to `last`, and under them `draw(step)`."""
    state, key = st.session_state, f"step {name} {last}"
    timed = state.get("playing") == key

    def move(by: int) -> None:
        state[key] = min(max(state[key] + by, 0), last)

    def play() -> None:
        state.update(playing=key, rewind=state[key] == last)

    def pause() -> None:
        state["playing"] = None

    @st.fragment(run_every=PACE if timed else None)
    def frame() -> None:
        if (state.get("playing") == key) != timed:
            st.rerun()  # only a run of the whole page starts or stops the timer
        step = state.get(key, 0)
        if timed:
            step = 0 if state.pop("rewind", False) else min(step + 1, last)
        state[key] = step
        with st.container(horizontal=True, vertical_alignment="center"):
            # A callback holds even if the timer's next run replaces the click's, and neither undoes itself if repeated.
            label, pressed = ("Pause", pause) if timed else ("Play", play)
            st.button(label, type="primary", width=80, key=f"{label} {name}", on_click=pressed)
            st.button("Back", on_click=move, args=(-1,), disabled=timed)
            st.button("Next", on_click=move, args=(1,), disabled=timed)
            st.slider("Step", 0, last, key=key, persist_state="session")
        if timed and step == last:
            pause()
            st.rerun()
        draw(step)

    frame()
