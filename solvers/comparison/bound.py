"""The step that proves our own bound."""

from collections.abc import Callable
from typing import Any

from greedyq.problems.kernels.clock import now
from greedyq.solvers.base import Bounds, SolverContext, load
from greedyq.solvers.budget import Budget
from greedyq.solvers.registry import TOOLKITS
from greedyq.solvers.results import Result, ties


def prove(context: SolverContext[Any], seconds: float) -> Result:
    """The best bound that `seconds` buy. The first may take up to the task's own limit.

    `context.start` is the best answer so far, if there is one.
    """
    bounds: Callable[[SolverContext[Any], Budget], Bounds] = load(TOOLKITS[context.problem.name].bounds)
    setup = context.problem.time_estimate(context.instance).setup
    context.require(2 * setup - 0.02, "a bound")
    budget = Budget(min(now() + seconds + 2 * setup, context.deadline + 0.02))
    best, method, objective = None, "", context.start.objective if context.start else None
    for value, name in bounds(context, budget):
        if best is None or context.problem.sign * (value - best) > 0:
            best, method = value, name
        if context.callback.stopped() or budget.late or (objective is not None and ties(best, objective)):
            break
    return Result(context.solver, "ok", now() - context.started, bound=best, settings={"method": method})
