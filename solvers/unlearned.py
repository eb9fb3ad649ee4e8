"""`alpha_greedy` and `belief_greedy`: the policy's process, features and pace, without its network."""

from functools import cache
from typing import Any

from greedyq.models.checkpoint import shipped
from greedyq.models.greedy import construct, hand_made
from greedyq.solvers.solver import Answer, Task


@cache
def _share(problem: str) -> float:
    return shipped(problem).share


def solve(task: Task[Any]) -> Answer:
    process = task.problem.process(task.instance)
    finished = construct([process], hand_made, _share(task.problem.name), task.deadline)
    return Answer(process.solution(), cut_short=not finished)
