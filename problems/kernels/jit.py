"""The decorators that compile Python functions with numba."""

import gc
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from greedyq.problems.kernels.cache import KernelCache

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
    return cast(_Function, dispatcher)


class _PauseCollector(event.Listener):
    """Pauses the garbage collector while a kernel compiles. Its scans would take about a sixth of the time."""

    _paused_for: Any = None

    def on_start(self, compiling: event.Event) -> None:
        if gc.isenabled() and cache_of(compiling.data["dispatcher"]):
            gc.disable()
            self._paused_for = compiling.data["dispatcher"]

    def on_end(self, compiling: event.Event) -> None:
        if compiling.data["dispatcher"] is self._paused_for:
            gc.enable()
            self._paused_for = None


event.register("numba:compile", _PauseCollector())
