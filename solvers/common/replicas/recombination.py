"""Combines several good solutions into a better one.

Where they all agree they are probably right. Fixing that part leaves a much smaller instance, which is reduced and
annealed in turn (Houdayer and Martin's genetic renormalization, 1999). This pays most on grids and meshes, where each
solution is best in different regions.
"""

from collections.abc import Generator

import numpy as np

from greedyq.models.backends.compiled.replicas import Replicas
from greedyq.models.update_rule import UpdateRule
from greedyq.problems.graph import Graph
from greedyq.problems.kernels.arrays import Flags
from greedyq.problems.kernels.rng import RngState
from greedyq.problems.kernels.simd16 import LANES
from greedyq.solvers.budget import Budget
from greedyq.solvers.common.replicas.core import Core
from greedyq.solvers.common.replicas.runs import Runs

_MAX_REMAINING_SHARE = 0.6  # of the nodes; if more would remain, fewer parents are used
_MIN_NODES = 60  # a smaller instance is solved well enough by one run
_MAX_LEVELS = 3
_MAX_SWEEPS = 300  # of a smaller instance's run
_MAX_FAILED_CROSSOVERS = 2  # in a row
# The work for each node or edge, and for each call, of building a smaller instance and of a crossover.
_BUILD_WORK = 0.02, 100
_CROSSOVER_WORK = 0.008, 15


def _work(graph: Graph, rates: tuple[float, float]) -> float:
    return rates[0] * (graph.size + graph.edge_count) + rates[1]


class Recombination:
    def __init__(self, rule: UpdateRule, budget: Budget, rng_state: RngState, end: float) -> None:
        """`end` is the fraction of the budget by which all work must be finished."""
        self._rule, self._budget, self._rng_state, self._end = rule, budget, rng_state, end

    def crossed(self, core: Core, solutions: Flags) -> Flags:
        """Return the first solution, improved by crossover with the others for as long as that pays."""
        child, failures = solutions[0].copy(), 0
        for other in solutions[1:]:
            if failures == _MAX_FAILED_CROSSOVERS or not self._affords(_work(core.graph, _CROSSOVER_WORK)):
                break
            failures = 0 if core.crossover(child, other) else failures + 1
        return child

    def improve(
        self, core: Core, child: Flags, parents: Flags, work: float, level: int = 1
    ) -> Generator[bool, None, bool]:
        """Improve `child` in place with the `parents`, best first. Returns whether it changed.

        `work` is the most to spend on the run on each smaller instance.
        """
        count = len(parents)
        while count and core.graph.size >= _MIN_NODES and self._affords(_work(core.graph, _BUILD_WORK)):
            graph, expand = core.disagreement(np.vstack([child, parents[:count]]))
            if graph.size <= _MAX_REMAINING_SHARE * core.graph.size:
                if not graph.edge_count or not self._affords(4 * _work(graph, _BUILD_WORK)):
                    return False
                smaller = type(core)(graph, self._budget.deadline)
                solution = yield from self._solve(smaller, work, level)
                return core.crossover(child, expand(smaller.lift(solution)))
            count //= 4
        return False

    def _solve(self, core: Core, work: float, level: int) -> Generator[bool, None, Flags]:
        if not core.graph.edge_count:
            return np.zeros(core.graph.size, np.bool_)
        runs = Runs(Replicas(core.spin_system(), self._rule, LANES), self._budget, self._rng_state)
        sweeps = min(work / runs.replicas.sweep_work, _MAX_SWEEPS, core.graph.size)
        spins = yield from runs.run(sweeps, (self._budget.used + 2 * self._end) / 3)
        solutions = np.array([core.solution_of(row) for row in spins])
        child = self.crossed(core, solutions)
        if level < _MAX_LEVELS:
            yield from self.improve(core, child, solutions[1:], work / 2, level + 1)
        return child

    def _affords(self, work: float) -> bool:
        """Spend the work and return True, if the budget has room for it."""
        fits = self._budget.used + work / self._budget.expected_work < self._end
        self._budget.work += work * fits
        return fits
