"""The main loop of the replica search: annealing runs of growing length, each followed by recombination."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import cycle
from threading import Lock

import numpy as np

from greedyq.models.update_rule import UpdateRule
from greedyq.problems.kernels.arrays import Flags
from greedyq.problems.kernels.rng import RngState
from greedyq.solvers.budget import Budget
from greedyq.solvers.common.replicas.core import Core
from greedyq.solvers.common.replicas.recombination import Recombination
from greedyq.solvers.common.replicas.runs import ROUNDING_SWEEPS, Annealer, Runs

_END = 0.99  # the fraction of the budget by which the last recombination ends
_GROWTH = 16  # each run is this many times as long as the one before, so the early answers cost little
_MIN_SWEEPS = 20  # of a run other than the last
_MAX_SWEEPS_PER_NODE = 2  # beyond this length, more runs do better than longer runs
_MAX_ELITE = 12
# After a run, each crossover takes about this many sweeps' time, and one is made for every so many sweeps of the run.
_CROSSOVER_SWEEPS = 8
_SWEEPS_PER_CROSSOVER = 400
_MIN_RECOMBINED_SWEEPS = 100  # a shorter run leaves too little agreement between the replicas
_SMALLER_RUN_SHARE = 0.2  # the length of a run during recombination, relative to the run before it
_MAX_SMALLER_RUN_SWEEPS = 300
_RECOMBINATION_SWEEPS = 40  # the time of a recombination that finds too little agreement, in sweeps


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
    population: Population,
    replicas: Annealer,
    rule: UpdateRule,
    budget: Budget,
    rng_state: RngState,
    tilts: tuple[float, ...],
) -> Iterator[bool]:
    """Improve the population until the budget is spent, yielding as `Search.steps` does.

    Runs of full length take their tilt (see `Replicas.begin`) from `tilts` in turn.
    """
    core, runs = population.core, Runs(replicas, budget, rng_state)
    recombination, next_tilt = Recombination(rule, budget, rng_state, _END), cycle(tilts).__next__
    longest = _MAX_SWEEPS_PER_NODE * core.graph.size + _MIN_SWEEPS
    sweeps, after_run = 0.0, float(ROUNDING_SWEEPS + 2 * _CROSSOVER_SWEEPS)  # the time after a run, in sweeps
    while True:
        affordable = runs.sweeps_until(_END)
        if affordable < _MIN_SWEEPS + after_run and sweeps:
            return
        sweeps, last = _next_length(sweeps, affordable, longest)
        end = _END - min(after_run, max(affordable / 4, ROUNDING_SWEEPS + _CROSSOVER_SWEEPS)) * runs.sweep_share
        spins = yield from runs.run(math.inf if last else sweeps, end, next_tilt() if sweeps >= longest else 0.0)
        ended = budget.used
        population.latest = solutions = np.array([core.solution_of(row) for row in spins])
        child = recombination.crossed(core, solutions[: 2 + int(sweeps / _SWEEPS_PER_CROSSOVER)])
        yield population.merge(child)
        smaller_run = int(min(_SMALLER_RUN_SHARE * sweeps, _MAX_SMALLER_RUN_SWEEPS))
        if sweeps >= _MIN_RECOMBINED_SWEEPS:
            yield from recombination.improve(core, child, solutions[1:], smaller_run)
        yield population.add(child)
        if sweeps >= longest / 2 and len(population.elite) > 1:
            child, parents = population.best.copy(), np.array([solution for _, solution in population.elite])
            if (yield from recombination.improve(core, child, parents, smaller_run)):
                yield population.merge(child)
        after_run = ROUNDING_SWEEPS + (budget.used - ended) / runs.sweep_share * (1 if sweeps >= longest else 2)
        if replicas.count > 1:
            after_run = max(after_run, _RECOMBINATION_SWEEPS + 0.06 * min(runs.sweeps_until(_END), longest))


def _next_length(previous: float, affordable: float, longest: float) -> tuple[float, bool]:
    """Return the sweeps of the next run, and whether it is the last."""
    last = affordable < 1.7 * longest
    goal = sweeps = affordable if last else longest
    while sweeps / _GROWTH >= max(_MIN_SWEEPS, 2 * previous):
        sweeps /= _GROWTH
    return sweeps, last and sweeps == goal
