"""`greedy`: each problem's best simple hand-made construction."""

from typing import Any

from greedyq.solvers.solver import Answer, Task


def solve(task: Task[Any]) -> Answer:
    process = task.problem.process(task.instance)
    process.complete()
    return Answer(process.solution())
