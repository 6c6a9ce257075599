"""The measures less what the given columns lead one to expect: a curve for measures, and a mean for each level."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from gmm_core.anomalies.context.effects import Effect, Share, fit_effect, spread_of
from gmm_core.anomalies.context.returns import Mirrors, mirrored
from gmm_core.data.levels import level_key, recoded
from gmm_core.data.prepare.measure import Measure
from gmm_core.data.prepare.recipe import measure_values
from gmm_core.data.table import Table

MOST_BENDS, ROWS_A_BEND = 9, 60
HUBER = 2.0  # spreads, beyond which a row pulls at the curve no harder
FURTHEST = 100
ROUNDS = 5


class Residuals(NamedTuple):
    """A measure is about `expected + units * values`. All are (n, d), but a series adds d columns to `values`."""

    values: np.ndarray
    expected: np.ndarray
    units: np.ndarray

    @classmethod
    def plain(cls, values: np.ndarray) -> "Residuals":
        return cls(values, np.broadcast_to(0.0, values.shape), np.broadcast_to(1.0, values.shape))

    def take(self, rows: np.ndarray) -> "Residuals":
        return Residuals(*(part[rows] for part in self))


@dataclass(frozen=True)
class Key:
    """The values of one column, or the combinations of several, that were seen when fitting."""

    columns: tuple[str, ...]
    levels: tuple[str, ...]

    @classmethod
    def learn(cls, table: Table, columns: tuple[str, ...]) -> "Key":
        return cls(columns, labelled(table, columns)[1])

    def codes(self, table: Table) -> np.ndarray:
        """(n,), and -1 for a missing or a new value."""
        return self.placed(*labelled(table, self.columns))

    def placed(self, codes: np.ndarray, labels: tuple[str, ...]) -> np.ndarray:
        """Codes into `labels` as codes into the levels."""
        if labels == self.levels:
            return codes
        places = {level_key(level): i for i, level in enumerate(self.levels)}
        places |= {level: i for i, level in enumerate(self.levels)}
        return recoded(codes, [places.get(label, places.get(level_key(label), -1)) for label in labels])


def labelled(table: Table, columns: tuple[str, ...]) -> tuple[np.ndarray, tuple[str, ...]]:
    """Codes (n,) into the combinations of these columns' values, which read 'North / V12'. No column gives one."""
    if not columns:
        return np.zeros(table.n_rows, np.int32), ("",)
    codes, labels = table[columns[0]].as_category()
    for name in columns[1:]:
        more, levels = table[name].as_category()
        codes, pairs = pd.factorize(np.where(np.minimum(codes, more) < 0, np.nan, codes * float(len(levels)) + more))
        labels = tuple(f"{labels[int(pair) // len(levels)]} / {levels[int(pair) % len(levels)]}" for pair in pairs)
    return codes, labels


@dataclass(frozen=True, eq=False)
class Grouping:
    key: Key
    effect: Effect


@dataclass(frozen=True, eq=False)
class Condition:
    """A given measure, and where the curve may bend along it, in the model's units."""

    measure: Measure
    bends: np.ndarray
    by_size: bool = False  # its sign only marks returns

    def read(self, table: Table) -> np.ndarray:
        """(n,), in the model's units."""
        numbers = measure_values(self.measure, table)
        return self.measure.forward(np.abs(numbers) if self.by_size else numbers)


@dataclass(frozen=True, eq=False)
class Curve:
    """A sum of broken lines, one for each condition. Far from the fitted conditions, it is less sure."""

    conditions: tuple[Condition, ...]
    slopes: np.ndarray  # (terms, d)
    covariance: np.ndarray  # (terms, terms), of the slopes, for residuals that vary by 1
    blind: np.ndarray  # (d,): how many times wider the residuals are where a condition is missing

    def expect(self, table: Table) -> tuple[np.ndarray, np.ndarray]:
        """The expected values (n, d), and how many times wider than usual the residuals are."""
        terms, lacking = _terms(self.conditions, table)
        units = np.sqrt(1 + (terms @ self.covariance * terms).sum(1))[:, None] * np.where(lacking, self.blind, 1)
        return terms @ self.slopes, units


