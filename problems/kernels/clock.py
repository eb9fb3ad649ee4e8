"""The clock for all deadlines, in seconds. Import `now` from here: this module makes it callable in kernels too."""

import time
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload

now = time.perf_counter

# The system clock that `perf_counter` reads: CLOCK_UPTIME_RAW on macOS, and CLOCK_MONOTONIC elsewhere.
_CLOCK = getattr(time, "CLOCK_UPTIME_RAW", time.CLOCK_MONOTONIC)


@intrinsic
def _read_clock(_: Any) -> Any:
    """Call the C library's `clock_gettime`, and return (seconds, nanoseconds)."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        int64_type, int32_type = ir.IntType(64), ir.IntType(32)
        timespec = cgutils.alloca_once(builder, int64_type, size=2)
        prototype = ir.FunctionType(int32_type, [int32_type, timespec.type])
        builder.call(
            cgutils.get_or_insert_function(builder.module, prototype, "clock_gettime"), [int32_type(_CLOCK), timespec]
        )
        parts = [builder.load(builder.gep(timespec, [int32_type(part)])) for part in range(2)]
        return context.make_tuple(builder, signature.return_type, parts)

    return types.UniTuple(types.int64, 2)(), emit


@overload(now)
def _compiled_now() -> Callable[[], float]:
    def read() -> float:
        seconds, nanoseconds = _read_clock()
        return seconds + 1e-9 * nanoseconds

    return read
