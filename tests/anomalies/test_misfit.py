import re

import numpy as np
import pytest

from gmm_core import AnomalyDetector
from gmm_core.anomalies.score.misfit import fit_factors
from gmm_core.engine.chunks import Data


def related(n, d, gaps=0.0):
    """Columns that share three strong factors, so that an error of nine is ordinary for the column alone."""
    rng = np.random.default_rng(d)
    values = rng.normal(size=(n, 3)) @ rng.normal(0, 3, (3, d)) + rng.normal(size=(n, d))
    values[:, 1:][rng.random((n, d - 1)) < gaps] = np.nan
    return values


def test_the_largest_error_is_that_of_each_cell_regressed_on_the_other_observed_ones():
    values = related(300, 12, gaps=0.1)
    model = fit_factors(values, None)
    centre, noise, loadings = model.centre, model.noise, model.loadings
    covariance = (loadings @ loadings.T + np.eye(12)) * np.outer(noise, noise)
    worst = model.worst(Data(values))
    for row, size, column in zip(values - centre, *worst, strict=True):
        seen = np.flatnonzero(~np.isnan(row))
        precision = np.linalg.inv(covariance[np.ix_(seen, seen)])
        errors = np.abs(precision @ row[seen]) / np.sqrt(precision.diagonal())
        assert np.exp(size) == pytest.approx(errors.max()) and column == seen[errors.argmax()]


@pytest.mark.parametrize(("d", "gaps", "known_good"), [(60, 0, False), (200, 0.1, False), (200, 0, True)])
def test_one_wrong_cell_stands_out_in_a_wide_table_and_is_named(d, gaps, known_good):
    values = related(2000, d, gaps)
    detector, later = AnomalyDetector(known_good=known_good).fit(values[:1000]), values[1000:]
    later[:10, 0] += 10
    scores = detector.anomaly_score(later)
    assert scores[:10].min() > np.quantile(scores[10:], 0.998) and detector.flag(later[10:]).mean() < 0.025
    assert all(reason.startswith("x0 is") for reason in detector.explain(later[:10]))


def test_wrong_cells_in_one_column_do_not_hide_each_other():
    values = related(3000, 60)
    values[:90, 0] += 10
    flags = AnomalyDetector().fit(values).flags_
    assert flags[:90].mean() > 0.95 and flags[90:].mean() < 0.02


def test_the_large_amounts_of_a_skewed_column_are_not_wrong_cells():
    values = np.random.default_rng(0).normal(size=(4000, 60))
    values[:, 0] = np.exp(1.3 * values[:, 0])
    assert AnomalyDetector().fit(values).flags_.mean() < 0.014


def test_the_reasons_in_a_wide_table_expect_what_the_related_columns_suggest():
    values = related(2000, 150)
    detector, later = AnomalyDetector().fit(values[:1000]), values[1000:]
    wrong = later[:30].copy()
    wrong[:, 0] += 12
    reasons = [*detector.explain(wrong), *detector.explain(later[detector.flag(later)])]
    rows = np.vstack([later[:30], later[detector.flag(later)]])
    errors = [
        float(expected) - row[int(column)]
        for row, reason in zip(rows, reasons, strict=True)
        for column, expected in re.findall(r"x(\d+) is \S+ expected about (-?[\d.]+)", reason)
    ]
    assert len(errors) >= 25 and np.abs(errors).max() < 5
