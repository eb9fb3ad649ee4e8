"""The search for instances with many more sets than elements, after Caprara, Fischetti and Toth (1999).

Most rounds fix some sets and solve the linear relaxation of the rest again. Each round then walks on a *core*: the
few sets that the relaxation favours.
"""

from collections.abc import Generator, Iterator
from itertools import cycle

import numpy as np

from greedyq.problems.kernels.arrays import Flags
from greedyq.problems.kernels.rng import RngState
from greedyq.problems.set_cover.relaxation import core, reduced_costs
from greedyq.solvers.budget import Budget
from greedyq.solvers.set_cover.prices import Relaxation, expected_round_work, lowest
from greedyq.solvers.set_cover.reductions import reduced
from greedyq.solvers.set_cover.subproblem import Incumbent, Subproblem
from greedyq.solvers.set_cover.walker import Walker

# Rounds of the relaxation: before the first core, after each core until it has converged, and after fixing sets.
_FIRST_ROUNDS, _LATER_ROUNDS, _FIXED_ROUNDS = 6, 4, 3
_MANY_SETS_PER_ELEMENT = 2
_MAX_FIRST_SHARE = 0.4  # the first rounds end early once this fraction of the budget is spent
_CONVERGED_GAP = 0.001
# Sizes, as multiples of the number of sets with a positive fraction: of the pool, and the range for a core with and
# without fixed sets. The wider one is for instances whose best covers need sets that the relaxation does not favour.
_POOL_SIZE, _FIXED_CORE_SIZES, _FREE_CORE_SIZES = 12, (1.0, 2.2), (1.4, 4.0)
_POOL_SETS_PER_ELEMENT, _CORE_SETS_PER_ELEMENT = 8, 2  # these are kept too, whatever their rank among all the sets
_FIXED_SHARES = 0.4, 0.8  # the range of the fraction of a cover's sets that a round fixes
_DIVE_STEPS = 3
_DIVE_NOISE, _REFINE_NOISE = 0.3, 1.0  # relative standard deviations, in the ranking of the sets to fix
_REDUCTION_PASSES = 30  # the most work for reducing a core
_WALK_WORK_PER_ARC = 2.0  # in the first round
_WALK_GROWTH = 0.1  # each further round adds this fraction of that

Fixing = Generator[bool, None, Relaxation]


def suits_cores(problem: Subproblem, work: float) -> bool:
    """Whether the problem has many sets for each element, and `work` units leave time to solve its relaxation."""
    many = problem.size > _MANY_SETS_PER_ELEMENT * problem.element_count
    return many and _FIRST_ROUNDS * expected_round_work(problem) <= _MAX_FIRST_SHARE * work


