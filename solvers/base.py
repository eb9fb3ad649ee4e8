"""The contract between a solver and the comparison that runs it.

A solver is a function from a `SolverContext` to an `Answer`. It must keep to the context's deadline by itself, and it
raises `SkippedError` if it cannot run. It reports no objective: the comparison checks and scores the solution. Any
other exception marks that solver as failed, and the others still run.

To add a solver, write that function and add a `Solver` entry to `SOLVERS` in `solvers/NAME/__init__.py`. A new problem
also defines a `TOOLKIT` there, which names its `Search` and its bounds. See `solvers/set_cover/` for an example.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from operator import attrgetter
from typing import Any, ClassVar, Generic, Literal, NamedTuple

from greedyq.models.checkpoint import Checkpoint
from greedyq.models.device import Device
from greedyq.models.rule_checkpoint import RuleCheckpoint
from greedyq.problems.base import InstanceT, Problem
from greedyq.problems.kernels.arrays import Indices, indices
from greedyq.problems.kernels.clock import now
from greedyq.problems.libraries import imported
from greedyq.problems.reduction import Fixed
from greedyq.solvers.budget import Budget
from greedyq.solvers.results import Result, Scored, downsampled, rank, ties
from greedyq.solvers.types import REACHED_STOP_AT, REACHED_STOP_GAP, Settings, Trace

BRIEF_SECONDS = 0.02  # the time that a search gets once another solver's answer is proven optimal
# After scoring an offered solution, wait 30 times as long as that took. Scoring then takes about 3% of the time.
_OFFER_SPACING = 30
_EARLY_OFFERS = 5  # until the trace has this many points, a solution that is quick to score need not wait
_QUICK_OFFER_SECONDS = 0.002  # scoring counts as quick if it takes less than this
# A construction may overrun by 3% of the time limit plus 0.04 s, within the allowed 10% plus 0.1 s.
_OVERRUN_SHARE = 0.03
_OVERRUN_SECONDS = 0.04


@dataclass(frozen=True)
class Options:
    """The options of a comparison, which apply to all of its solvers."""

    time_limit: float = 1.0  # seconds, for each solver
    seed: int = 0
    device: Device = "cpu"
    work_limit: int | None = None  # for each search, in `Budget`'s work units; it makes the search repeatable
    initial_solution: Indices | None = None  # the user's warm start; see `SolverContext.better`
    model: Checkpoint | None = None  # the policy's checkpoint; None selects the shipped one
    prove: bool = True  # whether to compute a bound, and to stop searching once an answer meets a bound
    threads: int = 1  # the most threads for each search, and for each library that can use several
    stop_at: float | None = None  # the comparison ends once an objective is at least this good
    stop_gap: float | None = None  # the comparison ends once an objective is within this fraction of a proven bound
    keep: int = 1  # the number of distinct answers to collect
    deadline: float | None = None  # seconds for all the steps together
    rule: RuleCheckpoint | None = None  # the update rule of `learned_search`; None selects the shipped one
    fixed: Fixed | None = None  # `include` and `exclude`. A solver sees an instance from which they are removed.

    def stop_reason(self, sign: int, objective: float, bound: float | None) -> str | None:
        """Say how an objective meets `stop_at` or `stop_gap`, or return None if it meets neither.

        The gap is relative to whichever of the objective and the bound is nearer to 0. The optimum lies between them,
        so the objective is also within that fraction of the optimum.
        """
        if self.stop_at is not None and (sign * (objective - self.stop_at) <= 0 or ties(objective, self.stop_at)):
            return REACHED_STOP_AT
        if self.stop_gap is None or bound is None:
            return None
        near = abs(objective - bound) <= self.stop_gap * min(abs(objective), abs(bound))
        return REACHED_STOP_GAP if near or ties(bound, objective) else None


class Callback:
    """Lets the caller observe or stop a running comparison. This base class does neither."""

    def stopped(self) -> bool:
        """Whether the caller has asked to stop. A long-running solver polls this, and returns its best solution."""
        return False

    def improved(self, result: Result) -> None:
        """Receive a running solver's new best solution, already checked and scored."""


