"""The array types that kernels are compiled for."""

import math
from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.int32]
Unsigned = NDArray[np.uint32]  # as an index, it spares a kernel the test for a negative value
Reals = NDArray[np.float64]
Features = NDArray[np.float32]
Flags = NDArray[np.bool_]

_BLOCK = 2**15  # values whose temporary copies stay in the CPU cache
_FEW = 300  # below this many values, `math.fsum` is quicker than testing whether they are whole

# Casts to int64. In a kernel `int(x)` leaves an int32 as it is, and numba compiles a helper again for each new
# argument type, so casting first avoids a second copy of the helper.
wide = cast(Callable[[Any], int], np.int64)


def indices(values: object) -> Indices:
    """Copy to a C-contiguous int32 array. Any other dtype or layout would make numba compile a kernel again."""
    return np.array(values, dtype=np.int32, order="C")


def reals(values: object) -> Reals:
    """Copy to a C-contiguous float64 array. Any other dtype or layout would make numba compile a kernel again."""
    return np.array(values, dtype=np.float64, order="C")


def distinct(values: NDArray[Any]) -> NDArray[Any]:
    """The sorted distinct values. Asking for counts makes NumPy sort, which beats its hashing on large arrays."""
    return np.unique(values, return_counts=True)[0]


def exact_sum(values: Reals) -> float:
    """Add the values with a single rounding. Small whole numbers need none, and are added much faster."""
    if len(values) < _FEW:
        return math.fsum(values.data) + 0.0  # which turns -0.0 into 0.0
    largest = max(values.max(initial=0), -values.min(initial=0))
    blocks = (values[start : start + _BLOCK] for start in range(0, len(values), _BLOCK))
    if largest < 2**53 / (len(values) + 1) and all((block == np.rint(block)).all() for block in blocks):
        return float(values.sum()) + 0.0
    return math.fsum(values.data)
