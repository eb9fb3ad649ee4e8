"""The decorators that compile Python functions with numba."""

from collections.abc import Callable
from typing import TypeVar, cast

import numba

_Function = TypeVar("_Function", bound=Callable[..., object])


def kernel(function: _Function) -> _Function:
    """Compile on first use, and cache the result on disk.

    The cache notices edits to a kernel's own file only. After changing a kernel that is called from another file's
    kernels, run `make clean`.
    """
    return cast(_Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def fastmath_kernel(function: _Function) -> _Function:
    """As `kernel`, but the compiler may reorder floating-point operations, and assumes that no value is NaN."""
    return cast(_Function, numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")(function))


def inner(function: _Function) -> _Function:
    """Compile a helper that is inlined into the kernels that call it. It cannot allocate arrays.

    `_nrt=False` turns off numba's reference counting, which would otherwise run for every array argument of every
    call. The option is private and has no public form, so it appears only here, and a test checks that it works.
    """
    options = {"_nrt": False, "forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(_Function, numba.njit(error_model="numpy", **options)(function))
