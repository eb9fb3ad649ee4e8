"""The constructions: the savings heuristic, and cheapest insertion."""

import numpy as np

from greedyq.problems.kernels.arrays import Indices, indices
from greedyq.problems.kernels.clock import now
from greedyq.problems.vrp.fleet import Fleet
from greedyq.problems.vrp.plan import Plan
from greedyq.solvers.base import Answer, SolverContext
from greedyq.solvers.vrp.encoding import Encoding
from greedyq.solvers.vrp.savings import savings
from greedyq.solvers.vrp.walker import Walker

_FILLED_AT_ONCE = 200  # stops, between looks at the clock


def encoded(context: SolverContext[Fleet]) -> Encoding | None:
    """None if there is no stop, or too little time even to begin."""
    fleet = context.instance
    in_time = now() + context.problem.time_estimate(fleet).policy_pass < context.cutoff
    return Encoding(fleet) if len(fleet.stops) and in_time else None


def clarke_wright(context: SolverContext[Fleet]) -> Answer:
    return with_savings(context, encoded(context))


def with_savings(context: SolverContext[Fleet], encoding: Encoding | None) -> Answer:
    return completed(context, encoding, savings(encoding) if encoding else indices([]))


def insertion(context: SolverContext[Fleet]) -> Answer:
    return completed(context, encoded(context), indices([]))


def mended(context: SolverContext[Fleet], solution: Indices) -> Indices:
    """A library's plan as it is, or if it is infeasible, with the stops that make it so inserted elsewhere."""
    plan = Plan(context.instance, solution)
    if plan.feasible_routes.all():
        return solution
    encoding = Encoding(context.instance)
    return completed(context, encoding, encoding.inward(plan.without_faults())).solution


def completed(context: SolverContext[Fleet], encoding: Encoding | None, solution: Indices) -> Answer:
    """Insert the stops that a plan lacks, the farthest from a depot first. `solution` names its stops by place."""
    if encoding is None:
        return Answer(indices([]), cut_short=bool(len(context.instance.stops)))
    missing = np.setdiff1d(encoding.servable, solution)
    if not len(missing):
        return Answer(encoding.outward(solution))
    missing = missing[np.argsort(-(encoding.outward_costs + encoding.return_costs)[missing], kind="stable")]
    walker = Walker(encoding, context.options.seed)
    walker.restart(solution, encoding.servable, encoding.counts)
    for first in range(0, len(missing), _FILLED_AT_ONCE):
        if now() > context.cutoff or context.callback.stopped():
            return Answer(encoding.outward(walker.best()), cut_short=True)
        walker.fill(missing[first : first + _FILLED_AT_ONCE])
    return Answer(encoding.outward(walker.best()))
