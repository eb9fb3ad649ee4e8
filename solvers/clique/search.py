"""The search and the bound for clique.

Branch and bound settles most sparse graphs at once. Where it does not, the trouble is a dense part. That part's
complement is small, so vertex cover's search takes turns on it.
"""

from collections.abc import Iterator

import numpy as np

from greedyq.models.rule_checkpoint import shipped_rule
from greedyq.models.update_rule import UpdateRule
from greedyq.problems.graph import Graph
from greedyq.problems.kernels.arrays import Indices
from greedyq.solvers.base import Answer, Bounds, SolverContext, load
from greedyq.solvers.budget import Budget
from greedyq.solvers.clique.branching import Branching
from greedyq.solvers.clique.classics import by_degree
from greedyq.solvers.clique.complement import as_vertex_cover
from greedyq.solvers.common.local_search import search_from
from greedyq.solvers.common.stages import StagedSearch
from greedyq.solvers.registry import TOOLKITS

_GREEDY_STARTS = 3
# For each turn of branch and bound and then of the cover search, its share of what is left of the budget.
_TURNS = (0.1, 0.3), (0.2, 1.0)
_MIN_DENSITY = 0.15  # of the part whose complement is built
_WORK_PER_COMPLEMENT_EDGE = 1.0  # a turn with less than this would be spent on setting up
_SETUP_WORK_PER_EDGE = 0.2


def learned_search(context: SolverContext[Graph]) -> Answer:
    model, earlier = shipped_rule("vertex_cover"), context.start
    built = (
        by_degree(context, _GREEDY_STARTS) if earlier is None or earlier.solution is None else Answer(earlier.solution)
    )
    return search_from(context, built, "greedy", model=model.name, rule=model.rule)


def greedy_search(context: SolverContext[Graph]) -> Answer:
    return search_from(context, by_degree(context, _GREEDY_STARTS), "greedy")


def bounds(context: SolverContext[Graph], budget: Budget) -> Bounds:
    known = None if context.start is None else context.start.solution
    branching = Branching(context.instance, context.problem.fallback(context.instance) if known is None else known)
    yield branching.bound, "colouring"
    for _ in branching.steps():
        yield branching.bound, "branch and bound"


class CliqueSearch(StagedSearch[Graph]):
    method = "branch and bound by neighbourhood, and annealed replicas on a dense part"
    overhead = 3.0, 0.2

    def __init__(self, graph: Graph, start: Indices, seed: int, budget: Budget, rule: UpdateRule | None = None) -> None:
        super().__init__(graph, start, seed, budget)
        self._rule, self._branching = rule, Branching(graph, start)
        budget.work += _SETUP_WORK_PER_EDGE * graph.edge_count

    def value(self, solution: Indices) -> float:
        return float(self.instance.node_weights[solution].sum())

    def best(self) -> Indices:
        return max(super().best(), self._branching.best(), key=self.value)

    def steps(self) -> Iterator[bool]:
        for branching_share, cover_share in _TURNS:
            yield from self._branch(branching_share)
            if not self._branching.proven:
                yield from self._search_dense_part(cover_share)
        yield from self._branch(1)

    def _branch(self, share: float) -> Iterator[bool]:
        branching, part = self._branching, self.budget.part(share)
        branching.offer(self.best())
        before, outside = branching.work, self.budget.work
        for improved in branching.steps():
            part.work = branching.work - before
            self.budget.work = outside + part.work
            yield improved
            if part.used >= 1:
                break
        self.bound = branching.bound

    def _search_dense_part(self, share: float) -> Iterator[bool]:
        nodes, edges = self._branching.undecided()
        pairs = np.arange(len(nodes), dtype=np.float64).cumsum()
        affordable = self.budget.part(share).expected_work / _WORK_PER_COMPLEMENT_EDGE
        count = np.flatnonzero((edges >= _MIN_DENSITY * pairs) & (pairs - edges <= affordable))[-1] + 1
        if count <= len(self.best()):
            return
        reduction, search = as_vertex_cover(self.instance, nodes[:count]), load(TOOLKITS["vertex_cover"].search)
        start, self.seed = reduction.project(self.best()), self.seed + 1
        yield from self.stage(
            lambda part: search(reduction.instance, start, self.seed, part, self._rule), share, reduction.lift
        )
