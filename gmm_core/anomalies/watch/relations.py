"""Columns that follow exactly from others, as a sum or as a product, in all but a few rows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from gmm_core.data.phrases import number, precise
from gmm_core.data.table import Table
from gmm_core.data.wording import listed
from gmm_core.robust import robust_spread

HOLDS = 0.95  # of the rows, at least
EXACT = 0.005  # of the column's spread: the most that rounding may leave in those rows
SLACK = 5  # times what rounding leaves, before a row counts as broken
MOST_SOURCES = 30
ROWS_A_COLUMN, FEWEST_ROWS = 3, 30


@dataclass(frozen=True)
class Relation:
    """The column is `constant + sum(factor * source)`, or with `product`, `constant * prod(source ** factor)`."""

    name: str
    sources: tuple[str, ...]
    factors: tuple[float, ...]
    constant: float
    product: bool
    tolerance: float
    span: float  # of the fitted values. Beyond it the tolerance grows, as the factors are rounded too

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.name, *self.sources)

    def expected(self, sources: np.ndarray) -> np.ndarray:
        """From the sources' values (n, sources). NaN where they give none."""
        if not self.product:
            return self.constant + sources @ self.factors
        with np.errstate(all="ignore"):
            values = self.constant * np.prod(sources**self.factors, axis=1)
        return np.where(np.isfinite(values), values, np.nan)

    def excess(self, table: Table) -> np.ndarray:
        """(n,): 0 where the relation holds or a cell is missing, and from 1 up for a finding."""
        actual, expected = self._pairs(table)
        errors = np.abs(actual - expected)
        return np.where(
            errors > self.tolerance * np.maximum(np.abs(expected) / self.span, 1), 1 + errors / self.span, 0
        )

    def words(self, table: Table) -> list[str]:
        places = max(-int(np.floor(np.log10(self.tolerance))), 0)
        return [
            f"{self.name} is {precise(actual)}, but {self.formula} gives {precise(round(expected, places))}"
            for actual, expected in zip(*self._pairs(table), strict=True)
        ]

    @property
    def formula(self) -> str:
        pairs = list(zip(self.factors, self.sources, strict=True))
        if len(pairs) > 5:
            return f"its relation to {listed(self.sources, 3)}"
        if self.product:
            terms = [f"{'×' if p > 0 else '/'} {name}{'' if abs(p) == 1 else f'^{abs(p):g}'}" for p, name in pairs]
            return " ".join([number(self.constant), *terms]).removeprefix("1 × ")
        terms = [f"{'+' if b > 0 else '-'} {number(abs(b))} × {name}".replace(" 1 × ", " ", 1) for b, name in pairs]
        if abs(self.constant) > self.tolerance:
            terms.append(f"{'+' if self.constant > 0 else '-'} {number(abs(self.constant))}")
        return " ".join(terms).removeprefix("+ ")

    def _pairs(self, table: Table) -> tuple[np.ndarray, np.ndarray]:
        sources = np.column_stack([table[name].as_numbers() for name in self.sources])
        return table[self.name].as_numbers(), self.expected(sources)


def learn_relations(names: list[str], values: np.ndarray) -> list[Relation]:
    """The relations among the columns of a sample (n, d) with gaps. No column is explained twice."""
    relations: dict[str, Relation] = {}
    for product in (False, True):
        usable = values > 0 if product else ~np.isnan(values)
        # Columns with many gaps would leave too few complete rows.
        free = [j for j, name in enumerate(names) if name not in relations and usable[:, j].mean() > 0.75]
        whole = values[usable[:, free].all(1)][:, free]
        if len(free) < 2 or len(whole) < max(ROWS_A_COLUMN * len(free), FEWEST_ROWS):
            continue
        core = whole[_core(np.log(whole) if product else whole)]
        for group in _dependent(np.log(core) if product else core):
            columns = [free[j] for j in group]
            relation = _fitted([names[j] for j in columns], core[:, group], values[:, columns], product)
            if relation:
                relations.setdefault(relation.name, relation)
    return list(relations.values())


def _core(values: np.ndarray) -> np.ndarray:
    """The rows left by concentration steps (Rousseeuw and Van Driessen 1999), among which none is broken."""
    rows = np.arange(len(values))
    for _ in range(4):
        z = (values - values[rows].mean(0)) / (values[rows].std(0) + 1e-300)
        z[:, np.ptp(values[rows], axis=0) == 0] = 0
        covariance = z[rows].T @ z[rows] / len(rows) + 1e-9 * np.eye(z.shape[1])
        rows = np.argsort((z @ np.linalg.inv(covariance) * z).sum(1))[: int((2 * HOLDS - 1) * len(values))]
    return rows


def _dependent(values: np.ndarray) -> Iterator[list[int]]:
    """Groups of columns in which the last is all but a weighted sum of the others."""
    varied = np.flatnonzero(np.ptp(values, axis=0) > 0)
    if len(varied) < 2:
        return
    correlation = np.corrcoef(values[:, varied].T) + 1e-10 * np.eye(len(varied))
    left = np.linalg.cholesky(correlation).diagonal()
    for j in np.flatnonzero(left < EXACT):
        before = np.flatnonzero(left[:j] >= EXACT)
        slopes = np.linalg.solve(correlation[np.ix_(before, before)], correlation[before, j])
        sources = before[np.abs(slopes) > left[j]]
        if 0 < len(sources) <= MOST_SOURCES:
            yield varied[[*sources, j]].tolist()


def _fitted(names: list[str], core: np.ndarray, values: np.ndarray, product: bool) -> Relation | None:
    """The relation among these columns, solved for the total if there is one, unless too many `values` break it."""
    slopes = np.append(_regression(np.log(core) if product else core, len(names) - 1)[:-1], -1)
    alone = [side for side in (slopes < 0, slopes > 0) if side.sum() == 1]
    target = int(alone[0].argmax()) if alone else len(names) - 1
    *factors, constant = _regression(np.log(core) if product else core, target).tolist()
    sources = tuple(np.delete(names, target).tolist())
    relation = Relation(names[target], sources, tuple(factors), constant, product, 0.0, 0.0)
    if product:
        relation = replace(relation, factors=tuple(np.round(factors).tolist()), constant=1.0)
        bare = relation.expected(np.delete(core, target, 1))
        relation = replace(relation, constant=float(bare @ core[:, target] / (bare @ bare)))
    errors = np.abs(values[:, target] - relation.expected(np.delete(values, target, 1)))
    rounding = float(np.nanquantile(errors, HOLDS))
    if not rounding <= EXACT * robust_spread(core[:, target])[1] or not all(relation.factors):
        return None
    span = float(np.abs(core[:, target]).max())
    return replace(relation, tolerance=SLACK * rounding + 1e-6 * span, span=span)


def _regression(values: np.ndarray, target: int) -> np.ndarray:
    """One column's slopes on the others, and then its constant."""
    x, y = np.delete(values, target, 1), values[:, target]
    slopes = np.linalg.lstsq((x - x.mean(0)) / x.std(0), y - y.mean())[0] / x.std(0)
    return np.append(slopes, y.mean() - x.mean(0) @ slopes)
