"""The solvers for influence. Each draws its own sample within its own time, and none sees the scoring cascades."""

from dataclasses import replace

import numpy as np

from greedyq.problems.influence.cascade import Network
from greedyq.problems.kernels.arrays import Indices, reals
from greedyq.problems.max_coverage.coverage import Coverage
from greedyq.problems.reduction import Fixed
from greedyq.problems.registry import PROBLEMS
from greedyq.solvers.base import Answer, Callback, SolverContext
from greedyq.solvers.common.local_search import search_from
from greedyq.solvers.influence.sampling import MAX_MEMBERS, SECONDS_PER_MEMBER, sample
from greedyq.solvers.registry import solvers_for

_SAMPLING_SHARE = 0.5  # of the time limit, by an estimate, so that the same options give the same sample
_MIN_MEMBERS = 10_000
_GREEDY_SETUPS = 0.3  # its least time, for `SolverContext.allows`
_SCORINGS = 3  # the search begins only if there is time to score this many answers
_CP_SAT_MEMBERS_PER_SECOND = 20_000
_MAX_CP_SAT_MEMBERS = 1_000_000


def lazy_greedy(context: SolverContext[Network]) -> Answer:
    if not context.allows(_GREEDY_SETUPS):
        return context.unsolved()
    return _solve("greedy", context, *_sampled(context))


def top_degree(context: SolverContext[Network]) -> Answer:
    return Answer(_by_degree(context.instance))


def or_tools(context: SolverContext[Network]) -> Answer:
    context.require(context.instance.size / _CP_SAT_MEMBERS_PER_SECOND / 2, "a model of this size")
    most = min(_CP_SAT_MEMBERS_PER_SECOND * _planned_seconds(context), _MAX_CP_SAT_MEMBERS)
    _offer_initial(context)
    return _solve("ortools", context, *_sampled(context, int(most)))


def search(context: SolverContext[Network]) -> Answer:
    """A gain on the sample may be luck. So the heuristics' answers are scored too, and the best is kept."""
    if not context.allows(_GREEDY_SETUPS):
        given = context.options.initial_solution
        return Answer(_by_degree(context.instance) if given is None else given, cut_short=True)
    inner, count = _sampled(context)
    built = _solve("greedy", context, inner, count)
    _offer_initial(context)
    if context.remaining < _SCORINGS * context.problem.time_estimate(context.instance).setup:
        return built
    context.offer(lambda: built.solution, urgent=True)
    context.offer(lambda: _by_degree(context.instance), urgent=True)
    if context.good_enough:
        return built
    return _on_network(search_from(inner, built, "greedy"), context.instance, inner.instance, count)


class _OnlyStopping(Callback):
    """Objectives on the sample are not spreads, so they are not reported."""

    def __init__(self, callback: Callback) -> None:
        self._callback = callback

    def stopped(self) -> bool:
        return self._callback.stopped()


def _by_degree(network: Network) -> Indices:
    degrees = reals(np.bincount(network.arcs[:, 0], minlength=network.size))
    return network.filled(network.ranked(degrees + 1e-9))  # a seed without edges still counts itself


def _planned_seconds(context: SolverContext[Network]) -> float:
    options = context.options
    return options.time_limit if options.work_limit is None else options.work_limit / 1e6


def _sampled(context: SolverContext[Network], most: int = MAX_MEMBERS) -> tuple[SolverContext[Coverage], int]:
    """Return a context for a coverage solver with what is left of the time, and the number of sets drawn."""
    members = max(_MIN_MEMBERS, min(int(_SAMPLING_SHARE * _planned_seconds(context) / SECONDS_PER_MEMBER), most))
    coverage, count = sample(context.instance, members, context.options.seed, context.cutoff)
    options, callback = replace(context.options, stop_at=None, stop_gap=None), _OnlyStopping(context.callback)
    inner = SolverContext(
        PROBLEMS["max_coverage"], coverage, options, context.solver, callback, started=context.started
    )
    inner.bound = float(coverage.values.sum())  # so a solver stops once it has covered the whole sample
    return inner, count


def _offer_initial(context: SolverContext[Network]) -> None:
    if (given := context.options.initial_solution) is not None:
        context.offer(lambda: given, urgent=True)


def _solve(solver: str, context: SolverContext[Network], inner: SolverContext[Coverage], count: int) -> Answer:
    return _on_network(solvers_for("max_coverage")[solver].load()(inner), context.instance, inner.instance, count)


def _on_network(answer: Answer, network: Network, coverage: Coverage, count: int) -> Answer:
    """Drop the bound, which holds for the sample only, and put the seeds in order of their gain on it."""
    ordered = coverage.by_gain(answer.solution)[0]
    if not network.is_certain:  # a small sample may be covered before the budget is spent
        ordered = np.append(ordered, _by_degree(network.without(Fixed(ordered, ordered[:0]))))
    settings = answer.settings | {"reverse_reachable_sets": count}
    return replace(answer, solution=ordered, bound=None, settings=settings)
