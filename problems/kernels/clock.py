"""The clock for all deadlines, in seconds. Import `now` from here: this module makes it callable in kernels too.

The clock stops while the process compiles or loads code. So a solver can load each kernel when it first needs it, and
still search for its whole time limit.
"""

import ctypes
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload

_NEVER = sys.float_info.max  # not infinity, which a kernel with fastmath must never meet

# Kernels read these by their symbols, since an address would differ in the next process.
_stopped_at = ctypes.c_double(_NEVER)  # what the clock shows while it is stopped
_lag = ctypes.c_double(0.0)  # how long it has been stopped in all
binding.add_symbol("greedyq_stopped_at", ctypes.addressof(_stopped_at))
binding.add_symbol("greedyq_lag", ctypes.addressof(_lag))

_lock = threading.Lock()
_stops = 0  # how many `stopped_clock` blocks are open, in all threads


def now() -> float:
    return min(_stopped_at.value, time.perf_counter() - _lag.value)


@contextmanager
def stopped_clock() -> Iterator[None]:
    global _stops
    with _lock:
        _stops += 1
        _stopped_at.value = now()
    try:
        yield
    finally:
        with _lock:
            _stops -= 1
            if not _stops:
                _lag.value = time.perf_counter() - _stopped_at.value
                _stopped_at.value = _NEVER


def _nanoseconds(builder: Any) -> Any:
    """Call the C function behind `perf_counter`. Python has it on every system, and it needs no interpreter lock."""
    int64_type = ir.IntType(64)
    if sys.version_info < (3, 13):
        prototype = ir.FunctionType(int64_type, [])
        return builder.call(cgutils.get_or_insert_function(builder.module, prototype, "_PyTime_GetPerfCounter"), [])
    result = cgutils.alloca_once(builder, int64_type)
    prototype = ir.FunctionType(ir.IntType(32), [result.type])
    builder.call(cgutils.get_or_insert_function(builder.module, prototype, "PyTime_PerfCounterRaw"), [result])
    return builder.load(result)


@intrinsic
def _read_clock(_: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        double = ir.DoubleType()
        seconds = builder.fmul(builder.sitofp(_nanoseconds(builder), double), double(1e-9))
        stopped_at, lag = (
            builder.load_atomic(context.get_c_value(builder, double, symbol), "acquire", 8)
            for symbol in ("greedyq_stopped_at", "greedyq_lag")
        )
        running = builder.fsub(seconds, lag)
        return builder.select(builder.fcmp_ordered("<", stopped_at, running), stopped_at, running)

    return types.float64(), emit


@overload(now)
def _compiled_now() -> Callable[[], float]:
    return lambda: _read_clock()
