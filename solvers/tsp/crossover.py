"""Partition crossover between two tours (Whitley, Hains and Howe, 2009)."""

import numpy as np

from greedyq.problems.kernels.arrays import Indices, wide
from greedyq.problems.kernels.jit import kernel
from greedyq.solvers.tsp.costs import Costs, between


@kernel
def cross(costs: Costs, best: Indices, other: Indices, tolerance: float) -> bool:
    """Copy the other tour's edges into `best` wherever that shortens it. Return whether `best` changed.

    The edges that are in only one of the two tours form connected components. A component is exchanged if that gains
    more than `tolerance` and the result is still a single tour. If `other` is shorter even then, `best` becomes a copy
    of it, so `best` ends no longer than either tour. O(nodes) for each component that would gain.
    """
    size = len(best)
    links = np.empty((2, size, 2), np.int32)  # [tour, node, side]: each node's neighbours in `best` and `other`
    for position in range(size):
        links[0, best[position - 1], 1], links[0, best[position], 0] = best[position], best[position - 1]
        links[1, other[position - 1], 1], links[1, other[position], 0] = other[position], other[position - 1]
    seen, component, scratch = np.zeros(size, np.bool_), np.empty(size, np.int32), np.empty(size, np.int32)
    changed, remaining_gain = False, 0.0
    for root in range(size):
        if seen[root]:
            continue
        seen[root], component[0] = True, root
        done, count, gain = 0, 1, 0.0
        while done < count:
            node = wide(component[done])
            done += 1
            for edge in range(4):
                tour = edge // 2
                neighbor = wide(links[tour, node, edge % 2])
                if neighbor != links[1 - tour, node, 0] and neighbor != links[1 - tour, node, 1]:
                    gain += (0.5 - tour) * between(costs, node, neighbor)
                    if not seen[neighbor]:
                        seen[neighbor], component[count] = True, neighbor
                        count += 1
        if gain > tolerance:
            _exchange(links, component[:count])
            if _walk(links[0], scratch):
                changed = True
                continue
            _exchange(links, component[:count])
        remaining_gain += gain
    if remaining_gain > tolerance:
        for position in range(size):
            best[position] = other[position]
    elif changed:
        _walk(links[0], best)
    return changed or remaining_gain > tolerance


@kernel
def _exchange(links: Indices, nodes: Indices) -> None:
    for node in nodes:
        for side in range(2):
            links[0, node, side], links[1, node, side] = links[1, node, side], links[0, node, side]


@kernel
def _walk(links: Indices, order: Indices) -> bool:
    """Write the cycle through node 0 into `order`. Return whether it visits every node."""
    previous, node = links[0, 0], np.int32(0)
    for position in range(len(order)):
        if position and node == 0:
            return False
        order[position] = node
        previous, node = node, np.int32(links[node, 0] + links[node, 1] - previous)
    return True
