"""The clock for all deadlines, in seconds. Import `now` from here: this module makes it callable in kernels too."""

import sys
import time
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload

now = time.perf_counter


@intrinsic
def _nanoseconds(_: Any) -> Any:
    """Call the C function behind `perf_counter`. Python has it on every system, and it needs no interpreter lock."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        int64_type = ir.IntType(64)
        if sys.version_info < (3, 13):
            prototype = ir.FunctionType(int64_type, [])
            return builder.call(cgutils.get_or_insert_function(builder.module, prototype, "_PyTime_GetPerfCounter"), [])
        result = cgutils.alloca_once(builder, int64_type)
        prototype = ir.FunctionType(ir.IntType(32), [result.type])
        builder.call(cgutils.get_or_insert_function(builder.module, prototype, "PyTime_PerfCounterRaw"), [result])
        return builder.load(result)

    return types.int64(), emit


@overload(now)
def _compiled_now() -> Callable[[], float]:
    return lambda: 1e-9 * _nanoseconds()
