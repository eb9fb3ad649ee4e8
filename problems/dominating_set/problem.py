"""Dominating set: the lightest nodes such that every other node is next to one. It is a set cover."""

from typing import ClassVar

import numpy as np

from greedyq.problems.answers import membership
from greedyq.problems.base import Moves, TimeEstimate
from greedyq.problems.common.cost_caps import warn_of_prohibitive
from greedyq.problems.common.node_weights import NodeWeightProblem
from greedyq.problems.dominating_set import FORMATS
from greedyq.problems.errors import InfeasibleError
from greedyq.problems.graph import Graph
from greedyq.problems.kernels.arrays import Indices, exact_sum, indices
from greedyq.problems.limits import Limits
from greedyq.problems.reduction import Fixed, Reduction
from greedyq.problems.set_cover.problem import SetCover
from greedyq.problems.set_cover.sets import Sets
from greedyq.problems.source import Source

_SET_COVER_FACTOR = 2.5  # the set cover has about this many times as many items as the graph


class DominatingSet(NodeWeightProblem):
    name = "dominating_set"
    question = "Which nodes, of least total weight, leave every other node next to a chosen one?"
    answer = "The chosen nodes."
    target = SetCover.name
    sense = "min"
    formats = FORMATS
    example: ClassVar = {"graph": {"edges": [["a", "b"], ["b", "c"], ["c", "d"], ["d", "e"]]}, "exclude": ["b"]}

    def build_instance(self, source: Source, options: object, limits: Limits) -> Graph:
        graph = self.graph_of(source, "were ignored", False, "a node dominates all of its neighbours")
        warn_of_prohibitive(source)
        return graph

    def objective(self, instance: Graph, solution: Indices) -> float:
        chosen = membership(instance.size, solution)
        dominated = chosen.copy()
        dominated[instance.edges[chosen.take(instance.edges)[:, ::-1]]] = True
        if not dominated.all():
            raise InfeasibleError("neither {} nor any of its neighbours is chosen", int(dominated.argmin()))
        return exact_sum(instance.node_weights * chosen)

    def reduce(self, instance: Graph, fixed: Fixed | None) -> Reduction:
        return Reduction(self.target, _neighborhoods(instance), fixed=fixed)

    def moves(self, instance: Graph, solution: Indices) -> Moves:
        return SetCover().moves(_neighborhoods(instance), solution)

    def time_estimate(self, instance: Graph) -> TimeEstimate:
        return TimeEstimate(*(_SET_COVER_FACTOR * seconds for seconds in super().time_estimate(instance)))

    def fallback(self, instance: Graph) -> Indices:
        return indices(np.arange(instance.size))


def _neighborhoods(graph: Graph) -> Sets:
    """Set i holds node i and its neighbours."""
    itself = np.arange(graph.size, dtype=np.int32).repeat(2).reshape(-1, 2)
    return Sets.of(np.concatenate([itself, graph.edges, graph.edges[:, ::-1]]), graph.node_weights)
