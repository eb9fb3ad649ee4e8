"""`pruned_greedy` for set cover."""

from collections.abc import Iterator

import numpy as np

from greedyq.problems.base import membership
from greedyq.problems.graph import Adjacency
from greedyq.problems.kernels.arrays import Flags, Indices, indices
from greedyq.problems.kernels.jit import kernel
from greedyq.problems.set_cover.environment import SetCoverEnvironment
from greedyq.problems.set_cover.sets import Sets
from greedyq.solvers.base import Answer, SolverContext
from greedyq.solvers.common import greedy


def pruned_greedy(context: SolverContext[Sets]) -> Answer:
    built, sets = greedy.solve(context), context.instance
    if built.cut_short:
        return built
    chosen = membership(sets.size, built.solution)
    dearest_first = built.solution[np.argsort(-sets.costs[built.solution], kind="stable")]
    _prune(sets.graph.adjacency, chosen, sets.times_covered(chosen), dearest_first)
    return Answer(indices(np.flatnonzero(chosen)))


@kernel
def _prune(adjacency: Adjacency, chosen: Flags, times: Indices, order: Indices) -> None:
    for node in order:
        first, stop = adjacency.offsets[node], adjacency.offsets[node + 1]
        chosen[node] = False
        for arc in range(first, stop):
            chosen[node] |= times[adjacency.neighbors[arc] - len(chosen)] == 1
        for arc in range(first, stop):
            times[adjacency.neighbors[arc] - len(chosen)] -= not chosen[node]


def greedy_steps(sets: Sets, environment: SetCoverEnvironment) -> Iterator[Indices]:
    """`greedy`, one set at a time."""
    while not environment.done:
        useful = np.flatnonzero(environment.left[: sets.size])
        node = useful[np.argmin(environment.cost[useful] / environment.left[useful])]
        environment.apply(indices([[node, 1]]))
        yield indices([node])
