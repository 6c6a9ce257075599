import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

# Runs `gmm app` up to the point where Streamlit would start to listen, and prints what it would use.
LAUNCH = """
import streamlit as st, streamlit.web.bootstrap as bootstrap
from gmm_core.cli import main
options = "server.address browser.gatherUsageStats client.showErrorDetails server.maxUploadSize server.port"
bootstrap.run = lambda script, *_, **__: print(script, *map(st.get_option, options.split()), sep="|")
main(["app", "--server.port=8642"])
"""


def test_gmm_app_is_private_by_default_from_any_folder(tmp_path):
    environment = {**os.environ, "PYTHONPATH": str(ROOT), "STREAMLIT_SERVER_HEADLESS": "true"}
    done = subprocess.run([sys.executable, "-c", LAUNCH], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.stdout.strip().split("|") == [str(ROOT / "app.py"), "127.0.0.1", "False", "none", "500", "8642"]
