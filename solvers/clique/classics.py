"""Greedy heuristics for clique."""

import numpy as np

from greedyq.problems.graph import Graph
from greedyq.problems.kernels.arrays import Indices, Reals, indices
from greedyq.problems.kernels.clock import now
from greedyq.solvers.base import Answer, SolverContext
from greedyq.solvers.clique.branching import degeneracy_order
from greedyq.solvers.common.greedy import finish_by

_STARTS = 100
_ORDER_SETUPS = 3  # the time for the degeneracy order, in multiples of the problem's `TimeEstimate.setup`


def greedy(context: SolverContext[Graph]) -> Answer:
    """Prefer nodes of high degree, and then nodes that are late in the degeneracy order, which hubs do not mislead."""
    graph, first = context.instance, by_degree(context, _STARTS)
    if first.cut_short or now() + _ORDER_SETUPS * context.problem.time_estimate(graph).setup > finish_by(context):
        return Answer(first.solution, cut_short=True)
    lateness = np.argsort(degeneracy_order(graph)) / graph.size
    return _grow(context, graph.node_weights * (1 + lateness), _STARTS, first.solution)


def by_degree(context: SolverContext[Graph], starts: int) -> Answer:
    graph, best = context.instance, context.problem.fallback(context.instance)
    if now() + context.problem.time_estimate(graph).setup > finish_by(context):
        return Answer(best, cut_short=True)
    return _grow(context, graph.node_weights * neighborhood_weights(graph.node_weights, graph.edges), starts, best)


def _grow(context: SolverContext[Graph], promise: Reals, starts: int, best: Indices) -> Answer:
    """From each of the most promising nodes, keep adding the most promising common neighbour. Improves on `best`."""
    graph, until = context.instance, finish_by(context)
    weights, (offsets, neighbors, _) = graph.node_weights, graph.adjacency
    is_neighbor = np.zeros(graph.size, np.bool_)
    for start in np.argsort(-promise, kind="stable")[:starts]:
        clique, candidates = [start], neighbors[offsets[start] : offsets[start + 1]]
        while len(candidates) and now() < until:
            clique.append(node := candidates[promise[candidates].argmax()])
            around = neighbors[offsets[node] : offsets[node + 1]]
            is_neighbor[around] = True
            candidates, is_neighbor[around] = candidates[is_neighbor[candidates]], False
        if weights[clique].sum() > weights[best].sum():
            best = indices(sorted(clique))
        if now() >= until:
            return Answer(best, cut_short=True)
    return Answer(best)


def neighborhood_weights(weights: Reals, edges: Indices) -> Reals:
    """For each node, its own weight plus its neighbours'."""
    return weights + np.bincount(edges.ravel(), weights.take(edges)[:, ::-1].ravel(), len(weights))
