"""The two inputs of the Score page: a model and a new file. They are kept apart from the visitor's main table."""

import hashlib
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import streamlit as st

from gmm_core.data.examples import customers
from gmm_core.data.read.tables import table_from_frame
from gmm_core.data.table import Table
from gmm_core.data.wording import counted
from gmm_core.errors import InputError
from gmm_core.frames import fit_segments
from gmm_core.saved.scoring import SavedModel, with_baseline
from gmm_core.saved.storage import load_model
from pages.ui.jobs import background
from pages.ui.loading import reading_form, sheet_picker, uploader
from pages.ui.segmentation import finished_segmentation
from pages.ui.state import Source, upload_source
from pages.ui.text import bullets, safe

UPLOADED, SEGMENTS, ANOMALIES = "A saved model", "My current segments", "My current anomaly threshold"


@dataclass(frozen=True)
class Offer:
    """A model that can be used. `key` covers all that determines it."""

    name: str
    key: Hashable
    make: Callable[[], SavedModel]


def choose_model() -> Offer | None:
    """Draw the choice between a model file and the models on the other pages."""
    offers = _current_models()
    which = UPLOADED
    if offers:
        if st.session_state.get("score with") not in (*offers, UPLOADED):
            st.session_state["score with"] = UPLOADED if "score model" in st.session_state else next(iter(offers))
        which = st.radio("Score with", [*offers, UPLOADED], key="score with", persist_state="session")
    if which != UPLOADED:
        return offers[which]
    uploader("Upload a saved model (.json)", "model", _take_model)
    if refusal := st.session_state.get("model refused"):
        st.error(safe(refusal))
    if offer := st.session_state.get("score model"):
        st.caption(f"In use: **{safe(offer.name)}**")
    return offer


def _current_models() -> dict[str, Offer]:
    offers = {}
    if chosen := finished_segmentation():
        key = (chosen.key, chosen.model.names, chosen.model.colours)
        offers[SEGMENTS] = Offer(SEGMENTS, key, partial(with_baseline, chosen.model, chosen.table))
    if "anomalies" in st.session_state:
        detection, rule = st.session_state["anomalies"]
        key = (hashlib.sha256(detection.scores[:10_000].tobytes()).hexdigest(), detection.table.digest, rule)
        offers[ANOMALIES] = Offer(
            ANOMALIES, key, lambda: with_baseline(detection.model(rule), detection.table, detection.flags(rule))
        )
    return offers


def _take_model(content: bytes, name: str) -> None:
    try:
        saved = load_model(content)
    except InputError as error:
        st.session_state["model refused"] = f"{name} was not loaded. {error}"
    else:
        st.session_state["score model"] = Offer(name, hashlib.sha256(content).hexdigest(), lambda: saved)
        st.session_state.pop("model refused", None)


def choose_file() -> Table | None:
    """Draw the uploader for the new file, and how it was read."""
    uploader("Upload the new file: CSV, TSV, Excel or Parquet", "new", lambda *file: _use(upload_source(*file)))
    source = st.session_state.get("score file")
    if source is None:
        return None
    key = (source.name, source.digest, source.options)
    table = background("new file", key, lambda _: source.read(source.options), "Reading the file")
    if table:
        st.caption(f"In use: **{safe(source.name)}**, {counted(table.n_rows, 'row')}")
        for doubt in [note for note in table.notes if note.warns][:3]:
            st.warning(safe(doubt))
    if not source.generated:
        with st.expander("How it was read"):
            bullets(map(str, table.notes[:20]) if table else ())
            with suppress(InputError):
                sheet_picker(
                    source, table.sheets if table else source.sheets(), table and table.decided.get("sheet"), _use
                )
            reading_form(source, table.decided if table else {}, _use)
    return table


def _use(source: Source) -> None:
    st.session_state["score file"] = source


def use_example() -> None:
    """A model of the generated customers, and other customers who spend more."""
    later, name = customers(seed=1, n=800).drop(columns="Churned"), "Next year's customers (generated)"
    later["Yearly spend"] = (1.35 * later["Yearly spend"]).round(2)
    _use(Source(name, "later customers", partial(table_from_frame, later, name), generated=True))
    model = Offer(
        "Segments of the generated customers", "example", lambda: fit_segments(customers(), outcome="Churned")
    )
    st.session_state.update({"score model": model, "score with": UPLOADED})
