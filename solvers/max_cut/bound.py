"""An upper bound for max cut: by enumeration, by a packing of frustrated cycles, or by the semidefinite dual."""

import math

import numpy as np

from greedyq.problems.graph import Adjacency, Graph
from greedyq.problems.kernels.arrays import Indices, wide
from greedyq.problems.kernels.clock import now
from greedyq.problems.kernels.jit import kernel
from greedyq.solvers.base import Bounds, SolverContext
from greedyq.solvers.budget import Budget
from greedyq.solvers.common.fixed_point import IntWeights, fixed_point
from greedyq.solvers.max_cut import spectral

_MOST_ENUMERATED = 24
_ENUMERATION_SECONDS = 1e-9  # for each cut and neighbour


def bounds(context: SolverContext[Graph], budget: Budget) -> Bounds:
    graph = context.instance
    scale, adjacency = fixed_point(graph.weights, np.ceil), graph.adjacency
    degree = 8 + len(adjacency.neighbors) / graph.size
    if graph.size <= _MOST_ENUMERATED and 2 ** (graph.size - 1) * degree * _ENUMERATION_SECONDS < budget.seconds:
        yield scale.real(_best_cut(adjacency, scale.integers)), "enumeration"
        return
    left, ceiling = np.abs(scale.integers), int(np.maximum(scale.integers, 0).sum())
    yield scale.real(ceiling), "the positive weights"
    # The dual is the stronger on all but the sparsest graphs, so where it fits the cycles get only a part of the time.
    dual = spectral.seconds_for(graph) < 0.7 * budget.seconds
    until, reach = now() + 0.25 * budget.seconds if dual else budget.deadline, 16
    while reach and now() < until:
        lost, more = _pack_cycles(adjacency, scale.integers, left, reach, until)
        ceiling, reach = ceiling - lost, 4 * reach * more
        yield scale.real(ceiling), "frustrated cycles"
    if dual and ceiling:
        value = spectral.dual_bound(graph, scale.integers.astype(float), budget.deadline)
        yield scale.real(math.floor(value)), "the semidefinite dual"


@kernel
def _best_cut(adjacency: Adjacency, weights: IntWeights) -> int:
    """Every cut in Gray-code order, with the last node held still."""
    size = len(adjacency.offsets) - 1
    spin, value, best = np.ones(size, np.int64), 0, 0
    for code in range(1, 1 << (size - 1)):
        node = 0
        while not code >> node & 1:
            node += 1
        for arc in range(adjacency.offsets[node], adjacency.offsets[node + 1]):
            value += weights[adjacency.edge_ids[arc]] * spin[node] * spin[adjacency.neighbors[arc]]
        spin[node], best = -spin[node], max(best, value)
    return best


@kernel
def _pack_cycles(
    adjacency: Adjacency, weights: IntWeights, left: IntWeights, reach: int, deadline: float
) -> tuple[int, bool]:
    """No cut satisfies every edge of a cycle with an odd number of positive ones (Barahona and Mahjoub, 1986).

    Finds such cycles by breadth-first searches of up to `reach` nodes, and pays for each out of the weights `left`.
    Returns the total, and whether a longer reach might find more.
    """
    offsets, neighbors, edge_ids = adjacency
    size = len(offsets) - 1
    parent, by_edge, queue = np.empty(size, np.int32), np.empty(size, np.int32), np.empty(size, np.int32)
    depth, side, clean = np.full(size, -1, np.int32), np.zeros(size, np.bool_), np.zeros(size, np.bool_)
    lost, more = 0, False
    for root in range(size):
        clash = 0
        while clash >= 0 and not clean[root] and now() < deadline:
            queue[0], depth[root], done, count, clash, node, other = root, 0, 0, 1, -1, root, root
            while done < count < reach and clash < 0:
                node = wide(queue[done])
                done += 1
                for arc in range(offsets[node], offsets[node + 1]):
                    other, edge = wide(neighbors[arc]), edge_ids[arc]
                    if left[edge] == 0:
                        continue
                    wanted = side[node] != (weights[edge] > 0)
                    if depth[other] < 0:
                        queue[count], depth[other], side[other] = other, depth[node] + 1, wanted
                        parent[other], by_edge[other], count = node, edge, count + 1
                    elif side[other] != wanted:
                        clash = wide(edge)
                        break
            if clash >= 0:
                lost += _pay(left, parent, by_edge, depth, node, other, clash)
            more |= clash < 0 and done < count
            for slot in range(count):
                depth[queue[slot]], clean[queue[slot]] = -1, clash < 0 and done == count
    return lost, more


@kernel
def _pay(
    left: IntWeights, parent: Indices, by_edge: Indices, depth: Indices, first: int, second: int, closing: int
) -> int:
    """Take the least weight on the cycle that an edge closes in the tree off all its edges, and return it."""
    least = left[closing]
    for paying in (False, True):
        one, other = first, second
        while one != other:
            if depth[one] < depth[other]:
                one, other = other, one
            if paying:
                left[by_edge[one]] -= least
            else:
                least = min(least, left[by_edge[one]])
            one = wide(parent[one])
    left[closing] -= least
    return least
