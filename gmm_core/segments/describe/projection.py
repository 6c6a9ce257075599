"""A sample of the rows laid out on a plane, with the outline of each segment that is a bell."""

from dataclasses import dataclass, replace

import numpy as np

from gmm_core.data.cells import spread_rows
from gmm_core.data.prepare.recipe import Measure, Recipe, Rows, measure_values
from gmm_core.data.table import Table
from gmm_core.data.wording import counted
from gmm_core.engine.mixture import Mixture
from gmm_core.segments.describe.profiles import title
from gmm_core.segments.model import SegmentModel, packed

MAX_POINTS = 2000
MAX_KEPT = 1000
MAX_COLUMNS = 80
COVERAGE = 0.9


@dataclass(frozen=True)
class Axis:
    """The sampled rows' positions along one direction."""

    title: str
    values: np.ndarray
    in_file_units: bool = False
    logged: bool = False
    limits: tuple[float, float] = (-np.inf, np.inf)

    @property
    def positions(self) -> np.ndarray:
        """The values, with those beyond the limits at the edge."""
        return np.clip(self.values, *self.limits)


@dataclass(frozen=True)
class RowMap:
    """The table's rows `rows` (m,) on two axes, and one (points, 2) outline a component where there are any."""

    rows: np.ndarray
    x: Axis
    y: Axis
    outlines: tuple[np.ndarray, ...]
    note: str


def row_map(
    table: Table,
    recipe: Recipe,
    model: SegmentModel | None = None,
    columns: tuple[str, ...] = (),
    keep: np.ndarray | None = None,
) -> RowMap:
    """Lay rows out on one or two named measures in the file's units, or else on a projection of all features.

    `keep` lists rows that the sample must hold, the most important first. The time does not grow with the table.
    """
    rows = sample_rows(table.n_rows, keep)
    sample = table.take(rows)
    names = [measure.name for measure in recipe.measures]
    if not columns and len(recipe.numeric) == len(names) <= 2:
        columns = tuple(names)
    if columns:
        indices = [names.index(name) for name in columns]
        x, y, outlines = _on_columns(sample, recipe, model.mixture if model else None, indices)
        notes = []
    else:
        x, y, outlines = _projected(sample, recipe, model)
        notes = ["Each axis blends several columns, so rows that lie close together are alike."]
    if model and (model.k < model.mixture.k or model.noun == "tier"):  # such segments are no bells
        outlines = ()
    ordinary = np.ones(len(rows), bool) if keep is None else ~np.isin(rows, keep[:MAX_KEPT])
    x, y = _framed(x, ordinary), _framed(y, ordinary)
    drawn = np.isfinite(x.values) & np.isfinite(y.values)
    if far := np.count_nonzero(drawn & ((x.positions != x.values) | (y.positions != y.values))):
        notes.append(f"Moved in to the edge: {counted(int(far), 'row')} that would lie far outside.")
    if len(rows) < table.n_rows:
        notes.append(f"A sample of {len(rows):,} of the {table.n_rows:,} rows is drawn.")
        if keep is not None and len(keep):
            notes.append(
                f"It holds {'all' if len(keep) <= MAX_KEPT else f'{MAX_KEPT:,} of the'} {len(keep):,} marked rows."
            )
    if not drawn.all():
        notes.append(f"Not drawn: {counted(int((~drawn).sum()), 'row')} with no value here.")
    return RowMap(rows, x, y, outlines, " ".join(notes))


def sample_rows(n_rows: int, keep: np.ndarray | None = None, size: int = MAX_POINTS) -> np.ndarray:
    """Sorted indices of `size` rows, the same on every call, and of the first rows in `keep`."""
    drawn = spread_rows(n_rows, size)
    return drawn if keep is None else np.union1d(drawn, np.asarray(keep[:MAX_KEPT], dtype=int))


