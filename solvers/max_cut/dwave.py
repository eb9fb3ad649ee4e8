"""The `dwave` solver for max cut: simulated annealing on the equivalent Ising model."""

import numpy as np

from greedyq.problems.graph import Graph
from greedyq.problems.kernels.arrays import indices
from greedyq.solvers.base import Answer, SolverContext
from greedyq.solvers.common.dwave import anneal, graph_or_skip, quadratic_model


def solve(context: SolverContext[Graph]) -> Answer:
    graph = graph_or_skip(context)
    weights = graph.weights / (np.abs(graph.weights).max(initial=0.0) or 1.0)
    side = anneal(context, quadratic_model(np.zeros(graph.size), graph.edges, weights, "SPIN"), None)
    return Answer(indices(np.flatnonzero(side)))
