import numpy as np
import pandas as pd
import pytest

from gmm_core.data.prepare.recipe import Choices, learn_recipe
from gmm_core.data.read.tables import table_from_frame
from gmm_core.segments.describe.densities import column_densities
from gmm_core.segments.describe.projection import COVERAGE, MAX_KEPT, MAX_POINTS, ellipse, row_map
from gmm_core.segments.search import Settings, search_segments


def fitted(frame, k, **choices):
    table = table_from_frame(frame)
    search = search_segments(table, Choices(**choices), Settings(k=(k,), structures=("VVV",)))
    return table, search.model(search.recommended)


def share_inside(outline, x, y):
    """By the even-odd rule."""
    (x0, y0), (x1, y1) = outline[:-1].T[..., None], outline[1:].T[..., None]
    crosses = ((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * (x1 - x0) / np.where(y1 == y0, 1, y1 - y0))
    return (crosses.sum(axis=0) % 2).mean()


def test_an_outline_holds_its_share_of_the_rows_under_a_log():
    draws = np.random.default_rng(0).multivariate_normal([4, 0], [[1, 0.7], [0.7, 1]], 2000)
    frame = pd.DataFrame({"spend": np.exp(draws[:, 0]), "age": 40 + 5 * draws[:, 1]})
    table, model = fitted(frame, 1)
    layout = row_map(table, model.recipe, model)
    assert layout.x.logged and np.array_equal(layout.x.values, frame["spend"])
    assert share_inside(layout.outlines[0], layout.x.values, layout.y.values) == pytest.approx(COVERAGE, abs=0.025)


def test_an_outline_widens_for_heavy_tails():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(4000, 2)) * np.sqrt(3 / rng.chisquare(3, (4000, 1)))
    assert share_inside(ellipse(np.zeros(2), np.eye(2), 3), *points.T) == pytest.approx(COVERAGE, abs=0.02)


def test_the_overview_finds_the_one_column_that_parts_the_groups():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(600, 1)) + 0.3 * rng.normal(size=(600, 5)), columns=list("abcde"))
    frame["parting"] = rng.normal(size=600) + np.repeat([0, 8], 300)
    frame.loc[::9, "a"] = np.nan
    table, model = fitted(frame, 2)
    layout = row_map(table, model.recipe, model)
    assert layout.x.title == "Mostly parting"
    assert abs(np.corrcoef(layout.x.values, frame["parting"])[0, 1]) > 0.95


def test_a_sample_keeps_the_marked_rows_and_says_so():
    table = table_from_frame(pd.DataFrame(np.random.default_rng(0).normal(size=(30_000, 3)), columns=list("abc")))
    keep = np.arange(29_999, 0, -20)
    layout = row_map(table, learn_recipe(table, Choices()), keep=keep)
    assert set(keep[:MAX_KEPT]) <= set(layout.rows) and len(layout.rows) <= MAX_POINTS + MAX_KEPT
    assert "of the 30,000 rows" in layout.note and "1,500 marked" in layout.note


def test_a_wild_row_is_drawn_at_the_edge_of_the_others():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 2)), columns=["a", "b"])
    frame.loc[7, "a"] = 1e9
    table = table_from_frame(frame)
    layout = row_map(table, learn_recipe(table, Choices()), keep=np.array([7]))
    assert layout.x.positions.argmax() == 7 and layout.x.positions.max() < 8 and layout.x.values[7] == 1e9
    assert "edge: 1 row" in layout.note


def test_categories_alone_can_be_drawn():
    side = np.repeat(["y", "n"], 50)
    table = table_from_frame(pd.DataFrame({"a": side, "b": np.roll(side, 3), "c": np.roll(side, -3)}))
    x = row_map(table, learn_recipe(table, Choices())).x.values
    assert abs(x[:50].mean() - x[50:].mean()) > 3 * x[:50].std()


def test_curves_match_the_histogram_in_the_files_units_under_a_log():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"spend": np.r_[rng.lognormal(3, 0.3, 6000), rng.lognormal(4.5, 0.3, 3000)]})
    curves = column_densities(*fitted(frame, 2, logs=(("spend", True),)), "spend")
    expected = np.interp((curves.edges[:-1] + curves.edges[1:]) / 2, curves.grid, curves.components.sum(axis=1))
    assert np.abs(expected - curves.counts).sum() < 0.1 * len(frame)


def test_the_two_axes_never_have_one_title():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(600, 1)) * [1, 1, 0.2] + rng.normal(size=(600, 3)) * [1, 1, 0.001]
    table, model = fitted(pd.DataFrame(values, columns=[f"Days since the last order of kind {c}" for c in "abc"]), 1)
    layout = row_map(table, model.recipe, model)
    assert layout.x.title != layout.y.title
