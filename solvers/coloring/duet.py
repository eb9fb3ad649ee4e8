"""Looks for a colouring with a set number of colours by HEAD (Moalic and Gondran, 2018).

Two colourings are crossed both ways, and tabu search improves each child. Every few generations, one of them is
replaced by the best of the cycle before the last. When the two have become the same, it starts again, with longer
searches.
"""

import numpy as np

from greedyq.problems.kernels.arrays import Indices, indices
from greedyq.problems.kernels.rng import RngState
from greedyq.solvers.budget import Budget
from greedyq.solvers.coloring.tabu import partition_crossover, tabu_search
from greedyq.solvers.common.groups.network import Network
from greedyq.solvers.common.groups.population import Making

_CYCLE = 10  # generations
_FIRST_ITERATIONS_PER_NODE = 6
_GROWTH = 1.6
_SAME = 0.01  # two colourings count as one if they differ in this share of the nodes


def duet(network: Network, count: int, start: Indices, rng_state: RngState, budget: Budget) -> Making:
    """Run until a colouring has no conflict, and return it."""
    size = len(start)
    rng = np.random.default_rng(rng_state)
    iterations = _FIRST_ITERATIONS_PER_NODE * size
    conflicts, colors = yield from tabu_search(network, count, start, 3 * iterations, rng_state, budget)
    while conflicts:
        parents = [colors, indices(rng.integers(count, size=size))]
        earlier_elite = indices(rng.integers(count, size=size))
        while _distance(parents[0], parents[1], count) > _SAME * size:
            elite = None
            for _ in range(_CYCLE):
                children = [
                    partition_crossover(one, other, count, rng_state) for one, other in (parents, parents[::-1])
                ]
                for at, child in enumerate(children):
                    conflicts, parents[at] = yield from tabu_search(
                        network, count, child, iterations, rng_state, budget
                    )
                    if not conflicts:
                        return parents[at]
                    if elite is None or conflicts <= elite[0]:
                        elite = conflicts, parents[at]
            assert elite is not None
            parents[rng.integers(2)] = earlier_elite
            earlier_elite = elite[1]
        iterations = round(_GROWTH * iterations)
        colors = indices(rng.integers(count, size=size))
        yield False
    return colors


def _distance(one: Indices, other: Indices, count: int) -> int:
    """About how many nodes must change their colour to turn one colouring into the other."""
    shared = np.bincount(one * count + other, minlength=count * count).reshape(count, count)
    return len(one) - int(shared.max(axis=1).sum())
