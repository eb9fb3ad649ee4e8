"""The baselines for clique."""

import numpy as np

from greedyq.problems.graph import Graph
from greedyq.problems.kernels.arrays import Indices, Reals, indices
from greedyq.problems.kernels.clock import now
from greedyq.solvers.base import Answer, SolverContext
from greedyq.solvers.clique.complement import as_vertex_cover
from greedyq.solvers.common.greedy import finish_by
from greedyq.solvers.common.reduced import ReducedContext
from greedyq.solvers.registry import solvers_for

_STARTS = 100
_MAX_PRUNING_ROUNDS = 30
_ROUNDING = 1e-9  # relative; a sum of weights may be too low by this much


def greedy(context: SolverContext[Graph], starts: int = _STARTS) -> Answer:
    """A node's promise is its weight times the weight of its neighbourhood."""
    graph, until = context.instance, finish_by(context)
    weights, best = graph.node_weights, context.problem.fallback(graph)
    if now() + context.problem.time_estimate(graph).setup > until:
        return Answer(best, cut_short=True)
    promise, (offsets, neighbors, _) = weights * _neighborhood_weights(weights, graph.edges), graph.adjacency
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
