"""A priority queue of nodes whose keys can change, for use inside kernels. Ties go to the lowest node.

It is a tournament tree: the leaves are the nodes' keys, and each slot above holds the least of its eight children.
Unlike a binary heap it never moves a node, so most changes touch one cache line.
"""

from typing import NamedTuple

import numpy as np

from greedyq.problems.kernels.arrays import Reals, wide
from greedyq.problems.kernels.jit import inner, kernel

ABSENT = np.inf  # the key of a node that is not in the queue
_CHILDREN = np.uint64(8)
_ONE = np.uint64(1)


class Heap(NamedTuple):
    """The root is slot 1, and slot s has the children 8s to 8s + 7."""

    keys: Reals  # [slots]
    first_leaf: np.uint64  # the slot of node 0


@kernel
def heap_of(keys: Reals) -> Heap:
    """Make a queue from each node's key [nodes]."""
    first_leaf = 1
    while first_leaf < len(keys):
        first_leaf *= 8
    # Between the levels lie slots that nothing reads or writes, so they take no memory.
    heap, start, count = Heap(np.empty(first_leaf + len(keys) + 8), np.uint64(first_leaf)), first_leaf, len(keys)
    for node in range(count):
        heap.keys[start + node] = keys[node]
    while start > 1:
        heap.keys[start + count : start + count + 7] = ABSENT
        start, count = start // 8, (count + 7) // 8
        for slot in range(start, start + count):
            heap.keys[slot] = _least_child(heap, np.uint64(slot))
    return heap


@inner
def pop(heap: Heap) -> int:
    """Remove and return the node with the lowest key. The queue must not be empty."""
    slot, least = _ONE, heap.keys[1]
    while slot < heap.first_leaf:
        slot *= _CHILDREN
        while heap.keys[slot] != least:
            slot += _ONE
    node = wide(slot - heap.first_leaf)
    update(heap, node, ABSENT)
    return node


@inner
def update(heap: Heap, node: int, key: float) -> None:
    slot = heap.first_leaf + np.uint64(node)
    before, heap.keys[slot] = heap.keys[slot], key
    while slot > _ONE:
        slot //= _CHILDREN
        above = heap.keys[slot]
        if key >= above:
            if before != above:
                return
            key = _least_child(heap, slot)
            if key == above:
                return
        before, heap.keys[slot] = above, key


@inner
def _least_child(heap: Heap, slot: np.uint64) -> float:
    least = ABSENT
    for child in range(slot * _CHILDREN, (slot + _ONE) * _CHILDREN):
        least = heap.keys[child] if heap.keys[child] < least else least
    return least
