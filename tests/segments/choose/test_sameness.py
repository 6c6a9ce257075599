"""What must not change the answer."""

import numpy as np
import pandas as pd
import pytest

from gmm_core import fit_anomalies, fit_segments, matched_accuracy

RNG = np.random.default_rng(0)
GROUP = RNG.choice(4, 600, p=[0.4, 0.3, 0.2, 0.1])
GROUPS = pd.DataFrame(RNG.normal(size=(600, 4)) + 4.5 * np.eye(4)[GROUP], columns=list("abcd")).round(3)
CLOUD = pd.DataFrame(RNG.normal(size=(600, 1)) + RNG.normal(0, 0.4, (600, 3)), columns=list("abc")).round(3)
WEIGHTS, COUNTS = RNG.integers(600, 1500, 600), RNG.integers(1, 4, 600)

CHANGES = {
    "the order of rows": lambda frame: (frame.sample(frac=1, random_state=1), {}),
    "the order of columns": lambda frame: (frame.iloc[:, ::-1], {}),
    "units": lambda frame: (frame.assign(a=frame["a"] * 1000, b=frame["b"] / 64 - 5), {}),
    "the seed": lambda frame: (frame, {"seed": 7}),
    "the range of K": lambda frame: (frame, {"k_range": (2, 6)}),
    "all candidates": lambda frame: (frame, {"all_candidates": True}),
}


@pytest.fixture(scope="module", params=[GROUPS, CLOUD], ids=["groups", "tiers"])
def plain(request):
    return request.param, fit_segments(request.param)


@pytest.mark.parametrize("change", CHANGES)
def test_the_answer_stays(plain, change):
    (frame, first), (changed, options) = plain, CHANGES[change](plain[0])
    second = fit_segments(changed, **options)
    assert (second.model.k, second.evidence) == (first.model.k, first.evidence)
    alike = matched_accuracy(first.rows["segment"], second.rows["segment"][frame.index])
    assert alike > (0.99 if frame is GROUPS else 0.9)


def test_all_candidates_lists_every_structure_at_every_count():
    table = fit_segments(GROUPS[["a", "b"]], all_candidates=True).candidates
    fitted = table[table["status"] != "not tried"]
    assert (fitted.groupby("n_components")["covariance_type"].nunique()[:9] == 14).all()
    assert table.query("status == 'ok'")["entropy"].between(0, 1).all()


def test_rows_repeated_ten_times_make_no_groups():
    assert fit_segments(CLOUD[:150].loc[np.arange(150).repeat(10)]).evidence == "none"
    assert fit_segments(CLOUD[:150].assign(times=10), count="times").evidence == "none"
    assert fit_segments(GROUPS.loc[np.arange(600).repeat(10)]).model.k == 4


def test_whole_survey_weights_add_no_evidence():
    assert fit_segments(CLOUD.assign(w=WEIGHTS), weight="w").evidence == "none"


def test_the_scale_of_sampling_weights_changes_neither_fit():
    frames = [GROUPS.assign(w=WEIGHTS * unit) for unit in (1, 2.0**-12)]
    first, second = (fit_segments(frame, weight="w") for frame in frames)
    assert first.model.k == 4 and first.rows["segment"].equals(second.rows["segment"])
    np.testing.assert_allclose(first.candidates["bic"], second.candidates["bic"])
    first, second = (fit_anomalies(frame, weight="w").rows for frame in frames)
    np.testing.assert_allclose(first["p_value"], second["p_value"], rtol=1e-6)


def test_a_count_is_the_row_so_many_times():
    counts = COUNTS + (GROUP == 3)
    rows = np.arange(600).repeat(counts)
    counted, repeated = fit_segments(GROUPS.assign(n=counts), count="n"), fit_segments(GROUPS.loc[rows])
    assert counted.model.k == 4 and np.mean(counted.rows["segment"][rows] == repeated.rows["segment"]) > 0.995
    shares = [[segment["share"] for segment in found.summary["segments"]] for found in (counted, repeated)]
    np.testing.assert_allclose(*shares, atol=0.003)


def test_a_count_makes_a_row_as_usual_as_repeating_it():
    counts = np.where(GROUP == 3, 1, 12)
    counted = fit_anomalies(GROUPS.assign(n=counts), count="n").score(GROUPS)["anomaly_score"]
    repeated = fit_anomalies(GROUPS.loc[np.arange(600).repeat(counts)]).score(GROUPS)["anomaly_score"]
    once = fit_anomalies(GROUPS).score(GROUPS)["anomaly_score"]
    rare = [scores.rank(pct=True)[GROUP == 3].mean() for scores in (counted, repeated, once)]
    assert rare[0] == pytest.approx(rare[1], abs=0.05) and rare[0] > rare[2] + 0.05
