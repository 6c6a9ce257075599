"""Tables of rows, and the report's blocks on a page."""

import pandas as pd
import streamlit as st

from gmm_core.present.blocks.cells import without_midnight
from gmm_core.present.blocks.grids import Html
from gmm_core.present.blocks.styles import BLOCK_STYLE


def blocks(html: Html) -> None:
    """Draw one of the report's blocks, whose text is already escaped."""
    st.html(f"<style>{BLOCK_STYLE}</style><div class=blocks>{html}</div>")


def rows_table(frame: pd.DataFrame) -> None:
    """Draw rows that can be sorted and scrolled, eight at a time."""
    st.dataframe(without_midnight(frame), hide_index=True, placeholder="", height=35 * min(len(frame), 8) + 38)
