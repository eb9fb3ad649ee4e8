"""The linear relaxation of set cover, by the primal-dual hybrid gradient method (Chambolle and Pock, 2011).

In every graph here, the first `len(cost)` nodes are the sets and the rest are the elements. `values` [nodes] holds the
primal variables and then the dual ones: the fraction of each set that is taken, and each element's price.
"""

import numpy as np

from greedyq.problems.graph import Adjacency, induce
from greedyq.problems.kernels.arrays import Flags, Reals
from greedyq.problems.kernels.jit import kernel

_ACTIVE_SETS_PER_ELEMENT = 6  # `relax` works on each element's 6 sets of least reduced cost, and the sets in use
_DUAL_STEP_SCALE = 0.6  # multiplies the dual step sizes and divides the primal ones


@kernel
def fair_prices(graph: Adjacency, cost: Reals) -> Reals:
    """Feasible dual prices, which start the relaxation and scale its steps. Returns [nodes]. O(arcs).

    An element's price is the least cost per element of any set that contains it. A set's entry is the sum of its
    elements' prices, which is at most its cost.
    """
    offsets, neighbors, sets = graph.offsets, graph.neighbors, len(cost)
    fair = np.full(len(offsets) - 1, np.inf)
    for node in range(sets):
        for arc in range(offsets[node], offsets[node + 1]):
            fair[neighbors[arc]] = min(fair[neighbors[arc]], cost[node] / (offsets[node + 1] - offsets[node]))
    for node, total in enumerate(_set_sums(graph, fair, sets)):
        fair[node] = total
    return fair


@kernel
def _set_sums(graph: Adjacency, values: Reals, sets: int) -> Reals:
    """For each set, the sum of `values` over its elements. O(arcs)."""
    sums = np.zeros(sets)
    for node in range(sets):
        for arc in range(np.uint32(graph.offsets[node]), np.uint32(graph.offsets[node + 1])):
            sums[node] += values[np.uint32(graph.neighbors[arc])]
    return sums


def reduced_costs(graph: Adjacency, cost: Reals, values: Reals) -> Reals:
    """Each set's cost minus the sum of its elements' prices."""
    return cost - _set_sums(graph, values, len(cost))


def opening(fair: Reals, sets: int) -> Reals:
    """The initial `values`: 0 for each set, and the price from `fair_prices` for each element."""
    return np.concatenate([np.zeros(sets), fair[sets:]])


def relax(graph: Adjacency, cost: Reals, fair: Reals, values: Reals, steps: int) -> None:
    """Improve `values` in place by `steps` iterations. If they are all 0, start from `opening`. O(steps * arcs).

    Only the `promising` sets take part, because an element's step size is inversely proportional to its degree.
    """
    if not values.any():
        values[:] = opening(fair, len(cost))
    rows, active = induce(graph, promising(graph, cost, values, _ACTIVE_SETS_PER_ELEMENT))
    active_values = values[rows]
    primal_dual_steps(active, cost[rows[rows < len(cost)]], fair[rows], active_values, steps)
    values[rows] = active_values


def promising(graph: Adjacency, cost: Reals, values: Reals, count: int) -> Flags:
    """Flag every element, each element's `count` sets of least reduced cost, and every set with a positive value."""
    return core(graph, reduced_costs(graph, cost, values), count) | (values > 0)


@kernel
def primal_dual_steps(graph: Adjacency, cost: Reals, fair: Reals, values: Reals, steps: int) -> None:
    """Iterate on `values` in place, keeping fractions in [0, 1] and prices non-negative. O(steps * arcs).

    A set's fraction moves against its reduced cost. Then an element's price moves with its shortfall in coverage, at
    the extrapolated fractions (2 * new - old). `fair` is a diagonal preconditioner, so costs may differ widely.
    """
    offsets, neighbors, sets = graph.offsets, graph.neighbors, len(cost)
    covered = np.empty(len(values))
    for _ in range(steps):
        covered[sets:] = 0.0
        for node in range(sets):
            first, stop, price_sum = np.uint32(offsets[node]), np.uint32(offsets[node + 1]), 0.0
            for arc in range(first, stop):
                price_sum += values[np.uint32(neighbors[arc])]
            before = values[node]
            if stop > first and (before > 0 or price_sum > cost[node]):
                values[node] = min(1.0, max(0.0, before + (price_sum - cost[node]) / (_DUAL_STEP_SCALE * fair[node])))
                for arc in range(first, stop):
                    covered[np.uint32(neighbors[arc])] += 2.0 * values[node] - before
        for node in range(sets, len(values)):
            step = _DUAL_STEP_SCALE * fair[node] / (offsets[node + 1] - offsets[node])
            values[node] = max(0.0, values[node] + step * (1.0 - covered[node]))


@kernel
def core(graph: Adjacency, rank: Reals, count: int) -> Flags:
    """Flag every element, and each element's `count` sets of least `rank`. O(arcs * count), by insertion sort."""
    offsets, neighbors = graph.offsets, graph.neighbors
    kept, lowest = np.arange(len(offsets) - 1) >= len(rank), np.empty(count + 1, np.int32)
    for node in range(len(rank), len(kept)):
        found, cutoff = 0, np.inf
        for arc in range(np.uint32(offsets[node]), np.uint32(offsets[node + 1])):
            if rank[np.uint32(neighbors[arc])] >= cutoff and found == count:
                continue
            slot = found
            while slot > 0 and rank[lowest[slot - 1]] > rank[neighbors[arc]]:
                lowest[slot] = lowest[slot - 1]
                slot -= 1
            lowest[slot], found = neighbors[arc], min(found + 1, count)
            cutoff = rank[lowest[found - 1]]
        for slot in range(found):
            kept[lowest[slot]] = True
    return kept
