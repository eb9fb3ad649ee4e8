"""Local search for set cover by element weighting, after Gao, Yao, Weise and Li (2015)."""

from collections.abc import Generator, Iterator

import numpy as np

from greedyq.problems.base import membership
from greedyq.problems.graph import induce
from greedyq.problems.kernels.arrays import Flags, Indices, indices
from greedyq.problems.kernels.rng import seeded_state
from greedyq.problems.set_cover.environment import unit_costs
from greedyq.problems.set_cover.relaxation import fair_prices, promising, relax
from greedyq.problems.set_cover.sets import Sets
from greedyq.solvers.base import Search
from greedyq.solvers.budget import Budget
from greedyq.solvers.common.fixed_point import fixed_point
from greedyq.solvers.set_cover import weighting
from greedyq.solvers.set_cover.bound import relaxing_seconds

_STEPS_PER_WORK = 400
_STEPS_PER_CALL = 200_000
_CORE = 8  # sets for each element
_ROUNDS, _STEPS = 6, 50  # of the relaxation
_MOST_RELAXING = 0.2  # of the budget


class SetCoverSearch(Search[Sets]):
    """Where there are many sets of unequal cost, it searches only those that the relaxation favours."""

    method = "element weighting"

    def __init__(self, sets: Sets, start: Indices, seed: int, budget: Budget) -> None:
        self._sets, self._rng_state, self._budget = sets, seeded_state(seed), budget
        self._nodes, self._best = indices(np.arange(sets.size)), membership(sets.size, start)

    def best(self) -> Indices:
        return self._nodes[self._best]

    def steps(self) -> Iterator[bool]:
        sets, graph = self._sets, self._sets.graph.adjacency
        if sets.size > 2 * sets.element_count and np.ptp(sets.costs):
            nodes, graph = induce(graph, (yield from self._core()))
            self._nodes = nodes[nodes < sets.size]
            self._best = self._best[self._nodes]
        cost = fixed_point(sets.costs[self._nodes], np.floor).integers
        walk = weighting.walk_from(graph, cost, self._best)
        while walk.totals[weighting.RECORD] > 0:
            record = walk.totals[weighting.RECORD]
            self._budget.work += weighting.swap(graph, cost, walk, self._rng_state, _STEPS_PER_CALL) / _STEPS_PER_WORK
            yield bool(walk.totals[weighting.RECORD] < record)

    def _core(self) -> Generator[bool, None, Flags]:
        graph, cost = self._sets.graph.adjacency, unit_costs(self._sets.costs)
        fair, values = fair_prices(graph, cost), np.zeros(len(graph.offsets) - 1)
        for _ in range(_ROUNDS):
            if self._budget.used > _MOST_RELAXING or not self._budget.fits(relaxing_seconds(self._sets, _STEPS)):
                break
            relax(graph, cost, fair, values, _STEPS)
            self._budget.work += 2e5 * relaxing_seconds(self._sets, _STEPS)
            yield False
        kept = promising(graph, cost, values if values.any() else fair * (np.arange(len(fair)) >= len(cost)), _CORE)
        kept[: len(cost)] |= self._best
        return kept
