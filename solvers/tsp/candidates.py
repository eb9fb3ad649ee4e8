"""Scores the edges, and chooses each node's candidate neighbours and the edges that the starts may take."""

import numpy as np

from greedyq.problems.kernels.arrays import Indices, Reals, wide
from greedyq.problems.kernels.jit import kernel
from greedyq.solvers.tsp.chains import Candidates
from greedyq.solvers.tsp.costs import Costs, between
from greedyq.solvers.tsp.edge_graph import EdgeGraph, best_neighbors, insert
from greedyq.solvers.tsp.starts import Likely

_CANDIDATES = 8  # per node
_MAX_REVERSE_CANDIDATES = 3  # extra edges per node, to nodes that have it as a candidate
_MAX_LIKELY_RANK = 0.9  # as `Likely.rank`
# A missing edge between clusters costs more than one within a cluster, so a long edge is a candidate sooner. With
# asymmetric costs that does not pay.
_LONG_EDGE_BONUS = 0.55


def choose(costs: Costs, graph: EdgeGraph) -> tuple[Candidates, Likely]:
    """Rank the edges by how often the 1-trees used them, and by their alpha-nearness relative to their cost."""
    scale = np.maximum(graph.scale[graph.edges[:, 0]], graph.scale[graph.edges[:, 1]])
    alpha = np.maximum(graph.alpha, 0)
    rank = 0.8 - 0.625 * graph.usage + alpha / (alpha + 0.2 * (graph.cost + scale))
    keys = rank if costs.asymmetric else rank - _LONG_EDGE_BONUS * graph.cost / (graph.cost + scale)
    best = best_neighbors(len(costs.city), graph.edges, keys, _CANDIDATES)
    likely = np.flatnonzero(rank < _MAX_LIKELY_RANK)
    return Candidates(*_with_reverse(costs, best)), Likely(graph.edges.take(likely, axis=0), rank[likely])


@kernel
def _with_reverse(costs: Costs, best: Indices) -> tuple[Indices, Reals]:
    """Add the reverse candidates. Returns each node's neighbours and their penalized costs, sorted by cost."""
    size, width = len(best), best.shape[1] + _MAX_REVERSE_CANDIDATES
    chosen, lengths, reverse_count = np.zeros((size, width), np.int32), np.full((size, width), np.inf), np.zeros(size)
    for slot in range(best.shape[1]):
        for node in range(size):
            other = wide(best[node, slot])
            if other < 0:
                continue
            length, mutual = between(costs, node, other), False
            insert(chosen, lengths, node, other, length)
            for place in range(best.shape[1]):
                mutual |= best[other, place] == node
            if reverse_count[other] < _MAX_REVERSE_CANDIDATES and not mutual:
                reverse_count[other] += 1
                insert(chosen, lengths, other, node, length)
    return chosen, lengths
