"""Partition crossover of two covers."""

import numpy as np

from greedyq.problems.graph import components
from greedyq.problems.kernels.arrays import Flags, indices
from greedyq.solvers.set_cover.subproblem import Subproblem


def crossover(problem: Subproblem, one: Flags, other: Flags) -> Flags:
    """A cover that costs no more than either of the two. O(pairs).

    It has the sets that both have. The elements that these leave uncovered join the sets that only one has into
    connected components, and each component takes the sets of the cover that is cheaper there. `other` wins a tie.
    """
    child = one & other
    rows, part = problem.restricted(np.concatenate([one ^ other, np.ones(problem.element_count, np.bool_)]), child)
    sets, (offsets, neighbors, _) = rows[: part.size], part.graph
    pairs = np.column_stack(
        [np.arange(part.size).repeat(np.diff(offsets[: part.size + 1])), neighbors[: offsets[part.size]]]
    )
    component, count = components(len(rows), indices(pairs))
    saving = np.zeros(count, np.int64)  # of each component, if it takes the sets of `other`
    np.add.at(saving, component[: part.size], np.where(one[sets], part.cost, -part.cost))
    child[sets] = np.where(saving[component[: part.size]] >= 0, other[sets], one[sets])
    return child
