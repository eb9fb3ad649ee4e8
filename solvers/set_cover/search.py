"""Local search for set cover by element weighting, after Gao, Yao, Weise and Li (2015)."""

from collections.abc import Generator, Iterator

import numpy as np

from greedyq.problems.base import membership
from greedyq.problems.graph import Adjacency, induce
from greedyq.problems.kernels.arrays import Flags, Indices, indices
from greedyq.problems.kernels.rng import seeded_state
from greedyq.problems.set_cover.environment import unit_costs
from greedyq.problems.set_cover.relaxation import fair_prices, promising, relax
from greedyq.problems.set_cover.sets import Sets
from greedyq.solvers.base import Search
from greedyq.solvers.budget import Budget
from greedyq.solvers.common.fixed_point import IntWeights, fixed_point
from greedyq.solvers.set_cover import weighting
from greedyq.solvers.set_cover.bound import relaxing_seconds

_STEPS_PER_WORK = 400  # elementary steps of `weighting.swap` in one work unit; seeded answers depend on it
_STEPS_PER_CALL = 200_000  # elementary steps between two yields
_STEPS_BETWEEN_CANDIDATES = 20_000
_CORE_SETS_PER_ELEMENT = 8  # the core keeps each element's 8 sets of least reduced cost
_RELAX_ROUNDS = 6  # calls of `relax` that choose the core
_STEPS_PER_ROUND = 50  # iterations in each of those calls
_MAX_RELAX_SHARE = 0.2  # no further round starts once this fraction of the budget is spent
_WORK_PER_RELAX_SECOND = 2e5  # work units counted for each second that `relaxing_seconds` estimates


class SetCoverSearch(Search[Sets]):
    """Runs the kernel in `weighting`, on the whole instance or on a core of it.

    If the costs differ and there are more than twice as many sets as elements, only the core is searched: the sets
    that the linear relaxation favours, and those of the starting solution.
    """

    method = "element weighting"

    def __init__(self, sets: Sets, start: Indices, seed: int, budget: Budget) -> None:
        self._sets, self._rng_state, self._budget = sets, seeded_state(seed), budget
        # `_nodes` lists the sets that are searched, and `_best` flags those of them that are in the best cover.
        self._nodes, self._best = indices(np.arange(sets.size)), membership(sets.size, start)
        self._state: tuple[Adjacency, IntWeights, weighting.Walk] | None = None  # once the swaps have begun

    def best(self) -> Indices:
        return self._nodes[self._best]

    def candidates(self) -> Iterator[Indices]:
        """Complete the search's partial cover, and again after each few further swaps."""
        while self._state and self._state[2].totals[weighting.RECORD] > 0:
            graph, cost, walk = self._state
            weighting.swap(graph, cost, walk, self._rng_state, _STEPS_BETWEEN_CANDIDATES)
            yield self._nodes[weighting.completed(graph, cost, walk)]

    def steps(self) -> Iterator[bool]:
        sets, graph = self._sets, self._sets.graph.adjacency
        if sets.size > 2 * sets.element_count and np.ptp(sets.costs):
            nodes, graph = induce(graph, (yield from self._core()))
            self._nodes = nodes[nodes < sets.size]
            self._best = self._best[self._nodes]
        cost = fixed_point(sets.costs[self._nodes], np.floor).integers
        walk = weighting.walk_from(graph, cost, self._best)
        self._state = graph, cost, walk
        while walk.totals[weighting.RECORD] > 0:
            best_cost = walk.totals[weighting.RECORD]
            self._budget.work += weighting.swap(graph, cost, walk, self._rng_state, _STEPS_PER_CALL) / _STEPS_PER_WORK
            yield bool(walk.totals[weighting.RECORD] < best_cost)

    def _core(self) -> Generator[bool, None, Flags]:
        """Run the relaxation, yielding after each round. Returns flags for the core's sets and for every element."""
        graph, cost = self._sets.graph.adjacency, unit_costs(self._sets.costs)
        fair, values = fair_prices(graph, cost), np.zeros(len(graph.offsets) - 1)
        round_seconds = relaxing_seconds(self._sets, _STEPS_PER_ROUND)
        for _ in range(_RELAX_ROUNDS):
            if self._budget.used > _MAX_RELAX_SHARE or not self._budget.fits(round_seconds):
                break
            relax(graph, cost, fair, values, _STEPS_PER_ROUND)
            self._budget.work += _WORK_PER_RELAX_SECOND * round_seconds
            yield False
        if not values.any():  # there was no time for a round, so use the initial prices
            values = fair * (np.arange(len(fair)) >= len(cost))
        kept = promising(graph, cost, values, _CORE_SETS_PER_ELEMENT)
        kept[: len(cost)] |= self._best
        return kept
