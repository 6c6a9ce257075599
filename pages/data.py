"""Was my file read right, and which columns are used?"""

import streamlit as st

from gmm_core.data.overview import column_summaries, column_uses
from gmm_core.data.prepare.rollup import row_noun
from gmm_core.data.wording import counted
from gmm_core.data.write.export import rows_csv
from gmm_core.errors import InputError
from gmm_core.present.blocks.cells import without_midnight
from pages.ui.columns import feature_controls, roles_table
from pages.ui.doubts import SHOWN_DOUBTS, code_page_choice, doubts_list, has_code_page, row_controls
from pages.ui.downloads import download
from pages.ui.loading import loader, reading_form, refusal, sheet_picker
from pages.ui.logs import log_offer, log_uses
from pages.ui.navigation import link, open_page
from pages.ui.segmentation import require_segmentation
from pages.ui.state import require_project, take_in, widget_key
from pages.ui.text import answer, bullets, safe
from pages.ui.visit import memo, visit

PREVIEW_CELLS = 10_000
SHOWN_NOTES = 8

open_page("data")
take_in()
refusal()
if visit().project is None:
    answer("Find the segments in a table, and the rows that fit none of them.")
    st.markdown("Load the file as it is. Its format, and what each column is for, are worked out and shown to you.")
    loader()
    st.stop()

project, table = require_project()
recipe, cause = None, ""
try:
    recipe = project.get(project.recipe)
except InputError as error:
    cause = str(error)
size = f"{table.name} has {counted(table.n_rows, row_noun(table))} and {counted(len(table.columns), 'column')}"
if recipe:
    answer(f"{size}. The segments will be based on {counted(len(recipe.features), 'column')}.")
    with st.container(horizontal=True):
        link("choose_k", "Next: find the segments")
        link("anomalies", "Or find unusual rows")
else:
    answer(f"{size}, but cannot be fitted yet.")
    st.error(safe(cause))
log_offer(project)
with st.expander("Load another file, project or example"):
    loader()

read, rolled = project.get(project.read).table, project.roll_up and project.get(project.roll_up)
asked = {doubt.note for doubt in read.doubts}
warnings = [note for note in table.notes if note.warns and note not in asked]
if warnings or read.doubts or has_code_page(read) or read.sheets[1:]:
    st.subheader("Worth a check", anchor=False)
for warning in warnings[:SHOWN_NOTES]:
    st.warning(safe(warning))
sheet_picker(project, read.sheets, read.decided.get("sheet"))
if has_code_page(read):
    code_page_choice(read)
doubts_list(read)

st.subheader("What was decided", anchor=False)
shown = {*warnings[:SHOWN_NOTES], *(doubt.note for doubt in read.doubts[:SHOWN_DOUBTS])}
notes = [str(note) for note in (*table.notes, *(recipe.notes if recipe else ())) if note not in shown]
bullets(notes[:SHOWN_NOTES] or ["Every row and cell was taken as it is."])
if notes[SHOWN_NOTES:]:
    with st.expander(f"{len(notes) - SHOWN_NOTES:,} more"):
        bullets(notes[SHOWN_NOTES:])
row_controls(read)
with st.expander("Change how the file is read"):
    reading_form(project, table.decided)

st.subheader("Columns", anchor=False)
feature_controls(table, recipe)
summaries = memo("summaries", project.read, lambda: column_summaries(read))
roles_table(summaries, log_uses(read, rolled) if rolled else column_uses(table, project.plan.features, recipe))

st.subheader("First rows", anchor=False)
preview = memo("preview", project.table, lambda: table.frame(slice(min(100, PREVIEW_CELLS // len(table.columns)))))
st.dataframe(without_midnight(preview).set_axis(preview.index + 1), height=250, placeholder="")

if gaps := sum(table[measure.name].missing for measure in recipe.measures) if recipe else 0:
    st.subheader("Gaps", anchor=False)
    st.markdown(
        f"The fitted measures have {counted(gaps, 'empty cell')}. Their rows take part all the same. You can download "
        "the table with each gap filled by the value that the segments expect, given the rest of its row."
    )
    if project.has(project.search) or st.toggle("Fit the segments and fill the gaps", key=widget_key("fill")):
        model = require_segmentation()[1].model
        download("Download with the gaps filled", "filled.csv", lambda _: rows_csv(table, {}, model.filled(table)))
