"""`greedy`: each problem's best simple hand-made construction."""

from typing import Any

from greedyq.problems.environment import Process
from greedyq.problems.kernels.clock import now
from greedyq.solvers.base import Answer, Task


def solve(task: Task[Any]) -> Answer:
    if (process := begin(task)) is None:
        return Answer(task.problem.fallback(task.instance), cut_short=True)
    in_time = process.complete(finish_by(task))
    return Answer(process.solution(), cut_short=not in_time)


def begin(task: Task[Any]) -> Process | None:
    """The problem's process, unless there is no time even to set it up and run through it once."""
    fits = now() + task.problem.pace(task.instance).setup < finish_by(task)
    return task.problem.process(task.instance) if fits else None


def finish_by(task: Task[Any]) -> float:
    """When a rule must stop choosing, to leave time for taking the rest as it comes."""
    return task.cutoff - task.problem.pace(task.instance).setup / 2
