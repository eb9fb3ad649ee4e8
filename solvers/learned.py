"""`learned`: the shipped policy alone."""

from functools import cache
from typing import Any

from greedyq.models.checkpoint import shipped
from greedyq.models.device import Device
from greedyq.models.policy import Policy
from greedyq.solvers.solver import Answer, Task


@cache
def _policy(problem: str, device: Device) -> Policy:
    return Policy(shipped(problem), device)


def solve(task: Task[Any]) -> Answer:
    process = task.problem.process(task.instance)
    finished = _policy(task.problem.name, task.options.device).construct([process], task.deadline)
    return Answer(process.solution(), cut_short=not finished)
