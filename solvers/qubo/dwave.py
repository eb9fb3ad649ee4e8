"""The `dwave` solver for QUBO and Ising models."""

import numpy as np

from greedyq.problems.graph import Graph
from greedyq.problems.kernels.arrays import indices
from greedyq.solvers.base import Answer, SolverContext
from greedyq.solvers.common.dwave import anneal, graph_or_skip, quadratic_model


def solve(context: SolverContext[Graph]) -> Answer:
    """Anneal the model without its anchor, whose many edges would make the sampler start far too hot."""
    graph = graph_or_skip(context)
    weights = graph.weights / (np.abs(graph.weights).max(initial=0.0) or 1.0)
    model = quadratic_model(np.zeros(graph.size), graph.edges, weights, "SPIN")
    model.fix_variable(graph.size - 1, -1)
    return Answer(indices(np.flatnonzero(anneal(context, model, None))))
