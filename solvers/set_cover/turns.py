"""The search on a whole instance: weighting, in turns with annealing and recombination."""

import math
from collections.abc import Generator, Iterator

import numpy as np

from greedyq.problems.kernels.arrays import Flags
from greedyq.problems.kernels.rng import RngState
from greedyq.solvers.budget import Budget
from greedyq.solvers.set_cover.annealing import anneal
from greedyq.solvers.set_cover.subproblem import Incumbent, Subproblem
from greedyq.solvers.set_cover.walker import Walker

# The fractions of a round for the best walk, for annealing, for a new walk from its result, and for recombining the
# two. What is left goes to the walk that is then the best.
_WALK_SHARE, _ANNEAL_SHARE, _NEW_WALK_SHARE, _RECOMBINE_SHARE = 0.15, 0.45, 0.1, 0.02
_LAST_SHARE = 1 - _WALK_SHARE - _ANNEAL_SHARE - _NEW_WALK_SHARE - _RECOMBINE_SHARE
# The work of a round, for each arc of the graph. In a shorter round annealing does not catch up with weighting.
_MIN_WORK_PER_ARC, _MAX_WORK_PER_ARC = 3, 100


def planned_work(budget: Budget) -> float:
    """The budget's work, rounded up to a power of the square root of 2.

    The time that is left for a search varies a little from run to run. Rounding keeps that from changing its path.
    """
    return 2 ** (math.ceil(2 * math.log2(budget.expected_work)) / 2)


def take_turns(
    problem: Subproblem, start: Flags, best: Incumbent, rng_state: RngState, budget: Budget
) -> Iterator[bool]:
    """Search without end from the cover `start`."""
    walker, arcs = Walker(problem, start, best, rng_state, budget), len(problem.graph.neighbors)
    work = min(planned_work(budget), _MAX_WORK_PER_ARC * arcs)
    if work < _MIN_WORK_PER_ARC * arcs * problem.slowdown:
        yield from walker.run(math.inf)
    while True:
        yield from walker.run(_WALK_SHARE * work)
        annealed = yield from anneal(problem, walker.cover, _ANNEAL_SHARE * work, rng_state, budget)
        other = Walker(problem, annealed, best, rng_state, budget)
        yield from other.run(_NEW_WALK_SHARE * work)
        if other.cost <= walker.cost:
            walker, other = other, walker
        child = yield from _recombined(problem, walker.cover, other.cover, _RECOMBINE_SHARE * work, rng_state, budget)
        if problem.cost[child].sum() < walker.cost:
            walker = Walker(problem, child, best, rng_state, budget)
        yield from walker.run(_LAST_SHARE * work)


def _recombined(
    problem: Subproblem, better: Flags, other: Flags, work: float, rng_state: RngState, budget: Budget
) -> Generator[bool, None, Flags]:
    """Take the sets that both covers have, and walk on those that only one has. The result is no worse than either."""
    keep = np.concatenate([better ^ other, np.ones(problem.element_count, np.bool_)])
    rows, part = problem.restricted(keep, better & other)
    budget.work += 2 * problem.pass_work
    child, sets = better & other, rows[: part.size]
    if part.element_count:
        walker = Walker(part, better[sets], Incumbent(part, better[sets]), rng_state, budget)
        yield from (False for _ in walker.run(work))
        child[sets] = walker.cover
    return child
