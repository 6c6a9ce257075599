"""The way between runtime values and their records, which msgspec validates."""

import dataclasses
import math
from typing import Annotated, Any, ClassVar, Self

import msgspec
import numpy as np
from msgspec import Meta, Struct

LARGEST = 1e250  # products of a few such numbers are compared, and must not all be infinite
Number = Annotated[float, Meta(gt=-LARGEST, lt=LARGEST)]
Positive = Annotated[float, Meta(gt=0, lt=LARGEST)]
Whole = Annotated[int, Meta(ge=0, lt=2**53)]
Counting = Annotated[int, Meta(ge=1, lt=2**53)]

_RECORD_OF: dict[type, type["Record"]] = {}


class Record(Struct, forbid_unknown_fields=True):
    """The stored form of the dataclass in `holds`. Fields go across by name, unless `of` and `restore` say otherwise.

    A field's default is what a file without that field means. Checks go in `__post_init__`, which runs on saving too.
    """

    holds: ClassVar[type]

    def __init_subclass__(cls) -> None:
        if "holds" in vars(cls):
            _RECORD_OF[cls.holds] = cls

    @classmethod
    def of(cls, value: Any) -> Self:
        """A field that the record lacks raises TypeError, so that nothing is left out of a file in silence."""
        return cls(**{field.name: recorded(getattr(value, field.name)) for field in dataclasses.fields(value)})

    def restore(self) -> Any:
        return self.holds(**{name: restored(getattr(self, name)) for name in self.__struct_fields__})


def recorded(value: Any) -> Any:
    """A runtime value with each dataclass in it replaced by its record."""
    if isinstance(value, tuple):
        return tuple(map(recorded, value))
    return _RECORD_OF[type(value)].of(value) if dataclasses.is_dataclass(value) else value


def restored(record: Any) -> Any:
    """The inverse of `recorded`."""
    if isinstance(record, tuple):
        return tuple(map(restored, record))
    return record.restore() if isinstance(record, Record) else record


def to_json(record: Record) -> bytes:
    return msgspec.json.encode(record, enc_hook=_plain)


def validated(parsed: Any, kind: Any) -> Any:
    """Parsed JSON as a record. Whatever does not fit raises `msgspec.ValidationError`, which says where."""
    return msgspec.convert(parsed, kind, dec_hook=_array)


def need(holds: object, fault: str) -> None:
    if not holds:
        raise ValueError(fault)


def are_shares(shares: np.ndarray, *shape: int) -> bool:
    """Whether an array has this shape, and is not negative and adds up to 1 along its last axis."""
    return shares.shape == shape and bool((shares >= 0).all() and (np.abs(shares.sum(-1) - 1) < 1e-4).all())


class _Array(Struct, forbid_unknown_fields=True):
    shape: Annotated[tuple[Whole, ...], Meta(min_length=1, max_length=3)]
    values: list[Number]


def _plain(value: np.ndarray | np.generic) -> Any:
    return value.item() if isinstance(value, np.generic) else _Array(value.shape, value.astype(float).ravel().tolist())


def _array(_: type, parsed: Any) -> np.ndarray:
    try:
        array = msgspec.convert(parsed, _Array)
    except msgspec.ValidationError as error:  # its place would be that within the array, not the file
        raise ValueError("an array should have a shape and finite values") from error
    need(len(array.values) == math.prod(array.shape), "an array should be as long as its shape says")
    return np.array(array.values, float).reshape(array.shape)
