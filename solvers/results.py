"""How each solver did, and which of them won."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from greedyq.problems.base import Problem
from greedyq.problems.kernels.arrays import Indices
from greedyq.solvers.types import Settings, Status, Trace

# With fractional weights, the relative difference that floating-point sums cannot be trusted to show.
_ROUNDING = 1e-12
_TRACE_POINTS, _TRACE_HEAD = 20, 6


@dataclass(frozen=True)
class Result:
    solver: str
    status: Status
    seconds: float
    objective: float | None = None
    solution: Indices | None = None
    bound: float | None = None
    reason: str | None = None
    settings: Settings = field(default_factory=dict)
    threads: int = 1
    device: str = "cpu"
    model: str | None = None
    trace: Trace = field(default_factory=list)


@dataclass(frozen=True)
class Verdict:
    winners: list[Result]  # all that reached the best objective, in the order given
    objective: float
    bound: float | None
    prover: Result | None  # of the bound

    @property
    def optimal(self) -> bool:
        return self.bound == self.objective

    def gap(self, objective: float) -> float | None:
        if ties(objective, self.objective):
            return 0.0
        return abs(objective - self.objective) / abs(self.objective) if self.objective else None


@dataclass(frozen=True)
class Comparison:
    problem: Problem[Any]
    solvers: Sequence[str]
    steps: Mapping[str, Result]  # the solvers that have ended, and the steps that served them

    @property
    def results(self) -> list[Result]:
        return [self.steps[name] for name in self.solvers if name in self.steps]

    @property
    def verdict(self) -> Verdict | None:
        """None while no solver has an answer. A bound that a checked objective refutes is left out."""
        problem, results = self.problem, self.results
        objectives = [problem.sign * result.objective for result in results if result.objective is not None]
        if not objectives:
            return None
        least = problem.sign * min(objectives)
        winners = [result for result in results if result.objective is not None and ties(result.objective, least)]
        best, bound, prover = winners[0].objective or 0.0, None, None
        for step in self.steps.values():
            sound = checked_bound(problem, best, step.bound)
            if sound is not None and (bound is None or problem.sign * (sound - bound) > 0):
                bound, prover = sound, step
        return Verdict(winners, best, bound, prover)


def checked_bound(problem: Problem[Any], objective: float, bound: float | None) -> float | None:
    """The objective if it meets the bound, None if it refutes it, and otherwise the bound."""
    if bound is None:
        return None
    return objective if ties(bound, objective) else bound if problem.sign * (objective - bound) > 0 else None


def ties(one: float, other: float) -> bool:
    """Whether only rounding could tell them apart. Whole numbers that differ never tie."""
    return abs(one - other) <= min(_ROUNDING * abs(other), 0.5)


def thinned(trace: Trace) -> Trace:
    """The first few points, and others evenly spread up to the last."""
    if len(trace) <= _TRACE_POINTS:
        return trace.copy()
    rest, count = trace[_TRACE_HEAD:], _TRACE_POINTS - _TRACE_HEAD
    return trace[:_TRACE_HEAD] + [rest[(slot + 1) * len(rest) // count - 1] for slot in range(count)]
