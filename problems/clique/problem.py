"""Clique: the heaviest nodes of which every two share an edge.

A clique is an independent set of the complement graph, but a sparse graph's complement is far too large to build. So
this problem has solvers of its own, which take the complement of a dense part at most.
"""

from typing import ClassVar

import numpy as np
from numpy.random import Generator

from greedyq.problems.answers import membership, toggled
from greedyq.problems.base import Moves
from greedyq.problems.clique import FORMATS
from greedyq.problems.common.node_weights import NodeWeightProblem
from greedyq.problems.errors import InfeasibleError
from greedyq.problems.graph import Graph
from greedyq.problems.kernels.arrays import Flags, Indices, exact_sum, indices
from greedyq.problems.limits import Limits
from greedyq.problems.reduction import Fixed, Reduction, restriction
from greedyq.problems.source import Source


class Clique(NodeWeightProblem):
    name = "clique"
    question = "Which group of nodes, of greatest total weight, has an edge between every two members?"
    answer = "The members of the group."
    sense = "max"
    ignores_isolated_nodes = True
    formats = FORMATS
    example: ClassVar = {"graph": {"edges": [["a", "b"], ["b", "c"], ["c", "a"], ["c", "d"]]}}

    def build_instance(self, source: Source, options: object, limits: Limits) -> Graph:
        return self.graph_of(source, "were ignored", False, "a clique's weight is that of its nodes")

    def objective(self, instance: Graph, solution: Indices) -> float:
        chosen = membership(instance.size, solution)
        if (short := _chosen_neighbors(instance, chosen)[solution] < len(solution) - 1).any():
            node = int(solution[short.argmax()])
            others = np.setdiff1d(solution, [node, *_neighbors(instance, node)])
            raise InfeasibleError("{} and {} share no edge", node, int(others[0]))
        return exact_sum(instance.node_weights[solution])

    def reduce(self, instance: Graph, fixed: Fixed | None) -> Reduction:
        """Only the common neighbours of the included nodes keep their weights and edges."""
        assert fixed is not None
        (taken, barred), weights = fixed.masks(instance.size), instance.node_weights
        free = ~barred & (_chosen_neighbors(instance, taken) == len(fixed.include))
        left = Graph.of(instance.size, instance.edges[free[instance.edges].all(axis=1)], None, weights * free)
        return restriction(self.name, left, taken, free, weights[taken])

    def moves(self, instance: Graph, solution: Indices) -> Moves:
        """Drop a member, or add a node and drop the members that are not its neighbours."""
        chosen, weights, (tails, heads) = membership(instance.size, solution), instance.node_weights, instance.edges.T
        inside = weights * chosen
        kept = np.bincount(tails, inside[heads], instance.size) + np.bincount(heads, inside[tails], instance.size)

        def apply(node: int) -> Indices:
            return toggled(
                chosen, [node, *(() if chosen[node] else np.setdiff1d(solution, _neighbors(instance, node)))]
            )

        return Moves(np.where(chosen, -weights, weights + kept - inside.sum()), apply)

    def samples(self, rng: Generator) -> list[Graph]:
        return [Graph.of(40, np.argwhere(np.triu(rng.random((40, 40)) < 0.7, 1)))]

    def fallback(self, instance: Graph) -> Indices:
        return indices([instance.node_weights.argmax()])


def _neighbors(graph: Graph, node: int) -> Indices:
    return graph.edges[(graph.edges == node)[:, ::-1]]


def _chosen_neighbors(graph: Graph, chosen: Flags) -> Indices:
    """For each node, how many of its neighbours are chosen."""
    return indices(np.bincount(graph.edges[chosen.take(graph.edges)[:, ::-1]], minlength=graph.size))
