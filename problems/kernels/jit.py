"""The decorators that compile Python functions with numba."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

from numba import types
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher

from greedyq.problems.kernels.cache import KernelCache
from greedyq.problems.kernels.clock import stopped_clock
from greedyq.problems.kernels.collector import collector_paused
from greedyq.problems.kernels.linking import compile_function

_Function = TypeVar("_Function", bound=Callable[..., object])


def kernel(function: _Function) -> _Function:
    """Compile on first use, and cache the result on disk.

    A kernel is compiled again when it changes, or a helper or a constant that it uses, or any file in this folder. An
    `overload` therefore belongs in this folder, since no kernel names it.

    A first run waits for the compiler, so prefer loops to NumPy's functions. Assigning an array to a slice takes
    several seconds to compile, and `np.where`, `np.argsort` or indexing by an array about one each.
    """
    return cast(_Function, _Kernel(function, nogil=True))


def fastmath_kernel(function: _Function) -> _Function:
    """As `kernel`, but the compiler may reorder floating-point operations, and assumes that no value is NaN."""
    return cast(_Function, _Kernel(function, nogil=True, fastmath=True))


def helper(function: _Function) -> _Function:
    """Compile a function that only kernels call, sooner than a kernel. It inherits `fastmath`."""
    return cast(_Function, _Helper(function, no_cpython_wrapper=True))


def inner(function: _Function) -> _Function:
    """As `helper`, but always inlined. It cannot allocate arrays.

    `_nrt=False` turns off numba's reference counting, which would otherwise run for every array argument of every
    call. The option is private and has no public form, so it appears only here, and a test checks that it works.
    """
    return cast(_Function, _Helper(function, no_cpython_wrapper=True, forceinline=True, _nrt=False))


def cache_of(dispatcher: Any) -> KernelCache | None:
    """Return a kernel's cache, or None for any other function that numba compiles."""
    return dispatcher._cache if isinstance(dispatcher, _Kernel) else None


class _Compiled(CPUDispatcher):
    def __init__(self, function: Callable[..., object], **options: bool) -> None:
        # Nothing is passed as a function pointer, and the wrapper for that would add about 5% to the time to compile.
        always = {"nopython": True, "error_model": "numpy", "no_cfunc_wrapper": True}
        super().__init__(function, targetoptions=always | options)
        # An inlined function goes through all of numba's steps. Without them, the search for fleets is 8% slower.
        lazily = not options.get("forceinline")
        self._compiler.compile = partial(compile_function, lazily, self._compiler.compile)

    def get_call_template(self, arguments: Any, keywords: Any) -> Any:
        """Pass a constant as a plain value. numba would compile a copy of the function for each constant."""
        return super().get_call_template(tuple(map(types.unliteral, arguments)), keywords)


class _Helper(_Compiled):
    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        """Run as plain Python. The compiled form has no entry for Python, and calling it would crash the process."""
        return self.py_func(*arguments, **keywords)


class _Kernel(_Compiled):
    def __init__(self, function: Callable[..., object], **options: bool) -> None:
        super().__init__(function, **options)
        self._cache = KernelCache(self)  # where `cache=True` would put numba's own

    def compile(self, signature: Any) -> Any:
        """Compile or load, without the clock, and without the garbage collector, which would add a sixth."""
        with stopped_clock(), collector_paused(), global_compiler_lock:
            try:
                return super().compile(signature)
            finally:
                self._cache.unlock()
