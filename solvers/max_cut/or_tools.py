"""`ortools` for max cut."""

import numpy as np

from greedyq.problems.base import membership
from greedyq.problems.graph import Graph
from greedyq.problems.kernels.arrays import indices
from greedyq.solvers.base import Answer, SolverContext
from greedyq.solvers.common import cp_sat
from greedyq.solvers.max_cut.classics import single_flip


def solve(context: SolverContext[Graph]) -> Answer:
    """A Boolean for each node's side and for each edge being cut. An edge needs only the two clauses that
    stop it taking the value that its weight would like.
    """
    graph = context.instance
    cp_sat.require_room(context, 2 * graph.edge_count + graph.size // 4)
    counted = graph.weights != 0
    (one, other), weights = graph.edges[counted].T, graph.weights[counted]
    side = membership(graph.size, context.better(single_flip(context).solution))

    model = cp_sat.new_model(graph.size + len(weights))
    cut = graph.size + np.arange(len(weights))
    unhappy, opposite = np.where(weights > 0, ~cut, cut), np.where(weights > 0, other, ~other)
    cp_sat.add_clauses(model, np.column_stack([unhappy, one, opposite]).tolist())
    cp_sat.add_clauses(model, np.column_stack([unhappy, ~one, ~opposite]).tolist())
    anchor = int(np.diff(graph.adjacency.offsets).argmax())  # a cut equals its mirror image
    cp_sat.add_clauses(model, [[anchor if side[anchor] else ~anchor]])

    objective, hint = np.concatenate([np.zeros(graph.size), weights]), np.concatenate([side, side[one] != side[other]])
    return cp_sat.optimize(
        context, model, objective, hint, lambda values: indices(np.flatnonzero(values[: graph.size]))
    )
