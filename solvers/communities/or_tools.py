"""The `ortools` solver for communities."""

from itertools import combinations

import numpy as np

from greedyq.problems.common.grouping import Grouping
from greedyq.problems.communities.problem import connected
from greedyq.problems.kernels.arrays import Flags, Indices, indices
from greedyq.solvers.base import Answer, SkippedError, SolverContext
from greedyq.solvers.common import cp_sat
from greedyq.solvers.common.groups.or_tools import edges_of
from greedyq.solvers.common.groups.search import greedy
from greedyq.solvers.communities.search import CommunitySearch


def solve(context: SolverContext[Grouping]) -> Answer:
    """A Boolean says that two nodes are together, which must be transitive (Groetschel and Wakabayashi, 1989)."""
    instance = context.instance
    if instance.groups or not instance.weights.any():
        raise SkippedError("its model needs edges of some weight, and cannot set the number of communities")
    size = len(instance.unit_weights)
    cp_sat.require_room(context, size**3 // 2)
    model = CommunitySearch.model_of(instance)
    network = model.network
    hint = model.project(context.better(greedy(context).solution))

    values = -2 * instance.resolution * np.outer(network.sizes, network.sizes)
    one, other, weights = edges_of(network)
    values[one, other] += weights
    low, high = np.triu_indices(size, 1)
    pair = np.zeros((size, size), np.int64)
    pair[low, high] = np.arange(len(low))
    constant = len(low)  # a variable that is always true, and is worth the modularity with every node alone
    cp_model = cp_sat.new_model(constant + 1)
    a, b, c = np.array(list(combinations(range(size), 3)), np.int64).reshape(-1, 3).T
    sides = np.column_stack([pair[a, b], pair[b, c], pair[a, c]])
    for side in range(3):
        cp_sat.add_clauses(cp_model, np.where(np.arange(3) == side, sides, ~sides).tolist())
    cp_sat.add_clauses(cp_model, [[constant], *([~int(apart)] for apart in np.flatnonzero(high < network.pinned))])

    def decode(together: Flags) -> Indices:
        same = np.eye(size, dtype=np.bool_)
        same[low, high] = together[:constant]
        return connected(instance, model.lift(indices(same.argmax(axis=0))))

    worth = np.append(values[low, high], context.score(instance.units))
    return cp_sat.optimize(context, cp_model, worth, np.append(hint[low] == hint[high], True), decode)
