"""Runs the steps of a comparison, and checks and scores what they return."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from greedyq.problems.base import Instance, Problem
from greedyq.problems.kernels.arrays import indices
from greedyq.problems.kernels.clock import now
from greedyq.solvers.base import Answer, Callback, Options, SkippedError, SolverContext, load
from greedyq.solvers.comparison import bound
from greedyq.solvers.comparison.plan import plan_steps
from greedyq.solvers.registry import solvers_for
from greedyq.solvers.results import Comparison, Result, checked_bound, thinned
from greedyq.solvers.types import BOUND, PROBE, START, Settings, Status

logger = logging.getLogger("greedyq.solvers.compare")  # a released name: operators filter by it

_START_SHARE = 0.3  # of `learned_search`'s time, at most, goes to the policy
_PROBE_SHARE, _LONGEST_PROBE = 0.2, 0.5
_BOUND_SHARE, _SHORTEST_BOUND = 0.2, 0.002


@dataclass(frozen=True)
class ComparisonRun:
    """A comparison under way."""

    problem: Problem[Any]
    instance: Instance
    solvers: Sequence[str]
    options: Options
    callback: Callback = field(default_factory=Callback)
    steps: dict[str, Result] = field(default_factory=dict)  # those that have ended

    @property
    def comparison(self) -> Comparison:
        return Comparison(self.problem, self.solvers, self.steps)

    @cached_property
    def _capped(self) -> Instance:
        return self.problem.cap_costs(self.instance)

    def context(self, step: str, options: Options) -> SolverContext[Any]:
        return SolverContext(self.problem, self._capped, options, step, self.callback, self.instance)


def compare(
    problem: Problem[Any],
    instance: Instance,
    solvers: Sequence[str],
    options: Options,
    callback: Callback | None = None,
) -> Comparison:
    """Run every step in turn. No objective is taken on trust, and one solver's failure is its own."""
    run = ComparisonRun(problem, instance, solvers, options, callback or Callback())
    for step in plan_steps(problem.name, solvers, options.prove):
        if run.callback.stopped():
            break
        run.steps[step] = run_step(run, step)
    return run.comparison


def run_step(run: ComparisonRun, step: str) -> Result:
    if step == BOUND:
        return _guarded(step, lambda: _own_bound(run))
    if step == "ortools" and _proven_by_probe(run):
        probe = run.steps[PROBE]
        return replace(probe, solver=step, settings=probe.settings | {"time_limit": run.options.time_limit})

    solve = solvers_for(run.problem.name)[{START: "learned", PROBE: "ortools"}.get(step, step)].load()
    context = _context(run, step)
    return _guarded(step, lambda: _scored(context, solve(context)))


def run_together(runs: Sequence[ComparisonRun], step: str) -> list[Result]:
    """One step of several contests on one problem. The policy takes them as a batch, or singly if that fails."""
    if len(runs) > 1 and step in ("learned", START):
        contexts = [_context(run, step) for run in runs]
        try:
            return list(map(_scored, contexts, load("common.learned:solve_batch")(contexts)))
        except Exception:
            logger.exception("a batch failed")
    return [run_step(run, step) for run in runs]


def _context(run: ComparisonRun, step: str) -> SolverContext[Any]:
    options, verdict, timed = run.options, run.comparison.verdict, run.options.work_limit is None
    if step == START and timed:
        options = replace(options, time_limit=_START_SHARE * options.time_limit)
    if step == PROBE:
        options = replace(options, time_limit=min(_PROBE_SHARE * options.time_limit, _LONGEST_PROBE))
    context = run.context(step, options)
    if options.prove:
        proven = [context.problem.sign * result.bound for result in run.steps.values() if result.bound is not None]
        context.bound = context.problem.sign * max(proven) if proven else None
        solved = _proven_by_probe(run) or bool(verdict and verdict.optimal)
        context.brief = timed and solved and (step == PROBE or _searches(run, step))
    if step == "learned_search":
        context.start = run.steps[START]
        context.started -= context.start.seconds
    return context


def _proven_by_probe(run: ComparisonRun) -> bool:
    return PROBE in run.steps and run.steps[PROBE].status == "optimal"


def _scored(context: SolverContext[Any], answer: Answer) -> Result:
    seconds, solution = answer.seconds or now() - context.started, indices(answer.solution)
    objective = context.score(solution)
    if context.incumbent is not None and context.problem.sign * (objective - context.trace[-1][1]) > 0:
        solution, objective = context.incumbent, context.trace[-1][1]
    proven = checked_bound(context.problem, objective, answer.bound)
    status: Status = "optimal" if proven == objective else "time_limit" if answer.cut_short else "ok"
    settings: Settings = {"time_limit": context.options.time_limit, **answer.settings}
    if context.brief and status != "optimal":
        settings["stopped"] = "early, because another solver's answer was proven optimal"
    trace = (
        context.trace if context.trace and context.trace[-1][1] == objective else [*context.trace, (seconds, objective)]
    )
    how = settings, answer.threads, answer.device, answer.model, thinned(trace)
    return Result(context.solver, status, seconds, objective, solution, proven, None, *how)


def _searches(run: ComparisonRun, step: str) -> bool:
    solver = solvers_for(run.problem.name).get(step)
    return solver is not None and solver.kind in ("search", "library")


def _own_bound(run: ComparisonRun) -> Result:
    """It may take a share of one solver's time, and beside constructions alone a share of what they took."""
    options = run.options
    seconds = options.time_limit if options.work_limit is None else min(options.time_limit, options.work_limit / 1e6)
    if not any(_searches(run, name) for name in run.solvers):
        seconds = min(seconds, sum(result.seconds for result in run.steps.values()))
    answers = [step for step in run.steps.values() if step.objective is not None]
    best = min(answers, key=lambda step: run.problem.sign * (step.objective or 0.0), default=None)
    return bound.prove(replace(run.context(BOUND, options), start=best), max(_BOUND_SHARE * seconds, _SHORTEST_BOUND))


def _guarded(step: str, compute: Callable[[], Result]) -> Result:
    started = now()
    try:
        return compute()
    except SkippedError as reason:
        return Result(step, "skipped", now() - started, reason=str(reason))
    except Exception as error:
        logger.exception("%s failed", step)
        return Result(step, "failed", now() - started, reason=f"{type(error).__name__}: {error}")
