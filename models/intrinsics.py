"""Vector instructions for the compiled scorer. These work in kernels only."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from greedyq.models.architecture import TILE_WIDTH


def _address(context: Any, builder: Any, array_type: Any, array: Any, offset: Any) -> Any:
    return builder.gep(context.make_array(array_type)(context, builder, array).data, [offset])


@intrinsic
def add_scaled(_: Any, target: Any, target_at: Any, factor: Any, source: Any, source_at: Any) -> Any:
    """`target += factor * source` on LANES floats from flat offsets: numba's own loop is several times slower."""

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
    """Start loading the cache line at a flat offset."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        byte, word = ir.IntType(8).as_pointer(), ir.IntType(32)
        function = builder.module.declare_intrinsic(
            "llvm.prefetch", fnty=ir.FunctionType(ir.VoidType(), [byte, word, word, word])
        )
        address = builder.bitcast(_address(context, builder, array, *arguments), byte)
        builder.call(function, [address, word(0), word(3), word(1)])

    return types.void(array, types.intp), generate
