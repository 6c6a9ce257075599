"""The inputs of the Score page: a model, a new file and earlier rows. They are kept apart from the project."""

import hashlib
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from datetime import date
from functools import partial

import streamlit as st

from gmm_core.data.examples import customers
from gmm_core.data.options import Reading
from gmm_core.data.wording import counted
from gmm_core.errors import InputError
from gmm_core.frames import fit_segments
from gmm_core.progress import Progress
from gmm_core.project import Project
from gmm_core.project.files import File, Upload
from gmm_core.project.later import plan_like
from gmm_core.saved.scoring import SavedModel
from gmm_core.saved.storage import load_model, model_json
from gmm_core.segments.model import SegmentModel
from pages.ui.jobs import background
from pages.ui.loading import reading_form, sheet_picker, sheets_of, uploader
from pages.ui.navigation import FOLDER
from pages.ui.segmentation import on_show
from pages.ui.state import job_name, load
from pages.ui.text import bullets, safe
from pages.ui.visit import visit

UPLOADED, SEGMENTS, ANOMALIES = "A saved model", "My current segments", "My current anomaly threshold"


@dataclass(frozen=True)
class Offer:
    """A model that can be used. `key` covers all that determines it."""

    name: str
    key: Hashable
    make: Callable[[Progress], SavedModel]
    of_segments: bool = True
    of_log: bool = False
    project: Project | None = None  # that it comes from


def choose_model() -> Offer | None:
    """Draw the choice between a model file and the models on the other pages."""
    offers = _current_models()
    which = UPLOADED
    if offers:
        if st.session_state.get("score with") not in (*offers, UPLOADED):
            st.session_state["score with"] = UPLOADED if "score model" in visit().kept else next(iter(offers))
        which = st.radio("Score with", [*offers, UPLOADED], key="score with", persist_state="session")
    if which != UPLOADED:
        return offers[which]
    uploader("Upload a saved model (.json)", "model", _take_model)
    if refusal := st.session_state.get("model refused"):
        st.error(safe(refusal))
    if offer := visit().kept.get("score model"):
        st.caption(f"In use: **{safe(offer.name)}**")
    return offer


def _current_models() -> dict[str, Offer]:
    """The project's models, as its choices now stand. One that is yet to be fitted is fitted when it is used."""
    if (project := visit().project) is None:
        return {}
    project = on_show(project)
    steps = {SEGMENTS: project.segment_model, ANOMALIES: project.anomaly_model}
    if job_name(project.detection) in visit().jobs and not project.has(project.search):
        steps = dict(reversed(steps.items()))
    return {
        name: Offer(name, step, partial(project.get, step), name == SEGMENTS, bool(project.roll_up), project)
        for name, step in steps.items()
    }


def _take_model(content: bytes, name: str) -> None:
    try:
        saved = load_model(content)
    except InputError as error:
        st.session_state["model refused"] = f"{name} was not loaded. {error}"
    else:
        digest, of_segments = hashlib.sha256(content).hexdigest(), isinstance(saved.model, SegmentModel)
        of_log = bool(saved.provenance and saved.provenance.roll_up)
        visit().kept["score model"] = Offer(name, digest, lambda _: saved, of_segments, of_log)
        st.session_state.pop("model refused", None)


def choose_file(reading: Reading | None, wait: bool) -> Project | None:
    """Draw the uploader for the new file, and how it was read. Returns it once it has been read, by that `reading`."""
    uploader("Upload the new file", "new", lambda *file: _use(Project(Upload.of(*file))))
    new: Project | None = visit().kept.get("score file")
    if new is None or wait:
        return None
    new = new.changed(reading=reading)
    table = background("new file", new.table, partial(new.get, new.table), "Reading the file")
    if table:
        st.caption(f"In use: **{safe(new.file.name)}**, {counted(table.n_rows, 'row')}")
        for doubt in [note for note in table.notes if note.warns][:3]:
            st.warning(safe(doubt))
    with st.expander("How it was read"):
        bullets(map(str, table.notes[:20]) if table else ())
        sheet_picker(new, table.sheets if table else sheets_of(new), table and table.decided.get("sheet"), _use)
        reading_form(new, table.decided if table else {}, _use)
    return new if table else None


def _use(new: Project) -> None:
    visit().kept["score file"] = new
    visit().kept.pop("score day", None)


def chosen_day(offer: Offer) -> str | None:
    """The day that a log's recency counts from, if one was chosen for this model and file."""
    key, day = visit().kept.get("score day", (None, None))
    return day.isoformat() if day and key == offer.key else None


def day_choice(offer: Offer) -> None:
    key, day = offer.key, chosen_day(offer)
    st.session_state["score day"] = date.fromisoformat(day) if day else None
    st.date_input(
        "Count up to another day than the log's last",
        None,
        date.min,
        date.max,
        key="score day",
        on_change=lambda: visit().kept.update({"score day": (key, st.session_state["score day"])}),
        width=300,
    )


def choose_earlier(offer: Offer) -> tuple[File | None, str | None]:
    """Draw the uploader for the earlier rows. Returns them and their last day: by default, the current model's."""
    earlier, day = visit().kept.get("score earlier"), None
    if earlier is None and offer.project:
        earlier, day = offer.project.file, offer.project.plan.rolling.as_of
    if earlier:
        st.caption(f"The earlier rows are those of **{safe(earlier.name)}**.")
    label = "Upload other earlier rows" if earlier else "Upload the earlier file, to follow each one from then to now"
    uploader(label, "score earlier", lambda *file: visit().kept.update({"score earlier": Upload.of(*file)}))
    return earlier, day


def refit_button(saved: SavedModel, new: Project) -> None:
    """Makes the new file the visitor's project, with the model's choices."""
    of_segments, own = isinstance(saved.model, SegmentModel), new.plan
    kept = "Segments that persist keep their numbers, colours and typed names. " if of_segments else ""
    hint = f"With this model's choices. {kept}This file takes the place of the data that you have loaded."
    if st.button("Fit again on this file", help=hint):
        plan = plan_like(model_json(saved)).changed(as_of=own.rolling.as_of, earlier_as_of=own.earlier_as_of, id=own.id)
        load(Project(new.file, replace(plan, options=own.options), earlier=new.earlier))
        for name in ("score file", "score earlier", "score day"):
            visit().kept.pop(name, None)
        st.switch_page(FOLDER / ("segments.py" if of_segments else "anomalies.py"))


def use_example() -> None:
    """A model of the generated customers, and other customers who spend more."""
    later, name = customers(seed=1, n=800).drop(columns="Churned"), "Next year's customers (generated)"
    later["Yearly spend"] = (1.35 * later["Yearly spend"]).round(2)
    _use(Project(Upload.of(later.to_csv(index=False).encode(), name)))
    model = Offer(
        "Segments of the generated customers", "example", lambda _: fit_segments(customers(), outcome="Churned")
    )
    visit().kept["score model"], st.session_state["score with"] = model, UPLOADED
