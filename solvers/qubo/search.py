"""The search for QUBO and Ising models.

Max cut's search sets each node's temperature by the size of its edges. Under large penalties those nearly cancel, and
the differences that matter are far smaller. Plain annealing is then better, so both get a short trial.
"""

from collections.abc import Iterator

from greedyq.models.update_rule import UpdateRule
from greedyq.problems.answers import membership
from greedyq.problems.graph import Graph
from greedyq.problems.kernels.arrays import Indices
from greedyq.solvers.base import Answer, Search, SolverContext, load
from greedyq.solvers.budget import Budget
from greedyq.solvers.common import greedy
from greedyq.solvers.common.local_search import search_from
from greedyq.solvers.common.replicas import learned
from greedyq.solvers.common.stages import StagedSearch
from greedyq.solvers.qubo.annealing import Annealing
from greedyq.solvers.registry import TOOLKITS

_PATH = "qubo.search:QuboSearch"
_TRIAL_SHARE = 0.12  # of the budget, for each of the two searches
_MIN_WORK_PER_EDGE = 1.0  # with a smaller budget, a trial would be over before it had set up


def learned_search(context: SolverContext[Graph]) -> Answer:
    return learned.solve(context, _PATH)


def greedy_search(context: SolverContext[Graph]) -> Answer:
    return search_from(context, greedy.solve(context), "greedy", _PATH)


class QuboSearch(StagedSearch[Graph]):
    method = "annealed replicas of the cut, or single-flip annealing"
    overhead = 1.0, 0.5

    def __init__(self, graph: Graph, start: Indices, seed: int, budget: Budget, rule: UpdateRule | None = None) -> None:
        super().__init__(graph, start, seed, budget)
        self._rule = rule

    def value(self, solution: Indices) -> float:
        sides = membership(self.instance.size, solution).take(self.instance.edges)
        return float((self.instance.weights * (sides[:, 0] != sides[:, 1])).sum())

    def steps(self) -> Iterator[bool]:
        if self.budget.expected_work < _MIN_WORK_PER_EDGE * self.instance.edge_count:
            yield from self.stage(self._replicas, 1)
            return
        by_replicas = yield from self.stage(self._replicas, _TRIAL_SHARE)
        by_annealing = yield from self.stage(self._annealing, _TRIAL_SHARE)
        self.seed += 1
        # Annealing starts from the replicas' answer, so it wins only by improving on that.
        yield from self.stage(self._annealing if by_annealing > by_replicas else self._replicas, 1)

    def _replicas(self, budget: Budget) -> Search[Graph]:
        return load(TOOLKITS["max_cut"].search)(self.instance, self.best(), self.seed, budget, self._rule)

    def _annealing(self, budget: Budget) -> Search[Graph]:
        return Annealing(self.instance, self.best(), self.seed, budget)
