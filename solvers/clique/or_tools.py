"""The `ortools` solver for clique."""

from itertools import pairwise

import numpy as np

from greedyq.problems.graph import Graph, induce
from greedyq.problems.kernels.arrays import Flags, Indices, indices
from greedyq.solvers.base import Answer, SolverContext
from greedyq.solvers.clique.classics import greedy, neighborhood_weights
from greedyq.solvers.clique.complement import as_vertex_cover
from greedyq.solvers.common import cp_sat
from greedyq.solvers.common.reduced import ReducedContext
from greedyq.solvers.registry import solvers_for

_MAX_PRUNING_ROUNDS = 30
_ROUNDING = 1e-9  # relative; a sum of weights may be too low by this much
_MIN_DENSITY = 0.1  # for the model on the complement, which is the stronger one


def solve(context: SolverContext[Graph]) -> Answer:
    graph, hint = context.instance, context.better(greedy(context).solution)
    context.offer(lambda: hint, urgent=True)
    kept, edge_count = _able_to_match(graph, hint)
    nodes = indices(np.flatnonzero(kept))
    pairs = len(nodes) * (len(nodes) - 1) // 2
    if edge_count < _MIN_DENSITY * pairs:
        cp_sat.require_room(context, 2 * len(nodes) + edge_count // 4)
        return _solve_sparse(context, kept, hint)
    cp_sat.require_room(context, (pairs - edge_count) // 2)
    inner = ReducedContext(context, as_vertex_cover(graph, nodes))
    return inner.lifted(solvers_for("vertex_cover")["ortools"].load()(inner))


def _solve_sparse(context: SolverContext[Graph], kept: Flags, hint: Indices) -> Answer:
    """A chosen node and its chosen neighbours are all the chosen nodes. More Booleans spell their count in binary."""
    nodes, (offsets, neighbors, _) = induce(context.instance.adjacency, kept)
    size, powers = len(nodes), [2**bit for bit in range((int(np.diff(offsets).max()) + 1).bit_length())]
    model, digits = cp_sat.new_model(size + len(powers)), range(size, size + len(powers))

    def counts_all(members: list[int], if_chosen: list[int]) -> None:
        constraint = model.proto.constraints.add()
        constraint.enforcement_literal.extend(if_chosen)
        constraint.linear.vars.extend([*members, *digits])
        constraint.linear.coeffs.extend([1] * len(members) + [-power for power in powers])
        constraint.linear.domain.extend((0, 0))

    counts_all(list(range(size)), [])
    for node, (first, stop) in enumerate(pairwise(offsets.tolist())):
        counts_all([node, *neighbors[first:stop].tolist()], [node])
    weights = np.append(context.instance.node_weights[nodes], np.zeros(len(powers)))
    chosen = np.append(np.isin(nodes, hint), [bool(len(hint) & power) for power in powers])
    return cp_sat.optimize(context, model, weights, chosen, lambda values: nodes[values[:size]])


def _able_to_match(graph: Graph, clique: Indices) -> tuple[Flags, int]:
    """Return a mask that contains every clique as heavy as `clique`, and the number of edges within it."""
    edges, needed = graph.edges, graph.node_weights[clique].sum() * (1 - _ROUNDING)
    for _ in range(_MAX_PRUNING_ROUNDS):
        kept, before = neighborhood_weights(graph.node_weights, edges) >= needed, len(edges)
        ends = kept.take(edges)
        if len(edges := edges[ends[:, 0] & ends[:, 1]]) == before:
            break
    return kept, len(edges)
