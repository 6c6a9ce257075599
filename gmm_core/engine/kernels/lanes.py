"""A Numba number type that holds one value for each of `LANES` rows.

Kernels are written as if for one row, and every operation becomes a few SIMD instructions on any processor.
Numba's own loop vectoriser keeps no sums in registers across loops, and cannot vectorise `exp` or `log`.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

intrinsic: Any = extending.intrinsic  # its type does not know that callers omit the first argument

LANES = 32
_REALS = ir.VectorType(ir.DoubleType(), LANES)
_BITS = ir.VectorType(ir.IntType(64), LANES)


class _Lanes(types.Type):
    pass


_lanes = _Lanes("lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _REALS))


def _widen(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == _lanes:
        return value
    one = builder.insert_element(_REALS(None), context.cast(builder, value, kind, types.float64), ir.IntType(32)(0))
    return builder.shuffle_vector(one, one, ir.VectorType(ir.IntType(32), LANES)(None))


def _lowering(emit: Callable[..., Any]) -> Callable[..., Any]:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit(builder, *(_widen(context, builder, *pair) for pair in zip(values, signature.args, strict=True)))

    return lower


def _define(operation: Any, instruction: str) -> None:
    type_callable(operation)(lambda context: lambda a, b: _lanes if _lanes in (a, b) else None)
    lower = _lowering(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=["contract"]))
    for kinds in (_Lanes, _Lanes), (_Lanes, types.Number), (types.Number, _Lanes):
        lower_builtin(operation, *kinds)(lower)


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define(getattr(operator, _name), _instruction)
    _define(getattr(operator, "i" + _name), _instruction)


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, values[0])
    index = cgutils.unpack_tuple(builder, values[1])
    index = [context.cast(builder, *pair, types.intp) for pair in zip(index, signature.args[1], strict=True)]
    return builder.bitcast(
        cgutils.get_item_pointer(context, builder, signature.args[0], array, index), _REALS.as_pointer()
    )


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    """The `LANES` values of a C-ordered float64 array from the index tuple on."""
    return _lanes(array, index), lambda c, builder, s, values: builder.load(_address(c, builder, s, values), align=8)


@intrinsic
def store(typing: Any, array: Any, index: Any, value: Any) -> Any:
    """The reverse of `load`. A plain number goes to every lane."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        wide = _widen(context, builder, values[2], signature.args[2])
        builder.store(wide, _address(context, builder, signature, values), align=8)

    return types.void(array, index, value), lower


@intrinsic
def every(typing: Any, value: Any) -> Any:
    """The number in every lane."""
    return _lanes(value), _lowering(lambda builder, a: a)


@intrinsic
def if_less(typing: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """`then if a < b else otherwise`, lane by lane."""
    emit = _lowering(lambda builder, a, b, x, y: builder.select(builder.fcmp_ordered("<", a, b), x, y))
    return _lanes(a, b, then, otherwise), emit


@intrinsic
def if_equal(typing: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """`then if a == b else otherwise`, lane by lane. NaN equals nothing, not even itself."""
    emit = _lowering(lambda builder, a, b, x, y: builder.select(builder.fcmp_ordered("==", a, b), x, y))
    return _lanes(a, b, then, otherwise), emit


@intrinsic
def total(typing: Any, value: Any) -> Any:
    """The sum of the lanes, in a fixed order."""

    def emit(builder: Any, a: Any) -> Any:
        while (half := a.type.count // 2) > 0:
            picks = ir.VectorType(ir.IntType(32), half)
            low, high = (builder.shuffle_vector(a, a, picks(list(range(i, i + half)))) for i in (0, half))
            a = builder.fadd(low, high)
        return builder.extract_element(a, ir.IntType(32)(0))

    return types.float64(value), _lowering(emit)


def _real(value: float) -> Any:
    return _REALS([value] * LANES)


def _bits(value: int) -> Any:
    return _BITS([value] * LANES)


def _polynomial(builder: Any, x: Any, coefficients: list[float]) -> Any:
    value = _real(coefficients[-1])
    for coefficient in coefficients[-2::-1]:
        value = builder.fadd(builder.fmul(value, x, flags=["contract"]), _real(coefficient), flags=["contract"])
    return value


@intrinsic
def exp(typing: Any, value: Any) -> Any:
    """exp(x) for -700 < x < 700, to about 1e-14: x = n ln 2 + r, and a Taylor series in r."""

    def emit(builder: Any, x: Any) -> Any:
        rounder = _real(1.5 * 2.0**52)  # adding it leaves the nearest integer in the low bits
        shifted = builder.fadd(builder.fmul(x, _real(1 / math.log(2))), rounder)
        whole = builder.fmul(builder.fsub(shifted, rounder), _real(math.log(2)), flags=["contract"])
        series = _polynomial(
            builder, builder.fsub(x, whole, flags=["contract"]), [1 / math.factorial(i) for i in range(12)]
        )
        power = builder.shl(builder.bitcast(shifted, _BITS), _bits(52))
        return builder.bitcast(builder.add(builder.bitcast(series, _BITS), power), _REALS)

    return _lanes(value), _lowering(emit)


@intrinsic
def log(typing: Any, value: Any) -> Any:
    """log(x) for finite x > 0, to about 1e-15: x = m 2^n with m near 1, and log m = 2 atanh((m - 1) / (m + 1))."""

    def emit(builder: Any, x: Any) -> Any:
        one, root_half = 0x3FF0000000000000, 0x3FE6A09E667F3BCD
        bits = builder.add(builder.bitcast(x, _BITS), _bits(one - root_half))
        biased = builder.or_(builder.lshr(bits, _bits(52)), builder.bitcast(_real(2.0**52), _BITS))
        n = builder.fsub(builder.bitcast(biased, _REALS), _real(2.0**52 + 1023))
        m = builder.bitcast(builder.add(builder.and_(bits, _bits(2**52 - 1)), _bits(root_half)), _REALS)
        s = builder.fdiv(builder.fsub(m, _real(1.0)), builder.fadd(m, _real(1.0)))
        series = _polynomial(builder, builder.fmul(s, s), [2 / (2 * i + 1) for i in range(9)])
        return builder.fadd(builder.fmul(s, series), builder.fmul(n, _real(math.log(2))))

    return _lanes(value), _lowering(emit)
