"""The linear relaxation of set cover, by the primal-dual hybrid gradient method (Chambolle and Pock, 2011).

A graph here has its `len(cost)` sets first and then their elements. `values` holds the share of each set that is
taken, and then each element's price.
"""

import numpy as np

from greedyq.problems.graph import Adjacency, induce
from greedyq.problems.kernels.arrays import Flags, Reals
from greedyq.problems.kernels.jit import kernel

_ACTIVE = 6  # sets for each element
_BOLDNESS = 0.6  # of the prices' steps against the shares'


@kernel
def fair_prices(graph: Adjacency, cost: Reals) -> Reals:
    """At each element the least that any of its sets costs for each member, and at each set the sum of its own."""
    offsets, neighbors, sets = graph.offsets, graph.neighbors, len(cost)
    fair = np.full(len(offsets) - 1, np.inf)
    for node in range(sets):
        for arc in range(offsets[node], offsets[node + 1]):
            fair[neighbors[arc]] = min(fair[neighbors[arc]], cost[node] / (offsets[node + 1] - offsets[node]))
    fair[:sets] = _sums(graph, fair, sets)
    return fair


@kernel
def _sums(graph: Adjacency, values: Reals, sets: int) -> Reals:
    sums = np.zeros(sets)
    for node in range(sets):
        for arc in range(np.uint32(graph.offsets[node]), np.uint32(graph.offsets[node + 1])):
            sums[node] += values[np.uint32(graph.neighbors[arc])]
    return sums


def reduced_costs(graph: Adjacency, cost: Reals, values: Reals) -> Reals:
    """Each set's cost less its elements' prices."""
    return cost - _sums(graph, values, len(cost))


def opening(fair: Reals, sets: int) -> Reals:
    """The `values` to start from: no set taken, and fair prices."""
    return np.concatenate([np.zeros(sets), fair[sets:]])


def relax(graph: Adjacency, cost: Reals, fair: Reals, values: Reals, steps: int) -> None:
    """Improve `values` in place. O(steps * arcs).

    Only the sets that the prices favour take part, since an element's step shrinks with the number of its sets.
    """
    if not values.any():
        values[:] = opening(fair, len(cost))
    rows, active = induce(graph, promising(graph, cost, values, _ACTIVE))
    moving = values[rows]
    _descend(active, cost[rows[rows < len(cost)]], fair[rows], moving, steps)
    values[rows] = moving


def promising(graph: Adjacency, cost: Reals, values: Reals, count: int) -> Flags:
    """Which nodes are elements, are in use, or are among an element's `count` sets of least reduced cost."""
    return core(graph, reduced_costs(graph, cost, values), count) | (values > 0)


@kernel
def _descend(graph: Adjacency, cost: Reals, fair: Reals, values: Reals, steps: int) -> None:
    """The steps are scaled by `fair`, so costs may differ widely."""
    offsets, neighbors, sets = graph.offsets, graph.neighbors, len(cost)
    covered = np.empty(len(values))
    for _ in range(steps):
        covered[sets:] = 0.0
        for node in range(sets):
            first, stop, worth = np.uint32(offsets[node]), np.uint32(offsets[node + 1]), 0.0
            for arc in range(first, stop):
                worth += values[np.uint32(neighbors[arc])]
            before = values[node]
            if stop > first and (before > 0 or worth > cost[node]):
                values[node] = min(1.0, max(0.0, before + (worth - cost[node]) / (_BOLDNESS * fair[node])))
                for arc in range(first, stop):
                    covered[np.uint32(neighbors[arc])] += 2.0 * values[node] - before
        for node in range(sets, len(values)):
            step = _BOLDNESS * fair[node] / (offsets[node + 1] - offsets[node])
            values[node] = max(0.0, values[node] + step * (1.0 - covered[node]))


@kernel
def core(graph: Adjacency, rank: Reals, count: int) -> Flags:
    """Which nodes are elements, or are among the `count` sets of least `rank` for one. O(arcs * count)."""
    offsets, neighbors = graph.offsets, graph.neighbors
    kept, least = np.arange(len(offsets) - 1) >= len(rank), np.empty(count + 1, np.int32)
    for node in range(len(rank), len(kept)):
        found = 0
        for arc in range(offsets[node], offsets[node + 1]):
            slot = found
            while slot > 0 and rank[least[slot - 1]] > rank[neighbors[arc]]:
                least[slot] = least[slot - 1]
                slot -= 1
            least[slot], found = neighbors[arc], min(found + 1, count)
        for slot in range(found):
            kept[least[slot]] = True
    return kept
