"""What does a saved model say about next month's file?"""

from collections.abc import Hashable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import streamlit as st

from gmm_core.anomalies.model import AnomalyModel
from gmm_core.data.parts.source import Whole
from gmm_core.data.phrases import percent
from gmm_core.data.prepare.rollup import row_noun
from gmm_core.data.table import Table
from gmm_core.data.wording import counted
from gmm_core.present.blocks.grids import Head
from gmm_core.present.blocks.theme import ALERT
from gmm_core.present.later.drift import column_chart, then_and_now
from gmm_core.present.segments.charts import heads
from gmm_core.present.segments.view import numbered
from gmm_core.progress import Progress
from gmm_core.project import Project
from gmm_core.project.later import moves_under
from gmm_core.saved.drift.verdict import Drift, check_drift
from gmm_core.saved.scoring import UNREAD_IN_LOG, SavedModel, Scored, score_table
from gmm_core.saved.tuning import Tuned, tuned
from gmm_core.segments.model import SegmentModel
from pages.ui.anomaly_scoring import choose_tuning, show_tuned
from pages.ui.jobs import background
from pages.ui.later import ON_IDENTIFIER, show_moves, sql_download
from pages.ui.navigation import open_page
from pages.ui.rows import rows_downloads
from pages.ui.scoring import (
    Offer,
    choose_earlier,
    choose_file,
    choose_model,
    chosen_day,
    day_choice,
    refit_button,
    use_example,
)
from pages.ui.tables import rows_table
from pages.ui.text import answer, bullets, safe
from pages.ui.visit import memo, visit
from pages.ui.widgets import chart

SHOWN_ROWS = 200
SHOWN_COLUMNS = 40


def result(saved: SavedModel, table: Table, scored: Scored, drift: Drift) -> None:
    model, rows, size = saved.model, scored.counts.groups[0].astype(int), counted(table.n_rows, row_noun(table))
    if isinstance(model, SegmentModel):
        some = f"{rows[1:].sum():,} of the" if rows[0] else "the" if table.n_rows == 1 else "all"
        answer(f"Assigned a {model.noun} to {some} {size} of {table.name}.")
        shares = then_and_now(heads(model), drift.fitted, drift.shares)
    else:
        answer(f"Flagged {rows[2]:,} of the {size} of {table.name} ({percent(drift.shares[1])}).")
        shares = then_and_now([Head("Flagged", ALERT)], drift.fitted[1:], drift.shares[1:])
    (st.warning if drift.findings or scored.counts.has_unread else st.info)(safe(drift.verdict))
    if unread := [*scored.counts.unread, *(note for note in table.notes if note.kind == UNREAD_IN_LOG)]:
        st.warning("\n".join(f"- {safe(line)}" for line in unread[:SHOWN_COLUMNS]))
    bullets(drift.findings + drift.notes)
    chart(shares)
    labels = [f"{column.name} (moved)" if column.findings else column.name for column in drift.columns]
    with st.expander("Each column, when fitted and now", any(column.findings for column in drift.columns)):
        chart(column_chart(drift.columns[labels.index(st.selectbox("Column", labels, width=360))]))


def preview(table: Table, scored: Scored) -> pd.DataFrame:
    """The untypical or the strangest rows first, with what the model says before the file's own columns."""
    scores = scored.columns.get("anomaly_score")
    if scores is None:
        scores = 1 * np.asarray(scored.columns["untypical"].fill_null(False))
    rows = np.argsort(-scores, kind="stable")[:SHOWN_ROWS]
    added = {
        name: pa.array(values).take(rows) for name, values in scored.columns.items() if not name.startswith("prob")
    }
    return numbered(table.frame(rows, table.names[:SHOWN_COLUMNS]), rows, added, added_first=True)


def scoring(offer: Offer, saved: SavedModel, new: Project) -> None:
    def work(progress: Progress) -> tuple[Table, Scored, Drift, Tuned | None]:
        source = saved.rolled_up(new.get(new.read), day, progress)
        changed = tuned(saved, source, tuning, progress) if tuning else None
        used = changed.saved if changed else saved
        scored = score_table(used, source.table)
        return source.table, scored, check_drift(used.model, used.baseline, scored.counts), changed

    day, head, tuning = chosen_day(offer), st.container(), None
    if isinstance(saved.model, AnomalyModel):
        tuning = choose_tuning(saved.model, new.get(new.read).table, (offer.key, new.read))
    key = (offer.key, new.read, day, tuning)
    with head:
        found = background("scoring", key, work, "Scoring")
    if found:
        table, scored, drift, changed = found
        with head:
            result(saved, table, scored, drift)
        if changed:
            show_tuned(changed, key)
    if day or (found and saved.provenance and (log := saved.provenance.roll_up) and not log.numbered_days):
        day_choice(offer)
    if not found:
        return
    with (buttons := st.container(horizontal=True)):
        rows_downloads("Download the scored rows", "scored", table, saved.model.recipe, lambda: scored.columns, True)
    shown = memo("scored rows", key, lambda: preview(table, scored))
    rows_table(shown)
    order = "first" if isinstance(saved.model, SegmentModel) else "strangest"
    ahead = ", with the untypical ones moved to the top" if scored.counts.untypical else ""
    st.caption(f"The {order} {len(shown):,} of {counted(table.n_rows, 'row')}{ahead}. The download has them all.")
    later = new.changed(as_of=day)
    if isinstance(saved.model, SegmentModel):
        later = who_moved(offer, saved, table, key, later)
    with buttons:
        refit_button(saved, later)
    st.subheader("Another model or file", anchor=False)


def who_moved(offer: Offer, saved: SavedModel, table: Table, key: Hashable, new: Project) -> Project:
    """Returns the `new` file's project, with the earlier rows if the moves from them could be found."""
    st.subheader("Who moved where", anchor=False)
    place, (earlier, day) = st.container(), choose_earlier(offer)
    if earlier is None:
        return new
    id = None
    if not (saved.provenance and saved.provenance.roll_up):
        id = st.selectbox("Identifier", table.names, None, placeholder="Automatic", help=ON_IDENTIFIER, width=360)
    if not (id or table.with_role("id")):
        place.markdown("Choose the column that tells who is who, if there is one.")
        return new
    work = partial(moves_under, saved, earlier, day, Whole(table), id)
    with place:
        if moves := background("score moves", (key, earlier, day, id), work, "Finding who moved"):
            show_moves(moves)
    return replace(new, earlier=earlier).changed(earlier_as_of=day, id=id) if moves else new


open_page("score")
top = st.container()
left, right = st.columns(2, gap="medium", border=True)
with left:
    st.markdown("**The model**")
    model = choose_model()
    if model and model.of_segments:
        sql_download(model.make, model.of_log)
has_both = model is not None and "score file" in visit().kept
with top:
    saved = background("model to score", model.key, model.make, "Preparing the model") if model and has_both else None
with right:
    st.markdown("**The new file**")
    new = choose_file(saved.reading if saved else None, wait=has_both and saved is None)
with top:
    if model and saved and new:
        scoring(model, saved, new)
    elif saved or not has_both:
        answer("Apply a model to a new file, and see whether the data has changed since the fit.")
        st.markdown(
            "Save a model on the Segments or Anomalies page. The new file needs the same columns, in any order."
        )
        if not {"score file", "score model"} & set(visit().kept):
            st.button("Try the example: next year's customers", type="primary", on_click=use_example)
