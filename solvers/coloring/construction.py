"""Colourings that are built one node at a time."""

import math

import numpy as np

from greedyq.problems.kernels.arrays import Indices, Reals, indices, wide
from greedyq.problems.kernels.heap import heap_of, pop, update
from greedyq.problems.kernels.jit import inner, kernel
from greedyq.solvers.common.groups.network import Network

_OPEN_COLORS = 256  # a node skips at most this many colours for lack of room, which keeps the time linear


@inner
def _first_fit(
    network: Network, node: int, colors: Indices, loads: Reals, seen_from: Indices, first: int, capacity: float
) -> int:
    """Give the node the lowest colour from `first` on that has room and no neighbour. Returns the next `first`."""
    for arc in range(network.offsets[node], network.offsets[node + 1]):
        seen_from[colors[network.neighbors[arc]]] = node
    color = first
    too_full = 0
    while seen_from[color] == node or loads[color] + network.sizes[node] > capacity:
        too_full += seen_from[color] != node
        color += 1
    colors[node] = color
    loads[color] += network.sizes[node]
    return first + (too_full > _OPEN_COLORS)


@kernel
def dsatur(network: Network, capacity: float) -> Indices:
    """Always colour the node whose neighbours have the most colours (Brelaz, 1979). O(arcs x log nodes)."""
    size = len(network.sizes)
    colors = np.full(size, size, np.int32)
    loads = np.zeros(size + 1)
    seen_from = np.full(size + 1, -1, np.int32)
    # Without a capacity there are fewer colours than this. The words of unused colours take no memory.
    nearby = np.zeros((int(math.sqrt(len(network.neighbors))) // 64 + 2, size), np.uint64)
    keys = np.empty(size)
    for node in range(size):
        keys[node] = wide(network.offsets[node]) - wide(network.offsets[node + 1])
    queue = heap_of(keys)
    first = 0
    for _ in range(size):
        node = pop(queue)
        first = _first_fit(network, node, colors, loads, seen_from, first, capacity)
        word = (colors[node] >> 6) % len(nearby)
        bit = np.uint64(1) << np.uint64(colors[node] & 63)
        for arc in range(network.offsets[node], network.offsets[node + 1]):
            other = wide(network.neighbors[arc])
            if colors[other] == size and not nearby[word, other] & bit:
                nearby[word, other] |= bit
                keys[other] -= size
                update(queue, other, keys[other])
    return colors


@kernel
def in_order(network: Network, order: Indices, capacity: float) -> Indices:
    """Give each node in turn the first colour that fits."""
    size = len(order)
    colors = np.full(size, size, np.int32)
    loads = np.zeros(size + 1)
    seen_from = np.full(size + 1, -1, np.int32)
    first = 0
    for node in order:
        first = _first_fit(network, wide(node), colors, loads, seen_from, first, capacity)
    return colors


def recolored(network: Network, colors: Indices, capacity: float, rng: np.random.Generator) -> Indices:
    """Colour the nodes again class by class, which without a capacity never needs more colours (Culberson, 1992)."""
    sizes = np.bincount(colors)
    ranks = (-np.arange(len(sizes)), -sizes, rng.permutation(len(sizes)))[rng.integers(3)]
    order = np.argsort(np.argsort(np.argsort(ranks, kind="stable"))[colors], kind="stable")
    return in_order(network, indices(order), capacity)
