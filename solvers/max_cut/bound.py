"""An upper bound for max cut: by enumeration, by a packing of frustrated cycles, or by the semidefinite dual."""

import math

import numpy as np

from greedyq.problems.graph import Adjacency, Graph
from greedyq.problems.kernels.arrays import Indices, wide
from greedyq.problems.kernels.clock import now
from greedyq.problems.kernels.jit import helper, kernel
from greedyq.solvers.base import Bounds, SolverContext
from greedyq.solvers.budget import Budget
from greedyq.solvers.common.fixed_point import IntWeights, fixed_point
from greedyq.solvers.max_cut import spectral

_MAX_ENUMERATED_NODES = 24  # nodes in the largest graph whose cuts are enumerated
_ENUMERATION_SECONDS_PER_STEP = 1e-9  # each cut takes 8 steps, plus one for each neighbour of the flipped node


def bounds(context: SolverContext[Graph], budget: Budget) -> Bounds:
    graph = context.instance
    scale, adjacency = fixed_point(graph.weights, np.ceil), graph.adjacency
    steps_per_cut = 8 + len(adjacency.neighbors) / graph.size
    if (
        graph.size <= _MAX_ENUMERATED_NODES
        and 2 ** (graph.size - 1) * steps_per_cut * _ENUMERATION_SECONDS_PER_STEP < budget.seconds
    ):
        yield scale.real(_best_cut(adjacency, scale.integers)), "enumeration"
        return
    residual, upper_bound = np.abs(scale.integers), int(np.maximum(scale.integers, 0).sum())
    yield scale.real(upper_bound), "the positive weights"
    # The dual bound is tighter on all but the sparsest graphs. If there is time for it, cycle packing gets only a
    # quarter of the budget.
    use_dual = spectral.seconds_for(graph) < 0.7 * budget.seconds
    until, max_visited = now() + 0.25 * budget.seconds if use_dual else budget.deadline, 16
    while max_visited and now() < until:
        packed, more = _pack_cycles(adjacency, scale.integers, residual, max_visited, until)
        upper_bound, max_visited = upper_bound - packed, 4 * max_visited * more
        yield scale.real(upper_bound), "frustrated cycles"
    if use_dual and upper_bound:
        value = spectral.dual_bound(graph, scale.integers.astype(float), budget.deadline)
        yield scale.real(math.floor(value)), "the semidefinite dual"


@kernel
def _best_cut(adjacency: Adjacency, weights: IntWeights) -> int:
    """Return the maximum cut weight, by enumerating the cuts in Gray-code order with the last node's side fixed."""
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
    adjacency: Adjacency, weights: IntWeights, residual: IntWeights, max_visited: int, deadline: float
) -> tuple[int, bool]:
    """Pack frustrated cycles greedily into the `residual` absolute edge weights.

    A cycle is frustrated if it has an odd number of positive edges. No cut contains all its positive edges and none of
    its negative ones (Barahona and Mahjoub, 1986), so the weight packed can be subtracted from the upper bound.

    Cycles are found by breadth-first searches that stop at `max_visited` nodes. Returns the weight packed, and whether
    larger searches might find more cycles.
    """
    offsets, neighbors, edge_ids = adjacency
    size = len(offsets) - 1
    parent, parent_edge, queue = np.empty(size, np.int32), np.empty(size, np.int32), np.empty(size, np.int32)
    depth, side, balanced = np.full(size, -1, np.int32), np.zeros(size, np.bool_), np.zeros(size, np.bool_)
    packed, more = 0, False
    for root in range(size):
        closing = 0
        while closing >= 0 and not balanced[root] and now() < deadline:
            queue[0], depth[root], done, count, closing, node, other = root, 0, 0, 1, -1, root, root
            while done < count < max_visited and closing < 0:
                node = wide(queue[done])
                done += 1
                for arc in range(offsets[node], offsets[node + 1]):
                    other, edge = wide(neighbors[arc]), edge_ids[arc]
                    if residual[edge] == 0:
                        continue
                    wanted = side[node] != (weights[edge] > 0)
                    if depth[other] < 0:
                        queue[count], depth[other], side[other] = other, depth[node] + 1, wanted
                        parent[other], parent_edge[other], count = node, edge, count + 1
                    elif side[other] != wanted:
                        closing = wide(edge)
                        break
            if closing >= 0:
                packed += _subtract_cycle(residual, parent, parent_edge, depth, node, other, closing)
            more |= closing < 0 and done < count
            for slot in range(count):
                depth[queue[slot]], balanced[queue[slot]] = -1, closing < 0 and done == count
    return packed, more


@helper
def _subtract_cycle(
    residual: IntWeights, parent: Indices, parent_edge: Indices, depth: Indices, first: int, second: int, closing: int
) -> int:
    """Subtract a cycle's smallest residual weight from all its edges, and return that weight.

    The cycle is the edge `closing` plus the path between its ends, `first` and `second`, in the search tree.
    """
    bottleneck = residual[closing]
    for subtracting in (False, True):
        one, other = first, second
        while one != other:
            if depth[one] < depth[other]:
                one, other = other, one
            if subtracting:
                residual[parent_edge[one]] -= bottleneck
            else:
                bottleneck = min(bottleneck, residual[parent_edge[one]])
            one = wide(parent[one])
    residual[closing] -= bottleneck
    return bottleneck
