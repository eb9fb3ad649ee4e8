"""The step that proves our own bound."""

from collections.abc import Callable, Iterator
from typing import Any

from greedyq.problems.kernels.clock import now
from greedyq.solvers.base import Task
from greedyq.solvers.budget import Budget
from greedyq.solvers.registry import TOOLKITS, load
from greedyq.solvers.results import Result, ties

# A problem's bounds: proven values with their methods' names, as they come.
Bounds = Iterator[tuple[float, str]]


def prove(task: Task[Any], seconds: float) -> Result:
    """The best bound that `seconds` buy. The first may take up to the task's own limit.

    `task.start` is the best answer so far, if there is one.
    """
    bounds: Callable[[Task[Any], Budget], Bounds] = load(TOOLKITS[task.problem.name].bounds)
    setup = task.problem.pace(task.instance).setup
    task.require(2 * setup - 0.02, "a bound")
    budget = Budget(min(now() + seconds + 2 * setup, task.deadline + 0.02))
    best, method, objective = None, "", task.start.objective if task.start else None
    for value, name in bounds(task, budget):
        if best is None or task.problem.sign * (value - best) > 0:
            best, method = value, name
        if task.watch.stopped() or budget.late or (objective is not None and ties(best, objective)):
            break
    return Result(task.solver, "ok", now() - task.started, bound=best, settings={"method": method})
