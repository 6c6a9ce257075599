"""Starts the dashboard, from a checkout or an installed wheel."""

import os
from collections.abc import Sequence
from pathlib import Path


def quieten_blas() -> None:
    """Keep BLAS to one thread, if NumPy is yet to load. Its others would spin beside the engine's own."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def launch(options: Sequence[str] = ()) -> None:
    """Serve the dashboard until it is interrupted. `options` are those of `streamlit run`."""
    from streamlit.web.cli import main

    package = Path(__file__).resolve().parent
    folder = package / "_app" if (package / "_app").is_dir() else package.parent
    main(["run", str(folder / "app.py"), *options], prog_name="gmm app")
