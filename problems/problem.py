"""What every problem provides."""

from abc import ABC, abstractmethod
from typing import ClassVar, Generic, Literal, Protocol, TypeVar

import numpy as np
from numpy.random import Generator

from greedyq.problems.arrays import Flags, Indices
from greedyq.problems.errors import InfeasibleError
from greedyq.problems.process import Process


class Instance(Protocol):
    """A dataclass of arrays and strings, whose nodes are 0..size-1."""

    @property
    def size(self) -> int: ...

    @property
    def edge_count(self) -> int: ...


InstanceT = TypeVar("InstanceT", bound=Instance)


class Problem(ABC, Generic[InstanceT]):
    name: ClassVar[str]
    sense: ClassVar[Literal["min", "max"]]
    process: ClassVar[type[Process]]
    families: ClassVar[tuple[str, ...]]  # the training mix; a family named twice is drawn twice as often

    @abstractmethod
    def objective(self, instance: InstanceT, solution: Indices) -> float:
        """The value of a solution, from the instance alone. Raises InfeasibleError."""

    @abstractmethod
    def generate(self, rng: Generator, family: str, size: int) -> InstanceT:
        """A random instance of about that many nodes."""


def membership(size: int, solution: Indices) -> Flags:
    """Which nodes a solution lists. Raises InfeasibleError unless they are distinct nodes of the instance."""
    if len(solution) and not 0 <= solution.min() <= solution.max() < size:
        raise InfeasibleError("the solution names a node that does not exist")
    listed = np.zeros(size, np.bool_)
    listed[solution] = True
    if listed.sum() != len(solution):
        raise InfeasibleError("the solution repeats a node")
    return listed
