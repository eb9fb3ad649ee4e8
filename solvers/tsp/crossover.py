"""Partition crossover between two tours (Whitley, Hains and Howe, 2009)."""

import numpy as np

from greedyq.problems.kernels.arrays import Indices, wide
from greedyq.problems.kernels.jit import kernel
from greedyq.solvers.tsp.costs import Costs, between


@kernel
def cross(costs: Costs, best: Indices, other: Indices, slack: float) -> bool:
    """Give `best` the other tour's edges on each connected cluster of differences where that gains and leaves a tour.

    It ends at least as short as both. Says whether it changed. O(nodes) for each cluster that would gain.
    """
    size = len(best)
    links = np.empty((2, size, 2), np.int32)
    for position in range(size):
        links[0, best[position - 1], 1], links[0, best[position], 0] = best[position], best[position - 1]
        links[1, other[position - 1], 1], links[1, other[position], 0] = other[position], other[position - 1]
    seen, cluster, scratch = np.zeros(size, np.bool_), np.empty(size, np.int32), np.empty(size, np.int32)
    changed, lead = False, 0.0
    for root in range(size):
        if seen[root]:
            continue
        seen[root], cluster[0] = True, root
        done, count, gain = 0, 1, 0.0
        while done < count:
            node = wide(cluster[done])
            done += 1
            for edge in range(4):
                tour = edge // 2
                beside = wide(links[tour, node, edge % 2])
                if beside != links[1 - tour, node, 0] and beside != links[1 - tour, node, 1]:
                    gain += (0.5 - tour) * between(costs, node, beside)
                    if not seen[beside]:
                        seen[beside], cluster[count] = True, beside
                        count += 1
        if gain > slack:
            _exchange(links, cluster[:count])
            if _walk(links[0], scratch):
                changed = True
                continue
            _exchange(links, cluster[:count])
        lead += gain
    if lead > slack:
        for position in range(size):
            best[position] = other[position]
    elif changed:
        _walk(links[0], best)
    return changed or lead > slack


@kernel
def _exchange(links: Indices, nodes: Indices) -> None:
    for node in nodes:
        for side in range(2):
            links[0, node, side], links[1, node, side] = links[1, node, side], links[0, node, side]


@kernel
def _walk(links: Indices, order: Indices) -> bool:
    """Follow the links from node 0 into `order`, and say whether they pass every node."""
    previous, node = links[0, 0], np.int32(0)
    for position in range(len(order)):
        if position and node == 0:
            return False
        order[position] = node
        previous, node = node, np.int32(links[node, 0] + links[node, 1] - previous)
    return True
