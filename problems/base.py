"""The interface that every problem implements. Its `FORMATS` names its options, its kind of answer and its details."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import Any, ClassVar, Generic, Literal, NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.random import Generator

from greedyq.problems.answers import AnswerKind, Names
from greedyq.problems.formats import Formats
from greedyq.problems.kernels.arrays import Indices, Reals
from greedyq.problems.limits import Limits
from greedyq.problems.reduction import Fixed, Reduction, complement
from greedyq.problems.source import Source


class Instance(Protocol):
    """The data of one optimization problem. Its nodes are numbered from 0 to `size - 1`.

    It must be a dataclass whose fields are NumPy arrays or JSON values, because a queued job stores it field by field.
    The field names are therefore stored names.
    """

    @property
    def size(self) -> int:
        """The number of nodes. A node is whatever a solution lists: a vertex, a city or a set."""

    @property
    def edge_count(self) -> int:
        """The number of edges, or the problem's nearest equivalent, such as the set-element pairs in set cover."""

    def traits(self) -> dict[str, float]:
        """Summary statistics by name, such as "nodes" and "mean_degree".

        A checkpoint records the range of each over its training instances. The user is warned when an instance is far
        above that range.
        """


InstanceT = TypeVar("InstanceT", bound=Instance)
LazyDetails = dict[str, Callable[[], Any]]

MAX_DETAILED_STOPS = 20_000  # an object for each stop of a longer tour would make every response slow


class Draft(ABC, Generic[InstanceT]):
    """A checked input whose instance takes long to build, so that a server leaves the building to a worker.

    It must also be an `Instance`, with the size and the traits of the instance that it will build.
    """

    @property
    @abstractmethod
    def build_seconds(self) -> float:
        """An estimate of the time that `build` takes."""

    @abstractmethod
    def build(self) -> InstanceT: ...

    @abstractmethod
    def check(self, solution: Indices) -> None:
        """Raise InfeasibleError if the solution would violate a constraint of the instance."""


class TimeEstimate(NamedTuple):
    """Pessimistic estimates, in seconds, of the steps that a deadline cannot interrupt.

    Solvers use them to skip a step that would end after the deadline.
    """

    setup: float  # to index the instance and create its environment, or to compute one objective value
    policy_pass: float  # to observe and score the initial state, which is the policy's slowest pass


class Layout(NamedTuple):
    """Where to draw an instance. The unit is arbitrary: the points are rescaled for display."""

    points: Reals  # [nodes, 2], with y pointing up; in set cover, a row for each element follows the sets' rows
    edges: Indices  # [edges, 2], the pairs of rows of `points` to join by a line
    trip: bool | None = None  # whether a tour returns to its start; None if the solution is not a tour
    directed: bool = False  # whether each edge runs one way, from its first point


class Moves(NamedTuple):
    """Small changes to one solution, each of which gives a feasible solution."""

    changes: Reals  # [moves], what each move adds to the objective, up to rounding error
    apply: Callable[[int], Indices]  # returns the solution after the move with this index


class AnswerSize(NamedTuple):
    """The most labels, and other bytes of JSON, in one answer."""

    listed: int  # labels in the solution
    in_alternative: int = 0  # labels in the details that an alternative has too
    in_best: int = 0  # labels in the other details
    other_bytes: int = 0  # field names and numbers in the details


