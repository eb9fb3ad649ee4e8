"""The search on a whole instance: weighting in turns with annealing, and crossover of their covers."""

import math
from collections.abc import Iterator
from itertools import count, cycle

import numpy as np

from greedyq.problems.kernels.arrays import Flags
from greedyq.problems.kernels.rng import RngState
from greedyq.solvers.budget import Budget
from greedyq.solvers.set_cover.annealing import anneal
from greedyq.solvers.set_cover.crossover import crossover
from greedyq.solvers.set_cover.prices import expected_round_work, rounded
from greedyq.solvers.set_cover.subproblem import Incumbent, Subproblem
from greedyq.solvers.set_cover.walker import Walker

# With equal costs. The fractions of a round for the best walk, for annealing, and for a new walk from its result. What
# is left goes to the walk that is then the best.
_WALK_SHARE, _ANNEAL_SHARE, _NEW_WALK_SHARE = 0.15, 0.45, 0.1
# The work of a round, for each arc of the graph. In a shorter round annealing does not catch up with weighting.
_MIN_WORK_PER_ARC, _MAX_WORK_PER_ARC = 3, 100
_TEMPERATURES = 0.2, 0.1  # the first and the last

# With unequal costs.
_MIN_ROUNDS_TO_ROUND = 30  # rounding the relaxation takes about half the work of this many of its rounds
_SHORTEST_RUN_PASSES = 15
_SHORT_RUN_TEMPERATURES = (0.2, 0.03), (0.1, 0.03), (0.06, 0.03)  # in turn
_SMALL_COVER = 200  # with at most this many sets in a cover, weighting gets more time than annealing, and else less


def planned_work(budget: Budget) -> float:
    """The budget's work, rounded up to a power of the square root of 2.

    The time that is left for a search varies a little from run to run. Rounding keeps that from changing its path.
    """
    return 2 ** (math.ceil(2 * math.log2(budget.expected_work)) / 2)


def take_turns(
    problem: Subproblem, start: Flags, best: Incumbent, rng_state: RngState, budget: Budget
) -> Iterator[bool]:
    """Search without end from the cover `start`."""
    turns = _short_turns if np.ptp(problem.cost) else _long_turns
    return turns(problem, start, best, rng_state, budget)


def _long_turns(
    problem: Subproblem, start: Flags, best: Incumbent, rng_state: RngState, budget: Budget
) -> Iterator[bool]:
    """With equal costs a walk stays near its best cover, so it goes on until annealing has found a better one."""
    walker, arcs = Walker(problem, start, best, rng_state, budget), len(problem.graph.neighbors)
    work = min(planned_work(budget), _MAX_WORK_PER_ARC * arcs)
    if work < _MIN_WORK_PER_ARC * arcs * problem.slowdown:
        yield from walker.run(math.inf)
    while True:
        yield from walker.run(_WALK_SHARE * work)
        annealed = yield from anneal(problem, walker.cover, _TEMPERATURES, _ANNEAL_SHARE * work, rng_state, budget)
        other = Walker(problem, annealed, best, rng_state, budget)
        yield from other.run(_NEW_WALK_SHARE * work)
        child = crossover(problem, walker.cover, other.cover)
        budget.work += 4 * problem.pass_work
        if other.cost <= walker.cost:
            walker = other
        if problem.cost[child].sum() < walker.cost:
            walker = Walker(problem, child, best, rng_state, budget)
        yield from walker.run((1 - _WALK_SHARE - _ANNEAL_SHARE - _NEW_WALK_SHARE) * work)


def _short_turns(
    problem: Subproblem, cover: Flags, best: Incumbent, rng_state: RngState, budget: Budget
) -> Iterator[bool]:
    """With unequal costs a run gains in some places and loses in others, so crossover follows each of many short runs.

    Their lengths follow the ruler sequence 1, 2, 1, 4, 1, 2, 1, 8, which gives each length the same share of the time.
    """

    def cross(sets: Flags) -> bool:
        cover[:] = crossover(problem, cover, Walker(problem, sets, best, rng_state, budget).cover)
        budget.work += 4 * problem.pass_work
        return best.offer(problem, cover, problem.cost[cover].sum())

    cover = cover.copy()
    if _MIN_ROUNDS_TO_ROUND * expected_round_work(problem) <= planned_work(budget):
        yield cross((yield from rounded(problem, budget)))
    walker = Walker(problem, cover, best, rng_state, budget)
    for turn, temperatures in zip(count(1), cycle(_SHORT_RUN_TEMPERATURES)):
        work = _SHORTEST_RUN_PASSES * problem.pass_work * problem.slowdown * (turn & -turn)
        yield from walker.run(work * (4 if cover.sum() <= _SMALL_COVER else 0.25))
        yield cross(walker.cover if walker.cost < problem.cost[cover].sum() else walker.chosen)
        yield cross((yield from anneal(problem, cover, temperatures, work, rng_state, budget)))