@dataclass(frozen=True)
class Answer:
    """What a solver returns. The comparison checks it and turns it into a `Result`."""

    solution: Indices  # node numbers, as `Problem.objective` takes them
    bound: float | None = None  # a proven bound on the optimum, in the objective's units
    cut_short: bool = False  # whether the time limit or a request to stop interrupted the solver
    settings: Settings = field(default_factory=dict)  # shown to the user with the result
    threads: int = 1
    device: str = "cpu"
    model: str | None = None  # the name of the checkpoint, if its weights took part
    seconds: float | None = None  # the time taken, within a batch; if None, the comparison measures it
    candidates: Iterable[Indices] = ()  # other good solutions, read only if `Options.keep` is above 1


@dataclass
class SolverContext(Generic[InstanceT]):
    """The input and the progress of one solver's run on one instance.

    The time limit counts from `started`. That, `deadline` and `cutoff` are times on the clock of `now`.
    """

    problem: Problem[Any]
    instance: InstanceT  # the instance to solve, after `Problem.cap_costs`
    options: Options
    solver: str = ""  # the name of the solver or step
    callback: Callback = field(default_factory=Callback)
    original: InstanceT | None = None  # the instance before its costs were capped; None means `instance`
    bound: float | None = None  # the best bound that earlier steps have proven
    brief: bool = False  # whether an earlier answer is proven optimal, so that a search gets only `BRIEF_SECONDS`
    # For `learned_search`, the result that it starts from. For a bound, the best answer so far.
    start: Result | None = None
    started: float = field(default_factory=now)
    trace: Trace = field(default_factory=list)  # (seconds, objective) for each improvement
    incumbent: Indices | None = None  # the best solution recorded so far, which is the trace's last point
    shortfall: int = 0  # the incumbent's. The trace begins again whenever this falls.
    model: str | None = None  # the checkpoint whose weights have taken part so far; see `use_model`
    _offer_seconds: float = 0.0  # how long the last scored offer took
    _last_offer_ended: float = -math.inf

    @property
    def deadline(self) -> float:
        """The time at which the time limit runs out."""
        return self.started + self.options.time_limit

    @property
    def remaining(self) -> float:
        """Seconds until the deadline, or a negative number after it."""
        return self.deadline - now()

    @property
    def cutoff(self) -> float:
        """The time by which a construction must end. It is slightly later than the deadline."""
        return self.deadline + _OVERRUN_SHARE * self.options.time_limit + _OVERRUN_SECONDS

    @property
    def search_seconds(self) -> float:
        """How long a search that begins now may take."""
        return max(0.0, min(self.remaining, BRIEF_SECONDS if self.brief else math.inf))

    @property
    def solved(self) -> bool:
        """Whether the incumbent meets `bound`. If so it is optimal."""
        if not self.trace or self.shortfall:
            return False
        return self.bound is not None and ties(self.bound, self.trace[-1][1])

    @property
    def good_enough(self) -> bool:
        """Whether the solver can stop, because the incumbent is optimal or meets `stop_at` or `stop_gap`."""
        if not self.trace or self.shortfall:
            return False
        return self.solved or self.options.stop_reason(self.problem.sign, self.trace[-1][1], self.bound) is not None

    def score(self, solution: Indices) -> float:
        """The objective at the original, uncapped costs. Raises InfeasibleError if the solution is not feasible."""
        if self.options.fixed is not None:
            self.options.fixed.check(solution)
        return self.problem.objective(self.original or self.instance, solution)

    def scored(self, solution: Indices) -> Scored:
        """As `score`, with the shortfall."""
        return Scored(self.score(solution), solution, self.problem.shortfall(self.instance, solution))

    def allows(self, setups: float) -> bool:
        """Whether the time limit, with its overrun, covers this many times the problem's estimate of a set-up."""
        return self.started + setups * self.problem.time_estimate(self.instance).setup < self.cutoff

    def unsolved(self) -> "Answer":
        """The answer of a solver that has no time to begin."""
        return Answer(self.problem.fallback(self.instance), cut_short=True)

    def require(self, seconds: float, what: str) -> None:
        """Raise SkippedError unless the time limit allows an uninterruptible step of `seconds`.

        `what` names the step in the message, as in "a model of this size".
        """
        if self.brief and seconds > BRIEF_SECONDS:
            raise SkippedError("another solver's answer was already proven optimal")
        if seconds > self.options.time_limit:
            if self.options.deadline is not None:
                raise SkippedError(f"{what} needs {seconds:.2g} s, but had only {self.options.time_limit:.2g} s")
            raise SkippedError(f"{what} needs a time_limit of at least {seconds:.2g} s")

    def use_model(self, name: str | None) -> None:
        """Record that this checkpoint's weights have taken part. Every answer from now on names it."""
        self.model = name

    def better(self, solution: Indices) -> Indices:
        """Return the better of `solution` and the user's `initial_solution`, if there is one.

        The user's solution wins a tie. When it wins, it also becomes the incumbent.
        """
        given = self.options.initial_solution
        if given is None:
            return solution
        scored = self.scored(given)
        if rank(self.problem.sign, self.scored(solution)) < rank(self.problem.sign, scored):
            return solution
        self._record(scored, now() - self.started)
        return given

    def _record(self, scored: Scored, seconds: float) -> None:
        if scored.shortfall != self.shortfall:
            self.trace.clear()
        self.trace.append((seconds, scored.objective))
        self.incumbent = scored.solution
        self.shortfall = scored.shortfall

    def offer(self, solution: Callable[[], Indices], urgent: bool = False) -> bool:
        """Report an intermediate solution. If it is the best so far, record it and pass it to the callback.

        Scoring takes time, so an offer is declined if it comes too soon after the last or too near the deadline.
        The result is then False and `solution` is never called. The solver may offer it again later. An `urgent` offer
        is never declined.
        """
        began, cost = now(), self._offer_seconds or self.problem.time_estimate(self.instance).setup
        spaced = began - self._last_offer_ended > _OFFER_SPACING * cost
        early = len(self.trace) < _EARLY_OFFERS and cost < _QUICK_OFFER_SECONDS
        too_late = cost > _QUICK_OFFER_SECONDS and 4 * cost > self.remaining
        if not urgent and (too_late or not (spaced or early)):
            return False
        scored = self.scored(indices(solution()))
        seconds = began - self.started
        sign = self.problem.sign
        if not self.trace or rank(sign, scored) < (self.shortfall, sign * self.trace[-1][1]):
            self._record(scored, seconds)
            interim = Result(
                solver=self.solver,
                status="time_limit",
                seconds=seconds,
                objective=scored.objective,
                solution=scored.solution,
                shortfall=scored.shortfall,
                model=self.model,
                trace=downsampled(self.trace),
                learned=self.model is not None,
            )
            self.callback.improved(interim)
        self._last_offer_ended = now()
        self._offer_seconds = self._last_offer_ended - began
        return True


