import numpy as np
import pandas as pd
import pytest

from gmm_core.data.prepare.recipe import Choices, learn_recipe
from gmm_core.data.read.tables import table_from_frame
from gmm_core.errors import InputError
from gmm_core.lessons.collapse import FLOOR, cause, narrowed, remedies, unguarded_sweep
from gmm_core.lessons.steps import deviations


def sweep_of(frame):
    table = table_from_frame(frame)
    return unguarded_sweep(table, learn_recipe(table, Choices()))


@pytest.mark.parametrize(("spread", "expected"), [(10, -2518.7), (1, -2519.3), (1e-3, -2517.6), (1e-6, -2510.7)])
def test_narrowing_a_third_component(spread, expected):
    assert narrowed(spread)[1] == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize("spread", [1e-6, 1e-9])
def test_each_factor_of_a_thousand_adds_its_log(spread):
    assert narrowed(spread / 1000)[1] - narrowed(spread)[1] == pytest.approx(np.log(1000), abs=0.01)


def test_the_unguarded_run_collapses_and_each_remedy_prevents_it():
    runs = remedies()
    last = {name: run.mixtures[-1] for name, run in runs.items()}
    assert deviations(last["No guard"]).min() < 0.01 and len(runs["No guard"].trace) < len(runs["Floor"].trace)
    assert max(runs, key=lambda name: runs[name].trace[-1]) == "No guard"
    assert deviations(last["Floor"]).min() == pytest.approx(FLOOR)
    assert last["Restart"].weights.min() > 0.1 and deviations(last["Restart"]).min() > 10
    assert last["Prior"].weights.min() < 0.005 and deviations(last["Prior"]).min() > 10


def test_a_collapse_on_tied_values_names_the_rows_and_the_column():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"age": rng.normal(40, 8, 600), "fee": rng.normal(80, 10, 600)})
    frame.loc[::4, "fee"] = 25.0
    sweep = sweep_of(frame)
    assert sweep.winner.collapsed and (sweep.winner.columns, sweep.winner.value) == (("fee",), 25.0)
    assert len(sweep.winner.rows) > 30 and (frame["fee"].iloc[list(sweep.winner.rows)] == 25).all()
    assert not sweep.sound_winner.collapsed


def test_healthy_groups_win_without_a_guard_and_bic_is_in_the_files_units():
    rng = np.random.default_rng(0)
    values = np.r_[rng.normal(0, 50, 400), rng.normal(600, 50, 400)]
    sweep = sweep_of(pd.DataFrame({"x": values}))
    assert (sweep.winner.k, sweep.winner.collapsed) == (2, False)
    assert sweep.trials[0].bic == pytest.approx(800 * (np.log(2 * np.pi * values.var()) + 1) + 2 * np.log(800))


def test_categories_cannot_collapse():
    with pytest.raises(InputError, match="categories only"):
        sweep_of(pd.DataFrame(np.random.default_rng(0).choice(["y", "n"], (60, 3)), columns=list("abc")))


def test_more_columns_than_rows_blames_no_column():
    table = table_from_frame(pd.DataFrame(np.random.default_rng(0).normal(size=(20, 30))).add_prefix("x"))
    sweep = unguarded_sweep(table, learn_recipe(table, Choices()))
    assert cause(sweep.trials[0], sweep, 20) == "20 rows, too few to give a spread to 30 measures"
    assert cause(sweep.trials[0], sweep, 5000).startswith("20 of 20 sampled rows")
