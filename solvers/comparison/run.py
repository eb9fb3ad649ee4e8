"""Runs the steps of a comparison, and checks and scores what they return."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from greedyq.problems.base import Instance, Problem
from greedyq.problems.kernels.arrays import indices
from greedyq.problems.kernels.clock import now
from greedyq.solvers.base import Answer, Options, SkippedError, Task, Watch
from greedyq.solvers.comparison import bound
from greedyq.solvers.comparison.plan import BOUND, GLANCE, START, agenda
from greedyq.solvers.registry import load, solvers_for
from greedyq.solvers.results import Comparison, Result, checked_bound, thinned
from greedyq.solvers.types import Settings, Status

logger = logging.getLogger("greedyq.solvers.compare")  # a released name: operators filter by it

_START_SHARE = 0.3  # of `learned_search`'s time, at most, goes to the policy
_GLANCE_SHARE, _LONGEST_GLANCE = 0.2, 0.5
_BOUND_SHARE, _SHORTEST_BOUND = 0.2, 0.002


@dataclass(frozen=True)
class Contest:
    """A comparison under way."""

    problem: Problem[Any]
    instance: Instance
    solvers: Sequence[str]
    options: Options
    watch: Watch = field(default_factory=Watch)
    steps: dict[str, Result] = field(default_factory=dict)  # those that have ended

    @property
    def standing(self) -> Comparison:
        return Comparison(self.problem, self.solvers, self.steps)

    @cached_property
    def _tempered(self) -> Instance:
        return self.problem.tempered(self.instance)

    def task(self, step: str, options: Options) -> Task[Any]:
        return Task(self.problem, self._tempered, options, step, self.watch, self.instance)


def compare(
    problem: Problem[Any], instance: Instance, solvers: Sequence[str], options: Options, watch: Watch | None = None
) -> Comparison:
    """Run every step in turn. No objective is taken on trust, and one solver's failure is its own."""
    contest = Contest(problem, instance, solvers, options, watch or Watch())
    for step in agenda(problem.name, solvers, options.prove):
        if contest.watch.stopped():
            break
        contest.steps[step] = run_step(contest, step)
    return contest.standing


def run_step(contest: Contest, step: str) -> Result:
    if step == BOUND:
        return _guarded(step, lambda: _own_bound(contest))
    if step == "ortools" and _glanced(contest):
        glance = contest.steps[GLANCE]
        return replace(glance, solver=step, settings=glance.settings | {"time_limit": contest.options.time_limit})

    solve = solvers_for(contest.problem.name)[{START: "learned", GLANCE: "ortools"}.get(step, step)].load()
    task = _task(contest, step)
    return _guarded(step, lambda: _scored(task, solve(task)))


def run_together(contests: Sequence[Contest], step: str) -> list[Result]:
    """One step of several contests on one problem. The policy takes them as a batch, or singly if that fails."""
    if len(contests) > 1 and step in ("learned", START):
        tasks = [_task(contest, step) for contest in contests]
        try:
            return list(map(_scored, tasks, load("common.learned:solve_batch")(tasks)))
        except Exception:
            logger.exception("a batch failed")
    return [run_step(contest, step) for contest in contests]


def _task(contest: Contest, step: str) -> Task[Any]:
    options, verdict, timed = contest.options, contest.standing.verdict, contest.options.work_limit is None
    if step == START and timed:
        options = replace(options, time_limit=_START_SHARE * options.time_limit)
    if step == GLANCE:
        options = replace(options, time_limit=min(_GLANCE_SHARE * options.time_limit, _LONGEST_GLANCE))
    task = contest.task(step, options)
    if options.prove:
        proven = [task.problem.sign * result.bound for result in contest.steps.values() if result.bound is not None]
        task.bound = task.problem.sign * max(proven) if proven else None
        solved = _glanced(contest) or bool(verdict and verdict.optimal)
        task.brief = timed and solved and (step == GLANCE or _searches(contest, step))
    if step == "learned_search":
        task.start = contest.steps[START]
        task.started -= task.start.seconds
    return task


def _glanced(contest: Contest) -> bool:
    return GLANCE in contest.steps and contest.steps[GLANCE].status == "optimal"


def _scored(task: Task[Any], answer: Answer) -> Result:
    seconds, solution = answer.seconds or now() - task.started, indices(answer.solution)
    objective = task.score(solution)
    if task.incumbent is not None and task.problem.sign * (objective - task.trace[-1][1]) > 0:
        solution, objective = task.incumbent, task.trace[-1][1]
    proven = checked_bound(task.problem, objective, answer.bound)
    status: Status = "optimal" if proven == objective else "time_limit" if answer.cut_short else "ok"
    settings: Settings = {"time_limit": task.options.time_limit, **answer.settings}
    if task.brief and status != "optimal":
        settings["stopped"] = "early, because another solver's answer was proven optimal"
    trace = task.trace if task.trace and task.trace[-1][1] == objective else [*task.trace, (seconds, objective)]
    how = settings, answer.threads, answer.device, answer.model, thinned(trace)
    return Result(task.solver, status, seconds, objective, solution, proven, None, *how)


def _searches(contest: Contest, step: str) -> bool:
    solver = solvers_for(contest.problem.name).get(step)
    return solver is not None and solver.kind in ("search", "library")


def _own_bound(contest: Contest) -> Result:
    """It may take a share of one solver's time, and beside constructions alone a share of what they took."""
    options = contest.options
    seconds = options.time_limit if options.work_limit is None else min(options.time_limit, options.work_limit / 1e6)
    if not any(_searches(contest, name) for name in contest.solvers):
        seconds = min(seconds, sum(result.seconds for result in contest.steps.values()))
    answers = [step for step in contest.steps.values() if step.objective is not None]
    best = min(answers, key=lambda step: contest.problem.sign * (step.objective or 0.0), default=None)
    return bound.prove(replace(contest.task(BOUND, options), start=best), max(_BOUND_SHARE * seconds, _SHORTEST_BOUND))


def _guarded(step: str, run: Callable[[], Result]) -> Result:
    started = now()
    try:
        return run()
    except SkippedError as reason:
        return Result(step, "skipped", now() - started, reason=str(reason))
    except Exception as error:
        logger.exception("%s failed", step)
        return Result(step, "failed", now() - started, reason=f"{type(error).__name__}: {error}")
