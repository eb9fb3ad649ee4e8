"""The main loop of the replica search: annealing runs, each followed by recombination."""

import math
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue
from threading import Lock
from typing import TypeVar

import numpy as np

from greedyq.models.update_rule import UpdateRule
from greedyq.problems.kernels.arrays import Flags
from greedyq.problems.kernels.rng import RngState, seeded_state
from greedyq.solvers.budget import Budget
from greedyq.solvers.common.replicas.core import Core
from greedyq.solvers.common.replicas.plan import Plan, RunLength
from greedyq.solvers.common.replicas.recombination import Recombination
from greedyq.solvers.common.replicas.runs import ROUNDING_SWEEPS, Annealer, Runs
from greedyq.solvers.common.replicas.threads import alongside

_END = 0.99  # the fraction of the budget by which the last recombination ends
_MAX_ELITE = 12
_MIN_RECOMBINED_SWEEPS = 100  # a shorter run leaves too little agreement between the replicas, except on a mesh
# The time to leave after the last run, in passes over the edges: for one replica, and for several.
_PASSES_AFTER_ONE, _PASSES_AFTER_SEVERAL = 24, 40
_SMALLER_RUN_AFTER = 0.2  # and this fraction of the time of a run on a smaller instance
_MAX_SHARE_AFTER = 0.25  # of the time that is left
_WAIT_SECONDS = 0.005  # a thread that waits for a run checks this often whether the search has stopped

_Item = TypeVar("_Item")


@dataclass
class Population:
    """The best solutions of a core so far. Threads may share it."""

    core: Core
    best: Flags
    elite: list[tuple[float, Flags]] = field(default_factory=list)  # the best runs' values and results, best first
    latest: Flags | None = None  # the solutions [replicas, nodes] of the latest run
    _lock: Lock = field(default_factory=Lock)

    def add(self, solution: Flags) -> bool:
        """Take in a run's result. Returns whether the best solution improved."""
        entry = self.core.value(solution), solution
        with self._lock:
            self.elite = sorted([entry, *self.elite], key=lambda entry: -entry[0])[:_MAX_ELITE]
        return self.merge(solution)

    def merge(self, solution: Flags) -> bool:
        """Improve the best solution by crossover, and return whether it did. A reader never sees it half changed."""
        with self._lock:
            best = self.best.copy()
            if improved := self.core.crossover(best, solution):
                self.best = best
        return improved


class Evolution:
    """Improves a population until the budget is spent. Its generators yield as `Search.steps` does."""

    def __init__(
        self,
        population: Population,
        replicas: Annealer,
        rule: UpdateRule,
        plan: Plan,
        budget: Budget,
        rng_state: RngState,
    ) -> None:
        self._population = population
        self._replicas = replicas
        self._plan = plan
        self._budget = budget
        self._rng_state = rng_state
        self._recombination = Recombination(rule, budget, rng_state, _END)
        self._local_search = population.core.local_search(lambda: population.best, budget, rng_state)

    def in_turn(self) -> Iterator[bool]:
        """Follow each run by its recombination, and by its share of local search."""
        budget = self._budget
        runs = Runs(self._replicas, budget, self._rng_state)
        for run in self._planned(runs):
            spins = yield from self._anneal(runs, run)
            yield from self._recombine(spins, run)
            until = min(budget.used + self._plan.local_search * run.sweeps * runs.sweep_share, _END)
            while budget.used < until and (solution := next(self._local_search, None)) is not None:
                yield self._population.merge(solution)

    def overlapped(self) -> Iterator[bool]:
        """Keep a GPU annealing, while another thread recombines its latest run or else searches locally."""
        ended: SimpleQueue[tuple[Flags, RunLength] | None] = SimpleQueue()  # None follows the last run

        def anneal() -> Iterator[bool]:
            runs = Runs(self._replicas, self._budget, device_rng_state)
            for run in self._planned(runs):
                spins = yield from self._anneal(runs, run)
                ended.put((spins, run))
                # The other thread may skip this run, so its best solution is taken here.
                yield self._population.merge(self._population.core.solution_of(spins[0]))
            ended.put(None)

        def recombine() -> Iterator[bool]:
            while True:
                if self._plan.local_search and ended.empty():
                    solution = next(self._local_search, None)
                    if solution is not None:
                        yield self._population.merge(solution)
                        continue
                arrived = _all_of(ended)
                latest = next(filter(None, reversed(arrived)), None)
                if latest and self._budget.used < _END:
                    yield from self._recombine(*latest)
                if arrived and arrived[-1] is None:
                    return
                yield False

        device_rng_state = seeded_state(int(self._rng_state[0]))
        return alongside(anneal(), [recombine()])

    def _planned(self, runs: Runs) -> Iterator[RunLength]:
        return self._plan.runs(lambda: runs.sweeps_until(_END) - self._least_after(runs) * bool(self._population.elite))

    def _least_after(self, runs: Runs) -> float:
        return runs.sweeps_per_pass * (_PASSES_AFTER_ONE if self._replicas.count == 1 else _PASSES_AFTER_SEVERAL)

    def _anneal(self, runs: Runs, run: RunLength) -> Generator[bool, None, Flags]:
        after = self._least_after(runs)
        if self._replicas.count > 1:
            after += _SMALLER_RUN_AFTER * self._plan.smaller_run_share * run.sweeps
        after = min(after, max(_MAX_SHARE_AFTER * runs.sweeps_until(_END), 2 * ROUNDING_SWEEPS * runs.sweeps_per_pass))
        return runs.run(math.inf if run.last else run.sweeps, _END - after * runs.sweep_share)

    def _recombine(self, spins: Flags, run: RunLength) -> Iterator[bool]:
        population, recombination = self._population, self._recombination
        core = population.core
        population.latest = solutions = np.array([core.solution_of(row) for row in spins])
        child = recombination.crossed(core, solutions)
        yield population.merge(child)
        work = self._plan.smaller_run_share * run.sweeps * self._replicas.sweep_work
        if self._replicas.system.is_mesh or run.sweeps >= _MIN_RECOMBINED_SWEEPS:
            yield from recombination.improve(core, child, solutions[1:], work)
        yield population.add(child)
        if len(population.elite) > 1:
            child = population.best.copy()
            parents = np.array([solution for _, solution in population.elite])
            if (yield from recombination.improve(core, child, parents, work)):
                yield population.merge(child)


def _all_of(queue: SimpleQueue[_Item]) -> list[_Item]:
    """Wait briefly for an item, and return all that there are."""
    try:
        items = [queue.get(timeout=_WAIT_SECONDS)]
    except Empty:
        return []
    return items + [queue.get() for _ in range(queue.qsize())]
