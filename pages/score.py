"""What does a saved model say about next month's file?"""

import numpy as np
import pandas as pd
import pyarrow as pa
import streamlit as st

from gmm_core.data.phrases import percent
from gmm_core.data.table import Table
from gmm_core.data.wording import counted
from gmm_core.data.write.export import rows_csv
from gmm_core.present.drift_charts import column_chart, then_and_now
from gmm_core.present.segment_view import numbered
from gmm_core.present.theme import ALERT, colour
from gmm_core.progress import Progress
from gmm_core.saved.drift.verdict import Drift, check_drift
from gmm_core.saved.scoring import SavedModel, Scored, score_table
from gmm_core.segments.model import SegmentModel
from pages.ui.downloads import download
from pages.ui.jobs import wait_for
from pages.ui.navigation import open_page
from pages.ui.scoring import Offer, choose_file, choose_model, use_example
from pages.ui.tables import rows_table
from pages.ui.text import answer, bullets, safe
from pages.ui.visit import memo, visit
from pages.ui.widgets import chart

SHOWN_ROWS = 200
SHOWN_COLUMNS = 40


def result(saved: SavedModel, table: Table, scored: Scored, drift: Drift) -> None:
    model, fitted, rows = saved.model, drift.fitted, scored.counts.groups[0].astype(int)
    if isinstance(model, SegmentModel):
        some = f"{rows[1:].sum():,} of the" if rows[0] else "all"
        answer(f"Assigned a segment to {some} {counted(table.n_rows, 'row')} of {table.name}.")
        shares = then_and_now(model.names, fitted, drift.shares, "Share of rows", [*map(colour, model.colours)])
    else:
        answer(
            f"Flagged {rows[2]:,} of the {counted(table.n_rows, 'row')} of {table.name} ({percent(drift.shares[1])})."
        )
        shares = then_and_now(["Flagged"], fitted[1:], drift.shares[1:], "Share of rows", [ALERT], step=26)
    (st.warning if drift.findings else st.info)(safe(drift.verdict))
    left, right = st.columns(2, gap="large")
    with left:
        chart(shares)
        bullets(drift.findings + drift.notes)
    with right:
        labels = [f"{column.name}{' (moved)' * bool(column.findings)}" for column in drift.columns]
        chart(column_chart(drift.columns[labels.index(st.selectbox("A column, when fitted and now", labels))]))


def preview(table: Table, scored: Scored) -> pd.DataFrame:
    """The first rows, or the strangest, with what the model says before the file's own columns."""
    scores = scored.columns.get("anomaly_score")
    rows = (np.arange(table.n_rows) if scores is None else np.argsort(-scores, kind="stable"))[:SHOWN_ROWS]
    added = {
        name: pa.array(values).take(rows) for name, values in scored.columns.items() if not name.startswith("prob")
    }
    return numbered(table.frame(rows, table.names[:SHOWN_COLUMNS]), rows, added, added_first=True)


def scoring(offer: Offer, table: Table) -> None:
    def work(progress: Progress) -> tuple[SavedModel, Scored, Drift]:
        saved = offer.make(progress)
        scored = score_table(saved, table)
        return saved, scored, check_drift(saved.model, saved.baseline, scored.counts)

    key = (offer.key, table.digest)
    saved, scored, drift = wait_for("scoring", key, work, "Scoring")
    result(saved, table, scored, drift)
    download("Download the scored rows", "scored.csv", lambda _: rows_csv(table, scored.columns), primary=True)
    shown = memo("scored rows", key, lambda: preview(table, scored))
    rows_table(shown)
    order = "first" if isinstance(saved.model, SegmentModel) else "strangest"
    st.caption(f"The {order} {len(shown):,} of {counted(table.n_rows, 'row')}. The download has them all.")
    st.subheader("Another model or file", anchor=False)


open_page("score")
top = st.container()
left, right = st.columns(2, gap="medium", border=True)
with left:
    st.markdown("**The model**")
    model = choose_model()
with right:
    st.markdown("**The new file**")
    new = choose_file()
with top:
    if model and new:
        scoring(model, new)
    else:
        answer("Apply a model to a new file, and see whether the data has changed since the fit.")
        st.markdown(
            "Save a model on the Segments or Anomalies page. The new file needs the same columns, in any order."
        )
        if not {"score file", "score model"} & set(visit().kept):
            st.button("Try the example: next year's customers", type="primary", on_click=use_example)
