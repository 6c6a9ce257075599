"""The user's say on a segmentation: the search's settings, another candidate, and segments joined or split."""

from dataclasses import replace
from functools import partial

import streamlit as st

from gmm_core.data.wording import counted
from gmm_core.engine.structures import STRUCTURES
from gmm_core.segments.choose.candidates import shape_in_words
from gmm_core.segments.choose.pool import COUNTS
from gmm_core.segments.result import Segmentation
from gmm_core.segments.search import LISTED
from pages.ui import state
from pages.ui.segmentation import choose, search_with
from pages.ui.text import safe

FAMILIES = {
    None: "Automatic",
    "gaussian": "Gaussian: plain bells",
    "student": "Student-t: bells with heavy tails",
    "bayesian": "Bayesian: empties the bells it does not need",
}


def settings_form() -> None:
    """The range of K, the family, the structures and the seed."""
    settings = state.current().plan.search
    with st.form(f"settings {hash(settings)}", border=False):
        anything = (1, max(COUNTS[-1], *settings.k, 0))
        ends = (min(settings.k), max(settings.k)) if settings.k else anything
        left, middle, right = st.columns([2, 2, 1])
        low, high = left.slider("Numbers of segments or tiers to allow", *anything, ends)
        index = list(FAMILIES).index(settings.family)
        family = middle.selectbox("Kind of mixture", list(FAMILIES), index, format_func=FAMILIES.__getitem__)
        on_seed = "For the checks that draw rows at random. The segments are the same for any seed."
        seed = right.number_input("Seed", 0, max(2**31, settings.seed), settings.seed, help=on_seed)
        shapes = st.multiselect(
            "Shapes to try", list(STRUCTURES), settings.structures, format_func=_shape, placeholder="Automatic"
        )
        if st.form_submit_button("Search again"):
            ks = () if (low, high) == (1, COUNTS[-1]) else tuple(range(low, high + 1))
            structures = tuple(code for code in STRUCTURES if code in shapes)
            search_with(replace(settings, k=ks, structures=structures, family=family, seed=seed))
            st.rerun()


def option_cards(segmentation: Segmentation) -> None:
    """The recommendation and its alternatives, and a choice of any number of segments and any sound candidate."""
    search, current, plan = segmentation.search, segmentation.partition, state.current().plan
    options: dict = {search.recommended: ("Recommended.", (None,))}
    for other, why in search.alternatives:
        options.setdefault(other, (why, (other.k,)))
    lowest, why = search.lowest_bic, "The lowest BIC: the closest description of the data's density."
    options.setdefault(lowest, (why, (lowest.k, lowest.candidate.shape.name)))
    options.setdefault(current, ("Your own choice.", (plan.chosen_k, plan.chosen_structure)))
    columns = st.columns(max(len(options), 3))
    for i, (other, (why, asked)) in enumerate(options.items()):
        with columns[i].container(border=True, height="stretch", vertical_alignment="distribute"):
            with st.container(gap=None):
                noun = "segment" if search.chooser.has_groups else "tier"
                st.markdown(f"**{counted(other.k, noun) if other.k > 1 else 'All rows together'}**")
                st.markdown(safe(why))
            used = other == current and not plan.edits
            st.button("✓ In use" if used else "Use this", f"use {i}", disabled=used, on_click=choose, args=asked)
    _override(segmentation)


def _override(segmentation: Segmentation) -> None:
    search, k, plan = segmentation.search, segmentation.partition.k, state.current().plan
    sound = search.table.query("status == 'ok'")
    ks = {k, *(search.settings.k or (*LISTED, *range(1, search.recommended.k + 4)))}
    left, right, _ = st.columns(3)
    possible = sorted(each for each in ks if each < search.pool.sample.n or each == k)
    left.selectbox(
        f"Or choose the number of {segmentation.model.noun}s", possible, **state.bound("chosen k", k, choose)
    )
    shapes = sound.loc[sound["n_components"] == k, "shape"].tolist()
    if search.recipe.numeric and shapes:
        right.selectbox(
            "Shape",
            shapes,
            index=None,
            format_func=_shape,
            placeholder="Automatic",
            help="Whether the bells may differ in size and shape, and tilt, which lets their columns go together.",
            **state.bound(
                "chosen shape", plan.chosen_structure if plan.chosen_structure in shapes else None, partial(choose, k)
            ),
        )


def join_or_split(segmentation: Segmentation) -> None:
    model, edits = segmentation.model, state.current().plan.edits
    names = {number: f"{number}. {name}" for number, name in zip(model.numbers, model.names, strict=True)}
    with st.expander(f"Join {model.noun}s, or split one", expanded=bool(edits)):
        picked = st.multiselect(
            f"Pick two or more {model.noun}s to join, or one to split",
            list(names),
            format_func=names.__getitem__,
            key=state.widget_key(f"edit {model.numbers} {edits}"),
        )
        edit = partial(state.change, edits=(*edits, tuple(sorted(picked))))
        with st.container(horizontal=True):
            st.button("Join", disabled=len(picked) < 2, on_click=edit)
            st.button("Split", disabled=len(picked) != 1, on_click=edit)
            st.button("Undo", disabled=not edits, on_click=partial(state.change, edits=edits[:-1]))
        for note in segmentation.warnings:
            if note.kind == "edit":
                (st.warning if note.warns else st.caption)(safe(note))


def _shape(name: str) -> str:
    return f"{shape_in_words(name).capitalize()} ({name})"
