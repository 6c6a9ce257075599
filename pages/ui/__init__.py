"""What the pages share and that needs Streamlit."""

from gmm_core.launch import quieten_blas

quieten_blas()
