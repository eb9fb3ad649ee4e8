import math
from dataclasses import replace
from typing import ClassVar

import numpy as np

from greedyq.problems.arrays import indices
from greedyq.problems.errors import InfeasibleError
from greedyq.problems.generators import barabasi_albert
from greedyq.problems.graph import Graph
from greedyq.problems.guards.process import GuardProcess, unguarded
from greedyq.problems.layout import of_graph
from greedyq.problems.problem import Pace, Problem, membership
from greedyq.problems.prohibitive import capped


class Guards(Problem[Graph]):
    name = "guards"
    sense = "min"
    instance_type = Graph
    process = GuardProcess
    families = ("preferential",)
    training: ClassVar = {"smallest": 10, "largest": 20, "replay": 30, "validation_sizes": (15,), "teaching": 5}
    takes_node_weights = True

    def pose(self, source, route, limits):
        route.refuse(self.name)
        return Graph.of(len(source.labels), source.edges, node_weights=source.node_weights)

    def objective(self, instance, solution):
        chosen = membership(instance.size, solution)
        if (left := unguarded(instance, chosen)).any():
            raise InfeasibleError("{} has no guard", int(left.argmax()))
        return math.fsum(instance.node_weights[chosen])

    def tempered(self, instance):
        return replace(super().tempered(instance), node_weights=capped(instance.node_weights, lambda: 1e6))

    def generate(self, rng, family, size):
        return self.classic(rng, size)

    def classic(self, rng, size):
        return Graph.of(size, barabasi_albert(rng, size, 2))

    def part(self, instance, rng, size):
        return instance.ball(rng, size)

    def layout(self, instance):
        return of_graph(instance)

    def pace(self, instance):
        return Pace(1e-7 * instance.edge_count, 1e-6 * instance.edge_count)

    def fallback(self, instance):
        return indices(np.arange(instance.size))

    def samples(self, rng):
        return [self.classic(rng, 10)]
