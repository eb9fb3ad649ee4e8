"""The bias and activation of a dense layer, applied to a block of rows at a time."""

import numpy as np

from greedyq.problems.kernels.arrays import Features
from greedyq.problems.kernels.jit import fastmath_kernel

BLOCK = 64  # rows in each matrix product: few enough that they stay in the cache and BLAS starts no threads
ZERO = np.float32(0)


@fastmath_kernel
def activate(rows: Features, biases: Features) -> None:
    """relu(rows + biases) in place, as one flat loop."""
    values, shifts = rows.ravel(), biases.ravel()
    for k in range(len(values)):
        values[k] = max(values[k] + shifts[k], ZERO)


@fastmath_kernel
def tile(bias: Features) -> Features:
    tiled = np.empty((BLOCK, len(bias)), np.float32)
    for row in range(BLOCK):
        for k in range(len(bias)):
            tiled[row, k] = bias[k]
    return tiled
