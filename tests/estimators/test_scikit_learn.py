import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Binarizer, StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import gmm_core
from gmm_core import AnomalyDetector, GaussianMixture, InputError, KMeans, matched_accuracy

EXEMPT = {
    "check_estimators_unfitted": "wants scikit-learn's own error class",
    "check_fit1d": "a flat array is one column",
}
TOO_FEW_ROWS = dict.fromkeys(
    ["check_sample_weight_equivalence_on_dense_data", "check_fit2d_1sample"], "a detector needs ten rows"
)
TRUTH = np.arange(400) % 2
X = np.random.default_rng(0).normal(size=(400, 4)) + 6 * TRUTH[:, None]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "estimator",
    [
        GaussianMixture(2),
        gmm_core.StudentMixture(2, n_init=1),
        gmm_core.BayesianGaussianMixture(2),
        KMeans(2),
        AnomalyDetector(),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_the_estimator_checks_hold(estimator):
    exempt = EXEMPT | (TOO_FEW_ROWS if isinstance(estimator, AnomalyDetector) else {})
    results = check_estimator(estimator, expected_failed_checks=exempt, on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


@pytest.mark.parametrize(
    "steps",
    [(GaussianMixture(2),), (KMeans(2),), (Binarizer(), gmm_core.BernoulliMixture(2))],
    ids=["em", "k-means", "flags"],
)
def test_a_cloned_pipeline_finds_the_groups(steps):
    assert matched_accuracy(TRUTH, clone(make_pipeline(StandardScaler(), *steps)).fit(X).predict(X)) == 1


def test_a_grid_search_finds_their_number():
    search = GridSearchCV(make_pipeline(StandardScaler(), GaussianMixture()), {"gaussianmixture__n_components": [1, 2]})
    assert search.fit(X).best_estimator_[-1].n_components == 2


def test_a_detector_predicts_minus_one_for_a_far_row():
    pipeline = make_pipeline(StandardScaler(), AnomalyDetector()).fit(X)
    assert pipeline.predict([[0, 0, 0, 0], [40, -40, 0, 0]]).tolist() == [1, -1]


def test_an_unknown_parameter_is_named():
    with pytest.raises(InputError, match="no parameter 'n_clusters'"):
        KMeans().set_params(n_clusters=3)
