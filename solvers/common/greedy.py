"""`greedy`: each problem's best simple hand-made construction."""

from typing import Any

from greedyq.problems.environment import Environment
from greedyq.problems.kernels.clock import now
from greedyq.solvers.base import Answer, SolverContext


def solve(context: SolverContext[Any]) -> Answer:
    if (environment := begin(context)) is None:
        return Answer(context.problem.fallback(context.instance), cut_short=True)
    in_time = environment.complete(finish_by(context))
    return Answer(environment.solution(), cut_short=not in_time)


def begin(context: SolverContext[Any]) -> Environment | None:
    """The problem's process, unless there is no time even to set it up and run through it once."""
    fits = now() + context.problem.time_estimate(context.instance).setup < finish_by(context)
    return context.problem.environment(context.instance) if fits else None


def finish_by(context: SolverContext[Any]) -> float:
    """When a rule must stop choosing, to leave time for taking the rest as it comes."""
    return context.cutoff - context.problem.time_estimate(context.instance).setup / 2
