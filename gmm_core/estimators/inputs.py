"""Checking what callers hand to the estimators. Some messages have the words that scikit-learn's checks look for."""

from typing import Any

import numpy as np

from gmm_core.errors import InputError

LARGEST = 1e100  # squares of larger numbers overflow


class _WrongTypeError(InputError, TypeError):
    """A cell is of a type that is no number."""


def as_matrix(X: Any, names: np.ndarray | None = None) -> np.ndarray:
    """An array or data frame as float64 (n, d) with NaN for missing. A frame's columns are matched to `names`."""
    if hasattr(X, "columns") and names is not None and list(X.columns) != list(names):
        if absent := [name for name in names if name not in X.columns]:
            raise InputError(f"The data lacks the column {absent[0]!r}.")
        X = X[list(names)]
    if hasattr(X, "filled") and isinstance(X, np.ndarray):  # a masked array
        X = np.ma.filled(X.astype(float), np.nan)
    if hasattr(X, "toarray"):
        raise InputError("The data is sparse, which is not supported. Use X.toarray().")
    if any(getattr(kind, "kind", "") == "c" for kind in np.ravel(getattr(X, "dtypes", getattr(X, "dtype", ())))):
        raise InputError("Complex data not supported.")
    try:
        values = X.to_numpy(float, na_value=np.nan) if hasattr(X, "iloc") else np.asarray(X, float)
    except TypeError as error:
        raise _WrongTypeError(f"The data must be a table of numbers: {error}") from None
    except ValueError as error:
        raise InputError(f"The data must be a table of numbers: {error}") from None
    if values.ndim == 1:
        values = values[:, None]
    if values.ndim == 2 and not values.shape[1]:
        raise InputError(f"The data has 0 feature(s) (shape={values.shape}) while a minimum of 1 is required.")
    if values.ndim != 2 or not values.size:
        raise InputError(f"The data must have rows and columns, but its shape is {values.shape}.")
    if np.fmax.reduce(values, None) > LARGEST or np.fmin.reduce(values, None) < -LARGEST:
        row, column = np.argwhere(abs(values) > LARGEST)[0]
        name = repr(X.columns[column]) if hasattr(X, "columns") else column
        raise InputError(f"Column {name} has an infinite or enormous value in row {row}. Use NaN for a missing cell.")
    return values


def column_names(X: Any) -> np.ndarray | None:
    return np.array(X.columns, object) if hasattr(X, "columns") else None


def as_weights(sample_weight: Any, n: int) -> np.ndarray | None:
    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight, float)
    if weights.shape != (n,) or not np.isfinite(weights).all() or weights.min() < 0 or not weights.any():
        raise InputError(f"sample_weight must be {n} finite numbers, none negative and not all zero.")
    return weights


def check_count(name: str, value: Any, least: int = 1) -> int:
    if not isinstance(value, int | np.integer) or value < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def check_fittable(values: np.ndarray, weights: np.ndarray | None, k: int) -> None:
    rows = len(values) if weights is None else np.count_nonzero(weights)
    if rows < k:
        raise InputError(f"{k} components need at least {k} rows, but the data has {rows}.")
    sizes = np.fmax.reduce(abs(values[:1000]))
    if (tiny := (sizes > 0) & (sizes < 1 / LARGEST)).any():
        raise InputError(f"Column {tiny.argmax()} has values too close to zero to square. Scale it up.")
    if np.isnan(values[0]).any() and (empty := np.isnan(values).all(0)).any():
        raise InputError(f"Column {empty.argmax()} has no values.")


def as_seed(random_state: Any) -> int | None:
    """A seed from a whole number, None, or a NumPy generator of either kind."""
    if isinstance(random_state, np.random.Generator | np.random.RandomState):
        return int.from_bytes(random_state.bytes(4))
    return None if random_state is None else check_count("random_state", random_state, 0)
