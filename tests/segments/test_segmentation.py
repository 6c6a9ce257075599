import numpy as np
import pandas as pd
import pytest

from gmm_core import InputError, fit_segments, matched_accuracy
from gmm_core.data.examples import EXAMPLES
from gmm_core.data.parts.source import Whole
from gmm_core.data.prepare.recipe import Choices
from gmm_core.data.read.tables import table_from_frame
from gmm_core.progress import Cancelled
from gmm_core.segments.result import segmentation
from gmm_core.segments.search import Settings, search_segments
from gmm_core.segments.stability import stability

GROUP = np.arange(900) % 3


def table_of(values):
    return table_from_frame(pd.DataFrame(values).add_prefix("x"))


def three_groups(rng):
    return rng.normal(size=(900, 2)) + np.array([[0, 0], [7, 0], [0, 7]])[GROUP]


def mostly_zero(rng, n):
    return rng.lognormal(3, 1, n) * (rng.random(n) < 0.25)


NO_GROUPS = {
    "skewed": lambda rng: rng.lognormal(size=(1200, 3)),
    "flat": lambda rng: rng.random((1500, 2)),
    "flat and short": lambda rng: rng.random((250, 1)),
    "a handful of rows": lambda rng: rng.normal(size=(20, 3)),
    "ratings": lambda rng: rng.normal(3.5, 0.9, (900, 4)).round().clip(1, 6),
    "heavy tails": lambda rng: rng.standard_t(3, (2000, 3)),
    "mostly zero": lambda rng: np.c_[rng.normal(size=(1500, 2)), mostly_zero(rng, 1500)],
    "a ceiling": lambda rng: rng.normal(80, 20, (1500, 3)).clip(0, 100),
}


@pytest.mark.parametrize("name", NO_GROUPS)
def test_no_groups_are_found_where_there_are_none(name):
    search = search_segments(table_of(NO_GROUPS[name](np.random.default_rng(0))), Choices())
    model = search.model(search.recommended)
    assert model.evidence == "none" and (model.k == 1 or model.noun == "tier")
    assert "no distinct groups" in search.headline


@pytest.mark.parametrize("family", ["gaussian", "student", "bayesian"])
def test_zeros_gaps_and_wild_rows_leave_the_groups_alone(family):
    rng = np.random.default_rng(1)
    values = np.c_[three_groups(rng), mostly_zero(rng, 900)]
    values[:3, 0], values[3:40, 2], values[40] = (90, 91, -400), np.nan, np.nan
    table = table_from_frame(pd.DataFrame(values, columns=list("abc")).assign(name=[f"n{i}" for i in range(900)]))
    search = search_segments(table, Choices(), Settings(family=family))
    model = search.model(search.recommended)
    segment = model.assign(table).segment
    assert search.recommended.k == 3
    assert matched_accuracy(GROUP[41:], segment[41:]) > 0.99
    assert np.flatnonzero(search.wild).tolist() == [0, 1, 2]
    assert np.flatnonzero(segment < 0).tolist() == [40]
    assert 2 < model.filled(table)["c"][3:40].mean() < 12
    assert len(search.warnings) == 2


def test_two_groups_that_cross():
    bars = np.random.default_rng(0).normal(size=(600, 2)) * np.repeat([[8, 1], [1, 8]], 300, axis=0)
    assert search_segments(table_of(bars), Choices()).recommended.k == 2


def test_a_small_far_group_is_a_segment_and_not_wild():
    rng = np.random.default_rng(2)
    search = search_segments(table_of(np.r_[rng.normal(size=(4000, 3)), rng.normal(25, 1, (40, 3))]), Choices())
    assert search.recommended.k == 2
    assert not search.wild.any()


@pytest.mark.parametrize(("name", "k"), [("apples", 2), ("elongated", 3), ("customers", 4)])
def test_the_examples(name, k):
    example = EXAMPLES[name]
    assert search_segments(example.table(), Choices(outcome=example.outcome)).recommended.k == k


def test_three_true_bells_are_recommended_as_they_are():
    example = EXAMPLES["elongated"]
    assert search_segments(example.table(), Choices(outcome=example.outcome)).recommended.plain


def test_likelihoods_are_in_the_files_units():
    values = np.exp(three_groups(np.random.default_rng(3)) / 2)
    searches = [search_segments(table_of(values * unit), Choices(), Settings((3,), ("VVV",))) for unit in (1, 1000)]
    first, second = (search.table.log_likelihood[0] for search in searches)
    assert first - second == pytest.approx(values.size * np.log(1000))
    model = searches[0].model(searches[0].best_with(3, "VVV"))
    assert model.assign(table_of(values)).log_density.sum() == pytest.approx(first, rel=1e-3)


