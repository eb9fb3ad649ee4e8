"""Classic heuristics for set cover: `pruned_greedy`, and `greedy` move by move for `explain`."""

from collections.abc import Iterator

import numpy as np

from greedyq.problems.answers import membership
from greedyq.problems.graph import Adjacency
from greedyq.problems.kernels.arrays import Flags, Indices, indices
from greedyq.problems.kernels.jit import kernel
from greedyq.problems.set_cover.environment import SetCoverEnvironment
from greedyq.problems.set_cover.sets import Sets
from greedyq.solvers.base import Answer, SolverContext
from greedyq.solvers.common import greedy


def pruned_greedy(context: SolverContext[Sets]) -> Answer:
    """Run `greedy`, then drop redundant sets, the most expensive first."""
    built, sets = greedy.solve(context), context.instance
    if built.cut_short:
        return built
    chosen = membership(sets.size, built.solution)
    costliest_first = built.solution[np.argsort(-sets.costs[built.solution], kind="stable")]
    _prune(sets.graph.adjacency, chosen, sets.times_covered(chosen), costliest_first)
    return Answer(indices(np.flatnonzero(chosen)))


@kernel
def _prune(adjacency: Adjacency, chosen: Flags, times_covered: Indices, order: Indices) -> None:
    """Drop each set of `order` in turn, unless it is the only chosen set that covers some element.

    `chosen` [sets] and `times_covered` [elements] are updated in place, and `chosen` stays a cover. O(pairs).
    """
    for node in order:
        first, stop = adjacency.offsets[node], adjacency.offsets[node + 1]
        chosen[node] = False
        for arc in range(first, stop):
            chosen[node] |= times_covered[adjacency.neighbors[arc] - len(chosen)] == 1
        for arc in range(first, stop):
            times_covered[adjacency.neighbors[arc] - len(chosen)] -= not chosen[node]


def greedy_steps(sets: Sets, environment: SetCoverEnvironment) -> Iterator[Indices]:
    """Apply the moves of `greedy` to the environment one at a time, and yield each set as it is taken."""
    while not environment.done:
        useful = np.flatnonzero(environment.left[: sets.size])
        node = useful[np.argmin(environment.cost[useful] / environment.left[useful])]
        environment.apply(indices([[node, 1]]))
        yield indices([node])
