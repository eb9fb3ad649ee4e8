"""The step that computes a bound on the optimum, by the methods in the problem's `Toolkit`."""

from collections.abc import Callable
from typing import Any

from greedyq.problems.kernels.clock import now
from greedyq.problems.reduction import Reduction
from greedyq.solvers.base import Bounds, SkippedError, SolverContext, load
from greedyq.solvers.budget import Budget
from greedyq.solvers.common.reduced import inside
from greedyq.solvers.registry import TOOLKITS
from greedyq.solvers.results import Result, ties
from greedyq.solvers.types import Settings

_GRACE_SECONDS = 0.02  # how far this step may overrun the time limit
_MAX_SETUP_SECONDS = 0.1  # a bound's time is raised to cover its set-up, but not beyond this


def prove(context: SolverContext[Any], seconds: float, reduce: Callable[[], Reduction | None]) -> Result:
    """Return the tightest bound found in about `seconds`. The first bound may take up to the context's time limit.

    `context.start` is the best answer so far, if there is one. The step ends as soon as a bound meets it, or comes
    within `stop_gap` of it.
    """
    if (path := TOOLKITS[context.problem.name].bounds) is None:
        raise SkippedError("no bound is known for this problem")
    bounds: Callable[[SolverContext[Any], Budget], Bounds] = load(path)
    setup = context.problem.time_estimate(context.instance).setup
    context.require(2 * setup - _GRACE_SECONDS, "a bound")
    reduction = reduce()
    budget = Budget(min(now() + max(seconds, min(setup, _MAX_SETUP_SECONDS)), context.deadline + _GRACE_SECONDS))
    best, method = None, ""
    for found, name in bounds(inside(context, reduction), budget):
        value = found if reduction is None else reduction.bound(found, context.problem.sign)
        if best is None or context.problem.sign * (value - best) > 0:
            best, method = value, name
        if context.callback.stopped() or budget.late or _tight_enough(context, best):
            break
    settings: Settings = {"method": method, "seconds": seconds}
    return Result(context.solver, "ok", now() - context.started, bound=best, settings=settings)


def _tight_enough(context: SolverContext[Any], bound: float) -> bool:
    if context.start is None or (objective := context.start.objective) is None or context.start.shortfall:
        return False
    return ties(bound, objective) or context.options.stop_reason(context.problem.sign, objective, bound) is not None
