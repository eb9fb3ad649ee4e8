"""Runs the steps of a comparison."""

import logging
import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from greedyq.problems.base import Instance, Problem
from greedyq.problems.kernels.clock import now
from greedyq.problems.reduction import Reduction
from greedyq.solvers.base import Callback, Effort, Options, SkippedError, SolverContext, load
from greedyq.solvers.budget import WORK_PER_SECOND
from greedyq.solvers.common.reduced import inside, lifted, reduction_of
from greedyq.solvers.comparison import alternatives, bound, proof
from greedyq.solvers.comparison.plan import anytime_solvers, plan_steps
from greedyq.solvers.comparison.scoring import result_of
from greedyq.solvers.comparison.time_limits import TimeLimits
from greedyq.solvers.registry import TOOLKITS, listed_solvers
from greedyq.solvers.results import Comparison, Result, Scored, rank
from greedyq.solvers.types import (
    ALTERNATIVES,
    BOUND,
    FIRST_BOUND,
    FIRST_SEARCH,
    OWN_BOUNDS,
    PROBE,
    SOLVER_OF,
    START,
    Settings,
    Status,
)

logger = logging.getLogger(__name__)

WITHOUT_GPU = Result(START, "skipped", 0.0, reason="there is no GPU")

_QUICK_SETUP_SECONDS = 0.05  # a bound whose set-up takes no longer is always worth computing early
_REDUCTION_SETUPS = 1.0  # the time to build a reduction, for `SolverContext.allows`
_FIRST_SEARCH_WORK_DIVISOR = 10  # `FIRST_SEARCH` gets a tenth of a work limit
# A proof soon has a better bound than `FIRST_BOUND`, which therefore gets 0.02 s plus 5% of the proof's expected time.
_BOUND_SECONDS_BEFORE_PROOF = 0.02
_BOUND_SHARE_OF_PROOF = 0.05


@dataclass(frozen=True)
class ComparisonRun:
    """A comparison in progress: its input, and the results so far."""

    problem: Problem[Any]
    instance: Instance
    solvers: Sequence[str]
    options: Options
    callback: Callback = field(default_factory=Callback)
    steps: dict[str, Result] = field(default_factory=dict)  # the finished steps, by name
    started: float = field(default_factory=now)  # the time from which `options.deadline` counts
    plan: Collection[str] = ()  # all the steps, in order; by default those that `plan_steps` chooses

    @property
    def comparison(self) -> Comparison:
        return Comparison(self.problem, self.solvers, self.steps)

    @property
    def pending(self) -> list[str]:
        """The steps that have not ended, in order."""
        plan = self.plan or plan_steps(self.problem.name, self.solvers, self.options)
        return [step for step in plan if step not in self.steps]

    @property
    def best(self) -> Result | None:
        """The result with the best objective so far, which may be that of an auxiliary step."""
        answers = [step for step in self.steps.values() if step.objective is not None]
        return min(answers, key=lambda step: rank(self.problem.sign, step), default=None)

    @property
    def bound(self) -> float | None:
        """The tightest bound so far on the answers that have no shortfall."""
        proven = [step.bound for step in self.steps.values() if step.bound is not None and not step.shortfall]
        return max(proven, key=lambda value: self.problem.sign * value, default=None)

    @property
    def stop_reason(self) -> str | None:
        """How the best answer so far meets `stop_at` or `stop_gap`, or None if the comparison must go on."""
        if self.options.stop_at is None and self.options.stop_gap is None:
            return None
        if (best := self.best) is None or best.objective is None or best.shortfall:
            return None
        return self.options.stop_reason(self.problem.sign, best.objective, self.bound)

    @property
    def time_limits(self) -> TimeLimits:
        left = math.inf if self.options.deadline is None else self.started + self.options.deadline - now()
        return TimeLimits(self.options, self.anytime, self.steps, self.pending, left)

    @cached_property
    def anytime(self) -> list[str]:
        return anytime_solvers(self.problem.name, self.solvers)

    @cached_property
    def _capped(self) -> Instance:
        return self.problem.cap_costs(self.instance)

    @cached_property
    def reduction(self) -> Reduction | None:
        """What the solvers solve in the instance's place. The first step that needs it spends the time to build it."""
        return reduction_of(self.problem, self.instance, self.options.fixed)

    @cached_property
    def proof_effort(self) -> Effort | None:
        """What a proof is expected to take, if the main solver will try one."""
        kinds = [listed_solvers(self.problem.name)[name].kind for name in self.anytime[:1]]
        if not self.options.prove or TOOLKITS[self.problem.name].proof is None or kinds != ["search"]:
            return None
        if _too_short_to_reduce(self.context(self.anytime[0], self.options)):
            return None
        return proof.effort_if_worth_trying(self.problem, self.instance, self.reduction, self.options)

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
    for step in run.pending:
        if run.callback.stopped():
            break
        run.steps[step] = run_step(run, step)
    return run.comparison


