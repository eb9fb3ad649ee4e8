"""Explicit SIMD operations on sixteen 16-bit integers, which fill one AVX2 register. They work only inside kernels.

A `Row` supports `+` and `-`, which saturate, and `*`, which multiplies in Q15 fixed point: `a * b` is
`round(a * b / 32768)`. Either operand may be an integer, which stands for that value in every lane. Integer arithmetic
gives the same result on every processor.

Nothing here checks bounds, and every array must be C-contiguous int16.
"""

import operator
import re
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model
from numpy.typing import NDArray

LANES = 16
Row = Any  # for annotations
Shorts = NDArray[np.int16]

_CACHE_LINE_BYTES = 64
_VECTOR = ir.VectorType(ir.IntType(16), LANES)
_WIDE_VECTOR = ir.VectorType(ir.IntType(32), LANES)
_INT32 = ir.IntType(32)
_ADD_ROWS = """
define <16 x i16> @add(<16 x i16> %one, <16 x i16> %other) {
  %sum = add <16 x i16> %one, %other
  ret <16 x i16> %sum
}
"""


def aligned_zeros(count: int) -> Shorts:
    """Return zeros that start on a cache line, so that no row is split between two lines."""
    memory = np.zeros(count + _CACHE_LINE_BYTES // 2, np.int16)
    return memory[-memory.ctypes.data % _CACHE_LINE_BYTES // 2 :][:count]


class _RowType(types.Type):
    pass


_ROW_TYPE = _RowType("Row")


@register_model(_RowType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


def _as_row(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if kind == _ROW_TYPE:
        return value
    first = builder.insert_element(_VECTOR(ir.Undefined), context.cast(builder, value, kind, types.int16), _INT32(0))
    return builder.shuffle_vector(first, first, _WIDE_VECTOR(None))


def _pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), _VECTOR.as_pointer())


@intrinsic
def _load(_: Any, array: Any, at: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_pointer(context, builder, signature, arguments), align=2)

    return _ROW_TYPE(array, types.intp), generate


@intrinsic
def _store(_: Any, array: Any, at: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        row = _as_row(context, builder, value, arguments[2])
        builder.store(row, _pointer(context, builder, signature, arguments), align=2)

    return types.void(array, types.intp, value), generate


@intrinsic
def _gather(_: Any, array: Any, places: Any, at: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values, first = (context.make_array(signature.args[n])(context, builder, arguments[n]).data for n in (0, 1))
        row, first = _VECTOR(ir.Undefined), builder.gep(first, [arguments[2]])
        for lane in range(LANES):
            place = builder.zext(builder.load(builder.gep(first, [_INT32(lane)])), ir.IntType(64))
            row = builder.insert_element(row, builder.load(builder.gep(values, [place])), _INT32(lane))
        return row

    return _ROW_TYPE(array, places, types.intp), generate


@intrinsic
def _prefetch(_: Any, array: Any, at: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer = _pointer(context, builder, signature, arguments)
        kind = ir.FunctionType(ir.VoidType(), [pointer.type, _INT32, _INT32, _INT32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [pointer, _INT32(0), _INT32(3), _INT32(1)])  # to read, into every cache, as data

    return types.void(array, types.intp), generate


@intrinsic
def _broadcast(_: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _as_row(context, builder, value, arguments[0])

    return _ROW_TYPE(value), generate


@intrinsic
def _if_negative(_: Any, test: Any, then: Any, otherwise: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        row, *choices = (_as_row(context, builder, *pair) for pair in zip(signature.args, arguments, strict=True))
        return builder.select(builder.icmp_signed("<", row, _VECTOR(None)), *choices)

    return _ROW_TYPE(test, then, otherwise), generate


def _binary(emit: Callable[[Any, Any, Any, Any], Any]) -> Any:
    """Make a lane-wise intrinsic from `emit(context, builder, one, other)`."""

    @intrinsic
    def operation(_: Any, one: Any, other: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            rows = (_as_row(context, builder, *pair) for pair in zip(signature.args, arguments, strict=True))
            return emit(context, builder, *rows)

        return _ROW_TYPE(one, other), generate

    return operation


def _llvm(name: str) -> Callable[[Any, Any, Any, Any], Any]:
    def emit(_: Any, builder: Any, one: Any, other: Any) -> Any:
        function = cgutils.get_or_insert_function(builder.module, ir.FunctionType(_VECTOR, [_VECTOR] * 2), name)
        return builder.call(function, [one, other])

    return emit


@cache
def _has_avx2(triple: str, cpu: str, features: str) -> bool:
    """Whether the target adds a row in one AVX2 instruction.

    Only LLVM can tell, since a processor's name, such as x86-64-v3, implies features that `features` does not list.
    """
    machine = binding.Target.from_triple(triple).create_target_machine(cpu, features)
    return re.search(r"vpaddw.*ymm", machine.emit_assembly(binding.parse_assembly(_ADD_ROWS))) is not None


def _multiply(context: Any, builder: Any, one: Any, other: Any) -> Any:
    # AVX2 does this in one instruction, which LLVM does not recognize in the portable form.
    if _has_avx2(*context.codegen().magic_tuple()):
        return _llvm("llvm.x86.avx2.pmul.hr.sw")(context, builder, one, other)
    product = builder.mul(builder.sext(one, _WIDE_VECTOR), builder.sext(other, _WIDE_VECTOR))
    rounded = builder.add(product, _WIDE_VECTOR([1 << 14] * LANES))
    return builder.trunc(builder.ashr(rounded, _WIDE_VECTOR([15] * LANES)), _VECTOR)


def _divide(_: Any, builder: Any, one: Any, other: Any) -> Any:
    # No processor divides integers in lanes. IEEE 754 fixes the result of dividing floats, so it is the same on all.
    floats = ir.VectorType(ir.FloatType(), LANES)
    scaled = builder.fmul(builder.sitofp(one, floats), floats([2.0**15 - 1] * LANES))
    quotient = builder.fptosi(builder.fdiv(scaled, builder.sitofp(other, floats)), _WIDE_VECTOR)
    return builder.trunc(quotient, _VECTOR)


def _overload_operator(symbol: Callable[[Any, Any], Any], operation: Any) -> None:
    @overload(symbol)
    def _(one: Any, other: Any) -> Any:
        def apply(one: Any, other: Any) -> Any:
            return operation(one, other)

        return apply if _ROW_TYPE in (one, other) else None


_overload_operator(operator.add, _binary(_llvm(f"llvm.sadd.sat.v{LANES}i16")))
_overload_operator(operator.sub, _binary(_llvm(f"llvm.ssub.sat.v{LANES}i16")))
_overload_operator(operator.mul, _binary(_multiply))
_overload_operator(operator.lshift, _binary(lambda _, builder, one, other: builder.shl(one, other)))

load: Callable[[Shorts, Any], Row] = _load  # load(array, at) reads the 16 values from the flat offset `at`
store: Callable[[Shorts, Any, Row], None] = _store  # store(array, at, row) writes them
# gather(array, places, at) reads the values at the 16 offsets from `places[at]` on, which are uint32
gather: Callable[[Shorts, Any, Any], Row] = _gather
# prefetch(array, at) starts to load that place into the cache. The array may be of any type, and `at` past its end.
prefetch: Callable[[Any, Any], None] = _prefetch
broadcast: Callable[[Any], Row] = _broadcast  # a row with one integer in every lane
if_negative: Callable[[Row, Row, Row], Row] = _if_negative  # if_negative(test, then, otherwise), lane by lane
minimum: Callable[[Row, Row], Row] = _binary(_llvm(f"llvm.smin.v{LANES}i16"))
maximum: Callable[[Row, Row], Row] = _binary(_llvm(f"llvm.smax.v{LANES}i16"))
# fraction(part, whole) is 32767 * part / whole, rounded towards 0. `whole` must be positive, and at least |part|.
fraction: Callable[[Row, Row], Row] = _binary(_divide)
