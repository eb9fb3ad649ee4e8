"""Communities: divide the nodes so that more weight lies inside the groups than their degrees would give by chance."""

from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from numpy.random import Generator

from greedyq.problems.base import Moves
from greedyq.problems.common.group_problem import GroupProblem
from greedyq.problems.common.grouping import Grouping
from greedyq.problems.communities import FORMATS
from greedyq.problems.errors import InfeasibleError, InputError, quoted
from greedyq.problems.generators import random_edges
from greedyq.problems.graph import Graph, components
from greedyq.problems.kernels.arrays import Indices, Reals, exact_sum, indices, reals
from greedyq.problems.limits import Limits
from greedyq.problems.source import Source

if TYPE_CHECKING:
    from greedyq.problems.communities.schema import CommunityOptions


def strengths(graph: Graph) -> Reals:
    """The weight of each node's edges. A self-loop counts twice, as it does in NetworkX and igraph."""
    return reals(np.bincount(graph.edges.ravel(), graph.weights.repeat(2), graph.size))


class Communities(GroupProblem):
    name = "communities"
    question = "Which groups of nodes are linked much more to each other than to the rest?"
    sense = "max"
    formats = FORMATS
    search_setups = 80
    example: ClassVar = {"graph": {"edges": [[0, 1], [1, 2], [0, 2], [2, 3], [3, 4], [4, 5], [3, 5]]}}

    def build_instance(self, source: Source, options: "CommunityOptions", limits: Limits) -> Grouping:
        graph = self.weighted_graph(source, "count as weight inside their node's community", keep_loops=True)
        if graph.weights.min(initial=0) < 0:
            one, other = (quoted(source.label(node)) for node in graph.edges[graph.weights.argmin()])
            raise InputError(
                f"the edge from {one} to {other} has a negative weight, for which modularity is not defined; "
                "max_k_cut takes weights of any sign"
            )
        resolution = 1.0 if options.resolution is None else options.resolution
        instance = self.grouping(graph, source, options, groups=options.groups, resolution=resolution)
        if (options.groups or 0) > (most := len(instance.unit_weights)):
            raise InputError(f"groups: these nodes can make at most {most:,} communities")
        return instance

    def objective(self, instance: Grouping, solution: Indices) -> float:
        """Modularity, or 0 if the edges weigh nothing."""
        if (count := instance.check(solution)) < (instance.groups or 0):
            raise InfeasibleError(f"`groups` asks for {instance.groups:,} communities, but there are {count:,}")
        if not (total := exact_sum(instance.weights)):
            return 0.0
        shares = np.bincount(solution, strengths(instance)) / (2 * total)
        return 1 - instance.cut(solution) / total - instance.resolution * exact_sum(shares * shares)

    def moves(self, instance: Grouping, solution: Indices) -> Moves:
        changes, apply = super().moves(instance, solution)
        return Moves(changes, lambda move: connected(instance, apply(move)))

    def move_changes(self, instance: Grouping, labels: Indices, ties: Reals) -> Reals:
        total = instance.weights.sum() or 1.0
        shares = strengths(instance)[:, None] / (2 * total)
        volumes = np.bincount(labels, shares[:, 0], ties.shape[1])
        gains = (ties - np.take_along_axis(ties, labels[:, None], axis=1)) / total
        changes = gains - 2 * instance.resolution * shares * (volumes - volumes[labels, None] + shares)
        if instance.groups:
            changes[np.bincount(labels)[labels] == 1] = np.nan
        return changes

    def samples(self, rng: Generator) -> list[Grouping]:
        tiny, larger = (Grouping.on(Graph.of(*random_edges(rng, "planar", size))) for size in (8, 100))
        return [tiny, larger, replace(larger, groups=2)]


def connected(instance: Grouping, solution: Indices) -> Indices:
    """Split each community into its connected parts, which never lowers modularity, unless `groups` is set."""
    if instance.groups:
        return solution
    inside = indices(instance.units[instance.edges[~instance.between(solution)]])
    return components(len(instance.unit_weights), inside)[0][instance.units]
