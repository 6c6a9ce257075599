"""The final fit of a table that is read in parts: a model found on its sample is carried on to every row."""

from dataclasses import replace
from functools import partial

import numpy as np

from gmm_core.data.parts.source import InParts
from gmm_core.data.prepare.recipe import Recipe, weight_unit
from gmm_core.data.table import Table
from gmm_core.engine.chunks import Data
from gmm_core.engine.em import Fit, run_em
from gmm_core.engine.mixture import Mixture
from gmm_core.engine.search.sweep import Candidate
from gmm_core.errors import InputError
from gmm_core.progress import Progress, part_of
from gmm_core.segments.membership import row_weights
from gmm_core.segments.model import SegmentModel, packed
from gmm_core.segments.search import Search

MOST_PASSES = 100
TOL = 1e-6
_BEYOND_SAMPLE = 1.0  # in the columns' spreads: a row further than this outside the sample's fitted rows is wild


def fit_all_rows(search: Search, candidate: Candidate, source: InParts, progress: Progress) -> tuple[SegmentModel, Fit]:
    """Carry a candidate that was found on the source's sample on to every row."""
    start, recipe = search.fit(candidate), search.recipe
    tame, unit = search.rows.values[~search.wild], weight_unit(row_weights(recipe, source.table))
    low, high = np.fmin.reduce(tame) - _BEYOND_SAMPLE, np.fmax.reduce(tame) + _BEYOND_SAMPLE
    rows = source.held(partial(_prepared, recipe, unit, low, high), part_of(progress, 0, 0.5))
    fit = run_em(
        rows,
        start.mixture,
        replace(start.guard, rows=source.n_rows, restart=False),
        max_iter=MOST_PASSES,
        tol=TOL,
        patience=1,
        prior=search.sweep.searcher.prior(start.mixture),
        progress=part_of(progress, 0.5, 1),
    )
    if fit.broke:
        raise InputError("The model that fits a sample collapses on all the rows. Try fewer segments.")
    order = np.argsort(-rows.total(partial(_sizes, fit.mixture)), kind="stable")
    return SegmentModel.numbered(recipe, fit.mixture.with_table(fit.mixture.table[order])), fit


def _prepared(recipe: Recipe, unit: float, low: np.ndarray, high: np.ndarray, table: Table) -> Data:
    rows = recipe.apply(table)
    tame = ~((rows.values < low) | (rows.values > high)).any(1)
    data = packed(rows, np.where(tame, 1.0 if rows.weights is None else rows.weights / unit, 0.0))
    data.values, data.codes = data.values[:0].copy(), data.codes[:0].copy()  # a pass reads only the packed copy
    return data


def _sizes(mixture: Mixture, data: Data) -> np.ndarray:
    return np.bincount(mixture.score(data).responsibilities.argmax(1), data.weights, mixture.k)
