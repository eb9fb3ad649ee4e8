"""Runs solvers, checks and scores what they return, and says which won."""

import logging
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from greedyq.problems.arrays import Indices, indices
from greedyq.problems.problem import Instance, Problem
from greedyq.solvers.registry import solvers_for
from greedyq.solvers.solver import Options, SkippedError, Task

logger = logging.getLogger(__name__)

Status = Literal["ok", "optimal", "time_limit", "skipped", "failed"]

# With fractional weights, the relative difference that floating-point sums cannot be trusted to show.
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Result:
    solver: str
    status: Status
    seconds: float
    objective: float | None = None
    solution: Indices | None = None
    bound: float | None = None
    reason: str | None = None


def compare(problem: Problem[Any], instance: Instance, solvers: Sequence[str], options: Options) -> Iterator[Result]:
    """Each solver's result in turn. No objective is taken on trust, and one solver's failure is its own."""
    for name in solvers:
        yield _run(problem, instance, name, options)


def _run(problem: Problem[Any], instance: Instance, name: str, options: Options) -> Result:
    started = time.perf_counter()
    try:
        solve = solvers_for(problem.name)[name].load()
        answer = solve(Task(problem, instance, options))
        seconds = time.perf_counter() - started
        solution = indices(answer.solution)
        objective = problem.objective(instance, solution)
    except SkippedError as reason:
        return Result(name, "skipped", time.perf_counter() - started, reason=str(reason))
    except Exception as error:
        logger.exception("%s failed on a %s instance", name, problem.name)
        return Result(name, "failed", time.perf_counter() - started, reason=f"{type(error).__name__}: {error}")
    bound = _tightest(problem, objective, [answer.bound])
    status: Status = "optimal" if bound == objective else "time_limit" if answer.cut_short else "ok"
    return Result(name, status, seconds, objective, solution, bound)


@dataclass(frozen=True)
class Verdict:
    winners: list[Result]  # all that reached the best objective, in the order given
    objective: float
    bound: float | None

    @property
    def optimal(self) -> bool:
        return self.bound == self.objective

    def gap(self, objective: float) -> float | None:
        if objective == self.objective:
            return 0.0
        return abs(objective - self.objective) / abs(self.objective) if self.objective else None


def judge(problem: Problem[Any], results: Sequence[Result]) -> Verdict | None:
    """None while no solver has an answer."""
    objectives = [result.objective for result in results if result.objective is not None]
    if not objectives:
        return None
    best = min(objectives) if problem.sense == "min" else max(objectives)
    winners = [result for result in results if result.objective == best]
    return Verdict(winners, best, _tightest(problem, best, [result.bound for result in results]))


def _tightest(problem: Problem[Any], objective: float, bounds: Sequence[float | None]) -> float | None:
    """The best of the bounds that a checked objective does not refute; the objective itself if one meets it."""
    sign = 1 if problem.sense == "min" else -1
    slack = min(_ROUNDING * abs(objective), 0.5)  # whole numbers that differ never meet
    sound = [sign * bound for bound in bounds if bound is not None and sign * (bound - objective) <= slack]
    if not sound:
        return None
    return objective if sign * objective - max(sound) <= slack else sign * max(sound)
