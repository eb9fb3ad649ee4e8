"""What a solver is given, and what it gives back."""

import math
import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any, ClassVar, Generic, Literal, NamedTuple

from greedyq.models.checkpoint import Checkpoint
from greedyq.models.device import Device
from greedyq.problems.base import InstanceT, Problem
from greedyq.problems.kernels.arrays import Indices, indices
from greedyq.problems.kernels.clock import now
from greedyq.solvers.budget import Budget
from greedyq.solvers.results import Result, thinned, ties
from greedyq.solvers.types import Settings, Trace

BRIEF_SECONDS = 0.02  # for a search, once another solver's answer is proven optimal
_OFFER_SPACING = 30  # scoring the answers along the way takes at most one part in this many of the time
_FIRST_OFFERS = 5  # that are scored whatever the spacing, if they are quick


@dataclass(frozen=True)
class Options:
    time_limit: float = 1.0  # seconds, for each solver
    seed: int = 0
    device: Device = "cpu"
    work_limit: int | None = None  # for each search, in the units of `Budget`
    initial_solution: Indices | None = None
    model: Checkpoint | None = None  # instead of the shipped one
    prove: bool = True  # whether to compute our own bound, and stop searching once one is met


class Callback:
    """Whoever follows a comparison as it runs. This one never stops it."""

    def stopped(self) -> bool:
        return False

    def improved(self, result: Result) -> None:
        """A running solver's best answer so far, checked and scored."""


@dataclass(frozen=True)
class Answer:
    solution: Indices
    bound: float | None = None  # proven, in the user's units
    cut_short: bool = False  # the time limit ended a construction or a proof
    settings: Settings = field(default_factory=dict)
    threads: int = 1
    device: str = "cpu"
    model: str | None = None
    seconds: float | None = None  # if it was ready before the rest of its batch


@dataclass
class SolverContext(Generic[InstanceT]):
    """One solver's run. Its clock starts when it is made."""

    problem: Problem[Any]
    instance: InstanceT  # as the problem has tempered it
    options: Options
    solver: str = ""
    callback: Callback = field(default_factory=Callback)
    original: InstanceT | None = None  # the user's own, if that is another
    bound: float | None = None  # the best that is already proven
    brief: bool = False  # whether the job is already solved, so that a search is only a courtesy
    start: Result | None = None  # the policy's construction, for a search that goes on from it
    started: float = field(default_factory=now)
    trace: Trace = field(default_factory=list)
    incumbent: Indices | None = None  # the solution behind the trace's last point
    _offer_seconds: float = 0.0
    _offered: float = -math.inf

    @property
    def deadline(self) -> float:
        """On the clock of `now`."""
        return self.started + self.options.time_limit

    @property
    def remaining(self) -> float:
        return self.deadline - now()

    @property
    def cutoff(self) -> float:
        """A construction may go on until here, within the 10% and 0.1 s by which a limit may be overrun."""
        return self.deadline + 0.03 * self.options.time_limit + 0.04

    @property
    def search_seconds(self) -> float:
        """How long a search that begins now may take."""
        return max(0.0, min(self.remaining, BRIEF_SECONDS if self.brief else math.inf))

    @property
    def solved(self) -> bool:
        """Whether its best answer so far meets the proven bound."""
        return bool(self.trace) and self.bound is not None and ties(self.bound, self.trace[-1][1])

    def score(self, solution: Indices) -> float:
        """The objective at the user's own costs."""
        return self.problem.objective(self.original or self.instance, solution)

    def require(self, seconds: float, what: str) -> None:
        """Skip the solver unless there is time for a step that cannot be interrupted."""
        if self.brief and seconds > BRIEF_SECONDS:
            raise SkippedError("another solver's answer was already proven optimal")
        if seconds > self.options.time_limit:
            raise SkippedError(f"{what} needs a time_limit of at least {seconds:.2g} s")

    def better(self, solution: Indices) -> Indices:
        """This or the request's `initial_solution`, whichever is better."""
        given = self.options.initial_solution
        if given is None:
            return solution
        theirs, ours = self.score(given), self.score(solution)
        if self.problem.sign * (ours - theirs) < 0:
            return solution
        self.trace.append((now() - self.started, theirs))
        self.incumbent = given
        return given

    def offer(self, solution: Callable[[], Indices]) -> bool:
        """Score an answer found along the way, and trace it if it is the best so far. False if there is no time."""
        began, cost = now(), self._offer_seconds or self.problem.time_estimate(self.instance).setup
        spaced = began - self._offered > _OFFER_SPACING * cost or (len(self.trace) < _FIRST_OFFERS and cost < 0.002)
        if not spaced or (cost > 0.002 and 4 * cost > self.remaining):
            return False
        nodes = indices(solution())
        objective, seconds = self.score(nodes), began - self.started
        if not self.trace or self.problem.sign * (objective - self.trace[-1][1]) < 0:
            self.trace.append((seconds, objective))
            self.incumbent = nodes
            self.callback.improved(
                Result(self.solver, "time_limit", seconds, objective, nodes, trace=thinned(self.trace))
            )
        self._offered = now()
        self._offer_seconds = self._offered - began
        return True


class Search(ABC, Generic[InstanceT]):
    """A problem's anytime local search. Whatever it spends, it adds to the budget's `work`."""

    method: ClassVar[str]
    bound: float | None = None  # if it proves one

    @abstractmethod
    def __init__(self, instance: InstanceT, start: Indices, seed: int, budget: Budget) -> None: ...

    @abstractmethod
    def steps(self) -> Iterator[bool]:
        """Search, pausing about every millisecond to say whether the best has changed."""

    @abstractmethod
    def best(self) -> Indices: ...


class SkippedError(Exception):
    """The solver does not apply to this instance, or would not fit. The message is the reason."""


# A problem's bounds: each is a proven value with the name of its method. They are yielded as they are found.
Bounds = Iterator[tuple[float, str]]


@dataclass(frozen=True)
class Solver:
    """One solver of one problem. Its module is imported only when it runs."""

    problem: str
    name: str
    function: str  # as `load` takes it
    description: str
    # A policy or a rule ends by itself. A search of ours, or a library's, goes on until it is stopped.
    # A job's steps are derived from this each time it is read, so changing a solver's kind changes stored jobs.
    kind: Literal["policy", "rule", "search", "library"] = "rule"
    default: bool = True  # whether it runs when a request names no solvers
    requires: str | None = None  # an optional package: the solver is offered only if that is installed

    def load(self) -> Callable[[SolverContext[Any]], Answer]:
        return load(self.function)


class Toolkit(NamedTuple):
    """The parts of a problem that the shared solvers and the comparison call, each as `load` takes it."""

    search: str  # a subclass of `Search`
    bounds: str  # a function from a `SolverContext` and a `Budget` to `Bounds`
    rules: tuple[tuple[str, str], ...] = ()  # the heuristics that `explain` shows: a name, and a generator of moves


@cache
def load(path: str) -> Any:
    """Import `module:name`, where the module is given relative to `greedyq.solvers`."""
    return pkgutil.resolve_name(f"greedyq.solvers.{path}")
