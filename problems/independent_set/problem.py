"""Independent set: the heaviest nodes of which no two share an edge. They are what a vertex cover leaves out."""

from functools import partial
from typing import ClassVar

from greedyq.problems.answers import membership
from greedyq.problems.base import Moves
from greedyq.problems.common.node_weights import NodeWeightProblem
from greedyq.problems.errors import InfeasibleError
from greedyq.problems.graph import Graph
from greedyq.problems.independent_set import FORMATS
from greedyq.problems.kernels.arrays import Indices, exact_sum, indices
from greedyq.problems.limits import Limits
from greedyq.problems.reduction import Fixed, Reduction, complement, rounding_error
from greedyq.problems.source import Source
from greedyq.problems.vertex_cover.problem import VertexCover


class IndependentSet(NodeWeightProblem):
    name = "independent_set"
    question = "Which nodes, of greatest total weight, can be chosen together if no two may share an edge?"
    answer = "The chosen nodes."
    target = VertexCover.name
    sense = "max"
    formats = FORMATS
    example: ClassVar = {"graph": {"edges": [["a", "b"], ["b", "c"], ["c", "a"], ["c", "d"]]}, "include": ["a"]}

    def build_instance(self, source: Source, options: object, limits: Limits) -> Graph:
        return self.graph_of(source, "keep their nodes out of the set", True, "any edge keeps its two ends apart")

    def objective(self, instance: Graph, solution: Indices) -> float:
        chosen = membership(instance.size, solution)
        ends = chosen.take(instance.edges)
        if (inside := ends[:, 0] & ends[:, 1]).any():
            raise InfeasibleError("{} and {} share an edge", *instance.edges[inside.argmax()].tolist())
        return exact_sum(instance.node_weights * chosen)

    def reduce(self, instance: Graph, fixed: Fixed | None) -> Reduction:
        others, weights = partial(complement, instance.size), instance.node_weights
        swapped = fixed and Fixed(fixed.exclude, fixed.include)
        return Reduction(
            self.target, instance, others, others, exact_sum(weights), -1, rounding_error(weights), swapped
        )

    def moves(self, instance: Graph, solution: Indices) -> Moves:
        changes, apply = VertexCover().moves(instance, complement(instance.size, solution))
        return Moves(-changes, lambda move: complement(instance.size, apply(move)))

    def fallback(self, instance: Graph) -> Indices:
        return indices([])
