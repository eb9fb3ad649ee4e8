"""Runs the problem's local search within a time limit, from the greedy solution or an earlier step's."""

from collections.abc import Generator
from contextlib import closing
from typing import Any

from greedyq.problems.kernels.clock import now
from greedyq.solvers.base import Answer, Search, SolverContext, load
from greedyq.solvers.budget import Budget
from greedyq.solvers.common import greedy
from greedyq.solvers.registry import TOOLKITS
from greedyq.solvers.results import Result, rank
from greedyq.solvers.types import Settings


def from_greedy(context: SolverContext[Any]) -> Answer:
    return search_from(context, greedy.solve(context), "greedy")


def from_earlier(context: SolverContext[Any]) -> Answer:
    """Continue from an earlier step's answer if there is one, and otherwise start from `greedy`'s."""
    if (earlier := context.start) is None or earlier.solution is None:
        return from_greedy(context)
    return search_from(context, Answer(earlier.solution), name_of_start(earlier))


def name_of_start(earlier: Result) -> str:
    """What built the first solution of a search that continues from an earlier step's answer."""
    # A job that release 8d37491 left half done has the policy's construction in place of an earlier search.
    return str(earlier.settings.get("start", "learned" if earlier.learned else "greedy"))


def search_from(
    context: SolverContext[Any],
    built: Answer,
    start_name: str,
    search_path: str | None = None,
    model: str | None = None,
    **arguments: Any,
) -> Answer:
    """Search from the solution `built`, or from the user's if that is better.

    `search_path` names a `Search` other than the toolkit's, and `arguments` go to its constructor. `model` names the
    checkpoint of any trained weights among them. The answer names it only if the search gets to use them.
    """
    search_class: type[Search[Any]] = load(search_path or TOOLKITS[context.problem.name].search)
    options, setup = context.options, context.problem.time_estimate(context.instance).setup
    start = context.better(built.solution)
    settings: Settings = {
        "method": search_class.method,
        "start": start_name if start is built.solution else "initial_solution",
    }
    settings |= {"seed": options.seed, **({"work_limit": options.work_limit} if options.work_limit else {})}
    context.offer(lambda: start)
    if context.good_enough:
        return Answer(start, context.bound if context.solved else None, settings=settings)
    needed, reserved = (setup * multiple for multiple in search_class.overhead)
    if needed > context.remaining:
        return Answer(start, cut_short=built.cut_short or options.work_limit is not None, settings=settings)

    seconds = context.search_seconds + context.brief * needed
    budget = Budget(min(now() + seconds, context.deadline - reserved), options.work_limit, options.threads)
    search, unscored = search_class(context.instance, start, options.seed, budget, **arguments), False
    # Closing the steps ends any threads that the search has started.
    with closing(closable_steps(search)) as steps:
        for improved in steps:
            if search.learned:
                context.use_model(model)
            # An improvement that `offer` declines is offered again after the next step.
            unscored = (unscored or improved) and not context.offer(search.best)
            if context.good_enough or budget.used >= 1 or budget.late or context.callback.stopped():
                break
    solution, bound = search.best(), context.bound if context.solved else search.bound
    sign = context.problem.sign
    if start is options.initial_solution and rank(sign, context.scored(solution)) == rank(sign, context.scored(start)):
        solution = start  # reductions may have turned it into another that is just as good
    unfinished = context.callback.stopped() or (options.work_limit is not None and budget.late)
    settings["work"] = round(budget.work)
    candidates = search.candidates() if options.keep > 1 else ()
    return Answer(solution, bound, unfinished, settings, search.threads, candidates=candidates)


def closable_steps(search: Search[Any]) -> Generator[bool, None, None]:
    """`Search.steps` as a generator, which passes `close` on if the steps have it."""
    yield from search.steps()