def run_step(run: ComparisonRun, step: str) -> Result:
    """Run one step. The caller adds the result to `run.steps`, where later steps read it."""
    started = now()
    try:
        result = _without_running(run, step) or _run(run, step)
    except SkippedError as reason:
        result = Result(step, "skipped", now() - started, reason=str(reason))
    except Exception as error:
        logger.exception("%s failed", step)
        return Result(step, "failed", now() - started, reason=f"{type(error).__name__}: {error}")
    if result.status == "skipped":
        return _from_earlier_part(run, step, str(result.reason), "time_limit") or result
    return result


def run_together(runs: Sequence[ComparisonRun], step: str) -> list[Result]:
    """Run one step of several comparisons of one problem. The policy runs as a batch, or singly if that fails."""
    if len(runs) > 1 and step == "learned":
        settled = [_without_running(run, step) for run in runs]
        active = [run for run, result in zip(runs, settled, strict=True) if result is None]
        contexts = [_context(run, step) for run in active]
        try:
            inner = [inside(context, run.reduction) for context, run in zip(contexts, active, strict=True)]
            answers = load("common.learned:solve_batch")(inner) if inner else ()
            solved = map(result_of, contexts, map(lifted, inner, answers))
            return [result or next(solved) for result in settled]
        except Exception:
            logger.exception("a batch failed")
    return [run_step(run, step) for run in runs]


def _without_running(run: ComparisonRun, step: str) -> Result | None:
    """Return the step's result if the earlier steps or the deadline already settle it, or None if it has to run."""
    if step == ALTERNATIVES:
        return None
    if reason := run.stop_reason:
        stopped: Settings = {"stopped": f"early, because {reason}"}
        skipped = Result(step, "skipped", 0.0, reason=f"{reason} first", settings=stopped)
        return _from_earlier_part(run, step, reason, "ok") or skipped
    if step == START and run.options.device == "cpu":
        return WITHOUT_GPU
    if step == "ortools" and _proven_by_probe(run):
        probe = run.steps[PROBE]
        return replace(probe, solver=step, settings=probe.settings | {"time_limit": run.options.time_limit})
    if _too_late(run, step):
        return Result(step, "skipped", 0.0, reason="the deadline left no time for it")
    if _gives_way_to_proof(run, step):
        return Result(step, "skipped", 0.0, reason="the search tries for a proof itself")
    return None


def _gives_way_to_proof(run: ComparisonRun, step: str) -> bool:
    """Whether the step comes before the main solver, and would only delay its proof."""
    replaced = (START, PROBE, FIRST_SEARCH, BOUND) if run.options.stop_gap == 0 else (START, PROBE)
    if step not in replaced or (effort := run.proof_effort) is None:
        return False
    return step != PROBE or effort.proof <= run.time_limits.of(PROBE) * WORK_PER_SECOND


def _from_earlier_part(run: ComparisonRun, solver: str, reason: str, status: Status) -> Result | None:
    """The result of a solver that will not run for `reason`, if one of its shorter runs has an answer already."""
    parts = [part for name, part in run.steps.items() if SOLVER_OF.get(name) == solver and part.solution is not None]
    if not parts:
        return None
    part = min(parts, key=lambda part: (rank(run.problem.sign, part), -part.seconds))
    settings = part.settings | {"stopped": f"early, because {reason}"}
    return replace(part, solver=solver, status="optimal" if part.status == "optimal" else status, settings=settings)


def _too_late(run: ComparisonRun, step: str) -> bool:
    """Whether the deadline leaves too little time even to begin the step. A job always gets at least one answer."""
    if run.options.deadline is None or step in (START, *run.anytime[:1]):
        return False
    needed = run.best is None and step in run.solvers
    return not needed and run.time_limits.seconds_left < run.problem.time_estimate(run.instance).setup


