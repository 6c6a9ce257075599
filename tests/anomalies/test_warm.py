import subprocess
import sys

FIRST_FIT = """
from gmm_core import fit_anomalies
from gmm_core.anomalies.context import levels
from gmm_core.anomalies.score import cells, misfit, scales
from gmm_core.anomalies.warm import warm_up_detector
from gmm_core.data.anomaly_examples import web_traffic

def compiled():
    kernels = (levels._follow, scales._bend, cells._summarise, misfit._largest_errors)
    return [len(kernel.signatures) for kernel in kernels]

warm_up_detector()
print(compiled())
fit_anomalies(web_traffic())
print(compiled())
"""


def test_the_warm_up_compiles_the_versions_that_a_fit_uses():
    """In a process of its own: other tests add versions, such as one for an unpickled model's read-only arrays."""
    done = subprocess.run([sys.executable, "-c", FIRST_FIT], capture_output=True, text=True, check=True)
    assert done.stdout.splitlines() == ["[1, 1, 1, 1]"] * 2
