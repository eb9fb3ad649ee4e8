"""Makes annealing runs: each takes a set of replicas from noise to solutions, within a part of the budget."""

import math
from collections.abc import Generator
from typing import Protocol

from greedyq.models.backends.compiled.replicas import sweep_work
from greedyq.problems.common.spins import SpinSystem
from greedyq.problems.kernels.arrays import Flags, Reals
from greedyq.problems.kernels.rng import RngState
from greedyq.solvers.budget import Budget

ROUNDING_SWEEPS = 8  # rounding the replicas takes as long as this many passes over the edges
_RUN_WORK = 150  # what a run costs besides its sweeps and its rounding


class Annealer(Protocol):
    """Replicas on some device. `models.backends.compiled.replicas.Replicas` documents the members."""

    system: SpinSystem
    count: int
    sweep_work: float  # the work of one sweep
    segment_work: float  # the work to do between two checks of the clock

    def begin(self, sweeps: float) -> None: ...

    def sweep(self, first: float, last: float, sweeps: int, rng_state: RngState) -> None: ...

    def solutions(self) -> tuple[Flags, Reals]: ...


class Runs:
    """Runs one set of replicas again and again, and measures how much of the budget a sweep takes."""

    def __init__(self, replicas: Annealer, budget: Budget, rng_state: RngState) -> None:
        self.replicas, self._budget, self._rng_state = replicas, budget, rng_state
        self.sweep_share = replicas.sweep_work / budget.expected_work  # the fraction of the budget for one sweep
        # A pass over the edges on the CPU takes as long as this many sweeps: more than 1 with a matrix or on a GPU.
        self.sweeps_per_pass = max(sweep_work(replicas.system) / replicas.sweep_work, 1.0)

    def sweeps_until(self, end: float) -> float:
        """How many sweeps fit before the fraction `end` of the budget is spent."""
        return (end - self._budget.used) / self.sweep_share

    def run(self, sweeps: float, end: float) -> Generator[bool, None, Flags]:
        """Make a run of `sweeps` sweeps, which may be infinite. It cools faster if it must, to finish by `end`.

        Yields False between its segments. Returns which spins are 1 [replicas, nodes], with the best replica first.
        """
        replicas, budget, progress = self.replicas, self._budget, 0.0
        replicas.begin(min(sweeps, self.sweeps_until(end)))
        segment = max(1, round(replicas.segment_work / replicas.sweep_work))
        while True:
            began = budget.used
            left = max(1, math.floor(min(sweeps, self.sweeps_until(end))))
            count = min(segment, left)
            reached = progress + (1 - progress) * count / left
            replicas.sweep(progress, reached, count, self._rng_state)
            budget.work += count * replicas.sweep_work
            progress, sweeps = reached, sweeps - count
            # A segment that the system interrupted says little about the next, so the estimate rises only slowly.
            measured = min((budget.used - began) / count, 2 * self.sweep_share)
            self.sweep_share += (measured - self.sweep_share) * count / segment / 4
            if count == left:
                break
            if budget.used < end:  # otherwise the caller might stop, and the whole run would be lost
                yield False
        spins, values = replicas.solutions()
        budget.work += _RUN_WORK + ROUNDING_SWEEPS * self.sweeps_per_pass * replicas.sweep_work
        return spins[(-values).argsort(kind="stable")].take(replicas.system.position, axis=1)
