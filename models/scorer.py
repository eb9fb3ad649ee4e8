"""The interface between greedy decoding and a forward pass."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from greedyq.problems.environment import Observation
from greedyq.problems.kernels.arrays import Features, Reals


class Scores(NamedTuple):
    """The outputs of a dueling Q-function for one state. Choosing an action needs only the advantages."""

    value: float  # V: the estimated total reward still to come
    advantages: Features  # [actions], A: higher is better
    fell_back: bool = False  # whether the CPU computed these because the GPU was out of memory

    @property
    def q_values(self) -> Reals:
        """[actions]: Q = V + A - max A."""
        return self.value + (self.advantages - self.advantages.max()).astype(float)


class Scorer(Protocol):
    """Scores a batch of observations, and returns the results in the same order."""

    def __call__(self, observations: Sequence[Observation]) -> list[Scores]: ...
