"""The main loop of the replica search: annealing runs, each followed by recombination."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from threading import Lock

import numpy as np

from greedyq.models.update_rule import UpdateRule
from greedyq.problems.kernels.arrays import Flags
from greedyq.problems.kernels.rng import RngState
from greedyq.solvers.budget import Budget
from greedyq.solvers.common.replicas.core import Core
from greedyq.solvers.common.replicas.plan import Plan
from greedyq.solvers.common.replicas.recombination import Recombination
from greedyq.solvers.common.replicas.runs import ROUNDING_SWEEPS, Annealer, Runs

_END = 0.99  # the fraction of the budget by which the last recombination ends
_MAX_ELITE = 12
_MIN_RECOMBINED_SWEEPS = 100  # a shorter run leaves too little agreement between the replicas, except on a mesh
# The time to leave after the last run, in sweeps: for one replica, and for several. It is at most a share of the time.
_SWEEPS_AFTER_ONE, _SWEEPS_AFTER_SEVERAL = 24, 40
_SMALLER_RUN_AFTER = 0.2  # and this fraction of the time of a run on a smaller instance
_MAX_SHARE_AFTER = 0.25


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


def evolve(
    population: Population, replicas: Annealer, rule: UpdateRule, plan: Plan, budget: Budget, rng_state: RngState
) -> Iterator[bool]:
    """Improve the population until the budget is spent, yielding as `Search.steps` does."""
    core, runs, mesh = population.core, Runs(replicas, budget, rng_state), replicas.system.is_mesh
    recombination = Recombination(rule, budget, rng_state, _END)
    local_search = core.local_search(lambda: population.best, budget, rng_state)
    least_after = _SWEEPS_AFTER_ONE if replicas.count == 1 else _SWEEPS_AFTER_SEVERAL
    for run in plan.runs(lambda: runs.sweeps_until(_END) - least_after * bool(population.elite)):
        after = least_after + (replicas.count > 1) * _SMALLER_RUN_AFTER * plan.smaller_run_share * run.sweeps
        after = min(after, max(_MAX_SHARE_AFTER * runs.sweeps_until(_END), 2 * ROUNDING_SWEEPS))
        spins = yield from runs.run(math.inf if run.last else run.sweeps, _END - after * runs.sweep_share)
        population.latest = solutions = np.array([core.solution_of(row) for row in spins])
        child = recombination.crossed(core, solutions)
        yield population.merge(child)
        work = plan.smaller_run_share * run.sweeps * replicas.sweep_work
        if mesh or run.sweeps >= _MIN_RECOMBINED_SWEEPS:
            yield from recombination.improve(core, child, solutions[1:], work)
        yield population.add(child)
        if len(population.elite) > 1:
            child, parents = population.best.copy(), np.array([solution for _, solution in population.elite])
            if (yield from recombination.improve(core, child, parents, work)):
                yield population.merge(child)
        until = min(budget.used + plan.local_search * run.sweeps * runs.sweep_share, _END)
        while budget.used < until and (solution := next(local_search, None)) is not None:
            yield population.merge(solution)
