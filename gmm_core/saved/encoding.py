"""Frozen dataclasses to plain JSON values and back, strictly by their annotations."""

import math
from dataclasses import dataclass, fields, is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

import numpy as np

from gmm_core.engine.mixture import Mixture
from gmm_core.engine.structures import FAMILIES, STRUCTURES

LARGEST = 1e250


@dataclass(frozen=True, eq=False)
class Parameters:
    """A mixture as a file holds it, so that the format does not depend on how the engine packs one."""

    family: str
    structure: str
    weights: np.ndarray  # (K,)
    means: np.ndarray  # (K, d)
    covariances: np.ndarray  # (K, d, d), or (K, d, 1) for variances alone
    dof: np.ndarray | None  # (K,)
    levels: tuple[int, ...]
    probabilities: np.ndarray  # (K, all levels)

    @classmethod
    def of(cls, m: Mixture) -> "Parameters":
        return cls(m.family, m.structure, m.weights, m.means, m.spreads, m.dof, m.levels, m.probabilities)

    def mixture(self, where: str) -> Mixture:
        """Check everything first: the engine's kernels trust their input."""
        k, d, spreads, levels = self.weights.size, self.means.shape[-1], self.covariances, self.levels
        _expect(self.family in FAMILIES and self.structure in STRUCTURES, where, "of a known family and structure")
        _expect(are_shares(self.weights, k), f"{where}.weights", "shares that add up to 1")
        fits = self.means.shape == (k, d) and spreads.shape in ((k, d, d), (k, d, 1))
        fits = fits and self.probabilities.shape == (k, sum(levels)) and min(levels, default=1) > 0
        _expect(fits, where, "made of arrays whose shapes agree")
        dof_fits = self.dof is not None and self.dof.shape == (k,) and self.dof.min() > 0
        _expect(
            dof_fits if self.family == "student" else self.dof is None, f"{where}.dof", "positive, for Student only"
        )
        for size, end in zip(levels, np.cumsum(levels), strict=True):
            _expect(are_shares(self.probabilities[:, end - size : end], k, size), f"{where}.probabilities", "shares")
        _expect(_positive_definite(spreads), f"{where}.covariances", "symmetric and positive definite")
        return Mixture.of(
            self.weights, self.means, spreads, self.structure, self.family, self.dof, self.probabilities, levels
        )


def are_shares(shares: np.ndarray, *shape: int) -> bool:
    """Whether an array has this shape, and is not negative and adds up to 1 along its last axis."""
    return shares.shape == shape and bool((shares >= 0).all() and (np.abs(shares.sum(-1) - 1) < 1e-4).all())


def _positive_definite(spreads: np.ndarray) -> bool:
    if spreads.shape[2] <= 1:
        return bool((spreads > 0).all())
    try:
        np.linalg.cholesky(spreads)
    except np.linalg.LinAlgError:
        return False
    sizes = np.sqrt(spreads.diagonal(0, 1, 2))
    return bool((np.abs(spreads - spreads.mT) <= 1e-8 * sizes[:, :, None] * sizes[:, None]).all())


def encoded(value: Any) -> Any:
    """A dataclass as an object, a tuple as a list, and an array as its shape and values."""
    if isinstance(value, Mixture):
        value = Parameters.of(value)
    if is_dataclass(value):
        return {field.name: encoded(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, tuple):
        return [encoded(item) for item in value]
    if isinstance(value, np.ndarray):
        return {"shape": list(value.shape), "values": value.astype(float).ravel().tolist()}
    return value.item() if isinstance(value, np.generic) else value


def decoded(kind: Any, value: Any, where: str) -> Any:
    """The inverse of `encoded`. Whatever does not fit its annotation raises ValueError and says where."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin in (UnionType, Union):
        (kind,) = set(arguments) - {NoneType}
        return None if value is None else decoded(kind, value, where)
    if origin is tuple:
        _expect(isinstance(value, list), where, "a list")
        return tuple(decoded(arguments[0], item, f"{where}[{i}]") for i, item in enumerate(value))
    if kind is np.ndarray:
        return _array(value, where)
    if kind is Mixture:
        return decoded(Parameters, value, where).mixture(where)
    if isinstance(kind, type) and is_dataclass(kind):
        kinds = _field_kinds(kind)
        _expect(isinstance(value, dict) and value.keys() == kinds.keys(), where, f"an object of {', '.join(kinds)}")
        return kind(**{name: decoded(kinds[name], value[name], f"{where}.{name}") for name in kinds})
    if kind is float:
        _expect(type(value) in (int, float) and abs(value) < LARGEST, where, "a finite number")
        return float(value)
    _expect(type(value) is kind, where, {str: "text", int: "a whole number", bool: "true or false"}[kind])
    _expect(kind is not int or abs(value) < 2**53, where, "a smaller number")
    _expect(kind is not str or value.encode(errors="ignore").decode() == value, where, "valid text")
    return value


def _array(value: Any, where: str) -> np.ndarray:
    _expect(isinstance(value, dict) and value.keys() == {"shape", "values"}, where, "an object of shape, values")
    shape, numbers = decoded(tuple[int, ...], value["shape"], f"{where}.shape"), value["values"]
    _expect(1 <= len(shape) <= 3 and min(shape) >= 0, where, "an array of 1 to 3 dimensions")
    _expect(isinstance(numbers, list) and set(map(type, numbers)) <= {int, float}, where, "a list of numbers")
    _expect(len(numbers) == math.prod(shape), where, "as long as its shape says")
    array = np.array(numbers, float).reshape(shape)
    _expect((np.abs(array) < LARGEST).all(), where, "finite")
    return array


@cache
def _field_kinds(kind: Any) -> dict[str, Any]:
    hints = get_type_hints(kind)
    return {field.name: hints[field.name] for field in fields(kind)}


def _expect(holds: object, where: str, what: str) -> None:
    if not holds:
        raise ValueError(f"{where} should be {what}")
