"""The search for fleets: cycles of annealed ruin and recreate, on one thread or in rounds on several."""

import math
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import replace
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from greedyq.problems.kernels.arrays import Indices, indices
from greedyq.problems.vrp.fleet import Fleet
from greedyq.problems.vrp.plan import Plan
from greedyq.solvers.base import Answer, Search, SolverContext
from greedyq.solvers.budget import Budget
from greedyq.solvers.common.local_search import name_of_start, search_from
from greedyq.solvers.common.replicas.threads import side_by_side
from greedyq.solvers.vrp import classics, exact
from greedyq.solvers.vrp.encoding import Encoding
from greedyq.solvers.vrp.parts import Part, split
from greedyq.solvers.vrp.schedule import Cycle, Schedule
from greedyq.solvers.vrp.walker import Walker

_STEP_WORK = 1500
_LEAST_STEPS = 40  # a small budget has smaller steps, so that the temperature still falls gradually
_EXACT_SHARE = 0.5  # of the budget, at most, for solving a tiny instance
_MIN_THREADED_STOPS = 20
# Threads that share out the routes work for this long between two divisions.
_ROUND_WORK = 100_000
_ROUND_WORK_PER_STOP = 20
_LEAST_ROUNDS = 12  # in a cycle
_MOST_MENDED = 2000  # stops

_best_score_of = attrgetter("best_score")


class _Phase(NamedTuple):
    """A stretch of a cycle."""

    cycle: Cycle
    until: float  # as a fraction of the budget
    may_relax: bool  # whether limits may be broken at a price, once some feasible plan has served every stop
    has_served_all: bool = False  # whether one is known to have done so before


def solve(context: SolverContext[Fleet]) -> Answer:
    """Search from an earlier step's answer, or else from the savings heuristic's or the user's."""
    encoding = classics.encoded(context)
    if encoding is None:
        built = classics.with_savings(context, None)
        return replace(built, solution=context.better(built.solution))
    if (given := context.options.initial_solution) is not None:
        # Add any new stops first. Otherwise any plan that has them would count as the better start.
        completed = classics.completed(context, encoding, encoding.inward(given)).solution
        if np.count_nonzero(completed >= 0) > np.count_nonzero(given >= 0):
            return _search_from(context, encoding, Answer(completed), "initial_solution, with the stops that it lacked")
    if context.start is not None and context.start.solution is not None:
        return _search_from(context, encoding, Answer(context.start.solution), name_of_start(context.start))
    return _search_from(context, encoding, classics.with_savings(context, encoding), "savings")


def _search_from(context: SolverContext[Fleet], encoding: Encoding, built: Answer, name: str) -> Answer:
    warm = context.options.initial_solution is not None
    return search_from(context, built, name, encoding=encoding, warm=warm)


