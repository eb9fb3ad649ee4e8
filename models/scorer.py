"""What the greedy loop needs from a forward pass."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from greedyq.problems.environment import Observation
from greedyq.problems.kernels.arrays import Features, Reals


class Scores(NamedTuple):
    """A dueling Q-function on one state. Choosing an action needs only the advantages."""

    value: float
    advantages: Features  # [actions]
    fell_back: bool = False  # whether the CPU stood in for a GPU that was out of memory

    @property
    def q_values(self) -> Reals:
        return self.value + (self.advantages - self.advantages.max()).astype(float)


class Scorer(Protocol):
    def __call__(self, observations: Sequence[Observation]) -> list[Scores]: ...
