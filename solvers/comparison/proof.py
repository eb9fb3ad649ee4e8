"""Lets a search that has converged hand its time to the problem's `Proof`.

The main search first runs for just the work that it needs to converge. The proof then starts from its answer. If that
does not succeed, the search goes on with the time that is left. All three count against the search's own limits.
"""

import logging
import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from greedyq.problems.base import Instance, Problem
from greedyq.problems.reduction import Reduction
from greedyq.solvers.base import Answer, Effort, Options, Proof, SolverContext, load
from greedyq.solvers.budget import WORK_PER_SECOND, Budget
from greedyq.solvers.common.reduced import inside, lifted
from greedyq.solvers.comparison.scoring import result_of
from greedyq.solvers.registry import TOOLKITS
from greedyq.solvers.results import Result, checked_bound, ties
from greedyq.solvers.types import BOUND_BY, IMPROVED_BY, Settings

logger = logging.getLogger(__name__)

_SEARCH_SHARE_OF_DEADLINE = 0.6  # at least: see `time_limits.py`
# Each pair is a usual job's, and then that of a job with `stop_gap=0`.
_CONVERGING_SHARE = 0.1, 0.3  # a proof is tried only if the search converges within this share of its limits
_PROOF_SHARE = 0.5, 0.9  # of what is left then
_HOPELESS = 1, 100  # a proof is given up once it is expected to need this many times what it has


def effort_if_worth_trying(
    problem: Problem[Any], instance: Instance, reduction: Reduction | None, options: Options
) -> Effort | None:
    """What a proof is expected to take, or None if the job should not try one. The problem must have a `Proof`."""
    effort = _proof_type(problem).effort(instance if reduction is None else reduction.instance)
    if effort is None:
        return None
    seconds = min(options.time_limit, _SEARCH_SHARE_OF_DEADLINE * (options.deadline or math.inf))
    work = min(seconds * WORK_PER_SECOND, options.work_limit or math.inf)
    insists = options.stop_gap == 0
    converges = effort.search <= _CONVERGING_SHARE[insists] * work
    return effort if converges and (insists or effort.proof <= _PROOF_SHARE[insists] * work) else None


def search_and_prove(
    context: SolverContext[Any],
    reduction: Reduction | None,
    effort: Effort,
    search: Callable[[SolverContext[Any]], Result],
) -> Result:
    """Return the result of `search`, which is called once or twice, together with what the proof adds to it."""
    options = context.options
    first = replace(context, options=replace(options, work_limit=math.ceil(effort.search)))
    result = search(first)
    work = float(result.settings.get("work", 0))
    context = _continued(first, result, options)
    if not _is_over(context, result):
        budget = Budget(context.deadline, options.work_limit, options.threads)
        budget.work = work
        budget = budget.part(_PROOF_SHARE[options.stop_gap == 0])
        result = _with_proof(context, result, reduction, budget)
        work += budget.work
    if not _is_over(context, result) and work < (options.work_limit or math.inf):
        left = None if options.work_limit is None else math.ceil(options.work_limit - work)
        last = search(_continued(context, result, replace(options, work_limit=left)))
        work += float(last.settings.get("work", 0))
        result = _joined(context, result, last)
    settings = {name: value for name, value in result.settings.items() if name != "work_limit"}
    if options.work_limit is not None:
        settings["work_limit"] = options.work_limit
    if "work" in settings:
        settings["work"] = round(work)
    return replace(result, settings=settings)


def _proof_type(problem: Problem[Any]) -> type[Proof[Any]]:
    return load(TOOLKITS[problem.name].proof)


def _is_over(context: SolverContext[Any], result: Result) -> bool:
    ended = result.status == "optimal" or "stopped" in result.settings
    return ended or context.remaining <= 0 or context.callback.stopped()


def _continued(context: SolverContext[Any], result: Result, options: Options) -> SolverContext[Any]:
    """A context that goes on from this result, on the same clock."""
    return replace(
        context,
        options=options,
        start=result,
        bound=_tighter(context, context.bound, result.bound),
        trace=list(result.trace),
        incumbent=result.solution,
        model=result.model,
    )


def _tighter(context: SolverContext[Any], *bounds: float | None) -> float | None:
    known = [bound for bound in bounds if bound is not None]
    return max(known, key=lambda bound: context.problem.sign * bound, default=None)


def _with_proof(context: SolverContext[Any], searched: Result, reduction: Reduction | None, budget: Budget) -> Result:
    """The search's result, with the proof's bound and any better answer. A proof that fails leaves it as it is."""
    try:
        answer = _prove(context, reduction, budget)
        proven = result_of(context, answer)
    except Exception:
        logger.exception("the proof failed")
        return searched
    method = _proof_type(context.problem).method
    settings = searched.settings | {name: proven.settings[name] for name in proven.settings.keys() & {"stopped"}}
    if not ties(proven.objective or 0.0, searched.objective or 0.0):
        settings[IMPROVED_BY] = method
    bound = _tighter(context, searched.bound, proven.bound)
    if bound != searched.bound:
        settings[BOUND_BY] = method
    return replace(
        searched,
        status="time_limit" if answer.cut_short and proven.status != "optimal" else proven.status,
        seconds=proven.seconds,
        objective=proven.objective,
        solution=searched.solution if proven.objective == searched.objective else proven.solution,
        bound=bound,
        settings=settings,
        trace=proven.trace,
    )


def _prove(context: SolverContext[Any], reduction: Reduction | None, budget: Budget) -> Answer:
    options, sign = context.options, context.problem.sign
    inner = inside(context, reduction)
    assert inner.start is not None and inner.start.solution is not None  # noqa: PT018
    proof = _proof_type(context.problem)(inner.instance, inner.start.solution, options.seed, budget)
    most_work = _HOPELESS[options.stop_gap == 0] * budget.expected_work

    def bound() -> float | None:
        return proof.bound if reduction is None or proof.bound is None else reduction.bound(proof.bound, sign)

    for improved in proof.steps():
        if improved:
            inner.offer(proof.best, urgent=True)
        if context.good_enough or options.stop_reason(sign, context.trace[-1][1], bound()):
            break
        if budget.used >= 1 or budget.late or proof.expected_work > most_work or context.callback.stopped():
            break
    solution = lifted(inner, Answer(proof.best())).solution
    return Answer(solution, bound(), cut_short=context.callback.stopped())


def _joined(context: SolverContext[Any], earlier: Result, last: Result) -> Result:
    """The result of the search's second run, with what is still true of the first run and the proof."""
    assert last.objective is not None
    kept = ["start", IMPROVED_BY] if last.objective == earlier.objective else ["start"]
    bound = _tighter(context, checked_bound(context.problem, last.objective, earlier.bound), last.bound)
    if bound is not None and bound == checked_bound(context.problem, last.objective, earlier.bound):
        kept.append(BOUND_BY)
    settings: Settings = last.settings | {name: earlier.settings[name] for name in kept if name in earlier.settings}
    alternatives = [*last.alternatives, *earlier.alternatives]
    return replace(last, bound=bound, settings=settings, alternatives=alternatives)