class FleetSearch(Search[Fleet]):
    """With `warm`, the start may be a good plan, so the first cycle is a cool one that keeps most of it."""

    method = "ruin and recreate under annealing"
    overhead = 1, 2

    def __init__(
        self,
        fleet: Fleet,
        start: Indices,
        seed: int,
        budget: Budget,
        encoding: Encoding | None = None,
        warm: bool = False,
    ) -> None:
        self._encoding = encoding = encoding or Encoding(fleet)
        self._budget = budget
        self._rng = np.random.default_rng(seed)
        self._best = encoding.inward(Plan(fleet, start).entries)
        self._current = self._best  # the plan from which the next phase or round goes on
        self._stops = indices(np.union1d(encoding.servable, self._best[self._best >= 0]))
        self._holder: Walker | None = None  # a walker that has a better plan than `_best`, if any
        self._best_score = (len(self._stops) + 1, 0.0)
        self._cycle_ends: list[Indices] = []
        self.threads = budget.threads if len(self._stops) >= _MIN_THREADED_STOPS else 1
        self._walkers = [Walker(encoding, int(seed)) for seed in self._rng.integers(2**62, size=self.threads)]
        self._step_work = min(_STEP_WORK, budget.expected_work / _LEAST_STEPS)
        self._schedule = Schedule(encoding, Plan(fleet, start), budget, warm, self._step_work)
        self._prices = self._schedule.first_prices

    def best(self) -> Indices:
        if self._holder is not None:
            self._best = self._holder.best()
            self._holder = None
        return self._encoding.outward(self._best)

    def candidates(self) -> Iterator[Indices]:
        walker = self._walkers[0]
        yield from map(self._encoding.outward, self._cycle_ends + ([walker.current()] if walker.is_feasible else []))

    def steps(self) -> Iterator[bool]:
        encoding = self._encoding
        needed = exact.seconds_needed(encoding)
        if needed < _EXACT_SHARE * self._budget.seconds and (solution := exact.optimum(encoding)) is not None:
            self._best = encoding.inward(solution)
            self.bound = Plan(encoding.fleet, solution).cost
            yield True
            return
        if not len(self._stops):
            return
        run = self._alone if self.threads == 1 else self._together
        for cycle in self._schedule.cycles:
            self.best()
            self._prices = self._schedule.first_prices.copy()
            self._current = self._best
            if (until := self._schedule.relaxed_until(cycle)) > cycle.begins:
                try:
                    yield from run(_Phase(cycle, until, may_relax=True))
                finally:  # also after a cancel, since the best feasible plan may be an old one
                    improved = self._mend()
                yield improved
            yield from run(_Phase(cycle, cycle.ends, may_relax=False))
            self._cycle_ends.append(self._current)

    def _mend(self) -> bool:
        """Insert the current plan's faulty stops elsewhere, and go on from the best plan. Returns whether it is new."""
        self.best()
        improved = False
        if not self._best_score[0]:
            encoding = self._encoding
            kept = encoding.inward(Plan(encoding.fleet, encoding.outward(self._current)).without_faults())
            walker = self._walkers[0]
            walker.restart(kept, self._stops, encoding.counts)
            walker.fill(np.setdiff1d(self._stops, kept)[:_MOST_MENDED])
            improved = self._keep_best([walker])
        self._current = self._best
        return improved

    def _alone(self, phase: _Phase) -> Iterator[bool]:
        walker = self._walkers[0]
        whole = Part(self._current, self._stops, self._encoding.counts)
        try:
            for _ in self._anneal(walker, whole, phase, self._budget, lambda used: used):
                yield self._hold_best(walker)
        finally:
            self._current = walker.current()

    def _together(self, phase: _Phase) -> Iterator[bool]:
        """Threads share out the routes in rounds. If there are too few, each thread anneals the whole plan."""
        budget = self._budget
        while (used := budget.used) < phase.until:
            parts = split(self._encoding, self._current, self._stops, self.threads, self._rng)
            length = phase.cycle.ends - phase.cycle.begins
            if parts:
                work = _ROUND_WORK + _ROUND_WORK_PER_STOP * len(self._stops)
                length = min(length / _LEAST_ROUNDS, work * budget.pace(self.threads) * self.threads)
            this_round = phase._replace(until=min(used + length, phase.until), has_served_all=not self._best_score[0])
            whole = Part(self._current, self._stops, self._encoding.counts)
            try:
                with closing(self._round(this_round, parts or [whole] * self.threads, used)) as steps:
                    for _ in steps:
                        yield not parts and self._hold_best(self._walkers[0])  # that walker is on this thread
            finally:  # the deadline or a cancel may end the search within a round
                improved = self._keep_best(self._walkers if parts else [min(self._walkers, key=_best_score_of)])
            walkers = self._walkers if parts else [min(self._walkers, key=lambda one: (not one.is_feasible, one.score))]
            self._current = np.concatenate([walker.current() for walker in walkers])
            for walker in walkers:
                walker.note_prices(self._prices)
            yield improved

    def _round(self, phase: _Phase, parts: list[Part], begins: float) -> Generator[bool, None, None]:
        """Let each thread anneal its part, from when the fraction `begins` of the budget is spent.

        The budget's work is counted afterwards, so that a work limit ends the search at the same point on every run.
        """
        length = phase.until - begins
        budgets = []

        def share_of_all(used: float) -> float:
            return begins + used * length if used < 1 else phase.until

        def anneal(thread: int, own: Budget) -> Iterator[bool]:
            budgets.append(own)
            return self._anneal(self._walkers[thread], parts[thread], phase, own, share_of_all)

        try:
            yield from side_by_side(anneal, self._budget.part(length / (1 - begins)), self.threads)
        finally:
            self._budget.work += math.fsum(own.work for own in budgets)

    def _anneal(
        self, walker: Walker, part: Part, phase: _Phase, budget: Budget, share_of_all: Callable[[float], float]
    ) -> Iterator[bool]:
        """Take steps until the phase ends. `share_of_all` converts `budget.used` to a fraction of the whole budget."""
        schedule = self._schedule
        walker.restart(*part)
        walker.take_prices(self._prices)
        is_whole = len(part.stops) == len(self._stops)
        while (used := share_of_all(budget.used)) < phase.until:
            relaxed = phase.may_relax and (phase.has_served_all or (is_whole and not walker.best_score[0]))
            if not relaxed and not phase.cycle.serves_more(used) and walker.score[0] > walker.best_score[0]:
                walker.restart(walker.best(), part.stops, part.vehicles)
            settings = schedule.settings(phase.cycle, used, relaxed)
            budget.work += walker.anneal(settings, schedule.traits, schedule.region, self._step_work)
            yield False

    def _hold_best(self, walker: Walker) -> bool:
        """Return whether a walker of the whole plan has the best so far. That plan is read only when it is needed."""
        if improved := walker.best_score < self._best_score:
            self._best_score = walker.best_score
            self._holder = walker
        return improved

    def _keep_best(self, walkers: list[Walker]) -> bool:
        """Join the best plans of walkers that share out the stops. Returns whether that is the best so far."""
        self.best()
        unserved, costs = zip(*map(_best_score_of, walkers), strict=True)
        if improved := (sum(unserved), sum(costs)) < self._best_score and sum(costs) < np.inf:
            self._best_score = sum(unserved), sum(costs)
            self._best = np.concatenate([walker.best() for walker in walkers])
        return improved
