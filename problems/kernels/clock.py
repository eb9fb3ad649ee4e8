"""The clock that deadlines are set on. Importing `now` from here makes it callable in kernels too."""

import time
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload

now = time.perf_counter

# The system clock behind `perf_counter`: the first on macOS, and the second elsewhere.
_CLOCK = getattr(time, "CLOCK_UPTIME_RAW", time.CLOCK_MONOTONIC)


@intrinsic
def _read_clock(_: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        word, half = ir.IntType(64), ir.IntType(32)
        moment = cgutils.alloca_once(builder, word, size=2)
        prototype = ir.FunctionType(half, [half, moment.type])
        builder.call(cgutils.get_or_insert_function(builder.module, prototype, "clock_gettime"), [half(_CLOCK), moment])
        parts = [builder.load(builder.gep(moment, [half(part)])) for part in range(2)]
        return context.make_tuple(builder, signature.return_type, parts)

    return types.UniTuple(types.int64, 2)(), emit


@overload(now)
def _compiled_now() -> Callable[[], float]:
    def read() -> float:
        seconds, nanoseconds = _read_clock()
        return seconds + 1e-9 * nanoseconds

    return read
