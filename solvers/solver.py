"""What a solver is given, and what it gives back."""

import time
from dataclasses import dataclass, field
from typing import Any, Generic

from greedyq.models.device import Device
from greedyq.problems.arrays import Indices
from greedyq.problems.problem import InstanceT, Problem


@dataclass(frozen=True)
class Options:
    time_limit: float = 1.0  # seconds, for each solver
    seed: int = 0
    device: Device = "cpu"


@dataclass(frozen=True)
class Task(Generic[InstanceT]):
    """One solver's run. Its clock starts when it is made."""

    problem: Problem[Any]
    instance: InstanceT
    options: Options
    started: float = field(default_factory=time.perf_counter)

    @property
    def deadline(self) -> float:
        """On the clock of `time.perf_counter`."""
        return self.started + self.options.time_limit

    @property
    def remaining(self) -> float:
        return self.deadline - time.perf_counter()


@dataclass(frozen=True)
class Answer:
    solution: Indices
    bound: float | None = None  # proven, in the user's units
    cut_short: bool = False  # the time limit ended a construction or a proof


class SkippedError(Exception):
    """The solver does not apply to this instance, or would not fit. The message is the reason."""
