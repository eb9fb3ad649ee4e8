"""The `ortools` solver for max cut."""

import numpy as np

from greedyq.problems.answers import membership
from greedyq.problems.graph import Graph
from greedyq.problems.kernels.arrays import indices
from greedyq.solvers.base import Answer, SolverContext
from greedyq.solvers.common import cp_sat
from greedyq.solvers.max_cut.classics import single_flip


def solve(context: SolverContext[Graph]) -> Answer:
    """Solve a CP-SAT model with a Boolean for each node's side and a Boolean for whether each edge is cut.

    Each edge needs only two of the four XOR clauses. The objective pushes the edge's Boolean one way, so the clauses
    only have to forbid that value when the sides of the edge's ends do not justify it.
    """
    graph = context.instance
    cp_sat.require_room(context, 2 * graph.edge_count + graph.size // 4)
    nonzero = graph.weights != 0
    (one, other), weights = graph.edges[nonzero].T, graph.weights[nonzero]
    side = membership(graph.size, context.better(single_flip(context).solution))

    model = cp_sat.new_model(graph.size + len(weights))
    cut = graph.size + np.arange(len(weights))
    unsatisfied, opposite = np.where(weights > 0, ~cut, cut), np.where(weights > 0, other, ~other)
    cp_sat.add_clauses(model, np.column_stack([unsatisfied, one, opposite]).tolist())
    cp_sat.add_clauses(model, np.column_stack([unsatisfied, ~one, ~opposite]).tolist())
    anchor = int(np.diff(graph.adjacency.offsets).argmax())  # fixing one node's side breaks the symmetry
    cp_sat.add_clauses(model, [[anchor if side[anchor] else ~anchor]])

    objective, hint = np.concatenate([np.zeros(graph.size), weights]), np.concatenate([side, side[one] != side[other]])
    return cp_sat.optimize(
        context, model, objective, hint, lambda values: indices(np.flatnonzero(values[: graph.size]))
    )
