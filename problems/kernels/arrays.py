"""Array types, and the decorator that compiles a kernel."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.int32]
Reals = NDArray[np.float64]
Features = NDArray[np.float32]
Flags = NDArray[np.bool_]

# In a kernel `int(x)` keeps a narrow type, and a helper is compiled anew for each type that it is called with.
wide = cast(Callable[[Any], int], np.int64)

_Function = TypeVar("_Function", bound=Callable[..., object])


def kernel(function: _Function) -> _Function:
    """Compile on first use and cache on disk.

    The cache notices edits to a kernel's own file only. After changing a kernel that another file's kernels
    call, run `make clean`.
    """
    return cast(_Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def inner(function: _Function) -> _Function:
    """A helper that is compiled into the kernels that call it. It counts no references, so it cannot allocate."""
    options = {"_nrt": False, "forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(_Function, numba.njit(error_model="numpy", **options)(function))


def indices(values: object) -> Indices:
    """A fresh array of the one layout that kernels are compiled for."""
    return np.array(values, dtype=np.int32, order="C")


def reals(values: object) -> Reals:
    """A fresh array of the one layout that kernels are compiled for."""
    return np.array(values, dtype=np.float64, order="C")
