"""The `ortools` solver for maximum coverage."""

from itertools import pairwise

import numpy as np

from greedyq.problems.answers import membership
from greedyq.problems.kernels.arrays import indices
from greedyq.problems.max_coverage.coverage import Coverage
from greedyq.solvers.base import Answer, SolverContext
from greedyq.solvers.common import cp_sat
from greedyq.solvers.max_coverage.classics import lazy_greedy


def solve(context: SolverContext[Coverage]) -> Answer:
    """Each set and each element is a Boolean. An element counts only if one of its sets is chosen."""
    coverage, size = context.instance, context.instance.size
    # In estimating the model's size, four variables or ten literals count as one more constraint.
    cp_sat.require_room(context, len(coverage.values) + size // 4 + len(coverage.members) // 10)
    chosen = membership(size, context.better(lazy_greedy(context).solution))
    model, (offsets, neighbors, _) = cp_sat.new_model(size + len(coverage.values)), coverage.adjacency
    spans = enumerate(pairwise(offsets[size:].tolist()), size)
    cp_sat.add_clauses(model, ([~element, *neighbors[first:stop].tolist()] for element, (first, stop) in spans))
    spending = model.proto.constraints.add().linear
    spending.vars.extend(range(size))
    spending.coeffs.extend(coverage.prices.tolist())
    spending.domain.extend((0, coverage.capacity))
    weights, hint = np.append(np.zeros(size), coverage.values), np.append(chosen, coverage.times_covered(chosen) > 0)
    return cp_sat.optimize(context, model, weights, hint, lambda values: indices(np.flatnonzero(values[:size])))
