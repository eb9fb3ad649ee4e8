"""The bias and activation of a dense layer, applied to a block of rows at a time."""

import numpy as np

from greedyq.problems.kernels.arrays import Features
from greedyq.problems.kernels.jit import fastmath_kernel, helper

BLOCK = 64  # rows in each matrix product: few enough that they stay in the cache and BLAS starts no threads
ZERO = np.float32(0)  # a literal 0.0 would promote the arithmetic to float64


@helper
def activate(rows: Features, biases: Features) -> None:
    """Compute relu(rows + biases) in place, in one flat loop. `biases` comes from `tile`. At most `BLOCK` rows."""
    values, flat_biases = rows.ravel(), biases.ravel()
    for k in range(len(values)):
        values[k] = max(values[k] + flat_biases[k], ZERO)


@fastmath_kernel
def tile(bias: Features) -> Features:
    """Repeat a bias [width] into [BLOCK, width], so that `activate` needs no inner loop over the columns."""
    tiled = np.empty((BLOCK, len(bias)), np.float32)
    for row in range(BLOCK):
        for k in range(len(bias)):
            tiled[row, k] = bias[k]
    return tiled