def test_a_range_that_misses_the_groups_is_named():
    table = table_of(three_groups(np.random.default_rng(4)))
    short = search_segments(table, Choices(), Settings(k=(1, 2)))
    assert short.outside and "3 segments" in short.warnings[0].text and short.recommended.k == 2
    assert not search_segments(table, Choices(), Settings(k=(1, 2, 3, 4))).outside


def test_cross_validation_peaks_at_the_truth_and_below_the_fitted_likelihood():
    search = search_segments(table_of(three_groups(np.random.default_rng(5))), Choices(), Settings(structures=("VVV",)))
    table = search.table.merge(search.cross_validated())
    assert table.n_components[table.cv_log_likelihood.idxmax()] == 3
    assert (table.cv_log_likelihood < table.log_likelihood).all()


def test_real_groups_are_stable_and_a_forced_split_is_not():
    table = table_of(three_groups(np.random.default_rng(6)))
    search = search_segments(table, Choices())
    real, forced = (stability(segmentation(Whole(table), Choices(), search, k, None)) for k in (3, 5))
    assert real.grade == "stable" and real.refits < forced.refits
    assert forced.grade != "stable" and {"doubtful", "unstable"} & set(forced.segment_grades)
    binomial = 2 * 1.96 * np.sqrt(2 / 9 / 900)
    np.testing.assert_allclose(np.diff(real.share_intervals).ravel(), binomial, rtol=0.35)


def test_too_few_categories_to_identify_the_model_are_named():
    rng = np.random.default_rng(7)
    frame = pd.DataFrame(rng.choice(["yes", "no"], (300, 2)), columns=["a", "b"])
    assert any("identify" in warning for warning in fit_segments(frame, 2, family="gaussian").summary["warnings"])


def test_a_far_row_gets_the_nearest_segment_as_untypical_and_is_no_typical_member():
    values = three_groups(np.random.default_rng(8))
    values[5] = (60, 0)
    found = fit_segments(pd.DataFrame(values, columns=["a", "b"]))
    assert np.flatnonzero(found.rows["untypical"]).tolist() == [5]
    assert found.rows["segment"][5] == found.rows["segment"][1]
    description = found.project.get(found.project.description)
    assert np.concatenate(description.untypical).tolist() == [5] and 5 not in np.concatenate(description.typical)
    later = found.drift(pd.DataFrame({"a": [0.0, -40, 7], "b": [0.0, 0, 90]}))
    assert later["untypical"] == 2 and any("'untypical'" in warning for warning in later["warnings"])


def test_the_ratio_test_finds_a_missing_component_and_no_spare_one():
    frame = pd.DataFrame(three_groups(np.random.default_rng(9))[:150])
    short, enough = (fit_segments(frame, k, covariance="spherical").test_k() for k in (2, 3))
    assert (short["k"], short["p_value"]) == (2, 0.01) and enough["p_value"] > 0.05
    assert short["statistic"] > 100 > enough["statistic"] >= 0


def test_results_arrive_as_they_come_and_the_work_can_be_cancelled():
    tables = []

    def progress(done, step):
        if len(tables) == 2:
            raise Cancelled

    with pytest.raises(Cancelled):
        search_segments(EXAMPLES["elongated"].table(), Choices(), Settings(), progress, tables.append)
    assert [table.n_components.max() for table in tables] == [1, 2]


def test_more_segments_than_rows_is_refused():
    with pytest.raises(InputError, match="6 usable rows"):
        search_segments(table_of(np.random.default_rng(0).normal(size=(6, 2))), Choices(), Settings(k=(8,)))


def test_the_units_of_relative_weights_do_not_sway_the_criteria():
    rng = np.random.default_rng(0)
    values, weights = three_groups(rng), rng.lognormal(0, 0.5, 900)
    shares, people = (
        search_segments(table_of(np.c_[values, weights * unit]), Choices(weight="x2"), Settings(k=(1, 2, 3, 4)))
        for unit in (1 / weights.sum(), 3000)
    )
    assert shares.lowest_bic == people.lowest_bic and shares.lowest_bic.k == 3
    assert shares.table["bic"].min() == pytest.approx(people.table["bic"].min())


def test_gaps_in_logged_amounts_are_filled_by_their_means_and_not_their_medians():
    rng = np.random.default_rng(0)
    amounts = rng.lognormal(3 + rng.normal(0, 0.7, (6000, 1)), 0.5, (6000, 3))
    gaps = rng.random(amounts.shape) < 0.35
    gaps[gaps.all(1)] = False
    table = table_of(np.where(gaps, np.nan, amounts))
    search = search_segments(table, Choices(), Settings(k=(2,), structures=("VVV",)))
    filled = np.column_stack(list(search.model(search.recommended).filled(table).values()))
    assert all(measure.logged for measure in search.recipe.measures)
    np.testing.assert_allclose(filled[~gaps], amounts[~gaps])
    for count in (1, 2):
        cells = gaps & (gaps.sum(1, keepdims=True) == count)
        assert filled[cells].mean() == pytest.approx(amounts[cells].mean(), rel=0.06)
