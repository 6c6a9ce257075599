from gmm_core import fit_anomalies
from gmm_core.anomalies.context import levels
from gmm_core.anomalies.score import scales
from gmm_core.anomalies.warm import warm_up_detector
from gmm_core.data.anomaly_examples import web_traffic


def test_the_warm_up_compiles_the_versions_that_a_fit_uses():
    warm_up_detector()
    fit_anomalies(web_traffic())
    assert [len(kernel.signatures) for kernel in (levels._follow, scales._bend)] == [1, 1]
