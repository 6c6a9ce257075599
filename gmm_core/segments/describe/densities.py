"""A mixture's curves along one column, on the scale of that column's histogram."""

from dataclasses import dataclass

import numpy as np

from gmm_core.data.prepare.recipe import measure_values
from gmm_core.data.table import Table
from gmm_core.data.wording import counted
from gmm_core.engine.mixture import Mixture
from gmm_core.segments.describe.projection import sample_rows
from gmm_core.segments.membership import row_weights
from gmm_core.segments.model import SegmentModel, packed


@dataclass(frozen=True)
class Densities:
    """A histogram, and each component's expected rows a bin (points, K) at the points of `grid`."""

    edges: np.ndarray
    counts: np.ndarray
    grid: np.ndarray
    components: np.ndarray
    note: str = ""


def densities(values: np.ndarray, mixture: Mixture) -> Densities:
    """The curves of a one-column mixture that was fitted to `values` as they are."""
    counts, edges = np.histogram(values, bins=40 if len(values) > 300 else 25)
    means, spreads = mixture.means[:, 0], np.sqrt(mixture.variances[:, 0])
    # Points around each mean keep a very narrow component from falling between those of the grid.
    peaks = (means[:, None] + spreads[:, None] * np.linspace(-5, 5, 21)).ravel()
    grid = np.union1d(np.linspace(edges[0], edges[-1], 160), np.clip(peaks, edges[0], edges[-1]))
    return Densities(edges, counts, grid, len(values) * (edges[1] - edges[0]) * mixture.weights * pdfs(mixture, grid))


def true_curve(curves: Densities, truth: Mixture) -> np.ndarray:
    """The density of `truth` on the grid and the scale of `curves`."""
    return curves.counts.sum() * (curves.edges[1] - curves.edges[0]) * pdfs(truth, curves.grid) @ truth.weights


def column_densities(table: Table, model: SegmentModel, name: str) -> Densities:
    """The model's curves along one of its measures, in the file's units."""
    index = [measure.name for measure in model.recipe.measures].index(name)
    measure, known = model.recipe.measures[index], np.flatnonzero(~table[name].absent)
    sample = table.take(known[sample_rows(len(known), size=50_000)])
    rows, values = model.recipe.apply(sample), measure_values(measure, sample)
    weights = row_weights(model.recipe, sample) * len(known) / sample.n_rows
    counts, edges = np.histogram(values, _edges(values, measure.step), weights=weights)

    borders = np.linspace(edges[0], edges[-1], 241)
    grid = (borders[:-1] + borders[1:]) / 2
    shares, notes = model.mixture.score(packed(rows)).responsibilities * weights[:, None], []
    if measure.knots:  # a bell on normal scores is a row of spikes in the file's units, so the rows are counted
        counted_rows = np.array([np.histogram(values, edges, weights=own)[0] for own in shares.T]).T
        heights = counted_rows[np.searchsorted(edges, grid) - 1]
    else:
        stretch = np.diff(measure.forward(borders)) / np.diff(borders) * (edges[1] - edges[0])
        heights = pdfs(model.mixture, measure.forward(grid), index) * shares.sum(0) * stretch[:, None]
    if sample.n_rows < len(known):
        notes.append(f"Estimated from a sample of {sample.n_rows:,} rows.")
    if hidden := np.count_nonzero((values < edges[0]) | (values > edges[-1])):
        notes.append(f"Not drawn: {counted(int(hidden), 'row')} far from the rest.")
    return Densities(edges, counts, grid, model.by_segment(heights), " ".join(notes))


def pdfs(mixture: Mixture, points: np.ndarray, column: int = 0) -> np.ndarray:
    """Each component's density along one column: (points, K)."""
    from scipy.stats import norm, t

    centre, spread = mixture.means[:, column], np.sqrt(mixture.variances[:, column])
    if mixture.dof is None:
        return norm.pdf(points[:, None], centre, spread)
    return t.pdf(points[:, None], mixture.dof, centre, spread)


def _edges(values: np.ndarray, step: float) -> np.ndarray:
    """About 40 bins that leave far-out values aside, each a whole number of rounding steps so that none is favoured."""
    low, high = np.quantile(values, [0.01, 0.99])
    if high == low:
        low, high = values.min(), values.max()
    near = values[(values >= low - (high - low) / 2) & (values <= high + (high - low) / 2)]
    width = (near.max() - near.min()) / 40 or 1.0
    if step > 0:
        width = step * max(round(width / step), 1)
    first = near.min() - step / 2
    return first + width * np.arange(int((near.max() - first) / width) + 2)
