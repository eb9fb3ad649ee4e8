"""The cliques among some of a graph's nodes, as the vertex covers of their complement graph."""

import numpy as np

from greedyq.problems.graph import Graph
from greedyq.problems.kernels.arrays import Indices, exact_sum, indices
from greedyq.problems.reduction import Reduction, complement, rounding_error


def as_vertex_cover(graph: Graph, nodes: Indices) -> Reduction:
    """This takes a byte for each pair of `nodes`. Its bounds hold for the graph only if they contain a best clique."""
    size, weights, position = len(nodes), graph.node_weights[nodes], np.full(graph.size, -1, np.int32)
    position[nodes] = np.arange(size)
    ends = position.take(graph.edges)
    lower, higher = np.minimum(*ends.T), np.maximum(*ends.T)
    apart = ~np.tri(size, dtype=np.bool_)
    apart[lower[lower >= 0], higher[lower >= 0]] = False
    return Reduction(
        "vertex_cover",
        Graph.of(size, np.argwhere(apart), node_weights=weights),
        lift=lambda cover: indices(np.sort(nodes[complement(size, cover)])),
        project=lambda clique: indices(np.flatnonzero(~np.isin(nodes, clique))),
        offset=exact_sum(weights),
        slope=-1,
        error=rounding_error(weights),
    )