class CoreSearch:
    """One thread's rounds. They work on a *pool* of sets, which is renewed until the relaxation has converged."""

    def __init__(self, problem: Subproblem, best: Incumbent, rng_state: RngState, budget: Budget) -> None:
        self._problem, self._best, self._rng_state, self._budget = problem, best, rng_state, budget
        self._rng = np.random.default_rng(int(rng_state[0]))

    def run(self) -> Iterator[bool]:
        """Search without end, and raise the incumbent's bound when the relaxation proves it optimal."""
        root = Relaxation(self._problem)
        for _ in range(_FIRST_ROUNDS):
            yield from self._relax(root, 1)
            if self._budget.used > _MAX_FIRST_SHARE:
                break
        yield from self._walk(root, _FREE_CORE_SIZES, _WALK_WORK_PER_ARC)
        pool = root
        for turn, fixing in enumerate(cycle([self._dive, self._refine, None, self._dive, self._refine]), 1):
            if pool is root or root.gap > _CONVERGED_GAP:
                yield from self._relax(root, _LATER_ROUNDS)
                pool = self._pool(root)
            if self._slack(root) < 1:
                self._best.bound = max(self._best.bound, root.bound())
                self._budget.work += 2 * root.problem.pass_work
            yield False
            part = (yield from fixing(pool)) if fixing else pool
            if self._slack(part) >= 0:
                sizes = _FIXED_CORE_SIZES if fixing else _FREE_CORE_SIZES
                yield from self._walk(part, sizes, _WALK_WORK_PER_ARC * (1 + _WALK_GROWTH * turn))

    def _slack(self, relaxation: Relaxation) -> float:
        """By how much a cover of the relaxation's subproblem might beat the incumbent."""
        return self._best.cost - relaxation.problem.taken_cost - relaxation.estimate * relaxation.unit

    def _relax(self, relaxation: Relaxation, rounds: int) -> Iterator[bool]:
        for _ in range(rounds if relaxation.problem.size else 0):
            self._budget.work += relaxation.improve()
            yield False

    def _favoured(self, relaxation: Relaxation, size: float, per_element: int) -> Flags:
        """Flag every element, and the sets of least reduced cost: overall, and for each element.

        A set whose reduced cost exceeds the slack is in no better cover, so it stays only as an element's best set.
        """
        graph, rank = relaxation.problem.graph, relaxation.reduced - relaxation.fractions * relaxation.cost
        keep = core(graph, rank, per_element)
        keep[: len(rank)] |= lowest(rank, int(size * np.count_nonzero(relaxation.fractions)))
        keep[: len(rank)] &= rank * relaxation.unit <= self._slack(relaxation)
        self._budget.work += 3 * relaxation.problem.pass_work
        return keep | core(graph, rank, 1)

    def _pool(self, root: Relaxation) -> Relaxation:
        keep = self._favoured(root, _POOL_SIZE, _POOL_SETS_PER_ELEMENT)
        keep[: root.problem.size] |= root.problem.project(self._best.solution())
        return root.of_part(*root.problem.restricted(keep))

    def _fix(self, relaxation: Relaxation, take: Flags) -> Fixing:
        """Take these sets, and solve the relaxation of what is left."""
        part = relaxation.with_taken(take)
        self._budget.work += 4 * relaxation.problem.pass_work
        yield from self._relax(part, _FIXED_ROUNDS)
        return part

    def _dive(self, part: Relaxation) -> Fixing:
        """Fix the sets with the largest fractions, in a few steps."""
        each = int(self._rng.uniform(*_FIXED_SHARES) * part.fractions.sum() / _DIVE_STEPS) + 1
        for _ in range(_DIVE_STEPS):
            rank = -part.fractions * self._rng.normal(1, _DIVE_NOISE, part.problem.size)
            part = yield from self._fix(part, lowest(rank, each) & (part.fractions > 0))
        return part

    def _refine(self, pool: Relaxation) -> Fixing:
        """Fix the sets of the incumbent that add least to its gap from the bound.

        A set adds its reduced cost, and its part of the prices of the elements that are covered more than once.
        """
        problem = pool.problem
        (offsets, neighbors, _), chosen = problem.graph, problem.project(self._best.solution())
        members = neighbors[: offsets[problem.size]][chosen.repeat(np.diff(offsets[: problem.size + 1]))]
        surplus = pool.values * (1 - 1 / np.maximum(np.bincount(members, minlength=len(problem.nodes)), 1))
        added = np.maximum(pool.reduced, 0) - reduced_costs(problem.graph, np.zeros(problem.size), surplus)
        noise = _REFINE_NOISE * added[chosen].sum() / max(chosen.sum(), 1)
        rank = np.where(chosen, self._rng.normal(added, noise), np.inf)
        return self._fix(pool, lowest(rank, int(self._rng.uniform(*_FIXED_SHARES) * chosen.sum())))

    def _walk(self, relaxation: Relaxation, sizes: tuple[float, float], work_per_arc: float) -> Iterator[bool]:
        """Choose a core, reduce it, and walk on it from the rounded fractions."""
        keep = self._favoured(relaxation, self._rng.uniform(*sizes), _CORE_SETS_PER_ELEMENT)
        rows, problem = relaxation.problem.restricted(keep)
        start = relaxation.fractions[rows[: problem.size]] > 0.5
        yield False
        problem, start = yield from reduced(problem, start, self._budget, _REDUCTION_PASSES * problem.pass_work)
        if problem.element_count:
            walker = Walker(problem, start, self._best, self._rng_state, self._budget)
            yield from walker.run(work_per_arc * len(problem.graph.neighbors))
        else:
            yield self._best.offer(problem, np.zeros_like(start), 0)