class Problem(ABC, Generic[InstanceT]):
    """One optimization problem: how to build, score, generate and draw its instances.

    `registry.py` creates one object of each subclass, without arguments. Every job shares it, so it holds no state.

    A problem with a policy of its own is a `TrainableProblem`. One that is solved as another sets `target`, and
    implements `reduce`.
    """

    # The name in requests. It also names the problem's folders in `problems/` and `solvers/`, and its checkpoint file.
    name: ClassVar[str]
    # What a user wants to know, in plain words, and what the solution lists. `GET /v1/problems` shows both.
    question: ClassVar[str] = ""
    answer: ClassVar[str] = ""
    # The name of the problem that it is solved as, with that problem's solvers and models. None if it has its own.
    target: ClassVar[str | None] = None
    # Whether `objective` is minimized or maximized.
    sense: ClassVar[Literal["min", "max"]]
    # The dataclass of its instances. A worker rebuilds a stored instance by passing it the fields as keywords.
    instance_type: ClassVar[type]
    # The dataclass of its drafts, if `build_instance` can return one.
    draft_type: ClassVar[type]
    # Whether an optimum needs no nodes without edges, except one, or as many as a budget buys. A file's header can
    # declare millions of them, which are then dropped. Otherwise such a file is refused.
    ignores_isolated_nodes: ClassVar[bool] = False
    # The time for a first construction and a search that improves on it, in multiples of `TimeEstimate.setup`.
    # `benchmarks/time_needed.py` checks it.
    search_setups: ClassVar[float] = 16
    # The kinds of input that it accepts. Set this to the `FORMATS` in the `__init__.py` of the problem's folder.
    formats: ClassVar[Formats] = Formats()
    # An example JSON request for the OpenAPI page, without the `problem` field.
    example: ClassVar[dict[str, Any] | None] = None

    @property
    def sign(self) -> int:
        """1 when minimizing and -1 when maximizing, so that a lower `sign * objective` is always better."""
        return 1 if self.sense == "min" else -1

    @cached_property
    def answer_kind(self) -> AnswerKind:
        return self.formats.load("answer_kind")()

    @abstractmethod
    def build_instance(self, source: Source, options: Any, limits: Limits) -> Instance:
        """Validate a parsed input and convert it to an instance. Node i must be the node `source.labels[i]`.

        Raise InputError if the input is not valid for this problem. Append a sentence to `source.warnings` for anything
        that is ignored or merged. Check `limits` before allocating more than the input holds, such as a full matrix.
        If the instance has only some of the nodes, call `source.keep_only`. `options` is the problem's `Options`.
        Return a `Draft` if the work beyond reading the input would take more than `limits.build_seconds`.
        """

    @abstractmethod
    def objective(self, instance: InstanceT, solution: Indices) -> float:
        """Return the solution's objective value, or raise InfeasibleError if it violates a constraint.

        Every solver's answer is checked with this, so compute it from the instance alone, without the environment.
        """

    def shortfall(self, instance: InstanceT, solution: Indices) -> int:
        """Return how many requests a feasible solution leaves unmet, if the problem allows that.

        A solution ranks below any with a smaller shortfall, whatever their objectives. A bound holds only for solutions
        without one. The exception is a solver's bound, which holds for the shortfall of its own answer: it may give one
        only if it has proven that no solution has a smaller shortfall.
        """
        return 0

    def describe_shortfall(self, count: int) -> str:
        """Say what an answer lacks, as a clause such as "3 stops are not served"."""
        raise NotImplementedError

    @abstractmethod
    def layout(self, instance: InstanceT) -> Layout | None:
        """Return the positions and edges to draw, or None if the instance is too large to draw."""

    @abstractmethod
    def time_estimate(self, instance: InstanceT) -> TimeEstimate:
        """Estimate the uninterruptible steps from the instance's size. This is called often, so it must be cheap."""

    def search_seconds(self, instance: InstanceT) -> float:
        """A pessimistic estimate of the time limit that a searched answer needs. A large instance's default is this."""
        return self.search_setups * self.time_estimate(instance).setup

    @abstractmethod
    def fallback(self, instance: InstanceT) -> Indices:
        """Return a feasible solution of any quality, at almost no cost.

        It is the answer when the time limit is too short even to create the environment.
        """

    @abstractmethod
    def samples(self, rng: Generator) -> list[InstanceT]:
        """Return small instances that together make the solvers call every numba kernel of this problem.

        The warm-up solves them, so that no job spends its time limit on compiling.
        """

    def reduce(self, instance: InstanceT, fixed: Fixed | None) -> Reduction:
        """Return the instance to solve in this one's place: of `target`, or else of this problem with nothing fixed.

        It is called only if there is a `target` or some nodes are `fixed`, and then only after `check_fixed`.
        """
        raise NotImplementedError

    def check_fixed(self, instance: InstanceT, fixed: Fixed) -> None:
        """Raise InfeasibleError if no solution obeys `fixed`.

        The default suits a minimization in which more nodes never break a constraint, and a maximization in which
        fewer never do.
        """
        self.objective(instance, complement(instance.size, fixed.exclude) if self.sense == "min" else fixed.include)

    def cap_costs(self, instance: InstanceT) -> InstanceT:
        """Return the instance for the solvers to work on, with prohibitive costs (such as 1e30) lowered.

        Override this if a cost can mean "never": see `common/cost_caps.py`. Costs may only be lowered, so that a lower
        bound for the result also holds for the original. Return `instance` itself if nothing changes.
        """
        return instance

    def details(self, instance: InstanceT, solution: Indices, names: Names) -> LazyDetails:
        """Return a function for each field of the problem's `Details` that applies. Values have the user's labels.

        Only those that a response needs are called. One named "solution" lists the solution in a better order.
        """
        return {}

    def answer_size(self, instance: InstanceT, source: Source) -> AnswerSize:
        """Estimate the most that an answer can hold, so that a server can refuse a job that it has no room for."""
        return AnswerSize(instance.size)

    def moves(self, instance: InstanceT, solution: Indices) -> Moves:
        """Return the moves from a feasible solution, by which `keep` finds more answers than the solvers did.

        Some sequence of moves should lead from any solution to any other. The default has no moves.
        """
        return Moves(np.zeros(0), lambda _: solution)
