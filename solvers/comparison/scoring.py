"""Checks and scores what a solver returns."""

from itertools import islice
from typing import Any

from greedyq.problems.kernels.arrays import indices
from greedyq.problems.kernels.clock import now
from greedyq.solvers.base import Answer, SolverContext
from greedyq.solvers.results import Result, Scored, checked_bound, downsampled, rank
from greedyq.solvers.types import Settings, Status

_CANDIDATES_PER_KEPT = 4  # how many of a search's other solutions are scored for each answer that `keep` asks for
_CANDIDATES_SHARE = 0.05  # scoring them may take this fraction of the search's time limit


def result_of(context: SolverContext[Any], answer: Answer) -> Result:
    """Check and score an answer. If the solver offered or holds a better solution, that one is used."""
    seconds, solution = answer.seconds or now() - context.started, indices(answer.solution)
    sign, found = context.problem.sign, [context.scored(solution)]
    if context.incumbent is not None:
        found.append(Scored(context.trace[-1][1], context.incumbent, context.shortfall))
    others = _scored_candidates(context, answer)
    objective, solution, shortfall = min(found + others, key=lambda scored: rank(sign, scored))
    proven = checked_bound(context.problem, objective, answer.bound)
    status: Status = "optimal" if proven == objective else "time_limit" if answer.cut_short else "ok"
    settings: Settings = {"time_limit": context.options.time_limit, **answer.settings}
    reasons = [context.options.stop_reason(sign, objective, value) for value in (context.bound, proven)]
    reason = reasons[0] or reasons[1]
    if reason and not shortfall:
        settings["stopped"] = f"early, because {reason}"
    elif context.brief and status != "optimal":
        settings["stopped"] = "early, because another solver's answer was proven optimal"
    trace = context.trace if context.shortfall == shortfall else []
    if not trace or trace[-1][1] != objective:
        trace = [*trace, (seconds, objective)]
    model = answer.model or context.model
    return Result(
        solver=context.solver,
        status=status,
        seconds=seconds,
        objective=objective,
        solution=solution,
        bound=proven,
        settings=settings,
        threads=answer.threads,
        device=answer.device,
        model=model,
        trace=downsampled(trace),
        alternatives=others,
        learned=model is not None,
        shortfall=shortfall,
    )


def _scored_candidates(context: SolverContext[Any], answer: Answer) -> list[Scored]:
    """Check and score the solver's other solutions, as far as the time allows."""
    options, scored = context.options, []
    until = now() + _CANDIDATES_SHARE * options.time_limit
    for candidate in islice(answer.candidates, _CANDIDATES_PER_KEPT * options.keep):
        scored.append(context.scored(indices(candidate)))
        if now() > until:
            break
    return scored