def _run(run: ComparisonRun, step: str) -> Result:
    if step in OWN_BOUNDS:
        return _bound_step(run, step)
    if step == ALTERNATIVES:
        return _alternatives_step(run)
    if step == START:
        solve = load(TOOLKITS[run.problem.name].gpu_search)
    else:
        solve = listed_solvers(run.problem.name)[SOLVER_OF.get(step, step)].load()

    def solved(context: SolverContext[Any]) -> Result:
        inner = inside(context, run.reduction)
        return result_of(context, lifted(inner, solve(inner)))

    context = _context(run, step)
    if _too_short_to_reduce(context):
        return _without_reducing(run, context)
    if step in run.anytime[:1] and not context.brief and (effort := run.proof_effort):
        return proof.search_and_prove(context, run.reduction, effort, solved)
    return solved(context)


def _too_short_to_reduce(context: SolverContext[Any]) -> bool:
    """Whether the time limit is too short to build the instance's reduction. Fixed nodes need one whatever it takes."""
    return bool(context.problem.target) and context.options.fixed is None and not context.allows(_REDUCTION_SETUPS)


def _without_reducing(run: ComparisonRun, context: SolverContext[Any]) -> Result:
    """The result of a step whose time limit is too short even to build the reduction."""
    kind = listed_solvers(run.problem.name)[SOLVER_OF.get(context.solver, context.solver)].kind
    if kind == "library":
        raise SkippedError("the time limit is too short for a model of this size")
    answer = context.unsolved()
    if kind == "search":
        answer = replace(answer, solution=context.better(answer.solution))
    return result_of(context, answer)


def _context(run: ComparisonRun, step: str) -> SolverContext[Any]:
    """Build a solver's context, with its time limit and what the earlier steps have found."""
    limits = run.time_limits
    options = run.options
    continues = step in (FIRST_SEARCH, "learned_search")
    carried = limits.carried_seconds if continues else 0.0
    if step != "learned_search" or options.deadline is not None:
        options = replace(options, time_limit=min(carried + limits.of(step), options.time_limit))
    if step == FIRST_SEARCH and options.work_limit is not None:
        options = replace(options, work_limit=math.ceil(options.work_limit / _FIRST_SEARCH_WORK_DIVISOR))
    context = run.context(step, options)
    context.started -= carried
    if options.prove:
        context.bound = run.bound
        context.brief = options.work_limit is None and (step == PROBE or step in run.anytime) and _is_solved(run)
    if continues:
        context.start = start = limits.search_start
        if start and start.learned:
            context.use_model(start.model)
        if start and start.solution is not None:
            context.trace, context.incumbent = list(start.trace), start.solution
            context.shortfall = start.shortfall
    return context


def _is_solved(run: ComparisonRun) -> bool:
    verdict = run.comparison.verdict
    return _proven_by_probe(run) or bool(verdict and verdict.optimal)


def _proven_by_probe(run: ComparisonRun) -> bool:
    return PROBE in run.steps and run.steps[PROBE].status == "optimal"


def _bound_step(run: ComparisonRun, step: str) -> Result:
    limits = run.time_limits
    seconds = limits.bound_seconds(step)
    time_limit = limits.of(step)
    if step == FIRST_BOUND and run.problem.time_estimate(run.instance).setup > max(seconds, _QUICK_SETUP_SECONDS):
        raise SkippedError("the instance is too large for a quick bound")
    if first := run.steps.get(FIRST_BOUND):
        if _is_solved(run):
            raise SkippedError("an answer was already proven optimal")
        if seconds <= float(first.settings.get("seconds") or 0):
            raise SkippedError("the first bound had as much time")
    context = replace(run.context(step, replace(run.options, time_limit=time_limit)), start=run.best)
    if step == FIRST_BOUND and (effort := run.proof_effort):
        seconds = min(seconds, _BOUND_SECONDS_BEFORE_PROOF + _BOUND_SHARE_OF_PROOF * effort.proof / WORK_PER_SECOND)
    return bound.prove(context, seconds, lambda: run.reduction)


def _alternatives_step(run: ComparisonRun) -> Result:
    if (verdict := run.comparison.verdict) is None:
        raise SkippedError("no solver has an answer")
    found = [scored for result in run.steps.values() for scored in result.alternatives]
    for step, result in run.steps.items():
        unfinished = result.status == "time_limit" and step not in run.anytime  # so its last choices were arbitrary
        if result.objective is not None and result.solution is not None and not unfinished:
            found.append(Scored(result.objective, result.solution, result.shortfall))
    options = replace(run.options, time_limit=run.time_limits.of(ALTERNATIVES))
    return alternatives.choose(replace(run.context(ALTERNATIVES, options), start=verdict.winners[0]), found)
