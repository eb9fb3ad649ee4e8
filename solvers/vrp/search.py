"""The search for fleets: cycles of annealed ruin and recreate, on one thread or in rounds on several."""

import math
from collections.abc import Callable, Generator, Iterator
from dataclasses import replace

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
_ROUND_WORK = 5000
_ROUND_WORK_PER_STOP = 20
_LEAST_ROUNDS = 16  # in a cycle
_MOST_MENDED = 2000  # stops

_Phase = Generator[bool, None, Indices]  # yields as `Search.steps` does, and returns the plan at which it ends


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
        for cycle in self._schedule.cycles:
            self.best()
            self._prices = self._schedule.first_prices.copy()
            phase = self._alone if self.threads == 1 else self._together
            current = self._best
            if (until := self._schedule.relaxed_until(cycle)) > cycle.begins:
                current = self._mended((yield from phase(cycle, current, until, True)))
            self._cycle_ends.append((yield from phase(cycle, current, cycle.ends, False)))

    def _mended(self, current: Indices) -> Indices:
        """A feasible plan to go on from: the best one, or `current` with its faulty stops inserted elsewhere."""
        self.best()
        if self._best_score[0]:
            return self._best
        encoding = self._encoding
        kept = encoding.inward(Plan(encoding.fleet, encoding.outward(current)).without_faults())
        walker = self._walkers[0]
        walker.restart(kept, self._stops, encoding.counts)
        walker.fill(np.setdiff1d(self._stops, kept)[:_MOST_MENDED])
        return walker.current() if walker.is_feasible and walker.score < self._best_score else self._best

    def _alone(self, cycle: Cycle, start: Indices, until: float, may_relax: bool) -> _Phase:
        walker = self._walkers[0]
        whole = Part(start, self._stops, self._encoding.counts)
        for _ in self._anneal(walker, whole, cycle, self._budget, lambda used: used, until, may_relax):
            if improved := walker.best_score < self._best_score:
                self._best_score = walker.best_score
                self._holder = walker
            yield improved
        return walker.current()

    def _anneal(
        self,
        walker: Walker,
        part: Part,
        cycle: Cycle,
        budget: Budget,
        share_of_all: Callable[[float], float],
        until: float,
        may_relax: bool,
    ) -> Iterator[bool]:
        """Take steps until this fraction of the whole budget is spent. `share_of_all` converts `budget.used` to that.

        Limits are relaxed only once some feasible plan has served every stop.
        """
        schedule = self._schedule
        walker.restart(*part)
        walker.take_prices(self._prices)
        has_served_all = not self._best_score[0]
        while (used := share_of_all(budget.used)) < until:
            has_served_all |= len(part.stops) == len(self._stops) and not walker.best_score[0]
            relaxed = may_relax and has_served_all
            if not relaxed and not cycle.serves_more(used) and walker.score[0] > walker.best_score[0]:
                walker.restart(walker.best(), part.stops, part.vehicles)
            settings = schedule.settings(cycle, used, relaxed)
            budget.work += walker.anneal(settings, schedule.traits, schedule.region, self._step_work)
            yield False

    def _together(self, cycle: Cycle, current: Indices, until: float, may_relax: bool) -> _Phase:
        """Threads share out the routes in short rounds. If there are too few, each thread anneals the whole plan."""
        budget = self._budget
        while (used := budget.used) < until:
            parts = split(self._encoding, current, self._stops, self.threads, self._rng)
            length = cycle.ends - cycle.begins
            if parts:
                work = _ROUND_WORK + _ROUND_WORK_PER_STOP * len(self._stops)
                length = min(length / _LEAST_ROUNDS, work * budget.pace(self.threads) * self.threads)
            whole = Part(current, self._stops, self._encoding.counts)
            yield from self._round(cycle, parts or [whole] * self.threads, used, min(used + length, until), may_relax)
            walkers = self._walkers if parts else [min(self._walkers, key=lambda one: (not one.is_feasible, one.score))]
            current = np.concatenate([walker.current() for walker in walkers])
            for walker in walkers:
                walker.note_prices(self._prices)
            yield self._keep_best(self._walkers if parts else [min(self._walkers, key=lambda one: one.best_score)])
        return current

    def _keep_best(self, walkers: list[Walker]) -> bool:
        """Join the best plans of walkers that share out the stops. Returns whether that is the best so far."""
        unserved, costs = zip(*(walker.best_score for walker in walkers), strict=True)
        if improved := (sum(unserved), sum(costs)) < self._best_score and sum(costs) < np.inf:
            self._best_score = sum(unserved), sum(costs)
            self._best = np.concatenate([walker.best() for walker in walkers])
        return improved

    def _round(self, cycle: Cycle, parts: list[Part], begins: float, ends: float, may_relax: bool) -> Iterator[bool]:
        """Let each thread anneal its part, while the fraction of the budget that is spent goes from `begins` to `ends`.

        The budget's work is counted afterwards, so that a work limit ends the search at the same point on every run.
        """
        budgets = []

        def share_of_all(used: float) -> float:
            return begins + used * (ends - begins) if used < 1 else ends

        def anneal(thread: int, own: Budget) -> Iterator[bool]:
            budgets.append(own)
            return self._anneal(self._walkers[thread], parts[thread], cycle, own, share_of_all, ends, may_relax)

        yield from side_by_side(anneal, self._budget.part((ends - begins) / (1 - begins)), self.threads)
        self._budget.work += math.fsum(own.work for own in budgets)
