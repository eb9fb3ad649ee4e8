"""A lower bound for vertex cover: the weight fixed by the reductions, plus a clique and edge packing of the core."""

import numpy as np

from greedyq.problems.graph import Adjacency, Graph, adjacency_of, by_degree, reverse_arcs
from greedyq.problems.kernels.arrays import Indices, wide
from greedyq.problems.kernels.clock import now
from greedyq.problems.kernels.jit import helper, kernel
from greedyq.solvers.base import Bounds, SolverContext
from greedyq.solvers.budget import Budget
from greedyq.solvers.common.fixed_point import IntWeights
from greedyq.solvers.vertex_cover.flow import augment
from greedyq.solvers.vertex_cover.reductions import Reduction


def bounds(context: SolverContext[Graph], budget: Budget) -> Bounds:
    """Yield lower bounds from the LP relaxation of the core, with and without a packing of its cliques.

    The LP's value is half the maximum flow through the graph's bipartite double cover (Nemhauser and Trotter, 1975).
    Any feasible flow gives a valid bound, so one is yielded after each phase of augmentation.
    """
    core = Reduction(context.instance, now() + budget.seconds / 3)
    if not len(core.edges):
        yield core.scale.real(core.offset), "reductions"
        return
    adjacency = Adjacency(*adjacency_of(len(core.weight), core.edges))
    reverse = reverse_arcs(adjacency)

    def flows(clique_bound: int, weight: IntWeights, method: str) -> Bounds:
        supply, demand, flow = weight.copy(), weight.copy(), np.zeros(len(reverse), np.int64)
        total, pushed = 0, 1
        while pushed:
            pushed = augment(adjacency, reverse, supply, demand, flow, budget.deadline)[0]
            total += pushed
            yield core.scale.real(core.offset + clique_bound + (total + 1) // 2), method

    without_cliques = flows(0, core.weight, "reductions and the LP")
    yield next(without_cliques)
    residual = core.weight.copy()
    if packed := _pack_cliques(adjacency, by_degree(adjacency), residual, budget.deadline):
        yield from flows(packed, residual, "reductions, cliques and the LP")
    yield from without_cliques


@kernel
def _pack_cliques(adjacency: Adjacency, order: Indices, residual: IntWeights, deadline: float) -> int:
    """Pack cliques of three or more nodes greedily into the `residual` node weights, and return the bound they give.

    A cover contains all but at most one node of a clique. So subtracting w from each of k members adds (k - 1) * w to
    the bound.
    """
    offsets, neighbors, _ = adjacency
    adjacent_members, members, packed = np.zeros(len(residual), np.int32), np.empty(len(residual), np.int32), 0
    for node in order:
        while residual[node] and now() < deadline:
            count, newest = 0, wide(node)
            while newest >= 0:
                members[count] = newest
                count += 1
                for other in neighbors[offsets[newest] : offsets[newest + 1]]:
                    adjacent_members[other] += 1
                newest = _best_addition(adjacency, residual, adjacent_members, node, count)
            bottleneck = residual[node]
            for member in members[:count]:
                bottleneck = min(bottleneck, residual[member])
                for other in neighbors[offsets[member] : offsets[member + 1]]:
                    adjacent_members[other] = 0
            if count < 3:
                break
            for member in members[:count]:
                residual[member] -= bottleneck
            packed += (count - 1) * bottleneck
    return packed


@helper
def _best_addition(adjacency: Adjacency, residual: IntWeights, adjacent_members: Indices, root: int, count: int) -> int:
    """Return the candidate for the clique that is adjacent to the most other candidates, or -1 if there is none.

    A candidate has residual weight and is adjacent to all `count` members. Only the first 24 are compared.
    """
    offsets, neighbors, _ = adjacency
    best, best_kept, tried = -1, -1, 0
    for node in neighbors[offsets[root] : offsets[root + 1]]:
        if adjacent_members[node] == count and residual[node] and tried < 24:
            kept = 0
            for other in neighbors[offsets[node] : offsets[node + 1]]:
                kept += adjacent_members[other] == count and residual[other] > 0
            tried += 1
            if kept > best_kept:
                best, best_kept = wide(node), kept
    return best
