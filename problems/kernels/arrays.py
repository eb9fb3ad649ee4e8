"""The array types that kernels are compiled for."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.int32]
Reals = NDArray[np.float64]
Features = NDArray[np.float32]
Flags = NDArray[np.bool_]

# In a kernel `int(x)` keeps a narrow type, and a helper is compiled anew for each type that it is called with.
wide = cast(Callable[[Any], int], np.int64)


def indices(values: object) -> Indices:
    """A fresh array of the one layout that kernels are compiled for."""
    return np.array(values, dtype=np.int32, order="C")


def reals(values: object) -> Reals:
    """A fresh array of the one layout that kernels are compiled for."""
    return np.array(values, dtype=np.float64, order="C")
