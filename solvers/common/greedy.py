"""`greedy`: each problem's best simple construction heuristic, which is its `Environment.complete`."""

from typing import Any

from greedyq.problems.environment import Environment
from greedyq.problems.kernels.clock import now
from greedyq.problems.registry import TRAINED
from greedyq.solvers.base import Answer, SolverContext


def solve(context: SolverContext[Any]) -> Answer:
    if (environment := begin(context)) is None:
        return context.unsolved()
    in_time = environment.complete(finish_by(context))
    return Answer(environment.solution(), cut_short=not in_time)


def begin(context: SolverContext[Any]) -> Environment | None:
    """Create the problem's environment, or return None if there is no time to set it up and complete a solution."""
    fits = now() + context.problem.time_estimate(context.instance).setup < finish_by(context)
    return TRAINED[context.problem.name].environment(context.instance) if fits else None


def finish_by(context: SolverContext[Any]) -> float:
    """The deadline for `Environment.complete`. It leaves time for the quick, arbitrary completion that follows it."""
    return context.cutoff - context.problem.time_estimate(context.instance).setup / 2