@dataclass(frozen=True, eq=False)
class Context:
    """The curve is taken off first. Each grouping then explains what those before it left."""

    curve: Curve | None
    groupings: tuple[Grouping, ...]
    mirrors: Mirrors = ()

    @property
    def keys(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for grouping in self.groupings for name in grouping.key.columns))

    @property
    def conditions(self) -> tuple[str, ...]:
        return tuple(condition.measure.name for condition in self.curve.conditions) if self.curve else ()

    def apply(self, table: Table, values: np.ndarray) -> Residuals:
        """The residuals of rows that were not fitted."""
        if self.mirrors:
            values = mirrored(self.mirrors, values, replace(self, mirrors=()).apply(table, values).expected)
        expected, units = self.curve.expect(table) if self.curve else (0.0, 1.0)
        rest = Residuals.plain(values - expected)
        for grouping in self.groupings:
            rest = _less(rest, grouping.effect, grouping.key.codes(table), None)
        return Residuals(rest.values / units, rest.expected + expected, rest.units * units)


def fit_context(
    table: Table,
    keys: tuple[Key, ...],
    given: tuple[Condition, ...],
    values: np.ndarray,
    weights: np.ndarray,
    steps: np.ndarray,
) -> tuple[Context, Residuals]:
    """The context of values (n, d), and each row's residuals from the other rows of its levels."""
    codes = [key.codes(table) for key in keys]
    curve, rest = None, Residuals.plain(values)
    for _ in range(ROUNDS if keys and given else 1):  # backfitting
        curve = _fit_curve(table, given, values - rest.expected, weights, steps) if given else None
        expected, units = curve.expect(table) if curve else (0.0, 1.0)
        rest, groupings = Residuals.plain(values - expected), []
        for key, own_codes in zip(keys, codes, strict=True):
            effect, share = fit_effect(own_codes, len(key.levels), rest.values, weights, steps)
            rest = _less(rest, effect, own_codes, share)
            groupings.append(Grouping(key, effect))
    residuals = Residuals(rest.values / units, rest.expected + expected, rest.units * units)
    return Context(curve, tuple(groupings)), residuals


def _less(rest: Residuals, effect: Effect, codes: np.ndarray, own: Share | None) -> Residuals:
    centres = effect.centres(codes, own)
    values = effect.evened(rest.values - centres, codes, own)
    return Residuals(values, rest.expected + centres, rest.units * effect.width(codes))


def _terms(conditions: tuple[Condition, ...], table: Table) -> tuple[np.ndarray, np.ndarray]:
    """The curve's terms (n, terms), with a missing condition at its median, and whether a row (n, 1) has one."""
    terms, lacking = [np.ones((table.n_rows, 1))], np.zeros((table.n_rows, 1), bool)
    for condition in conditions:
        x = condition.read(table)[:, None]
        lacking |= np.isnan(x)
        x = np.nan_to_num(x)
        terms += [x, np.maximum(x - condition.bends, 0)]
    return np.hstack(terms), lacking


def _fit_curve(
    table: Table, given: tuple[Condition, ...], values: np.ndarray, weights: np.ndarray, steps: np.ndarray
) -> Curve:
    count = min(int(np.count_nonzero(weights)) // (ROWS_A_BEND * len(given)), MOST_BENDS)
    conditions, far = [], np.ones(table.n_rows)
    for condition in given:
        x = condition.read(table)
        bends = np.unique(np.nanquantile(x, np.linspace(0, 1, count + 2)[1:-1]))
        conditions.append(replace(condition, bends=bends[(bends > np.nanmin(x)) & (bends < np.nanmax(x))]))
        far = np.fmax(far, np.abs(x) / (2 * HUBER))  # or one mistyped condition would set the slope of an end
    terms, lacking = _terms(tuple(conditions), table)
    weights, ridge = (
        weights * ~lacking[:, 0] * (far < FURTHEST) / far.clip(1, FURTHEST) ** 4,
        1e-3 * np.eye(terms.shape[1]),
    )
    slopes, blind = [], []
    for column, step in zip(values.T, steps, strict=True):
        seen = (weights > 0) & ~np.isnan(column)
        x, y = terms[seen], column[seen]
        errors = y - (np.median(y) if len(y) else 0)
        for _ in range(ROUNDS):
            reach = HUBER * max(spread_of(errors), step, 1e-9)
            weighted = x.T * (weights[seen] / np.maximum(np.abs(errors) / reach, 1))
            fitted = np.linalg.solve(weighted @ x + ridge, weighted @ y)
            errors = y - x @ fitted
        slopes.append(fitted)
        blind.append(max(HUBER * spread_of(y) / reach, 1))
    covariance = np.linalg.inv((terms.T * weights) @ terms + ridge)
    return Curve(tuple(conditions), np.transpose(slopes), covariance, np.array(blind))
