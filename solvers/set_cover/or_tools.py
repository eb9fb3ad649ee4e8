"""`ortools` for set cover."""

from itertools import pairwise

import numpy as np

from greedyq.problems.answers import membership
from greedyq.problems.kernels.arrays import indices
from greedyq.problems.set_cover.sets import Sets
from greedyq.solvers.base import Answer, SolverContext
from greedyq.solvers.common import cp_sat
from greedyq.solvers.set_cover.classics import pruned_greedy


def solve(context: SolverContext[Sets]) -> Answer:
    """Solve with CP-SAT. Each set is a Boolean, and each element is a clause: one of its sets must be chosen."""
    sets = context.instance
    # In estimating the model's size, four variables or ten literals count as one more constraint.
    cp_sat.require_room(context, sets.element_count + sets.size // 4 + sets.edge_count // 10)
    hint = membership(sets.size, context.better(pruned_greedy(context).solution))
    model, (offsets, neighbors, _) = cp_sat.new_model(sets.size), sets.graph.adjacency
    cp_sat.add_clauses(model, (neighbors[first:stop].tolist() for first, stop in pairwise(offsets[sets.size :])))
    return cp_sat.optimize(context, model, sets.costs, hint, lambda values: indices(np.flatnonzero(values)))
