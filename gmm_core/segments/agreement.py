"""How far two labellings of the same rows agree, whatever their labels are called."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gmm_core.errors import InputError


def contingency(
    first: np.ndarray, second: np.ndarray, shape: tuple[int, int], weights: np.ndarray | None
) -> np.ndarray:
    """The weight of each pair of codes, (n,) and (n,) -> `shape`. A row with a code of -1 is left out."""
    both = (first >= 0) & (second >= 0)
    cells = first[both].astype(np.int64) * shape[1] + second[both]
    counts = np.bincount(cells, None if weights is None else weights[both], minlength=shape[0] * shape[1])
    return counts.reshape(shape).astype(float)


def best_matching(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns of the one-to-one pairing that holds the most weight."""
    if counts.size and len(set(favourites := counts.argmax(1))) == len(counts):  # no two rows want the same column
        return np.arange(len(counts)), favourites
    from scipy.optimize import linear_sum_assignment  # slow to import

    return linear_sum_assignment(counts, maximize=True)


def matched_share(counts: np.ndarray) -> float:
    """The share of a contingency table that lies on its best one-to-one pairing."""
    return float(counts[best_matching(counts)].sum() / counts.sum())


def adjusted_rand(counts: np.ndarray) -> float:
    """The adjusted Rand index of a contingency table: 1 if alike, about 0 by chance (Hubert and Arabie 1985)."""
    sizes = counts, counts.sum(1), counts.sum(0), counts.sum()
    return float(_adjusted(*(np.sum(_pairs(each)) for each in sizes)))


def adjusted_rands(firsts: Sequence[np.ndarray], seconds: Sequence[np.ndarray]) -> np.ndarray:
    """The adjusted Rand index of each of some labellings (n,), from 0, with each of some others."""
    sides = []
    for labellings in firsts, seconds:
        starts = np.cumsum([0, *(labels.max() + 1 for labels in labellings)])
        flags = np.zeros((starts[-1], len(labellings[0])), np.float32)
        flags[np.array(labellings) + starts[:-1, None], np.arange(flags.shape[1])] = 1
        sides.append((flags, starts[:-1], np.add.reduceat(_pairs(flags.sum(1, float)), starts[:-1])))
    (first, rows, in_first), (second, columns, in_second) = sides
    together = np.add.reduceat(np.add.reduceat(_pairs((first @ second.T).astype(float)), rows), columns, 1)
    return _adjusted(together, in_first[:, None], in_second, _pairs(first.shape[1]))


def _pairs(sizes: Any) -> Any:
    return sizes * (sizes - 1) / 2


def _adjusted(together: Any, first: Any, second: Any, total: Any) -> np.ndarray:
    """From the pairs of rows that are together in both labellings, in the first, in the second, and in all."""
    chance = first * second / (total or 1)
    room = (first + second) / 2 - chance
    return np.where(room == 0, 1.0, (together - chance) / np.where(room == 0, 1.0, room))


def matched_accuracy(truth: ArrayLike, labels: ArrayLike) -> float:
    """The accuracy under the best one-to-one matching of labels, of any type and number.

    Rows whose truth is missing are left out. A missing label counts as wrong.
    """
    (true, n_true), (found, n_found) = _codes(truth), _codes(labels)
    if len(true) != len(found):
        raise InputError(f"There are {len(true):,} true labels but {len(found):,} labels to compare with them.")
    if not n_true:
        raise InputError("There are no true labels to compare with.")
    counts = contingency(true, found, (n_true, n_found), None)
    return float(counts[best_matching(counts)].sum() / np.sum(true >= 0))


def _codes(labels: ArrayLike) -> tuple[np.ndarray, int]:
    import pandas as pd

    if getattr(labels, "ndim", 1) == 2 and np.shape(labels)[1] == 1:
        labels = np.asarray(labels)[:, 0]
    if getattr(labels, "ndim", 1) != 1:
        raise InputError(f"Give one label a row, not an array of shape {np.shape(labels)}.")
    codes, distinct = pd.Series(labels).factorize()  # type: ignore[arg-type]
    return codes, len(distinct)
