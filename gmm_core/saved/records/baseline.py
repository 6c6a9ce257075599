"""The outline of the fitted rows that the drift check compares with."""

import numpy as np

from gmm_core.data.prepare.recipe import Recipe
from gmm_core.saved.drift.columns import ColumnBaseline
from gmm_core.saved.drift.verdict import Baseline
from gmm_core.saved.records.base import Counting, Number, Record, are_shares, need


class ColumnBaselineRecord(Record):
    holds = ColumnBaseline

    edges: np.ndarray
    shares: np.ndarray
    mean: Number | None


class BaselineRecord(Record):
    holds = Baseline

    rows: Counting
    shares: np.ndarray
    columns: tuple[ColumnBaselineRecord, ...]
    unweighted: "BaselineRecord | None" = None

    def check(self, recipe: Recipe, groups: int) -> None:
        """Raise ValueError unless it fits a model with this recipe, which sorts rows into so many groups."""
        need(are_shares(self.shares, groups), "the fitted shares are wrong")
        need(len(self.columns) == len(recipe.features), "the baseline does not match the columns")
        levels = [None] * len(recipe.measures) + [len(c.levels) for c in recipe.categories]
        for name, size, column in zip(recipe.features, levels, self.columns, strict=True):
            edges = column.edges
            kind_fits = (edges.size >= 2 and column.mean is not None) if size is None else not edges.size
            sound = edges.ndim == 1 and kind_fits and (edges[1:] >= edges[:-1]).all()
            need(sound and are_shares(column.shares, (size or edges.size) + 2), f"the baseline of '{name}' is wrong")
        if plain := self.unweighted:
            need(plain.unweighted is None, "the unweighted baseline has another within it")
            plain.check(recipe, groups)
            pairs = zip(self.columns, plain.columns, strict=True)
            need(all(np.array_equal(a.edges, b.edges) for a, b in pairs), "the two baselines have different bins")
