"""A kernel that applies every 16-bit SIMD operation, and the same operations in NumPy."""

from itertools import product

import numba
import numpy as np

from greedyq.problems.kernels.simd16 import LANES, broadcast, fraction, if_negative, load, maximum, minimum, store

_EXTREMES = -32768, -32767, -16384, -1, 0, 1, 16384, 32767


def operands():
    """Every pair of extreme values, and then random pairs."""
    pairs = [*product(_EXTREMES, repeat=2), *np.random.default_rng(0).integers(-(2**15), 2**15, (64 * LANES, 2))]
    return np.ascontiguousarray(np.array(pairs, np.int16).T)


@numba.njit
def apply_all(ones, others, into):
    """Fills a row of `into` for each entry of `expected`."""
    for at in range(0, len(ones), LANES):
        one, other = load(ones, at), load(others, at)
        rows = (
            *(one + other, one - other, one * other, minimum(one, other), maximum(one, other)),
            *(if_negative(one, other, 7), one << 3, 0 - one, one + 30000, -20000 * one, broadcast(others[at])),
            fraction(500, maximum(one, 500)),
        )
        for number in range(len(rows)):
            store(into, number * len(ones) + at, rows[number])


def expected(ones, others):
    one, other = ones.astype(np.int64), others.astype(np.int64)

    def saturated(values):
        return np.clip(values, -(2**15), 2**15 - 1)

    def fixed_point(products):
        return np.floor(products / 2**15 + 0.5).astype(np.int64)

    # The conversion at the end wraps around, as a shift does, and as the one product that is out of range does.
    results = {
        "sum": saturated(one + other),
        "difference": saturated(one - other),
        "product": fixed_point(one * other),
        "minimum": np.minimum(one, other),
        "maximum": np.maximum(one, other),
        "choice": np.where(one < 0, other, 7),
        "shift": one << 3,
        "negation": saturated(-one),
        "sum with an integer": saturated(one + 30000),
        "product with an integer": fixed_point(-20000 * one),
        "broadcast": np.repeat(other[::LANES], LANES),
        "fraction": np.float32(500 * 32767) / np.maximum(one, 500).astype(np.float32),
    }
    return {name: values.astype(np.int16) for name, values in results.items()}


def wrong_operations():
    """The names of the operations on which the kernel and NumPy differ."""
    ones, others = operands()
    wanted = expected(ones, others)
    found = np.zeros((len(wanted), len(ones)), np.int16)
    apply_all(ones, others, found)
    return [name for name, row in zip(wanted, found, strict=True) if (row != wanted[name]).any()]
