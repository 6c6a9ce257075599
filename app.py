"""The dashboard: `streamlit run app.py`."""

from pages.ui.navigation import navigation

navigation().run()
