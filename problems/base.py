"""What every problem provides."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Literal, NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.random import Generator

from greedyq.problems.environment import Environment
from greedyq.problems.errors import InfeasibleError, InputError
from greedyq.problems.formats import Formats
from greedyq.problems.kernels.arrays import Flags, Indices, Reals
from greedyq.problems.limits import Limits
from greedyq.problems.source import Source


class Instance(Protocol):
    """A dataclass of arrays and JSON values, whose nodes are 0..size-1."""

    @property
    def size(self) -> int: ...

    @property
    def edge_count(self) -> int: ...

    def traits(self) -> dict[str, float]:
        """Figures that say whether it is like the instances that a policy was trained on."""


InstanceT = TypeVar("InstanceT", bound=Instance)


@dataclass(frozen=True)
class Route:
    """Where a tour begins and ends. None is for what the user left out."""

    start: int | None = None
    end: int | None = None
    closed: bool | None = None

    def refuse(self, problem: str) -> None:
        if given := [name for name, value in vars(self).items() if value is not None]:
            raise InputError(f"`{given[0]}` is an option of tsp, not of {problem}")


class TimeEstimate(NamedTuple):
    """Generous estimates, in seconds, of the steps that a deadline cannot interrupt."""

    setup: float  # to index the instance and start a process, or to score a solution
    policy_pass: float  # the first, which is the longest


class Layout(NamedTuple):
    points: Reals  # [nodes, 2] with y upwards, and after them any elements
    edges: Indices
    trip: bool | None = None  # for a tour: whether it returns to its start


class Problem(ABC, Generic[InstanceT]):
    name: ClassVar[str]
    sense: ClassVar[Literal["min", "max"]]
    instance_type: ClassVar[type]
    environment: ClassVar[type[Environment]]
    families: ClassVar[tuple[str, ...]]  # the training mix; a family named twice is drawn twice as often
    training: ClassVar[dict[str, Any]] = {}  # where its training differs from the default configuration
    classic_name: ClassVar[str] = "Barabasi-Albert"
    formats: ClassVar[Formats] = Formats()
    example: ClassVar[dict[str, Any] | None] = None  # a JSON request without its `problem`, for the OpenAPI page

    @property
    def sign(self) -> int:
        """Times an objective, less is better."""
        return 1 if self.sense == "min" else -1

    @abstractmethod
    def build_instance(self, source: Source, route: Route, limits: Limits) -> InstanceT:
        """The instance that an input means. Raises InputError, and adds to the source's warnings."""

    @abstractmethod
    def objective(self, instance: InstanceT, solution: Indices) -> float:
        """The value of a solution, from the instance alone. Raises InfeasibleError."""

    @abstractmethod
    def generate(self, rng: Generator, family: str, size: int) -> InstanceT:
        """A random instance of about that many nodes."""

    @abstractmethod
    def classic(self, rng: Generator, size: int) -> InstanceT:
        """A random instance of the kind that benchmarks use: the S2V-DQN paper's, for its main problems."""

    @abstractmethod
    def part(self, instance: InstanceT, rng: Generator, size: int) -> InstanceT:
        """That many of its nodes, which lie together."""

    @abstractmethod
    def layout(self, instance: InstanceT) -> Layout | None:
        """None if it is too large to draw."""

    @abstractmethod
    def time_estimate(self, instance: InstanceT) -> TimeEstimate: ...

    @abstractmethod
    def fallback(self, instance: InstanceT) -> Indices:
        """A valid solution of any quality, for when there is no time even to read the instance."""

    @abstractmethod
    def samples(self, rng: Generator) -> list[InstanceT]:
        """Small instances that between them reach every kernel."""

    def cap_costs(self, instance: InstanceT) -> InstanceT:
        """What the solvers are given: prohibitive costs may be lowered, so a bound on it holds for the instance."""
        return instance

    def walk(self, instance: InstanceT, solution: Indices) -> Indices | None:
        """Every node passed through, where that is more than the solution lists."""
        return None


def membership(size: int, solution: Indices) -> Flags:
    """Which nodes a solution lists. Raises InfeasibleError unless they are distinct nodes of the instance."""
    if len(solution) and not 0 <= solution.min() <= solution.max() < size:
        raise InfeasibleError("the solution names a node that does not exist")
    counts = np.bincount(solution, minlength=size)
    if counts.max() > 1:
        raise InfeasibleError("the solution repeats {}", int(counts.argmax()))
    return counts > 0
