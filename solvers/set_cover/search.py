"""The search for set cover: it reduces the instance, and chooses a method by the shape of what is left."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from greedyq.problems.answers import membership
from greedyq.problems.kernels.arrays import Flags, Indices
from greedyq.problems.kernels.rng import seeded_state
from greedyq.problems.set_cover.sets import Sets
from greedyq.solvers.base import Search
from greedyq.solvers.budget import Budget
from greedyq.solvers.common.fixed_point import fixed_point
from greedyq.solvers.common.replicas.threads import side_by_side
from greedyq.solvers.set_cover.cores import CoreSearch, suits_cores
from greedyq.solvers.set_cover.reductions import reduced
from greedyq.solvers.set_cover.subproblem import Incumbent, Subproblem
from greedyq.solvers.set_cover.turns import planned_work, take_turns
from greedyq.solvers.set_cover.walker import Walker

_REDUCTION_SHARE = 0.15  # of the budget, at most
_MIN_THREADED_WORK = 5000  # a smaller budget is over before threads would pay


class SetCoverSearch(Search[Sets]):
    """Each thread searches the reduced instance with its own random numbers, and all share the best cover."""

    method = "element weighting"
    overhead = 1.0, 0.2

    def __init__(self, sets: Sets, start: Indices, seed: int, budget: Budget) -> None:
        self._seed, self._budget, self._scale = seed, budget, fixed_point(sets.costs, np.floor)
        whole = Subproblem.whole(sets.graph.adjacency, self._scale.integers)
        self._best = Incumbent(whole, membership(sets.size, start))

    def best(self) -> Indices:
        return self._best.solution()

    def candidates(self) -> Iterator[Indices]:
        problem, cover = self._best.found
        if problem.element_count:
            yield from Walker(problem, cover, self._best, seeded_state(self._seed), self._budget).candidates()

    def steps(self) -> Iterator[bool]:
        best, budget = self._best, self._budget
        problem, cover = yield from reduced(*best.found, budget, _REDUCTION_SHARE * planned_work(budget))
        best.bound = problem.taken_cost
        yield self._checked(best.offer(problem, cover, problem.cost[cover].sum()))
        if best.proven:
            return
        if budget.threads == 1 or budget.expected_work < _MIN_THREADED_WORK:
            yield from self._search(problem, cover, 0, budget)
        else:
            self.threads = budget.threads
            yield from side_by_side(partial(self._search, problem, cover), budget, self.threads)

    def _search(self, problem: Subproblem, cover: Flags, thread: int, budget: Budget) -> Iterator[bool]:
        rng_state = seeded_state(self._seed + (thread << 64))
        if suits_cores(problem, planned_work(budget)):
            steps = CoreSearch(problem, self._best, rng_state, budget).run()
        else:
            steps = take_turns(problem, cover, self._best, rng_state, budget)
        for improved in steps:
            yield self._checked(improved)
            if self._best.proven or budget.used >= 1 or budget.late:
                return

    def _checked(self, improved: bool) -> bool:
        """Publish the bound if it proves the best cover optimal, and pass `improved` on."""
        if self._best.proven:
            self.bound = self._scale.real(self._best.bound)
        return improved
