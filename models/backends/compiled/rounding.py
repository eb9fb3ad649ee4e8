"""Rounds soft spins to a solution, with the system's own couplings rather than their 16-bit approximations."""

import numpy as np

from greedyq.problems.common.spins import SpinSystem
from greedyq.problems.kernels.arrays import Features, Flags, Reals, Unsigned
from greedyq.problems.kernels.jit import inner, kernel
from greedyq.problems.kernels.simd import SIMD_WIDTH, load, store

_GREEDY_SWEEPS = 2


def rounded(system: SpinSystem, spins: Features) -> tuple[Flags, Reals]:
    """Round `spins` [nodes, replicas], by sweeps that give each node the better of its two values.

    There are at most 16 replicas, and they may be overwritten. Returns which spins are 1 [replicas, nodes], and each
    replica's value.
    """
    count = spins.shape[1]
    if 1 < count < 2 * SIMD_WIDTH:
        spins = np.pad(spins, ((0, 0), (0, 2 * SIMD_WIDTH - count)))
    arrays = system.offsets, system.neighbors, system.couplings, system.biases
    chosen, values = _round(*arrays, np.ascontiguousarray(spins), np.float32(0 if system.binary else -1))
    return chosen[:count], values[:count]


@inner
def _sum_neighbors(
    offsets: Unsigned, neighbors: Unsigned, couplings: Features, spins: Features, node: int, into: Features
) -> None:
    if spins.shape[1] == 1:
        total = np.float32(0)
        for arc in range(offsets[node], offsets[node + 1]):
            total += couplings[arc] * spins[neighbors[arc], 0]
        into[0] = total
        return
    store(into, 0, 0.0)
    low = high = load(into, 0)
    for arc in range(offsets[node], offsets[node + 1]):
        low = low + couplings[arc] * load(spins, 2 * neighbors[arc])
        high = high + couplings[arc] * load(spins, 2 * neighbors[arc] + 1)
    store(into, 0, low)
    store(into, 1, high)


@kernel
def _round(
    offsets: Unsigned, neighbors: Unsigned, couplings: Features, biases: Features, spins: Features, lowest: np.float32
) -> tuple[Flags, Reals]:
    size, count = spins.shape
    sums, values, chosen = np.zeros(2 * SIMD_WIDTH, np.float32), np.zeros(count), np.empty((count, size), np.bool_)
    for _ in range(_GREEDY_SWEEPS):
        for node in range(size):
            _sum_neighbors(offsets, neighbors, couplings, spins, node, sums)
            bias = biases[node]
            for replica in range(count):
                # A tie flips a spin of -1 or 1, which may open a gain nearby. A binary spin becomes 0, which in an
                # independent set resolves a conflict.
                field = bias + sums[replica]
                up = (field > 0) | ((field == 0) & (spins[node, replica] < 0))
                spins[node, replica] = np.float32(1) if up else lowest
    for node in range(size):
        _sum_neighbors(offsets, neighbors, couplings, spins, node, sums)
        for replica in range(count):
            values[replica] += spins[node, replica] * (biases[node] + np.float32(0.5) * sums[replica])
    for replica in range(count):
        for node in range(size):
            chosen[replica, node] = spins[node, replica] > 0
    return chosen, values
