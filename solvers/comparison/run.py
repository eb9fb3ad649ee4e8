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
from greedyq.solvers.results import Comparison, Result, checked_bound, downsampled
from greedyq.solvers.types import BOUND, PROBE, START, Settings, Status

logger = logging.getLogger("greedyq.solvers.compare")  # a released name: operators filter by it

_START_SHARE = 0.3  # the fraction of `learned_search`'s time limit that the policy's construction may use
_PROBE_SHARE = 0.2  # the fraction of the time limit that the probe may use
_MAX_PROBE_SECONDS = 0.5
_BOUND_SHARE = 0.2  # the fraction of a solver's time that the bound may use; see `_bound_step`
_MIN_BOUND_SECONDS = 0.002


@dataclass(frozen=True)
class ComparisonRun:
    """A comparison in progress: its input, and the results so far."""

    problem: Problem[Any]
    instance: Instance
    solvers: Sequence[str]
    options: Options
    callback: Callback = field(default_factory=Callback)
    steps: dict[str, Result] = field(default_factory=dict)  # the finished steps, by name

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
    """Run every step in turn. Each solution is checked and scored here, and a failed solver does not stop the rest."""
    run = ComparisonRun(problem, instance, solvers, options, callback or Callback())
    for step in plan_steps(problem.name, solvers, options.prove):
        if run.callback.stopped():
            break
        run.steps[step] = run_step(run, step)
    return run.comparison


def run_step(run: ComparisonRun, step: str) -> Result:
    """Run one step. The caller adds the result to `run.steps`, where later steps read it."""
    if step == BOUND:
        return _catch_failure(step, lambda: _bound_step(run))
    if step == "ortools" and _proven_by_probe(run):
        probe = run.steps[PROBE]
        return replace(probe, solver=step, settings=probe.settings | {"time_limit": run.options.time_limit})

    solve = solvers_for(run.problem.name)[{START: "learned", PROBE: "ortools"}.get(step, step)].load()
    context = _context(run, step)
    return _catch_failure(step, lambda: _scored(context, solve(context)))


def run_together(runs: Sequence[ComparisonRun], step: str) -> list[Result]:
    """Run one step of several comparisons of one problem. Policy steps run as a batch, or singly if that fails."""
    if len(runs) > 1 and step in ("learned", START):
        contexts = [_context(run, step) for run in runs]
        try:
            return list(map(_scored, contexts, load("common.learned:solve_batch")(contexts)))
        except Exception:
            logger.exception("a batch failed")
    return [run_step(run, step) for run in runs]


def _context(run: ComparisonRun, step: str) -> SolverContext[Any]:
    """Build a step's context, with its time limit and what the earlier steps have found."""
    options, verdict, timed = run.options, run.comparison.verdict, run.options.work_limit is None
    if step == START and timed:
        options = replace(options, time_limit=_START_SHARE * options.time_limit)
    if step == PROBE:
        options = replace(options, time_limit=min(_PROBE_SHARE * options.time_limit, _MAX_PROBE_SECONDS))
    context = run.context(step, options)
    if options.prove:
        proven = [context.problem.sign * result.bound for result in run.steps.values() if result.bound is not None]
        context.bound = context.problem.sign * max(proven) if proven else None
        solved = _proven_by_probe(run) or bool(verdict and verdict.optimal)
        context.brief = timed and solved and (step == PROBE or _is_anytime(run, step))
    if step == "learned_search":
        context.start = run.steps[START]
        context.started -= context.start.seconds  # the construction counts against this solver's time limit
    return context


def _proven_by_probe(run: ComparisonRun) -> bool:
    return PROBE in run.steps and run.steps[PROBE].status == "optimal"


def _scored(context: SolverContext[Any], answer: Answer) -> Result:
    """Check and score an answer. If the solver offered a better solution along the way, that one is used."""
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
    details = settings, answer.threads, answer.device, answer.model, downsampled(trace)
    return Result(context.solver, status, seconds, objective, solution, proven, None, *details)


def _is_anytime(run: ComparisonRun, step: str) -> bool:
    solver = solvers_for(run.problem.name).get(step)
    return solver is not None and solver.kind in ("search", "library")


def _bound_step(run: ComparisonRun) -> Result:
    """Compute the bound in a fraction of one solver's time or work limit.

    If no solver searches, it gets at most that fraction of the time that the constructions took, so that it does not
    dominate a quick job.
    """
    options = run.options
    seconds = options.time_limit if options.work_limit is None else min(options.time_limit, options.work_limit / 1e6)
    if not any(_is_anytime(run, name) for name in run.solvers):
        seconds = min(seconds, sum(result.seconds for result in run.steps.values()))
    answers = [step for step in run.steps.values() if step.objective is not None]
    best = min(answers, key=lambda step: run.problem.sign * (step.objective or 0.0), default=None)
    context = replace(run.context(BOUND, options), start=best)
    return bound.prove(context, max(_BOUND_SHARE * seconds, _MIN_BOUND_SECONDS))


def _catch_failure(step: str, compute: Callable[[], Result]) -> Result:
    """Call `compute`, and turn an exception into a "skipped" or "failed" result."""
    started = now()
    try:
        return compute()
    except SkippedError as reason:
        return Result(step, "skipped", now() - started, reason=str(reason))
    except Exception as error:
        logger.exception("%s failed", step)
        return Result(step, "failed", now() - started, reason=f"{type(error).__name__}: {error}")
