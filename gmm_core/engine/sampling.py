"""Weighted samples of rows that do not depend on the order of rows or columns, and a summary of the columns."""

from dataclasses import dataclass

import numpy as np

from gmm_core.engine.chunks import Data

SUMMARY_ROWS, MOST_SORTED = 4096, 2**20
WILD = 8.0  # spreads from the middle, past which a value counts as only that far


def canonical_order(data: Data) -> np.ndarray:
    """The rows with any weight, sorted by a key that ignores units and the order of columns.

    Of a very long table, one row from each of `MOST_SORTED` stretches.
    """
    rows: slice | np.ndarray = slice(None)
    if data.n > MOST_SORTED:
        places = np.arange(MOST_SORTED) + np.random.default_rng(0).random(MOST_SORTED)
        rows = np.minimum(places * (data.n / MOST_SORTED), data.n - 1).astype(np.intp)
    weights = np.ascontiguousarray(data.weights[rows])
    total, key = weights.sum(), np.zeros(len(weights))
    step = max(2**18 // len(weights), 1)  # columns at a time, to bound the memory
    for start in range(0, data.d, step):
        z, weight = np.array(data.values[rows, start : start + step].T, order="C"), total
        gaps = np.isnan(z)
        if gaps.any():
            z[gaps], weight = 0.0, np.einsum("ji,i", ~gaps, weights)[:, None] + 1e-300
        z -= np.einsum("ji,i", z, weights)[:, None] / weight
        z[gaps] = 0.0
        z /= np.sqrt(np.einsum("ji,ji,i->j", z, z, weights)[:, None] / weight) + 1e-300
        key += np.einsum("ji,ji->i", z, 1.0 + 0.31 * z)
    for column in data.codes[rows].T:
        codes = np.add(column, 1, dtype=np.intp)
        key += np.log(np.bincount(codes, weights) / total + 1e-9).take(codes)
    order = np.argsort(key)
    order = order if weights.all() else order[weights[order] > 0]
    return order if isinstance(rows, slice) else rows[order]


def thin(data: Data, order: np.ndarray, size: int, interest: np.ndarray | None = None) -> Data:
    """At most `size` rows, evenly along `order`, that weigh as much as all rows.

    `interest` goes with `order`. A row of more interest is likelier to be taken, and so weighs less.
    """
    if len(order) <= size:
        return data.take(order)
    mass = np.cumsum(data.weights[order] if interest is None else data.weights[order] * interest)
    picks, repeats = np.unique(np.searchsorted(mass, (0.5 + np.arange(size)) * mass[-1] / size), return_counts=True)
    weights = repeats / (1.0 if interest is None else interest[picks])
    return data.take(order[picks], weights * (data.weights.sum() / weights.sum()))


@dataclass(frozen=True, eq=False)
class Summary:
    """The columns as a whole, with wild values pulled in."""

    centre: np.ndarray  # (d,)
    scale: np.ndarray  # (d,), never zero
    scaled: np.ndarray  # (n, d): the sample, centred and scaled, with zero in the gaps
    weights: np.ndarray  # (n,), adding up to one
    frequencies: np.ndarray  # of each level, within its category

    @property
    def correlation(self) -> np.ndarray:
        return np.einsum("ia,ib->ab", self.scaled * self.weights[:, None], self.scaled, optimize=self.scaled.size > 1e5)


def summarise(sample: Data) -> Summary:
    values, weights = sample.values, sample.weights / sample.weights.sum()
    seen = ~np.isnan(values)
    ranked, last, columns = np.sort(values, axis=0), np.maximum(seen.sum(0) - 1, 0), np.arange(sample.d)
    low, high = ranked[last // 10, columns], ranked[last - last // 10, columns]
    reach = np.where(high > low, WILD * (high - low) / 2.56, np.inf)
    values = np.where(seen, np.clip(values, low - reach, high + reach), 0.0)
    observed = np.maximum(weights @ seen, 1e-300)
    centre = weights @ values / observed
    values = (values - centre) * seen
    scale = np.sqrt(weights @ values**2 / observed)
    constant = ~(scale > 1e-14 * abs(centre))
    scale[constant] = np.maximum(abs(centre[constant]), 1.0)
    counts = [
        np.bincount(codes + 1, weights, n + 1)[1:] + 1e-12
        for codes, n in zip(sample.codes.T, sample.levels, strict=True)
    ]
    return Summary(centre, scale, values / scale, weights, np.concatenate([[], *(c / c.sum() for c in counts)]))


def summary_of(data: Data) -> Summary:
    return summarise(thin(data, canonical_order(data), SUMMARY_ROWS))
