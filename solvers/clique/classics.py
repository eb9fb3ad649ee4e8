"""The baselines for clique."""

import numpy as np

from greedyq.problems.graph import Graph
from greedyq.problems.kernels.arrays import Indices, Reals, indices
from greedyq.problems.kernels.clock import now
from greedyq.solvers.base import Answer, SolverContext
from greedyq.solvers.clique.branching import degeneracy_order
from greedyq.solvers.clique.complement import as_vertex_cover
from greedyq.solvers.common.greedy import finish_by
from greedyq.solvers.common.reduced import ReducedContext
from greedyq.solvers.registry import solvers_for

_STARTS = 100
_ORDER_SETUPS = 3  # the time for the degeneracy order, in multiples of the problem's `TimeEstimate.setup`
_MAX_PRUNING_ROUNDS = 30
_ROUNDING = 1e-9  # relative; a sum of weights may be too low by this much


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
    return _grow(context, graph.node_weights * _neighborhood_weights(graph.node_weights, graph.edges), starts, best)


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


def or_tools(context: SolverContext[Graph]) -> Answer:
    from greedyq.solvers.common import cp_sat  # imported late, so that `greedy` does not load OR-Tools

    graph, hint = context.instance, context.better(greedy(context).solution)
    context.offer(lambda: hint, urgent=True)
    nodes, edge_count = _able_to_match(graph, hint)
    cp_sat.require_room(context, (len(nodes) * (len(nodes) - 1) // 2 - edge_count) // 2)
    inner = ReducedContext(context, as_vertex_cover(graph, nodes))
    return inner.lifted(solvers_for("vertex_cover")["ortools"].load()(inner))


def _neighborhood_weights(weights: Reals, edges: Indices) -> Reals:
    """For each node, its own weight plus its neighbours'."""
    return weights + np.bincount(edges.ravel(), weights.take(edges)[:, ::-1].ravel(), len(weights))


def _able_to_match(graph: Graph, clique: Indices) -> tuple[Indices, int]:
    """Return some nodes that contain every clique as heavy as `clique`, and the number of edges among them."""
    edges, needed = graph.edges, graph.node_weights[clique].sum() * (1 - _ROUNDING)
    for _ in range(_MAX_PRUNING_ROUNDS):
        kept, before = _neighborhood_weights(graph.node_weights, edges) >= needed, len(edges)
        ends = kept.take(edges)
        if len(edges := edges[ends[:, 0] & ends[:, 1]]) == before:
            break
    return indices(np.flatnonzero(kept)), len(edges)
