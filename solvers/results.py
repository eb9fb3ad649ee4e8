"""How each solver did, and which of them won."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from greedyq.problems.base import Problem
from greedyq.problems.kernels.arrays import Indices
from greedyq.solvers.types import OWN_BOUNDS, Settings, Status, Trace

# Objectives this close count as equal, because sums of fractional weights have rounding errors.
_RELATIVE_TOLERANCE = 1e-12
_MAX_TRACE_POINTS = 20  # in a reported trace
_TRACE_HEAD = 6  # the first points of a trace, which are always kept


class Scored(NamedTuple):
    """A checked solution with its objective."""

    objective: float
    solution: Indices
    shortfall: int = 0  # see `Problem.shortfall`


@dataclass(frozen=True)
class Result:
    """The checked outcome of one solver or other step. Without a solution, `objective` is None too.

    A skipped step has no solution. A failed one may have the last that it reported.
    """

    solver: str
    status: Status
    seconds: float
    objective: float | None = None
    solution: Indices | None = None
    bound: float | None = None
    reason: str | None = None  # why the step was skipped or failed
    settings: Settings = field(default_factory=dict)
    threads: int = 1
    device: str = "cpu"
    model: str | None = None  # the checkpoint whose weights took part
    trace: Trace = field(default_factory=list)
    # With `Options.keep`: a search's other good solutions, or the job's alternatives in the step that chooses them.
    alternatives: Sequence[Scored] = ()
    learned: bool = False  # whether trained weights took part
    shortfall: int = 0  # see `Problem.shortfall`

    @property
    def built_by_greedy(self) -> bool:
        """Whether the answer is only the greedy heuristic's: the policy made no move, or the search never began."""
        if self.learned:
            return False
        searched = "work" in self.settings or len(self.trace) > 1
        start = str(self.settings.get("start", ""))
        from_heuristic = bool(start) and not start.startswith(("learned", "initial_solution"))
        return self.solver == "learned" or (from_heuristic and not searched)


@dataclass(frozen=True)
class Verdict:
    """The best objective and the tightest bound of a comparison."""

    winners: list[Result]  # the solvers that reached the best objective; the first gets the credit
    objective: float
    bound: float | None
    prover: Result | None  # the step that proved `bound`

    @property
    def optimal(self) -> bool:
        return self.bound == self.objective

    @property
    def shortfall(self) -> int:
        return self.winners[0].shortfall

    def gap_of(self, result: Result) -> float | None:
        """As `gap`. It is also None for a result that has no answer, or one with a greater shortfall."""
        return None if result.objective is None or result.shortfall > self.shortfall else self.gap(result.objective)

    def gap(self, objective: float) -> float | None:
        """The relative distance from the best objective. None if they differ and the best is 0."""
        if ties(objective, self.objective):
            return 0.0
        return abs(objective - self.objective) / abs(self.objective) if self.objective else None


@dataclass(frozen=True)
class Comparison:
    problem: Problem[Any]
    solvers: Sequence[str]
    steps: Mapping[str, Result]  # the finished steps by name: solvers, and auxiliary steps such as the bound

    @property
    def results(self) -> list[Result]:
        return [self.steps[name] for name in self.solvers if name in self.steps]

    @cached_property
    def verdict(self) -> Verdict | None:
        """None until a solver has an answer. A bound that the best checked objective contradicts is ignored.

        On a tie the credit goes to the first in the request, passing over those that failed or only relayed the
        greedy heuristic's answer.
        """
        problem = self.problem
        answered = [result for result in self.results if result.objective is not None]
        shortfall = min((result.shortfall for result in answered), default=0)
        results = [result for result in answered if result.shortfall == shortfall]
        objectives = [problem.sign * result.objective for result in results if result.objective is not None]
        if not objectives:
            return None
        best_objective = problem.sign * min(objectives)
        winners = [
            result for result in results if result.objective is not None and ties(result.objective, best_objective)
        ]
        credited = min(winners, key=lambda result: (result.status == "failed", result.built_by_greedy))
        winners.sort(key=lambda result: result is not credited)
        best = credited.objective or 0.0
        bound = prover = None
        # A solver that meets a bound reports it too, so on a tie the credit goes to the auxiliary steps, ours first.
        for step in sorted(self.steps.values(), key=lambda s: (s.solver in self.solvers, s.solver not in OWN_BOUNDS)):
            valid = checked_bound(problem, best, step.bound if step.shortfall == shortfall else None)
            if valid is not None and (bound is None or problem.sign * (valid - bound) > 0):
                bound, prover = valid, step
        return Verdict(winners, best, bound, prover)


def rank(sign: int, answer: Result | Scored) -> tuple[int, float]:
    """A key that is lower for a better answer. `sign` is the problem's."""
    return answer.shortfall, sign * (answer.objective or 0.0)


def checked_bound(problem: Problem[Any], objective: float, bound: float | None) -> float | None:
    """Return `objective` if it ties with `bound`, None if it beats `bound` (which is then wrong), else `bound`."""
    if bound is None:
        return None
    return objective if ties(bound, objective) else bound if problem.sign * (objective - bound) > 0 else None


def ties(one: float, other: float) -> bool:
    """Whether two objectives are equal up to rounding error. Different integers never tie, however large."""
    return abs(one - other) <= min(_RELATIVE_TOLERANCE * abs(other), 0.5)


def downsampled(trace: Trace) -> Trace:
    """Downsample a trace to at most 20 points: the first 6, and 14 evenly spaced ones that end with the last."""
    if len(trace) <= _MAX_TRACE_POINTS:
        return trace.copy()
    rest, count = trace[_TRACE_HEAD:], _MAX_TRACE_POINTS - _TRACE_HEAD
    return trace[:_TRACE_HEAD] + [rest[(slot + 1) * len(rest) // count - 1] for slot in range(count)]