def ellipse(mean: np.ndarray, covariance: np.ndarray, dof: float | None = None, points: int = 73) -> np.ndarray:
    """The (points, 2) contour that holds `COVERAGE` of a bivariate normal, or of a Student-t with `dof`."""
    tail = 1 - COVERAGE
    radius = np.sqrt(-2 * np.log(tail) if dof is None else dof * (tail ** (-2 / dof) - 1))
    variances, directions = np.linalg.eigh(covariance)
    angle = np.linspace(0, 2 * np.pi, points)
    circle = np.column_stack([np.cos(angle), np.sin(angle)])
    return mean + radius * (circle * np.sqrt(np.maximum(variances, 0))) @ directions.T


def _framed(axis: Axis, ordinary: np.ndarray) -> Axis:
    """Limit an axis to about the reach of the ordinary rows, so that a wild one cannot squeeze them into a dot."""
    values = np.sort(axis.values[ordinary & np.isfinite(axis.values)])
    few = max(len(values) // 200, 2)
    if len(values) < 20 or values[few] == values[-few - 1]:
        return axis
    low, high = values[few], values[-few - 1]
    return replace(axis, limits=(low - (high - low) * 0.6, high + (high - low) * (20 if axis.logged else 0.6)))


def _outlines(mixture: Mixture | None, basis: np.ndarray) -> list[np.ndarray]:
    if mixture is None:
        return []
    dofs = [None] * mixture.k if mixture.dof is None else list(mixture.dof)
    parts = zip(mixture.means, mixture.covariances, dofs, strict=True)
    return [ellipse(mean @ basis, basis.T @ covariance @ basis, dof) for mean, covariance, dof in parts]


def _on_columns(
    sample: Table, recipe: Recipe, mixture: Mixture | None, indices: list[int]
) -> tuple[Axis, Axis, tuple[np.ndarray, ...]]:
    measures = [recipe.measures[index] for index in indices]
    axes = [_file_axis(sample, measure) for measure in measures]
    if len(axes) == 1:
        return axes[0], Axis("", np.random.default_rng(0).random(sample.n_rows)), ()
    # An ellipse in the model's units is bent by a log, so each of its points is mapped back.
    outlines = tuple(
        np.column_stack([measure.backward(side) for measure, side in zip(measures, outline.T, strict=True)])
        for outline in _outlines(mixture, np.eye(len(recipe.numeric))[:, indices])
        if not any(measure.knots for measure in measures)
    )
    return axes[0], axes[1], outlines


def _file_axis(sample: Table, measure: Measure) -> Axis:
    return Axis(title(sample[measure.name]), measure_values(measure, sample), in_file_units=True, logged=measure.logged)


def _projected(sample: Table, recipe: Recipe, model: SegmentModel | None) -> tuple[Axis, Axis, tuple[np.ndarray, ...]]:
    rows, mixture = recipe.apply(sample), model.mixture if model else None
    names, values = _as_numbers(recipe, rows, mixture)
    shares = None
    if model:
        shares = model.by_segment(model.mixture.score(packed(rows)).responsibilities) * rows.usable[:, None] + 1e-12
    kept = _telling(values, shares)
    if shares is not None:
        mixture = _moments(values[:, kept], shares)
    names, values = [title(sample[names[j]]) for j in kept], values[:, kept]
    basis = _separating(mixture, len(values)) if mixture is not None and mixture.k > 1 else _principal(values)
    points = values @ basis
    if recipe.coarse.all():
        # Rows with the same answers would hide one another.
        points, mixture = (
            points + np.random.default_rng(0).normal(0, 0.05, points.shape) * points.std(axis=0).max(),
            None,
        )
    across, up = (_blend_title(names, values, side) for side in points.T)
    titles = across, up if up != across else "Another blend of the columns"
    x, y = (Axis(title, np.where(rows.usable, side, np.nan)) for title, side in zip(titles, points.T, strict=True))
    return x, y, tuple(_outlines(mixture, basis))


def _as_numbers(recipe: Recipe, rows: Rows, mixture: Mixture | None) -> tuple[list[str], np.ndarray]:
    """The measures with their gaps filled, then a 0/1 column for each level of each category; and their names."""
    names, blocks = list(recipe.numeric), []
    if names:
        blocks.append(_centre_gaps(rows.values) if mixture is None else mixture.filled(packed(rows)))
    for category, codes in zip(recipe.unordered, rows.codes.T, strict=True):
        names += [category.name] * len(category.levels)
        blocks.append(codes[:, None] == np.arange(len(category.levels)))
    return names, np.hstack(blocks, dtype=float)


def _telling(values: np.ndarray, shares: np.ndarray | None) -> np.ndarray:
    """Up to `MAX_COLUMNS` columns, in order: those in which the components' means differ most."""
    centred = values - values.mean(axis=0)
    between = centred.var(axis=0) if shares is None else (1 / shares.sum(axis=0)) @ (shares.T @ centred) ** 2
    return np.sort(np.argsort(-between)[:MAX_COLUMNS])


def _moments(values: np.ndarray, shares: np.ndarray) -> Mixture:
    """The normal components that have the same means and covariances as each component's share of the rows."""
    means = shares.T @ values / shares.sum(axis=0)[:, None]
    covariances = np.array([np.cov(values.T, aweights=share, bias=True) for share in shares.T])
    return Mixture.of(shares.sum(axis=0) / shares.sum(), means, covariances)


def _centre_gaps(values: np.ndarray) -> np.ndarray:
    seen = np.isfinite(values)
    return np.where(seen, values, np.nansum(values, axis=0) / np.maximum(seen.sum(axis=0), 1))


def _principal(values: np.ndarray) -> np.ndarray:
    """The two directions (d, 2) of most spread, with wild cells pulled in so that they set neither."""
    tame = np.clip(values, *np.quantile(values, [0.005, 0.995], axis=0))
    tame = tame - tame.mean(axis=0)
    return _leading(tame.T @ tame)


def _separating(mixture: Mixture, n_rows: int) -> np.ndarray:
    """The two directions (d, 2) along which the components differ most, in mean and then in spread (Scrucca 2010)."""
    within = np.einsum("k,kij->ij", mixture.weights, mixture.covariances)
    # With few rows a column, some direction parts any groups by chance. The ridge keeps it from being chosen.
    ridge = (0.05 + 5 * len(within) / n_rows) * np.trace(within) / len(within) + 1e-9
    whiten = np.linalg.inv(np.linalg.cholesky(within + ridge * np.eye(len(within))))
    offsets = (mixture.means - mixture.weights @ mixture.means) @ whiten.T
    spreads = whiten @ (mixture.covariances - within) @ whiten.T
    between = (offsets.T * mixture.weights) @ offsets
    between += 0.1 * np.einsum("k,kij->ij", mixture.weights, spreads @ spreads) + 1e-3 * whiten @ within @ whiten.T
    return whiten.T @ _leading(between)


def _leading(matrix: np.ndarray) -> np.ndarray:
    directions = np.linalg.eigh(matrix)[1][:, :-3:-1]
    return directions * np.sign(directions[np.abs(directions).argmax(axis=0), [0, 1]])


def _blend_title(names: list[str], values: np.ndarray, position: np.ndarray) -> str:
    """Name a direction after the columns that go with it most closely."""
    centred = values - values.mean(axis=0)
    closeness = np.abs((position - position.mean()) @ centred) / np.maximum(np.linalg.norm(centred, axis=0), 1e-12)
    closest = dict.fromkeys(names[j] for j in np.argsort(-closeness) if closeness[j] >= 0.6 * closeness.max())
    both = " and ".join(list(closest)[:2])
    return next((title for title in (f"Mostly {both}", both) if len(title) <= 45), f"Mostly {next(iter(closest))}")
