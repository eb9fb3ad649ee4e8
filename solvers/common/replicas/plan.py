"""How a replica search divides its time into runs."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

MIN_SWEEPS = 30  # of a run other than the last
_GROWTH = 32  # each early run is this many times as long as the one before, so the first answers cost little
_LAST_RUN_LENGTHS = 1.7  # if no more than this many full runs fit, one run takes all the time


class RunLength(NamedTuple):
    sweeps: float
    last: bool = False  # whether it should take all the time that is left


@dataclass(frozen=True)
class Plan:
    """A search's hand-set parameters for one kind of graph. They are tuned on generated graphs."""

    longest: float  # in sweeps; beyond this length, more runs do better than longer runs
    lanes_from: float  # with time for fewer sweeps, one replica does better than sixteen
    # Where recombination pays well, the time is divided into this many runs, as long as each has `shortest` sweeps.
    count: float = 1
    shortest: float = MIN_SWEEPS
    smaller_run_share: float = 0.2  # the work of a run during recombination, relative to the run before it
    local_search: float = 0.0  # the time for `Core.local_search` after each run, relative to that run's

    def length(self, affordable: float) -> float:
        """The sweeps of a full run, in a search that has time for `affordable` sweeps."""
        return max(min(max(affordable / self.count, self.shortest), self.longest, affordable), MIN_SWEEPS)

    def is_one_run(self, affordable: float) -> bool:
        """Whether one run takes nearly all the time, so that a faster run is worth more than a second one."""
        return affordable <= _LAST_RUN_LENGTHS * self.length(affordable)

    def runs(self, affordable: Callable[[], float]) -> Iterator[RunLength]:
        """Yield runs until the last. `affordable` gives the number of sweeps for which there is still time."""
        length = self.length(affordable())
        for power in range(int(math.log(length / MIN_SWEEPS, _GROWTH)), 0, -1):
            yield RunLength(length / _GROWTH**power)
        while affordable() > _LAST_RUN_LENGTHS * length:
            yield RunLength(length)
        yield RunLength(affordable(), last=True)
        while affordable() >= length / 4 + MIN_SWEEPS:  # recombination took much less time than it might have
            yield RunLength(affordable(), last=True)