class Search(ABC, Generic[InstanceT]):
    """A problem's anytime local search, which `learned_search` and `greedy_search` both run.

    The caller iterates over `steps` until the budget is spent, and may call `best` between any two steps. The search
    must add the work that it does to `budget.work`, or a `work_limit` would never end it. Its best solution must
    never be worse than its start.
    """

    method: ClassVar[str]  # the algorithm's name, shown in the result's settings
    # The time that it needs to be worth starting, and the time to leave after its budget for `best`. Both are in
    # multiples of the problem's `TimeEstimate.setup`.
    overhead: ClassVar[tuple[float, float]] = 4, 0.5
    bound: float | None = None  # set this if the search proves a bound on the optimum
    threads: int = 1  # set this to the number of threads really used, which is at most `budget.threads`
    learned: bool = False  # set this once trained weights take part

    @abstractmethod
    def __init__(self, instance: InstanceT, start: Indices, seed: int, budget: Budget) -> None:
        """Prepare to search from the feasible solution `start`, with all random choices drawn from `seed`."""

    @abstractmethod
    def steps(self) -> Iterator[bool]:
        """Run the search, yielding about once a millisecond whether the best solution changed since the last yield.

        The iterator may be endless, or may end when there is nothing left to improve.
        """

    @abstractmethod
    def best(self) -> Indices:
        """The best feasible solution so far, in the node numbers of the instance."""

    def candidates(self) -> Iterable[Indices]:
        """Other good feasible solutions that the search holds now, the most promising first. Repeats do no harm.

        This is called at most once, after the last step, and only if the user asked for several answers. The caller
        may stop reading at any point, so a generator avoids needless work.
        """
        return ()


