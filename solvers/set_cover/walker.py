"""Runs element weighting on one subproblem, and reports what it finds."""

from collections.abc import Iterator

import numpy as np

from greedyq.problems.kernels.arrays import Flags, Indices
from greedyq.problems.kernels.rng import RngState
from greedyq.solvers.budget import Budget
from greedyq.solvers.set_cover import weighting
from greedyq.solvers.set_cover.pair_swaps import swap_pairs
from greedyq.solvers.set_cover.subproblem import Incumbent, Subproblem

# The elementary steps of each kernel in one work unit. Seeded answers depend on them.
_PAIR_STEPS_PER_WORK, _SINGLE_STEPS_PER_WORK = 450, 700
_PAIR_FIRST_WEIGHT, _SINGLE_FIRST_WEIGHT = 100, 10  # each element's weight at the start
_MAX_PAIR_ARCS = 5000  # choosing a pair reads every set of an element, which does not pay if they hold more than this
_WORK_PER_CALL = 1000
_STEPS_BETWEEN_CANDIDATES = 20_000


class Walker:
    """A walk that starts from the sets `start`, which need not be a cover. The subproblem must have an element."""

    def __init__(self, problem: Subproblem, start: Flags, best: Incumbent, rng_state: RngState, budget: Budget) -> None:
        self._problem, self._best, self._rng_state, self._budget = problem, best, rng_state, budget
        pairs = len(problem.graph.neighbors) / 2
        self._in_pairs = not np.ptp(problem.cost) and pairs**2 <= _MAX_PAIR_ARCS * problem.size * problem.element_count
        self._rate = (_PAIR_STEPS_PER_WORK if self._in_pairs else _SINGLE_STEPS_PER_WORK) / problem.slowdown
        first_weight = _PAIR_FIRST_WEIGHT if self._in_pairs else _SINGLE_FIRST_WEIGHT
        self._walk = weighting.walk_from(problem.graph, problem.cost, start.copy(), first_weight)
        self._scratch = np.zeros(problem.size, np.int64), np.zeros(problem.element_count, np.uint32)
        budget.work += 3 * problem.pass_work

    @property
    def cover(self) -> Flags:
        """The best cover of this walk."""
        return self._walk.best

    @property
    def chosen(self) -> Flags:
        """The sets that the walk holds now, which may leave some elements uncovered."""
        return self._walk.places[weighting.CHOSEN, : self._problem.size] >= 0

    @property
    def cost(self) -> int:
        return int(self._walk.totals[weighting.RECORD])

    def run(self, work: float) -> Iterator[bool]:
        """Walk for `work` units. Yields about once a millisecond whether the incumbent has improved."""
        budget, end = self._budget, self._budget.work + work
        yield self._best.offer(self._problem, self.cover, self.cost)
        while budget.work < end:
            before, steps = self.cost, int(self._rate * min(end - budget.work, _WORK_PER_CALL)) + 1
            budget.work += max(self._swap(steps), steps) / self._rate
            yield self.cost < before and self._best.offer(self._problem, self.cover, self.cost)

    def candidates(self) -> Iterator[Indices]:
        """Complete the walk's partial cover, and again after each few further swaps."""
        while self.cost > 0:
            self._swap(_STEPS_BETWEEN_CANDIDATES)
            yield self._problem.lift(weighting.completed(self._problem.graph, self._problem.cost, self._walk))

    def _swap(self, steps: int) -> int:
        arguments = self._problem.graph, self._problem.cost, self._walk, self._rng_state, steps
        return swap_pairs(*arguments, *self._scratch) if self._in_pairs else weighting.swap(*arguments)
