"""The `dwave` solver for vertex cover."""

import numpy as np

from greedyq.problems.graph import Graph
from greedyq.problems.kernels.arrays import indices
from greedyq.solvers.base import Answer, SolverContext
from greedyq.solvers.common.dwave import anneal, graph_or_skip, quadratic_model


def solve(context: SolverContext[Graph]) -> Answer:
    """Anneal a QUBO in which a node's variable is 1 if the node is left out of the cover.

    An uncovered edge is penalized by 1.1 times the weight of its lighter end. If the result still has uncovered edges,
    their lighter ends are added to the cover.
    """
    graph = graph_or_skip(context)
    weights, loops = graph.node_weights / (graph.node_weights.mean() or 1.0), graph.edges[:, 0] == graph.edges[:, 1]
    linear, edges = -weights, graph.edges[~loops]
    linear[graph.edges[loops, 0]] = 1.0
    betas = 2.0, 60.0 if np.ptp(weights) else 12.0
    out = anneal(context, quadratic_model(linear, edges, 1.1 * weights[edges].min(axis=1), "BINARY"), betas)
    uncovered = graph.edges[out[graph.edges].all(axis=1)]
    out[uncovered[np.arange(len(uncovered)), weights[uncovered].argmin(axis=1)]] = False
    return Answer(indices(np.flatnonzero(~out)))
