"""Colouring: divide the nodes into the fewest groups that have no edge inside."""

from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from numpy.random import Generator

from greedyq.problems.coloring import FORMATS
from greedyq.problems.coloring.conflicts import as_conflicts
from greedyq.problems.common.edge_rules import simple_edges
from greedyq.problems.common.group_problem import GroupProblem
from greedyq.problems.common.grouping import Grouping
from greedyq.problems.errors import InfeasibleError, InputError, quoted
from greedyq.problems.generators import random_edges
from greedyq.problems.graph import Graph
from greedyq.problems.kernels.arrays import Indices, Reals
from greedyq.problems.limits import Limits
from greedyq.problems.source import Source

if TYPE_CHECKING:
    from greedyq.problems.coloring.schema import ColoringOptions

_MAX_NAMES = 2000  # the solvers join every two of them by an edge


class Coloring(GroupProblem):
    name = "coloring"
    question = "How few groups can hold the nodes, if the ends of each edge must be apart?"
    sense = "min"
    formats = FORMATS
    example: ClassVar = {"graph": {"sets": {"Ann": ["Art", "Law"], "Bo": ["Law", "Maths"], "Cy": ["Maths", "Music"]}}}

    def build_instance(self, source: Source, options: "ColoringOptions", limits: Limits) -> Grouping:
        if source.members is not None:
            as_conflicts(source, limits)
        edges, _ = simple_edges(source, self.name, np.minimum, "count once", "were ignored")
        if source.weights is not None and (source.weights != 1).any():
            source.warnings.append("Edge weights were ignored: the ends of every edge must be apart.")
        graph = Graph.of(len(source.labels), edges, node_weights=self.node_weights(source))
        instance = self.grouping(graph, source, options, max_size=options.max_size)
        if len(instance.names) > _MAX_NAMES:
            raise InputError(f"fixed: it names {len(instance.names):,} groups, over the limit of {_MAX_NAMES:,}")
        if len(clashes := edges[~instance.between(instance.units)]):
            one, other = (quoted(source.label(node)) for node in clashes[0])
            name = quoted(instance.names[instance.fixed[clashes[0, 0]]])
            raise InputError(f"fixed: {one} and {other} conflict, so they cannot both be in {name}")
        return instance

    def objective(self, instance: Grouping, solution: Indices) -> float:
        count = instance.check(solution)
        if not (apart := instance.between(solution)).all():
            raise InfeasibleError("{} and {} conflict, but are in one group", *instance.edges[apart.argmin()])
        return float(count)

    def move_changes(self, instance: Grouping, labels: Indices, ties: Reals) -> Reals:
        sizes = np.bincount(labels, minlength=ties.shape[1])
        changes = (sizes == 0).astype(np.float64) - (sizes[labels, None] == 1)
        return np.where(ties > 0, np.nan, changes)

    def samples(self, rng: Generator) -> list[Grouping]:
        ring = Grouping.on(Graph.of(5, [(node, (node + 1) % 5) for node in range(5)]))
        pairs = np.column_stack(np.triu_indices(70, 1))
        dense = Grouping.on(Graph.of(70, pairs[rng.random(len(pairs)) < 0.5]))
        return [ring, dense, replace(dense, max_size=8.0), Grouping.on(Graph.of(*random_edges(rng, "sparse", 200)))]
