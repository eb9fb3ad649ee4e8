"""The decorators that compile Python functions with numba."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

import numba

from greedyq.problems.kernels.cache import KernelCache
from greedyq.problems.kernels.clock import stopped_clock
from greedyq.problems.kernels.collector import collector_paused

_Function = TypeVar("_Function", bound=Callable[..., object])


def kernel(function: _Function) -> _Function:
    """Compile on first use, and cache the result on disk.

    A kernel is compiled again when it changes, or a helper or a constant that it uses, or any file in this folder. An
    `overload` therefore belongs in this folder, since no kernel names it.

    A first run waits for the compiler, so prefer loops to NumPy's functions. Assigning an array to a slice takes
    several seconds to compile, and `np.where`, `np.argsort` or indexing by an array about one each.
    """
    return _cached(function)


def fastmath_kernel(function: _Function) -> _Function:
    """As `kernel`, but the compiler may reorder floating-point operations, and assumes that no value is NaN."""
    return _cached(function, fastmath=True)


def inner(function: _Function) -> _Function:
    """Compile a helper that is inlined into the kernels that call it. It cannot allocate arrays.

    `_nrt=False` turns off numba's reference counting, which would otherwise run for every array argument of every
    call. The option is private and has no public form, so it appears only here, and a test checks that it works.
    """
    options = {"_nrt": False, "forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(_Function, numba.njit(error_model="numpy", **options)(function))


def cache_of(dispatcher: Any) -> KernelCache | None:
    """Return a kernel's cache, or None for any other function that numba compiles."""
    return dispatcher._cache if isinstance(dispatcher._cache, KernelCache) else None


def _cached(function: _Function, **options: bool) -> _Function:
    # No kernel is passed as a function pointer, and the wrapper for that would add about 5% to the time to compile.
    dispatcher = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(function)
    dispatcher._cache = KernelCache(dispatcher)  # where `cache=True` would put numba's own
    dispatcher.compile = partial(_without_interruptions, dispatcher.compile)
    return cast(_Function, dispatcher)


def _without_interruptions(compile_or_load: Callable[[Any], Any], signature: Any) -> Any:
    """Stop the clock, and the garbage collector, whose scans would take about a sixth of the time."""
    with stopped_clock(), collector_paused():
        return compile_or_load(signature)