class Effort(NamedTuple):
    """What a proof is expected to take, in `Budget`'s work units."""

    search: float  # for the problem's `Search` to converge, which comes first
    proof: float  # a low estimate, from the instance's size alone


class Proof(Search[InstanceT]):
    """An exact search. It starts from a solution that is probably optimal, and uses its objective to rule others out.

    It keeps `bound` up to date. Its steps end once that meets the best solution, or when it can get no further.
    """

    expected_work: float = 0.0  # a low estimate of the whole proof's work; raise it on learning that it is hard

    @staticmethod
    @abstractmethod
    def effort(instance: InstanceT) -> Effort | None:
        """None if the instance is too large to try. This must be quick."""


class SkippedError(Exception):
    """The solver does not apply, or needs too much time or memory. The user sees the message as the reason."""


# Proven bounds on the optimum as (value, name of the method), yielded as they are found. The caller keeps the
# tightest and may stop after any of them, so the quickest should come first.
Bounds = Iterator[tuple[float, str]]


@dataclass(frozen=True)
class Solver:
    """The registry entry for one solver of one problem. The solver's module is imported only when it runs."""

    problem: str
    name: str
    function: str  # "module:name", relative to `greedyq.solvers`
    description: str  # shown to users in the list of solvers
    # The kind decides when the solver runs, and on which queue: see `comparison.plan`.
    # - "policy" (the learned construction) and "rule" (a classic heuristic) end by themselves.
    # - "search" (our local search) and "library" (a third-party solver) run until the limit or a proof.
    kind: Literal["policy", "rule", "search", "library"] = "rule"
    default: bool = True  # whether it runs when a request names no solvers
    requires: str | None = None  # an optional package: the solver is offered only if that is installed
    learned: bool = False  # whether it has trained weights; a result says whether they took part in its run

    def load(self) -> Callable[[SolverContext[Any]], Answer]:
        return load(self.function)


class Toolkit(NamedTuple):
    """The problem-specific code that the shared solvers and the comparison call.

    Each part is named as "module:name", relative to `greedyq.solvers`, and is imported on first use.
    """

    search: str  # a subclass of `Search`
    bounds: str | None  # a function from a `SolverContext` and a `Budget` to `Bounds`; None if there is no bound
    # The heuristics that `explain` shows beside the policy, as (name, generator function). The function takes an
    # instance and a new environment. It makes one move at a time, and yields the nodes of each.
    rules: tuple[tuple[str, str], ...] = ()
    # The first part of `learned_search`, if it has one that runs on a GPU: a function like a `Solver`'s.
    gpu_search: str | None = None
    takes_rule: bool = False  # whether `learned_search` takes its update rule from `Options.rule`
    borrows: tuple[str, ...] = ()  # the other problems whose solvers these solvers call, and so must be warmed up
    proof: str | None = None  # a subclass of `Proof`, which the main search hands its time to once it has converged


@cache
def load(path: str) -> Any:
    """Import `module:name`, where the module is given relative to `greedyq.solvers`."""
    module, _, name = path.partition(":")
    return attrgetter(name)(imported(f"greedyq.solvers.{module}"))
