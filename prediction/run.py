"""The settings that every task's training takes, and its clock."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace


@dataclass
class TrainingRun:
    """A training run, whose clock starts when it is made."""

    minutes: float = 10.0  # for everything: reading, the baselines and the networks
    seed: int = 0
    device: str = "cpu"
    epochs: int | None = None  # replaces the task's own limit on passes over the data
    progress: bool = False  # whether to show a progress bar on standard error
    clock: Callable[[], float] = time.monotonic  # in seconds; a benchmark may count CPU time instead
    started: float = field(init=False)

    def __post_init__(self) -> None:
        self.started = self.clock()

    @property
    def elapsed(self) -> float:
        return self.clock() - self.started

    @property
    def seconds_left(self) -> float:
        return max(0.0, 60 * self.minutes - self.elapsed)

    def part(self, share: float) -> "TrainingRun":
        """Return a run that starts now, and has this share of the time that is left."""
        return replace(self, minutes=share * self.seconds_left / 60)
