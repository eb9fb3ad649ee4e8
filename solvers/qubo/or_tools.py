"""The `ortools` solver for QUBO."""

import numpy as np

from greedyq.problems.answers import membership
from greedyq.problems.graph import Graph
from greedyq.problems.kernels.arrays import indices, reals
from greedyq.solvers.base import Answer, SolverContext
from greedyq.solvers.common import cp_sat
from greedyq.solvers.registry import solvers_for


def solve(context: SolverContext[Graph]) -> Answer:
    """Solve the usual linearization, as a user would. In the cut's own model, large penalties nearly cancel.

    With the anchor at 0, an edge of weight w adds w (x + y - 2xy) to the cut.
    """
    graph, anchor = context.instance, context.instance.size - 1
    cp_sat.require_room(context, 2 * graph.edge_count + graph.size // 4)
    side = membership(graph.size, context.better(solvers_for("max_cut")["single_flip"].load()(context).solution))
    side, inner = side != side[anchor], (graph.edges != anchor).all(axis=1)
    (one, other), coefficients = graph.edges[inner].T, -2 * graph.weights[inner]

    model, product = cp_sat.new_model(graph.size + len(one)), graph.size + np.arange(len(one))
    cp_sat.add_clauses(model, [[~anchor], *np.column_stack([product, ~one, ~other])[coefficients < 0].tolist()])
    for factor in (one, other):
        cp_sat.add_clauses(model, np.column_stack([~product, factor])[coefficients > 0].tolist())
    linear = reals(np.bincount(graph.edges.ravel(), graph.weights.repeat(2), graph.size))
    linear[anchor] = 0
    objective, hint = np.concatenate([linear, coefficients]), np.concatenate([side, side[one] & side[other]])
    return cp_sat.optimize(context, model, objective, hint, lambda values: indices(np.flatnonzero(values[:anchor])))
