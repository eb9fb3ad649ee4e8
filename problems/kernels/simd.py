"""Explicit SIMD operations on 32-bit floats, for loops that are too short for numba to vectorize well.

There are two independent groups of helpers, and both work only inside kernels:

- 8 wide (`SIMD_WIDTH`): a `Lanes` value holds eight floats in one vector register. It supports + - * /, and `load`,
  `store`, `sqrt`, `mean` and `maximum`. Belief propagation uses it to make eight runs at once.
- 16 wide (`TILE_WIDTH`): `add_scaled` and `prefetch` work directly on an array, 16 floats (one cache line) at a time.
  The compiled Q-network uses them.

None of them checks bounds, and every array must be C-contiguous float32.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model

SIMD_WIDTH = 8  # 32-bit floats in a `Lanes` value, which fills one AVX2 register
TILE_WIDTH = 16  # 32-bit floats that `add_scaled` processes at a time, which fill one cache line
Lanes = Any  # for annotations; the other operand of + - * / may be a `Lanes` or a scalar

_VECTOR = ir.VectorType(ir.FloatType(), SIMD_WIDTH)
_INT32 = ir.IntType(32)


class _LanesType(types.Type):
    pass


_LANES_TYPE = _LanesType("Lanes")


@register_model(_LanesType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


def _broadcast(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    """Copy a scalar into every lane. A `Lanes` value is returned unchanged."""
    if kind == _LANES_TYPE:
        return value
    first = builder.insert_element(_VECTOR(ir.Undefined), context.cast(builder, value, kind, types.float32), _INT32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT32, SIMD_WIDTH)(None))


def _row_pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    start = builder.mul(arguments[1], arguments[1].type(SIMD_WIDTH))
    return builder.bitcast(builder.gep(data, [start]), _VECTOR.as_pointer())


@intrinsic
def _load(_: Any, array: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_row_pointer(context, builder, signature, arguments), align=4)

    return _LANES_TYPE(array, types.intp), generate


@intrinsic
def _store(_: Any, array: Any, row: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(
            _broadcast(context, builder, value, arguments[2]), _row_pointer(context, builder, signature, arguments), 4
        )

    return types.void(array, types.intp, value), generate


@intrinsic
def _sqrt(_: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR])
        return builder.call(builder.module.declare_intrinsic(f"llvm.sqrt.v{SIMD_WIDTH}f32", fnty=kind), arguments)

    return _LANES_TYPE(_LANES_TYPE), generate


@intrinsic
def _mean(_: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        parts = [builder.extract_element(arguments[0], _INT32(lane)) for lane in range(SIMD_WIDTH)]
        while len(parts) > 1:
            half = len(parts) // 2
            parts = list(map(builder.fadd, parts[:half], parts[half:]))
        return builder.fmul(parts[0], ir.FloatType()(1 / SIMD_WIDTH))

    return types.float32(_LANES_TYPE), generate


def _binary(emit: Callable[[Any, Any, Any], Any]) -> Any:
    """Make a lane-wise intrinsic from `emit(builder, one, other)`. Scalar operands are broadcast."""

    @intrinsic
    def operation(_: Any, one: Any, other: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return emit(
                builder, *(_broadcast(context, builder, *pair) for pair in zip(signature.args, arguments, strict=True))
            )

        return _LANES_TYPE(one, other), generate

    return operation


def _overload_operator(symbol: Callable[[Any, Any], Any], operation: Any) -> None:
    @overload(symbol)
    def _(one: Any, other: Any) -> Any:
        def apply(one: Any, other: Any) -> Any:
            return operation(one, other)

        return apply if _LANES_TYPE in (one, other) else None


_overload_operator(operator.add, _binary(ir.IRBuilder.fadd))
_overload_operator(operator.sub, _binary(ir.IRBuilder.fsub))
_overload_operator(operator.mul, _binary(ir.IRBuilder.fmul))
_overload_operator(operator.truediv, _binary(ir.IRBuilder.fdiv))

load: Callable[[Any, Any], Lanes] = _load  # load(array, row) reads one row of a [rows, SIMD_WIDTH] array
store: Callable[[Any, Any, Lanes], None] = _store  # store(array, row, value) writes one row
sqrt: Callable[[Lanes], Lanes] = _sqrt  # the square root of each lane
mean: Callable[[Lanes], float] = _mean  # the mean of the eight lanes
# The lane-wise maximum of two values.
maximum: Callable[[Lanes, Lanes], Lanes] = _binary(
    lambda builder, one, other: builder.select(builder.fcmp_ordered(">", one, other), one, other)
)


def _address(context: Any, builder: Any, array_type: Any, array: Any, offset: Any) -> Any:
    return builder.gep(context.make_array(array_type)(context, builder, array).data, [offset])


@intrinsic
def add_scaled(_: Any, target: Any, target_at: Any, factor: Any, source: Any, source_at: Any) -> Any:
    """Compute `target += factor * source` on `TILE_WIDTH` floats, from the flat offsets `target_at` and `source_at`.

    The loop that numba generates for this is several times slower.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(ir.FloatType(), TILE_WIDTH)
        into = builder.bitcast(_address(context, builder, target, *arguments[:2]), vector.as_pointer())
        out_of = builder.bitcast(_address(context, builder, source, *arguments[3:]), vector.as_pointer())
        first = builder.insert_element(vector(ir.Undefined), arguments[2], ir.IntType(32)(0))
        factors = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), TILE_WIDTH)(None))
        product = builder.fmul(factors, builder.load(out_of, align=4), flags=["fast"])
        builder.store(builder.fadd(builder.load(into, align=4), product, flags=["fast"]), into, align=4)

    return types.void(target, types.intp, types.float32, source, types.intp), generate


@intrinsic
def prefetch(_: Any, array: Any, at: Any) -> Any:
    """Start loading the cache line that holds the array's element at the flat offset `at`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        byte, word = ir.IntType(8).as_pointer(), ir.IntType(32)
        function = builder.module.declare_intrinsic(
            "llvm.prefetch", fnty=ir.FunctionType(ir.VoidType(), [byte, word, word, word])
        )
        address = builder.bitcast(_address(context, builder, array, *arguments), byte)
        builder.call(function, [address, word(0), word(3), word(1)])

    return types.void(array, types.intp), generate
