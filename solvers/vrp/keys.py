"""Integers that hold a value and an index, so that a loop finds the index of the least value without a branch."""

import numpy as np
from numpy.typing import NDArray

from greedyq.problems.kernels.arrays import wide
from greedyq.problems.kernels.jit import inner

INDEX_MASK = 2**22 - 1
NO_KEY = 2**63 - 1  # above every key


@inner
def key_of(value: float, index: int) -> int:
    """An integer that sorts as `value` does, to nine digits, and has `index` in its low bits."""
    bits = wide(np.float64(value).view(np.int64))
    ordered = bits ^ ((bits >> 63) & NO_KEY)  # the bits of a negative float sort in reverse
    return (ordered & ~INDEX_MASK) | index


@inner
def next_key(keys: NDArray[np.int64], floor: int) -> int:
    """The least key above `floor`, or `NO_KEY`."""
    least = NO_KEY
    for key in keys:
        least = min(least, key if key > floor else NO_KEY)
    return least
