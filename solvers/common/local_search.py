"""`learned_search` and `greedy_search`: the problem's one local search, from either start."""

from dataclasses import replace
from typing import Any

from greedyq.problems.kernels.clock import now
from greedyq.solvers.base import Answer, Search, Task
from greedyq.solvers.budget import Budget
from greedyq.solvers.common import greedy
from greedyq.solvers.registry import TOOLKITS, load
from greedyq.solvers.types import Settings

_SETUPS = 4  # what a search needs to begin and end, in units of the problem's set-up time


def from_learned(task: Task[Any]) -> Answer:
    start = task.start
    assert start is not None
    if start.solution is None:
        raise RuntimeError(f"the policy gave no start: {start.reason}")
    built = Answer(start.solution, cut_short=start.status == "time_limit")
    name = "learned, finished by a simple rule" if built.cut_short else "learned"
    return replace(_search(task, built, name), device=start.device, model=start.model)


def from_greedy(task: Task[Any]) -> Answer:
    return _search(task, greedy.solve(task), "greedy")


def _search(task: Task[Any], built: Answer, name: str) -> Answer:
    kind: type[Search[Any]] = load(TOOLKITS[task.problem.name].search)
    options, setup = task.options, task.problem.pace(task.instance).setup
    start = task.better(built.solution)
    settings: Settings = {"method": kind.method, "start": name if start is built.solution else "initial_solution"}
    settings |= {"seed": options.seed, **({"work_limit": options.work_limit} if options.work_limit else {})}
    task.offer(lambda: start)
    if task.solved:
        return Answer(start, task.bound, settings=settings)
    if _SETUPS * setup > task.remaining:
        return Answer(start, cut_short=built.cut_short or options.work_limit is not None, settings=settings)

    seconds = task.search_seconds + task.brief * _SETUPS * setup
    budget = Budget(min(now() + seconds, task.deadline - setup / 2), options.work_limit)
    search, unscored = kind(task.instance, start, options.seed, budget), False
    for improved in search.steps():
        unscored = (unscored or improved) and not task.offer(search.best)
        if task.solved or budget.used >= 1 or budget.late or task.watch.stopped():
            break
    solution, bound = search.best(), task.bound if task.solved else search.bound
    unfinished = task.watch.stopped() or (options.work_limit is not None and budget.late)
    return Answer(solution, bound, unfinished, settings | {"work": round(budget.work)})
