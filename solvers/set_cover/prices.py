"""The linear relaxation of a subproblem, which guides the search and gives the bound."""

import math
from collections.abc import Generator

import numpy as np

from greedyq.problems.kernels.arrays import Flags, Indices, Reals
from greedyq.problems.set_cover.relaxation import core, fair_prices, opening, primal_dual_steps, reduced_costs
from greedyq.solvers.budget import Budget
from greedyq.solvers.common.branch_and_cut.lagrangian import Domain, Lagrangian
from greedyq.solvers.set_cover.subproblem import Subproblem

STEPS_PER_ROUND = 30
_ACTIVE_SETS_PER_ELEMENT = 3  # a round works on each element's 3 sets of least reduced cost, and the sets in use
_FIRST_PRIMAL_WEIGHT = 2.0
_PRIMAL_WEIGHT_RANGE = 0.1, 100.0
_MIN_COST = 1e-30  # keeps every cost positive, so that it is safe to divide by one
_ARC_STEPS_PER_WORK = 2000  # the active arcs times the iterations, in one work unit
_CALL_WORK = 100  # the Python of one round
_ROUNDS_BEFORE_ROUNDING = 8
# Each step of `rounded` takes the sets with at least this fraction, and at least this share of the sets still needed.
_NEARLY_WHOLE, _ROUNDED_SHARE = 0.95, 0.25


class Relaxation:
    """The primal-dual method of `relaxation.py`, with pricing, and with step sizes that adapt to the instance.

    The *primal weight* multiplies the dual steps and divides the primal ones. After each round it moves towards the
    ratio of the norms of the prices and of the fractions, much as in PDLP (Applegate and others, 2021).
    """

    def __init__(self, problem: Subproblem, unit: float | None = None) -> None:
        self.problem, self.unit = problem, unit or float(problem.cost.mean()) or 1.0
        self.cost = np.maximum(problem.cost / self.unit, _MIN_COST)  # like the prices, in multiples of `unit`
        self._fair, self._primal_weight = fair_prices(problem.graph, self.cost), _FIRST_PRIMAL_WEIGHT
        self.values = opening(self._fair, problem.size)  # [nodes]: each set's fraction, then each element's price
        self._reduced: Reals | None = None

    def of_part(self, rows: Indices, part: Subproblem) -> "Relaxation":
        """The relaxation of what `Subproblem.restricted` returned, starting from the values of this one."""
        relaxation = Relaxation(part, self.unit)
        relaxation.values, relaxation._primal_weight = self.values[rows], self._primal_weight
        return relaxation

    def with_taken(self, take: Flags) -> "Relaxation":
        """The relaxation of what is left once these sets are taken."""
        return self.of_part(*self.problem.restricted(np.ones(len(self.values), np.bool_), take))

    @property
    def fractions(self) -> Reals:
        return self.values[: self.problem.size]

    @property
    def reduced(self) -> Reals:
        """Each set's reduced cost."""
        if self._reduced is None:
            self._reduced = reduced_costs(self.problem.graph, self.cost, self.values)
        return self._reduced

    @property
    def estimate(self) -> float:
        """The Lagrangian bound in multiples of `unit`, with no allowance for rounding."""
        return float(self.values[self.problem.size :].sum() + np.minimum(self.reduced, 0).sum())

    @property
    def gap(self) -> float:
        """The relative difference between the cost of the fractions and the bound. It tends to 0."""
        primal = float((self.cost * self.fractions).sum())
        return abs(primal - self.estimate) / max(primal, _MIN_COST)

    def improve(self) -> float:
        """Run one round on the sets that the prices favour. Returns the work done."""
        keep = core(self.problem.graph, self.reduced, _ACTIVE_SETS_PER_ELEMENT) | (self.values > 0)
        rows, part = self.problem.restricted(keep)
        active, sets, values, fair = part.graph, part.size, self.values[rows], self._fair[rows]
        primal_dual_steps(active, self.cost[rows[:sets]], self._primal_weight * fair, values, STEPS_PER_ROUND)
        self.values[rows], self._reduced = values, None
        primal = (fair[:sets] * values[:sets] ** 2).sum()
        dual = (np.diff(active.offsets[sets:]) * values[sets:] ** 2 / fair[sets:]).sum()
        if primal > 0:
            wanted = math.sqrt(self._primal_weight * math.sqrt(dual / primal))
            self._primal_weight = float(np.clip(wanted, *_PRIMAL_WEIGHT_RANGE))
        return _round_work(self.problem, len(active.neighbors), part.slowdown)

    def bound(self) -> int:
        """A proven lower bound on the cost of the subproblem's covers, with that of its taken sets."""
        bound = self.lagrangian().bound(Domain.free(self.problem.size))
        return self.problem.taken_cost + max(0, math.ceil(bound))

    def lagrangian(self) -> Lagrangian:
        """What the prices prove about the subproblem's covers, at its own costs."""
        graph, size = self.problem.graph, self.problem.size
        values = self.values * self.unit
        charged = -reduced_costs(graph, np.zeros(size), values)
        terms = np.diff(graph.offsets[: size + 1])
        return Lagrangian.of(self.problem.cost.astype(float), charged, charged, terms, values[size:])


def rounded(problem: Subproblem, budget: Budget) -> Generator[bool, None, Flags]:
    """Build a cover by taking the sets with the largest fractions, and improving the relaxation of the rest."""
    relaxation, rounds = Relaxation(problem), _ROUNDS_BEFORE_ROUNDING
    while relaxation.problem.size:
        for _ in range(rounds):
            budget.work += relaxation.improve()
            yield False
        fractions = relaxation.fractions
        take = (fractions >= _NEARLY_WHOLE) | lowest(-fractions, int(_ROUNDED_SHARE * fractions.sum()) + 1)
        relaxation, rounds = relaxation.with_taken(take), 1
        budget.work += 4 * relaxation.problem.pass_work
    return problem.project(relaxation.problem.taken)


def lowest(rank: Reals, number: int) -> Flags:
    """Flag the `number` sets of least rank."""
    flags = np.full(len(rank), number >= len(rank))
    if number < len(rank):
        flags[np.argpartition(rank, number)[:number]] = True
    return flags


def expected_round_work(problem: Subproblem) -> float:
    """An estimate of what `Relaxation.improve` returns."""
    active_share = min(1.0, _ACTIVE_SETS_PER_ELEMENT * problem.element_count / problem.size)
    slowdown = max(1.0, problem.slowdown * math.sqrt(active_share))
    return _round_work(problem, active_share * len(problem.graph.neighbors), slowdown)


def _round_work(problem: Subproblem, active_arcs: float, slowdown: float) -> float:
    return _CALL_WORK + problem.pass_work + slowdown * STEPS_PER_ROUND * active_arcs / _ARC_STEPS_PER_WORK
