"""What the problems that choose weighted nodes of a graph share."""

import numpy as np
from numpy.random import Generator

from greedyq.problems.base import Layout, Problem, TimeEstimate
from greedyq.problems.common.drawing import of_graph
from greedyq.problems.common.edge_rules import simple_edges
from greedyq.problems.errors import InputError, quoted
from greedyq.problems.generators import random_edges
from greedyq.problems.graph import Graph
from greedyq.problems.source import Source

# Time estimates. An edge counts as one item, and a node as two.
_SETUP_SECONDS_PER_ITEM = 6e-8
_PASS_SECONDS_PER_ITEM = 2e-6


class NodeWeightProblem(Problem[Graph]):
    """The objective is the chosen nodes' weight, and the edges only constrain the choice."""

    instance_type = Graph

    def graph_of(self, source: Source, loops_mean: str, keep_loops: bool, why_unweighted: str) -> Graph:
        """Build the instance. The two texts complete the warnings on self-loops and on edge weights."""
        edges, _ = simple_edges(source, self.name, np.minimum, "count once", loops_mean, keep_loops)
        if source.weights is not None and (source.weights != 1).any():
            source.warnings.append(f"Edge weights were ignored: {why_unweighted}.")
        if source.node_weights is not None and source.node_weights.min() < 0:
            raise InputError(f"node {quoted(source.label(int(source.node_weights.argmin())))} has a negative weight")
        return Graph.of(len(source.labels), edges, node_weights=source.node_weights)

    def samples(self, rng: Generator) -> list[Graph]:
        return [Graph.of(*random_edges(rng, "sparse", 30))]

    def layout(self, instance: Graph) -> Layout | None:
        return of_graph(instance)

    def time_estimate(self, instance: Graph) -> TimeEstimate:
        items = instance.edge_count + 2 * instance.size
        return TimeEstimate(_SETUP_SECONDS_PER_ITEM * items, _PASS_SECONDS_PER_ITEM * items)
