"""Builds the sparse graph from which the search chooses its candidate edges, and relaxes the problem on it."""

from collections.abc import Generator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from greedyq.problems.common.cities import legs_of
from greedyq.problems.graph import adjacency_of
from greedyq.problems.kernels.arrays import Indices, Reals, wide
from greedyq.problems.kernels.jit import inner, kernel
from greedyq.problems.tsp.candidates import distinct
from greedyq.problems.tsp.circuit import Circuit
from greedyq.problems.tsp.held_karp import FORCED, alpha_nearness, minimum_one_tree
from greedyq.solvers.budget import Budget
from greedyq.solvers.tsp.costs import STEP_WORK, Ascent, Costs
from greedyq.solvers.tsp.quadrants import quadrant_edges

_MAX_ASCENT_STEPS = 100
_ASCENT_SHARE = 0.1  # of the budget, and twice this with asymmetric costs
_ASCENT_WORK_PER_CALL = 20_000  # the target between budget checks
_MIN_STEPS_PER_CALL = 8  # each call costs two more steps
_MIN_WORK_TO_WIDEN = 80  # for each node; a smaller budget is better spent on more tours
_MAX_FIRST_HOPS, _SECOND_HOPS = 12, 3
_GRAPH_WORK, _WIDENING_WORK = 3, 3  # for each node


class EdgeGraph(NamedTuple):
    """The edges that are not forced. `held_karp.Relaxation` explains `alpha` and `usage`."""

    edges: Indices  # [edges, 2]
    cost: Reals  # [edges]
    alpha: Reals  # [edges]
    usage: Reals  # [edges]
    scale: Reals  # [nodes]: the mean cost of the node's cheapest edges


def near_edges(circuit: Circuit, budget: Budget) -> Indices:
    """The edges to each node's nearest neighbours and, if there is time, those that link separate clusters."""
    if (edges := quadrant_edges(circuit)) is not None:
        return edges
    link_clusters = circuit.candidates_seconds < 0.3 * budget.seconds
    if circuit.nodes_per_city == 1 or not link_clusters:
        return circuit.candidates(circuit.order, link_clusters)
    return np.concatenate([circuit.candidates(circuit.order, False), circuit.rank[circuit.two_way_candidates()]])


def edge_graph(circuit: Circuit, costs: Costs, tour: Indices, budget: Budget) -> Generator[bool, None, EdgeGraph]:
    """Take the edges to near neighbours and those of `tour`, and set the penalties in `costs` by subgradient ascent.

    If there is time, also take the edges that are two hops long. Where cities lie in rows, about one edge in a hundred
    of a best tour is such an edge.
    """
    near = near_edges(circuit, budget)
    yield False
    ascent = Ascent(circuit, costs, np.concatenate([near, legs_of(tour)]))
    budget.work += _GRAPH_WORK * circuit.size
    step_work = STEP_WORK * len(ascent.edges)
    steps = int(
        np.clip((1 + costs.asymmetric) * _ASCENT_SHARE * budget.expected_work / step_work, 1, _MAX_ASCENT_STEPS)
    )
    calls = max(1, steps // int(max(_ASCENT_WORK_PER_CALL / step_work, _MIN_STEPS_PER_CALL)))
    for step_sizes in pairwise(np.geomspace(0.4 * min(1, steps / 10), 0.01, calls + 1)):
        yield False
        relaxed = ascent.run(steps // calls, *step_sizes)
        budget.work += (steps // calls + 2) * step_work
    edges, cost, alpha, usage = ascent.edges, ascent.lengths, relaxed.alpha, relaxed.usage
    if budget.expected_work > _MIN_WORK_TO_WIDEN * circuit.size and not costs.asymmetric:
        yield False
        added = distinct(circuit.size, _two_hops(costs, edges, alpha + 0.01 * cost))
        edges, cost = np.concatenate([edges, added]), np.concatenate([cost, circuit.costs(circuit.order[added])])
        weights = cost + ascent.penalty[edges[:, 0]] + ascent.penalty[edges[:, 1]]
        special_edges = int(np.searchsorted(ascent.edges[:, 0], 1))
        tree = minimum_one_tree(circuit.size, ascent.edges, weights, special_edges)
        alpha, usage = alpha_nearness(circuit.size, edges, weights, special_edges, tree), np.pad(usage, (0, len(added)))
        budget.work += _WIDENING_WORK * circuit.size
    yield False
    free = np.flatnonzero(cost != FORCED) if len(circuit.forced) else slice(None)
    return EdgeGraph(edges[free], cost[free], alpha[free], usage[free], ascent.scale)


@kernel
def best_neighbors(size: int, edges: Indices, keys: Reals, count: int) -> Indices:
    """[nodes, count]: each node's neighbours along the edges of least key, in that order and padded with -1."""
    nodes, lowest = np.full((size, count), -1, np.int32), np.full((size, count), np.inf)
    for edge in range(len(edges)):
        for end in range(2):
            insert(nodes, lowest, wide(edges[edge, end]), wide(edges[edge, 1 - end]), keys[edge])
    return nodes


@inner
def insert(nodes: Indices, keys: Reals, row: int, node: int, key: float) -> None:
    """Insert a node into a row that is sorted by key, dropping whichever entry has the largest key."""
    at, slot = np.uint32(row), keys.shape[1] - 1
    if key < keys[at, slot]:
        while slot and keys[at, slot - 1] > key:
            nodes[at, slot], keys[at, slot] = nodes[at, slot - 1], keys[at, slot - 1]
            slot -= 1
        nodes[at, slot], keys[at, slot] = node, key


@kernel
def _two_hops(costs: Costs, edges: Indices, keys: Reals) -> Indices:
    """The new edges from each node to its neighbours' best neighbours. Node 0, the 1-tree's special node, gets none."""
    size, count = len(costs.city), 0
    best, (offsets, neighbors, _) = best_neighbors(size, edges, keys, _SECOND_HOPS), adjacency_of(size, edges)
    added, seen_from = np.empty((size * _MAX_FIRST_HOPS * _SECOND_HOPS, 2), np.int32), np.zeros(size, np.int32)
    for node in range(1, size):
        for arc in range(offsets[node], offsets[node + 1]):
            seen_from[neighbors[arc]] = node
        seen_from[node] = node
        for arc in range(offsets[node], min(offsets[node + 1], offsets[node] + _MAX_FIRST_HOPS)):
            for hop in range(_SECOND_HOPS * (costs.city[neighbors[arc]] >= 0)):
                other = best[neighbors[arc], hop]
                if other > 0 and seen_from[other] != node:
                    seen_from[other], added[count, 0], added[count, 1] = node, node, other
                    count += 1
    return added[:count]
